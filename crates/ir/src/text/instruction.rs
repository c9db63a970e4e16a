//! Picks the operands that we need out of calls, terminators and comparisons.

use std::ops::Range;

use super::error::Fault;
use super::index::Index;
use super::lexer::{self, Lexer, Token};
use super::metadata::Reference;
use crate::{Against, Attributes, Predicate, Test};

#[derive(Default)]
pub(super) struct Operands<'a> {
    /// A `Global`, a `Local`, or the word `asm`.
    pub callee: Option<Token<'a>>,
    pub attributes: Attributes,
    /// The token before the first comma outside brackets: a branch's condition.
    pub first: Option<Token<'a>>,
    /// The token before the first outermost `)`: a call's last argument.
    pub last_argument: Option<Token<'a>>,
    pub location: Option<Reference>,
    pub weights: Option<Reference>,
    pub loop_node: Option<Reference>,
}

/// A `label %name`, with the place of `%name`.
pub(super) type Target<'a> = (&'a [u8], Range<usize>);

/// Reads from past the opcode to the statement's end, and adds its labels to `targets`.
pub(super) fn read_operands<'a>(
    lexer: &mut Lexer<'a>,
    index: &Index,
    targets: &mut Vec<Target<'a>>,
) -> Result<Operands<'a>, Fault> {
    let start = lexer.offset();
    let mut found = Operands::default();
    let mut depth = 0;
    let mut previous = Token::End;
    let mut in_bitcast = false;
    loop {
        let before = lexer.offset();
        let token = lexer.token();
        match token {
            Token::End if depth > 0 => {
                return Err(Fault::new(
                    start,
                    "this instruction never ends; is the file cut short?",
                ));
            }
            Token::LineEnd if depth > 0 || previous == Token::Punct(b',') || goes_on(lexer) => {
                continue;
            }
            Token::LineEnd | Token::End | Token::Punct(b'}') if depth <= 0 => {
                lexer.seek(before);
                return Ok(found);
            }
            Token::Word(b"label") => {
                lexer.skip_blanks();
                let at = lexer.offset();
                match lexer.token() {
                    Token::Local(name) => targets.push((name, at..lexer.offset())),
                    _ => return Err(Fault::new(at, "expected a block's %name after `label`")),
                }
            }
            Token::Metadata(b"dbg") if depth == 0 => found.location = reference(lexer),
            Token::Metadata(b"prof") if depth == 0 => found.weights = reference(lexer),
            Token::Metadata(b"llvm.loop") if depth == 0 => found.loop_node = reference(lexer),
            Token::Punct(b',') if depth == 0 => _ = found.first.get_or_insert(previous),
            Token::Punct(b')') if depth == 1 => {
                found.last_argument.get_or_insert(previous);
                in_bitcast = false;
            }
            _ if depth == 0 && found.callee.is_some() => {
                found.attributes |= index.attributes(token)
            }
            _ if found.callee.is_some() => {}
            Token::Word(b"bitcast") if depth == 0 => in_bitcast = true,
            Token::Global(_) if depth == 0 || (depth == 1 && in_bitcast) => {
                (found.callee, found.last_argument) = (Some(token), None);
            }
            Token::Word(b"asm") if depth == 0 => found.callee = Some(token),
            Token::Local(_) if depth == 0 && lexer.peek() == Some(b'(') => {
                found.callee = Some(token);
            }
            // The callee may also be a constant such as `null`, which we pass over.
            _ if depth == 0 && found.last_argument.is_some() => {
                found.attributes |= index.attributes(token)
            }
            _ => {}
        }
        depth += token.nesting();
        previous = token;
    }
}

/// Whether the next line holds the targets of an `invoke` or `callbr`.
fn goes_on(lexer: &Lexer) -> bool {
    let mut ahead = lexer.clone();
    ahead.skip_blanks();
    matches!(ahead.peek(), Some(b't' | b'u'))
        && matches!(ahead.token(), Token::Word(b"to" | b"unwind"))
        && ahead.peek() != Some(b':')
}

/// The `!7` that follows an attachment's name.
pub(super) fn reference(lexer: &mut Lexer) -> Option<Reference> {
    lexer.skip_blanks();
    let (offset, mut ahead) = (lexer.offset(), lexer.clone());
    if let Some(id) =
        ahead.number_after(b"!").filter(|_| matches!(ahead.peek(), None | Some(b'\n' | b',')))
    {
        *lexer = ahead;
        return Some(Reference { id, offset });
    }
    match lexer.token() {
        Token::Metadata(digits) => Some(Reference { id: lexer::number(digits)?, offset }),
        _ => {
            lexer.seek(offset);
            None
        }
    }
}

/// The `!dbg` in the rest of a line that we do not otherwise read, and that starts at `offset`.
pub(super) fn location_in(line: &[u8], offset: usize) -> Option<Reference> {
    let at = memchr::memchr_iter(b'!', line).find(|&at| line[at..].starts_with(b"!dbg "))?;
    let found = reference(&mut Lexer::new(line, at + 4))?;
    Some(Reference { offset: offset + found.offset, ..found })
}

/// A block's last comparison and last `llvm.expect`, each with the name of its result.
#[derive(Default)]
pub(super) struct Conditions<'a> {
    pub compare: Option<(&'a [u8], &'a [u8])>,
    pub expect: Option<(&'a [u8], bool)>,
}

impl Conditions<'_> {
    pub fn test(&self, condition: Option<Token>) -> Test {
        match (condition, self.compare, self.expect) {
            (Some(Token::Word(b"true" | b"1")), ..) => Test::Always(true),
            (Some(Token::Word(b"false" | b"0")), ..) => Test::Always(false),
            (Some(Token::Local(name)), _, Some((result, value))) if name == result => {
                Test::Expected(value)
            }
            (Some(Token::Local(name)), Some((result, operands)), _) if name == result => {
                self.read_compare(operands).unwrap_or_default()
            }
            _ => Test::Unknown,
        }
    }

    fn read_compare(&self, operands: &[u8]) -> Option<Test> {
        let mut lexer = Lexer::new(operands, 0);
        let predicate = loop {
            match lexer.token() {
                Token::Word(b"samesign") => {}
                Token::Word(b"eq") => break Predicate::Equal,
                Token::Word(b"ne") => break Predicate::Unequal,
                Token::Word(b"slt") => break Predicate::Less,
                Token::Word(b"sgt") => break Predicate::Greater,
                _ => return None,
            }
        };
        let (mut depth, mut is_pointer, mut left) = (0, false, Token::End);
        loop {
            match lexer.token() {
                Token::End => return None,
                Token::Punct(b',') if depth == 0 => break,
                token => {
                    is_pointer |=
                        depth == 0 && matches!(token, Token::Word(b"ptr") | Token::Punct(b'*'));
                    depth += token.nesting();
                    left = token;
                }
            }
        }
        let against = match lexer.token() {
            _ if is_pointer => Against::Pointer,
            Token::Word(b"0") => Against::Zero,
            Token::Word(b"1") => Against::One,
            Token::Word(b"-1") => Against::MinusOne,
            _ => return None,
        };
        let expected = self.expect.filter(|&(result, _)| left == Token::Local(result));
        Some(Test::of_comparison(predicate, against, expected.map(|(_, value)| value)))
    }
}
