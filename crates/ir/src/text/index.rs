//! The first pass: finds what functions refer to, and where they start.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::error::Fault;
use super::lexer::{self, Lexer, Token};
use super::metadata::{Definition, Metadata, SummaryField};
use crate::Attributes;

const CHUNK_BYTES: usize = 1 << 20;

const SUMMARY_KEYS: [(&[u8], SummaryField); 4] = [
    (b"\"ProfileFormat\"", SummaryField::Format),
    (b"\"MaxCount\"", SummaryField::MaxCount),
    (b"\"TotalCount\"", SummaryField::TotalCount),
    (b"\"DetailedSummary\"", SummaryField::Cutoffs),
];

pub(super) struct Index<'a> {
    pub metadata: Metadata<'a>,
    /// The offset of each `define`.
    pub definitions: Vec<usize>,
    pub group_texts: Vec<(u32, Range<usize>)>,
    /// Each with the hash of its `target-features`.
    groups: FxHashMap<u32, (Attributes, u32)>,
    /// Stretches of whole metadata lines, which the second pass need not look at again.
    metadata_runs: Vec<Range<usize>>,
}

#[derive(Default)]
pub(super) struct Found {
    pub nodes: Vec<Definition>,
    /// The `DIFile` nodes again.
    pub files: Vec<Definition>,
    pub summary: Vec<(SummaryField, Definition)>,
    definitions: Vec<usize>,
    groups: Vec<(u32, Range<usize>, (Attributes, u32))>,
    metadata_runs: Vec<Range<usize>>,
}

impl<'a> Index<'a> {
    pub fn new(text: &'a [u8]) -> Result<Self, Fault> {
        let line_start = |from: usize| match from {
            0 => 0,
            _ if from >= text.len() => text.len(),
            _ => memchr::memchr(b'\n', &text[from..]).map_or(text.len(), |at| from + at + 1),
        };
        let chunks: Vec<Found> = (0..text.len().div_ceil(CHUNK_BYTES))
            .into_par_iter()
            .map(|at| scan(text, line_start(at * CHUNK_BYTES)..line_start((at + 1) * CHUNK_BYTES)))
            .collect();
        let groups = || chunks.iter().flat_map(|found| &found.groups);
        Ok(Self {
            metadata: Metadata::new(text, &chunks)?,
            definitions: chunks.iter().flat_map(|found| found.definitions.clone()).collect(),
            group_texts: groups().map(|(id, range, _)| (*id, range.clone())).collect(),
            groups: groups().map(|&(id, _, group)| (id, group)).collect(),
            metadata_runs: chunks.iter().flat_map(|found| found.metadata_runs.clone()).collect(),
        })
    }

    /// What a keyword or a `#7` says. Like LLVM, we take an undefined group as empty.
    pub fn attributes(&self, token: Token) -> Attributes {
        match token {
            Token::Word(word) => Attributes::from_keyword(word),
            Token::Group(digits) => self.group(digits).0,
            _ => Attributes::empty(),
        }
    }

    pub fn features(&self, token: Token) -> u32 {
        if let Token::Group(digits) = token { self.group(digits).1 } else { 0 }
    }

    fn group(&self, digits: &[u8]) -> (Attributes, u32) {
        lexer::number(digits).and_then(|id| self.groups.get(&id).copied()).unwrap_or_default()
    }

    pub fn end_of_metadata_run(&self, start: usize) -> Option<usize> {
        let at = self.metadata_runs.binary_search_by_key(&start, |run| run.start).ok()?;
        Some(self.metadata_runs[at].end)
    }
}

