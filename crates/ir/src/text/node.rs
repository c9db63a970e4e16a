//! Reads the content of one metadata node. Each function takes a lexer that stands at its start.

use smallvec::SmallVec;

use super::lexer::{self, Lexer, Token};
use crate::{Attributes, CallProfile, SourceFile, Weights};

pub(super) fn call_profile(node: Lexer) -> Option<Box<CallProfile>> {
    let mut operands = operands(node);
    let Operand::Text(tag) = operands.next()? else { return None };
    CallProfile::of(tag, &integers(operands).collect::<SmallVec<[u64; 8]>>())
}

pub(super) fn annotations(node: Lexer) -> Attributes {
    let attributes = operands(node).map(|operand| match operand {
        Operand::Text(text) => Attributes::from_annotation(text),
        _ => Attributes::empty(),
    });
    attributes.collect()
}

pub(super) fn weights(node: Lexer) -> Option<Weights> {
    let mut operands = operands(node);
    operands.next().filter(|tag| *tag == Operand::Text(b"branch_weights"))?;
    let mut weights = Weights { values: Default::default(), expected: false };
    for operand in operands {
        match operand {
            Operand::Integer(value) => weights.values.push(value),
            other => weights.expected |= other == Operand::Text(b"expected"),
        }
    }
    Some(weights)
}

pub(super) fn entry_count(node: Lexer) -> Option<u64> {
    let mut operands = operands(node);
    match (operands.next()?, operands.next()?) {
        (Operand::Text(b"function_entry_count"), Operand::Integer(count)) => {
            Some(count).filter(|&count| count != u64::MAX)
        }
        _ => None,
    }
}

/// The numbers of the nodes that a `!{...}` lists.
pub(super) fn elements(node: Lexer) -> impl Iterator<Item = u32> {
    operands(node).filter_map(|operand| match operand {
        Operand::Node(id) => Some(id),
        _ => None,
    })
}

pub(super) fn file(node: Lexer) -> SourceFile {
    let mut file = SourceFile::default();
    for field in fields(node).1 {
        match field {
            (b"filename", Token::Text(name)) => file.name = lexer::unescape(name).into(),
            (b"checksum", Token::Text(digits)) => file.checksum = crate::parse_checksum(digits),
            (b"directory", Token::Text(name)) => file.directory = lexer::unescape(name).into(),
            _ => {}
        }
    }
    file
}

/// The kind of a `!Kind(name: value, ...)`, and each name with the first token of its value.
pub(super) fn fields<'a>(
    mut lexer: Lexer<'a>,
) -> (&'a [u8], impl Iterator<Item = (&'a [u8], Token<'a>)>) {
    let mut head = lexer.token();
    if head == Token::Word(b"distinct") {
        head = lexer.token();
    }
    let kind = if let Token::Metadata(kind) = head { kind } else { &[] };
    let mut depth = lexer.token().nesting();
    let next = move || {
        while depth > 0 {
            match lexer.token() {
                Token::End => break,
                Token::Word(name) if depth == 1 && lexer.peek() == Some(b':') => {
                    lexer.seek(lexer.offset() + 1);
                    return Some((name, lexer.token()));
                }
                token => depth += token.nesting(),
            }
        }
        None
    };
    (kind, std::iter::from_fn(next))
}

#[derive(PartialEq)]
pub(super) enum Operand<'a> {
    Text(&'a [u8]),
    /// Unsigned, although it prints as signed.
    Integer(u64),
    Node(u32),
}

pub(super) fn integers<'a>(
    operands: impl IntoIterator<Item = Operand<'a>>,
) -> impl Iterator<Item = u64> {
    operands.into_iter().filter_map(|operand| match operand {
        Operand::Integer(value) => Some(value),
        _ => None,
    })
}

/// The strings, integers and references of a `!{...}`.
pub(super) fn operands(mut lexer: Lexer<'_>) -> impl Iterator<Item = Operand<'_>> {
    std::iter::from_fn(move || {
        loop {
            match lexer.token() {
                Token::End | Token::Punct(b'}' | b'=') => return None,
                Token::Text(text) => return Some(Operand::Text(text)),
                Token::Metadata(digits @ [b'0'..=b'9', ..]) => {
                    return lexer::number(digits).map(Operand::Node);
                }
                Token::Word(width @ (b"i32" | b"i64")) => {
                    let Token::Word(digits) = lexer.token() else { return None };
                    let value = lexer::parse::<i128>(digits)? as u64;
                    let mask = if width == b"i32" { u32::MAX.into() } else { u64::MAX };
                    return Some(Operand::Integer(value & mask));
                }
                _ => {}
            }
        }
    })
}
