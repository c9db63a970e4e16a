//! Reads what follows `define` and `declare`, up to the body.

use super::debug::Places;
use super::error::Fault;
use super::index::Index;
use super::instruction::reference;
use super::lexer::{self, Lexer, Token};
use super::node;
use crate::{Attributes, Declaration, Detail, Function, Linkage, Name};

pub(super) fn read_declaration(lexer: &mut Lexer, index: &Index) -> Result<Declaration, Fault> {
    let (symbol, _) = read_name(lexer)?;
    read_parameters(lexer)?;
    let mut attributes = Attributes::empty();
    loop {
        match lexer.token() {
            Token::LineEnd | Token::End => return Ok(Declaration { symbol, attributes }),
            token => attributes |= index.attributes(token),
        }
    }
}

/// Reads past the opening brace. Also returns how many numbers the parameters use up.
pub(super) fn read_definition(
    lexer: &mut Lexer,
    index: &Index,
    places: &mut Places,
    detail: Detail,
) -> Result<(Function, u32), Fault> {
    let (symbol, linkage) = read_name(lexer)?;
    let numbered = read_parameters(lexer)?;
    let mut function = Function { symbol, linkage, ..Function::default() };
    let mut depth = 0;
    loop {
        match lexer.token() {
            Token::End => {
                let message = format!("@{} has no body; is the file cut short?", function.symbol);
                return Err(Fault::new(lexer.offset(), message));
            }
            // Prefix data is a type and a constant, and either may be in braces.
            Token::Word(b"prefix" | b"prologue") => (0..2).for_each(|_| skip_item(lexer)),
            Token::Punct(b'{') if depth == 0 => return Ok((function, numbered)),
            Token::Metadata(b"dbg") => {
                if let Some(node) = reference(lexer) {
                    function.position = places.place(node)?.position;
                    if detail != Detail::Blocks {
                        function.set_plain_name(places.name(node.id, b"name"));
                    }
                }
            }
            Token::Metadata(b"prof") => {
                if let Some(profile) = reference(lexer) {
                    function.entry_count = node::entry_count(places.node(profile)?);
                }
            }
            Token::Metadata(b"annotation") => {
                if let Some(list) = reference(lexer) {
                    function.attributes |= node::annotations(places.node(list)?);
                }
            }
            token => {
                depth += token.nesting();
                function.attributes |= index.attributes(token);
                function.features |= index.features(token);
            }
        }
    }
}

/// Skips one token, or all within a pair of brackets.
fn skip_item(lexer: &mut Lexer) {
    let mut depth = lexer.token().nesting();
    while depth > 0 {
        match lexer.token() {
            Token::End => return,
            token => depth += token.nesting(),
        }
    }
}

fn read_name(lexer: &mut Lexer) -> Result<(Name, Linkage), Fault> {
    let start = lexer.offset();
    let mut linkage = Linkage::External;
    loop {
        match lexer.token() {
            Token::Global(name) => return Ok((lexer::unescape(name), linkage)),
            Token::Word(b"internal" | b"private") => linkage = Linkage::Local,
            Token::Word(b"linkonce_odr" | b"weak_odr") => linkage = Linkage::Inline,
            Token::Word(b"linkonce" | b"weak") => linkage = Linkage::Interposable,
            Token::Word(b"available_externally") => linkage = Linkage::AvailableExternally,
            Token::End => return Err(Fault::new(start, "expected a function's @name")),
            _ => {}
        }
    }
}

/// Returns the number that the next unnamed value gets.
fn read_parameters(lexer: &mut Lexer) -> Result<u32, Fault> {
    let start = lexer.offset();
    if lexer.token() != Token::Punct(b'(') {
        return Err(Fault::new(start, "expected `(` and the function's parameters"));
    }
    let (mut depth, mut next_number) = (1, 0u32);
    // The parameter's last token, and how many it has: a lone `%name` is a type.
    let (mut last, mut length) = (Token::End, 0);
    while depth > 0 {
        let token = lexer.token();
        depth += token.nesting();
        match token {
            Token::End => {
                return Err(Fault::new(start, "the parameters never end; is the file cut short?"));
            }
            Token::LineEnd => {}
            _ if depth == 0 || (depth == 1 && token == Token::Punct(b',')) => {
                next_number = match last {
                    Token::End | Token::Word(b"...") => next_number,
                    Token::Local(name) if length > 1 => {
                        lexer::number(name).map_or(next_number, |number| number.saturating_add(1))
                    }
                    _ => next_number.saturating_add(1),
                };
                (last, length) = (Token::End, 0);
            }
            _ => (last, length) = (token, length + 1),
        }
    }
    Ok(next_number)
}