fn scan(text: &[u8], lines: Range<usize>) -> Found {
    let mut found = Found::default();
    let mut start = lines.start;
    let ends = memchr::memchr_iter(b'\n', &text[lines.clone()]).map(|at| lines.start + at + 1);
    for end in ends.chain([lines.end]) {
        // Most lines are instructions.
        if text[start..end].starts_with(b"  %") {
            start = end;
            continue;
        }
        let line = text[start..end].trim_ascii_start();
        let mut lexer = Lexer::new(text, end - line.len());
        match line {
            [b'!', ..] => found.add_node(text, lexer, end),
            [b'd', b'e', b'f', ..] => {
                let offset = lexer.offset();
                if lexer.token() == Token::Word(b"define") && lexer.peek() != Some(b':') {
                    found.definitions.push(offset);
                }
            }
            [b'a', b't', b't', ..] => found.groups.extend(read_group(lexer)),
            _ => {}
        }
        start = end;
    }
    found
}

impl Found {
    fn add_node(&mut self, text: &[u8], mut lexer: Lexer, line_end: usize) {
        let start = lexer.offset();
        let Some(id) = node_number(&mut lexer) else { return };
        let rest = &text[lexer.offset()..line_end];
        let value = rest.trim_ascii();
        let is_closed = matches!(value.last(), Some(b')' | b'}'));
        let length = if is_closed { rest.len() } else { length_of_node(&text[lexer.offset()..]) };
        let node = Definition { id, length: length as u32, start: lexer.offset() };
        self.nodes.push(node);
        if value.starts_with(b"!DIFile(") || value.starts_with(b"distinct !DIFile(") {
            self.files.push(node);
        } else if let Some(key) = value.strip_prefix(b"!{!") {
            let field = SUMMARY_KEYS.iter().find(|(name, _)| key.starts_with(name));
            self.summary.extend(field.map(|&(_, field)| (field, node)));
        }
        // The last line is left to the second pass, which sees whether it was cut.
        if is_closed && line_end < text.len() {
            match self.metadata_runs.last_mut() {
                Some(run) if run.end == start => run.end = line_end,
                _ => self.metadata_runs.push(start..line_end),
            }
        }
    }
}

/// Reads `!7 =`.
#[inline]
fn node_number(lexer: &mut Lexer) -> Option<u32> {
    let mut ahead = lexer.clone();
    if let Some(id) = ahead.number_after(b"!").filter(|_| ahead.skip(b" =")) {
        *lexer = ahead;
        return Some(id);
    }
    let Token::Metadata(digits) = lexer.token() else { return None };
    lexer::number(digits).filter(|_| lexer.token() == Token::Punct(b'='))
}

/// For a node that has several lines, or a comment after it. It ends before the next at the latest.
fn length_of_node(text: &[u8]) -> usize {
    let lines = text.split_inclusive(|&byte| byte == b'\n').enumerate();
    let own = lines.take_while(|&(number, line)| {
        number == 0 || node_number(&mut Lexer::new(line.trim_ascii_start(), 0)).is_none()
    });
    let end = own.map(|(_, line)| line.len()).sum();
    let mut lexer = Lexer::new(&text[..end], 0);
    // The second pass reports a node that is never closed.
    _ = lexer.skip_statement();
    lexer.offset()
}

fn read_group(mut lexer: Lexer) -> Option<(u32, Range<usize>, (Attributes, u32))> {
    let (Token::Word(b"attributes"), Token::Group(id), Token::Punct(b'='), Token::Punct(b'{')) =
        (lexer.token(), lexer.token(), lexer.token(), lexer.token())
    else {
        return None;
    };
    let start = lexer.offset();
    let (mut attributes, mut features) = (Attributes::empty(), 0);
    loop {
        match lexer.token() {
            Token::Punct(b'}') => {
                return Some((
                    lexer::number(id)?,
                    start..lexer.offset() - 1,
                    (attributes, features),
                ));
            }
            Token::End | Token::Group(_) => return None,
            Token::Word(word) => attributes |= Attributes::from_keyword(word),
            Token::Text(key) if key.starts_with(b"no-builtin") => {
                attributes |= Attributes::NO_BUILTINS
            }
            Token::Text(b"target-features") => {
                if let (Token::Punct(b'='), Token::Text(list)) = (lexer.token(), lexer.token()) {
                    features = crate::hash_features(list.iter().copied());
                }
            }
            _ => {}
        }
    }
}
