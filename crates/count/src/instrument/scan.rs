//! Looks at the few details of instructions that the skeleton leaves out.

use std::ops::Range;

use llheat_ir::text::lexer::{self, Lexer, Token};
use llheat_ir::text::{BlockText, FunctionText};
use rustc_hash::FxHashSet;

/// The tokens in a stretch of `text`, each with the offset of its end.
pub fn tokens(text: &[u8], range: Range<usize>) -> impl Iterator<Item = (Token<'_>, usize)> {
    let mut lexer = Lexer::new(&text[..range.end], range.start);
    std::iter::from_fn(move || Some((lexer.token(), lexer.offset())))
        .take_while(|&(token, _)| token != Token::End)
}

/// One line of a block.
pub struct Line<'a> {
    pub start: usize,
    pub result: Option<&'a [u8]>,
    /// Empty for a debug record.
    pub opcode: &'a [u8],
    pub operands: &'a [u8],
}

pub fn lines(text: &[u8], range: Range<usize>) -> impl Iterator<Item = Line<'_>> {
    let mut lexer = Lexer::new(&text[..range.end], range.start);
    std::iter::from_fn(move || {
        lexer.skip_blank_lines();
        let start = lexer.offset();
        let (result, opcode) = match lexer.token() {
            Token::End => return None,
            Token::Local(result) => (Some(result), (lexer.token(), lexer.token()).1),
            opcode => (None, opcode),
        };
        let opcode = if let Token::Word(opcode) = opcode { opcode } else { &[] };
        Some(Line { start, result, opcode, operands: lexer.rest_of_line() })
    })
}

/// A block without its terminator.
pub fn inside(block: &BlockText) -> Range<usize> {
    block.start..block.terminator.start
}

pub fn has_phi(text: &[u8], block: &BlockText) -> bool {
    lines(text, inside(block)).next().is_some_and(|line| line.opcode == b"phi")
}

/// The first place where code may go. Allocas must stay ahead of it to stay static.
pub fn insertion_point(text: &[u8], block: &BlockText, is_entry: bool) -> usize {
    let stays_first = |line: &Line| match line.opcode {
        b"phi" | b"landingpad" | b"cleanup" | b"catch" | b"filter" => true,
        opcode => is_entry && opcode == b"alloca",
    };
    let first = lines(text, inside(block)).find(|line| !stays_first(line));
    first.map_or(block.terminator.start, |line| line.start)
}

pub fn allocas<'a>(text: &'a [u8], function: &FunctionText) -> FxHashSet<&'a [u8]> {
    let entry = lines(text, inside(&function.blocks[0]));
    entry.take_while(|line| line.opcode == b"alloca").filter_map(|line| line.result).collect()
}

/// Whether instructions only carry a value to the `ret`, and so vanish when optimised.
/// After a call of the function itself, the optimiser also moves arithmetic into an accumulator.
pub fn only_forwards_result(
    text: &[u8],
    range: Range<usize>,
    allocas: &FxHashSet<&[u8]>,
    is_recursion: bool,
) -> bool {
    let contains = |line: &Line, part: &[u8]| memchr::memmem::find(line.operands, part).is_some();
    lines(text, range).all(|line| match line.opcode {
        b"" | b"phi" | b"bitcast" | b"zext" | b"trunc" | b"getelementptr" | b"extractvalue" => true,
        b"icmp" => contains(&line, b" ne i"),
        b"add" | b"sub" | b"mul" | b"and" | b"or" | b"xor" | b"fadd" | b"fmul" | b"sext" => {
            is_recursion
        }
        b"load" => !contains(&line, b"volatile "),
        b"store" => {
            let locals = tokens(line.operands, 0..line.operands.len());
            let locals = locals.filter_map(|(token, _)| match token {
                Token::Local(name) => Some(name),
                _ => None,
            });
            locals.last().is_some_and(|to| allocas.contains(to) || to.starts_with(b"coerce."))
        }
        b"call" => contains(&line, b"@llvm.lifetime.") || contains(&line, b"@llvm.dbg."),
        _ => false,
    })
}

/// Whether a block has an access that the optimiser must leave as it is.
pub fn is_observable(text: &[u8], block: &BlockText) -> bool {
    lines(text, inside(block)).any(|line| match line.opcode {
        b"load" | b"store" => {
            line.operands.starts_with(b" volatile") || line.operands.starts_with(b" atomic")
        }
        opcode => matches!(opcode, b"atomicrmw" | b"cmpxchg" | b"fence"),
    })
}

/// The constant that a loop's header compares with last, if it is an upper bound.
pub fn constant_bound(text: &[u8], header: &BlockText) -> Option<u32> {
    let test = lines(text, inside(header)).filter(|line| line.opcode == b"icmp").last()?;
    let mut operands = tokens(test.operands, 0..test.operands.len()).map(|(token, _)| token);
    operands
        .next()
        .filter(|token| matches!(token, Token::Word(b"slt" | b"ult" | b"sle" | b"ule")))?;
    match operands.skip_while(|&token| token != Token::Punct(b',')).nth(1)? {
        Token::Word(digits) => lexer::number(digits),
        _ => None,
    }
}

pub fn is_short_bound(bound: u32) -> bool {
    (bound as usize) < crate::trip_record::SHORT_TRIPS
}

/// The first argument of a call, if it is a small constant.
pub fn first_argument(text: &[u8], call: Range<usize>) -> Option<u32> {
    let arguments = tokens(text, call).skip_while(|(token, _)| !matches!(token, Token::Global(_)));
    let first = arguments.take_while(|(token, _)| !matches!(token, Token::Punct(b',' | b')')));
    match first.last()? {
        (Token::Word(digits), _) => lexer::number(digits),
        _ => None,
    }
}

/// The type and the `%name` of a call's result, if it is an `i32` or an `i64`.
pub fn integer_result(text: &[u8], call: Range<usize>) -> Option<(&str, &str)> {
    let mut tokens = tokens(text, call.clone());
    let (Token::Local(_), end) = tokens.next()? else { return None };
    let width =
        tokens.take_while(|(token, _)| token.nesting() == 0).find_map(
            |(token, _)| match token {
                Token::Word(b"i32") => Some("i32"),
                Token::Word(b"i64") => Some("i64"),
                _ => None,
            },
        )?;
    Some((width, str::from_utf8(&text[call.start..end]).ok()?))
}

/// Whether a `define` or `declare` is of `void (int)` or `void (int, T *, U *)`.
pub fn has_handler_type(text: &[u8], header: Range<usize>) -> bool {
    let tokens: Vec<_> = tokens(text, header).map(|(token, _)| token).collect();
    let Some(name) = tokens.iter().position(|token| matches!(token, Token::Global(_))) else {
        return false;
    };
    let parameters = tokens[name..].iter().take_while(|&&token| token != Token::Punct(b')'));
    let commas = parameters.filter(|&&token| token == Token::Punct(b',')).count();
    tokens[name - 1] == Token::Word(b"void")
        && matches!(tokens.get(name + 2), Some(Token::Word(b"i32") | Token::Punct(b')')))
        && matches!(commas, 0 | 2)
}

/// Whether calls of a function are sure to reach this very definition.
pub fn is_dso_local(text: &[u8], header: Range<usize>) -> bool {
    let before_name =
        tokens(text, header).take_while(|(token, _)| !matches!(token, Token::Global(_)));
    before_name
        .map(|(token, _)| token)
        .any(|token| matches!(token, Token::Word(b"dso_local" | b"hidden" | b"protected")))
}
