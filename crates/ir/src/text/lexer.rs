//! Splits IR into tokens, on demand. Line ends are tokens, because they end most statements.

use std::str::FromStr;

use super::error::Fault;
use crate::Name;

/// Names and strings come without their sigil and quotes, but still escaped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A keyword, type, number or label.
    Word(&'a [u8]),
    Local(&'a [u8]),
    Global(&'a [u8]),
    /// `!name` or `!7`. Empty before a brace or a string.
    Metadata(&'a [u8]),
    /// `#7`, or the head of a debug record.
    Group(&'a [u8]),
    Text(&'a [u8]),
    Punct(u8),
    LineEnd,
    End,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
}

const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-' | b'^');
        byte += 1;
    }
    table
};

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], at: usize) -> Self {
        Self { text, at }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    pub fn seek(&mut self, at: usize) {
        self.at = at.min(self.text.len());
    }

    pub(super) fn since(&self, start: usize) -> &'a [u8] {
        &self.text[start..self.at]
    }

    /// The very next byte, blank or not.
    pub fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    #[inline(always)]
    pub fn token(&mut self) -> Token<'a> {
        self.skip_blanks();
        let Some(byte) = self.peek() else { return Token::End };
        if IN_WORD[usize::from(byte)] {
            return Token::Word(self.word());
        }
        self.at += 1;
        match byte {
            b'\n' => Token::LineEnd,
            b'%' => Token::Local(self.name()),
            b'@' => Token::Global(self.name()),
            b'!' => Token::Metadata(self.word()),
            b'#' => Token::Group(self.word()),
            b'"' => Token::Text(self.quoted()),
            b';' => {
                self.rest_of_line();
                if self.skip(b"\n") { Token::LineEnd } else { Token::End }
            }
            _ => Token::Punct(byte),
        }
    }

    /// Goes past `text`, if that is next. What LLVM prints is read faster so than by tokens.
    #[inline(always)]
    pub(super) fn skip(&mut self, text: &[u8]) -> bool {
        let is_next = self.text[self.at..].starts_with(text);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    /// Goes past `text` and the digits after it, if they are next.
    #[inline(always)]
    pub(super) fn number_after(&mut self, text: &[u8]) -> Option<u32> {
        const MOST_DIGITS: usize = 9;
        let (rest, mut value, mut length) = (self.text[self.at..].strip_prefix(text)?, 0, 0);
        while let Some(digit) =
            rest.get(length).map(|byte| byte.wrapping_sub(b'0')).filter(|&digit| digit < 10)
        {
            if length == MOST_DIGITS {
                return None;
            }
            (value, length) = (value * 10 + u32::from(digit), length + 1);
        }
        self.at += if length > 0 { text.len() + length } else { 0 };
        (length > 0).then_some(value)
    }

    /// Stops before the line feed.
    #[inline]
    pub fn rest_of_line(&mut self) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    pub fn skip_blanks(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t' | b'\r')) {
            self.at += 1;
        }
    }

    /// Skips comments too.
    #[inline]
    pub fn skip_blank_lines(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                Some(b';') => _ = self.rest_of_line(),
                _ => return,
            }
        }
    }

    /// Skips to just past the next `=`, if that is at most one quoted name away.
    pub(super) fn skip_equals(&mut self) -> bool {
        match self.token() {
            Token::Text(_) => self.token() == Token::Punct(b'='),
            token => token == Token::Punct(b'='),
        }
    }

    /// Skips to the first line end outside all brackets.
    pub(super) fn skip_statement(&mut self) -> Result<(), Fault> {
        let start = self.at;
        let mut depth = 0;
        loop {
            match self.token() {
                Token::LineEnd | Token::End if depth <= 0 => return Ok(()),
                Token::End => {
                    return Err(Fault::new(
                        start,
                        "a bracket is never closed; is the file cut short?",
                    ));
                }
                token => depth += token.nesting(),
            }
        }
    }

    #[inline(always)]
    fn word(&mut self) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let length = rest.iter().position(|&byte| !IN_WORD[usize::from(byte)]);
        let length = length.unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    #[inline]
    fn name(&mut self) -> &'a [u8] {
        if self.peek() == Some(b'"') {
            self.at += 1;
            return self.quoted();
        }
        self.word()
    }

    fn quoted(&mut self) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let length = memchr::memchr(b'"', rest).unwrap_or(rest.len());
        self.seek(self.at + length + 1);
        &rest[..length]
    }
}

impl Token<'_> {
    /// 1 for an opening bracket, -1 for a closing one.
    pub fn nesting(self) -> i64 {
        match self {
            Token::Punct(b'(' | b'[' | b'{' | b'<') => 1,
            Token::Punct(b')' | b']' | b'}' | b'>') => -1,
            _ => 0,
        }
    }
}

/// Plain decimal digits, as in `!7` and `line: 7`.
#[inline]
pub fn number(digits: &[u8]) -> Option<u32> {
    if digits.is_empty() {
        return None;
    }
    digits.iter().try_fold(0u32, |value, &byte| {
        value.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?)
    })
}

pub(super) fn parse<T: FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}

/// Undoes `\\` and `\XX`.
pub fn unescape(escaped: &[u8]) -> Name {
    if !escaped.contains(&b'\\') {
        return crate::name_from_bytes(escaped);
    }
    let hex = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    let mut bytes = Vec::with_capacity(escaped.len());
    let mut rest = escaped;
    while let Some(&first) = rest.first() {
        let (byte, length) = match *rest {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => {
                hex(high).zip(hex(low)).map_or((first, 1), |(high, low)| (high << 4 | low, 3))
            }
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Name::from_utf8_lossy(&bytes)
}
