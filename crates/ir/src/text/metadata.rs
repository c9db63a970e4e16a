//! Reads metadata nodes when they are asked for. Most never are.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::error::Fault;
use super::index::Found;
use super::lexer::{self, Lexer, Token};
use crate::{CallProfile, Cutoff, FileId, ProfileKind, SourceFile, Traits, Weights};

/// A use of `!7`.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub id: u32,
    pub offset: usize,
}

pub(super) struct Metadata<'a> {
    pub files: Vec<SourceFile>,
    pub profile: Option<ProfileKind>,
    pub max_count: Option<u64>,
    pub total_count: Option<u64>,
    pub cutoffs: Vec<Cutoff>,
    text: &'a [u8],
    /// Offsets by number, 0 where there is no node. Printed IR numbers its nodes without gaps.
    dense: Vec<usize>,
    sparse: FxHashMap<u32, usize>,
    file_ids: FxHashMap<u32, FileId>,
}

impl<'a> Metadata<'a> {
    pub fn new(text: &'a [u8], chunks: &[Found]) -> Self {
        let mut dense = vec![0; chunks.iter().map(|found| found.nodes.len()).sum()];
        let mut sparse = FxHashMap::default();
        for &(id, offset) in chunks.iter().flat_map(|found| &found.nodes) {
            match dense.get_mut(id as usize) {
                Some(place) => *place = offset,
                None => _ = sparse.insert(id, offset),
            }
        }

        let listed = chunks.iter().flat_map(|found| &found.files);
        let mut listed: Vec<_> =
            listed.map(|&(id, offset)| (read_file(Lexer::new(text, offset)), id)).collect();
        listed.sort();
        let mut files = Vec::new();
        let mut file_ids = FxHashMap::default();
        for (file, id) in listed {
            if files.last() != Some(&file) {
                files.push(file);
            }
            file_ids.insert(id, FileId(files.len() as u32 - 1));
        }

        let summary_field = |place: fn(&Found) -> Option<usize>| {
            operands(Lexer::new(text, chunks.iter().find_map(place)?)).nth(1)
        };
        let profile = match summary_field(|found| found.profile_format) {
            Some(Operand::Text(format)) => Some(ProfileKind::named(Some(format))),
            _ => None,
        };
        let max_count = integers(summary_field(|found| found.max_count)).next();
        let total_count = integers(summary_field(|found| found.total_count)).next();
        let cutoffs = Vec::new();
        let mut metadata =
            Self { files, profile, max_count, total_count, cutoffs, text, dense, sparse, file_ids };
        if let Some(Operand::Node(list)) = summary_field(|found| found.cutoffs) {
            metadata.cutoffs = metadata.read_cutoffs(list);
        }
        metadata
    }

    pub fn node(&self, reference: Reference) -> Result<Lexer<'a>, Fault> {
        let Reference { id, offset } = reference;
        match self.dense.get(id as usize).or_else(|| self.sparse.get(&id)) {
            Some(&at) if at != 0 => Ok(Lexer::new(self.text, at)),
            _ => Err(Fault::new(offset, format!("!{id} is never defined; is the file cut short?"))),
        }
    }

    /// The nodes that a `!{...}` lists.
    pub fn elements(&self, tuple: Reference) -> Result<impl Iterator<Item = Reference>, Fault> {
        Ok(operands(self.node(tuple)?).filter_map(move |operand| match operand {
            Operand::Node(id) => Some(Reference { id, ..tuple }),
            _ => None,
        }))
    }

    pub fn file(&self, id: u32) -> Option<FileId> {
        self.file_ids.get(&id).copied()
    }

    fn read_cutoffs(&self, list: u32) -> Vec<Cutoff> {
        let entries = self.elements(Reference { id: list, offset: 0 }).into_iter().flatten();
        entries.filter_map(|entry| Cutoff::of(integers(operands(self.node(entry).ok()?)))).collect()
    }

    pub fn call_profile(&self, reference: Reference) -> Result<Option<Box<CallProfile>>, Fault> {
        let mut operands = operands(self.node(reference)?);
        let Some(Operand::Text(tag)) = operands.next() else { return Ok(None) };
        Ok(CallProfile::of(tag, &integers(operands).collect::<SmallVec<[u64; 8]>>()))
    }

    pub fn annotations(&self, reference: Reference) -> Result<Traits, Fault> {
        let traits = operands(self.node(reference)?).map(|operand| match operand {
            Operand::Text(text) => Traits::from_annotation(text),
            _ => Traits::empty(),
        });
        Ok(traits.collect())
    }

    pub fn weights(&self, reference: Reference) -> Result<Option<Weights>, Fault> {
        let mut operands = operands(self.node(reference)?);
        if operands.next() != Some(Operand::Text(b"branch_weights")) {
            return Ok(None);
        }
        let mut weights = Weights { values: Default::default(), expected: false };
        for operand in operands {
            match operand {
                Operand::Integer(value) => weights.values.push(value),
                other => weights.expected |= other == Operand::Text(b"expected"),
            }
        }
        Ok(Some(weights))
    }

    pub fn entry_count(&self, reference: Reference) -> Result<Option<u64>, Fault> {
        let mut operands = operands(self.node(reference)?);
        Ok(match (operands.next(), operands.next()) {
            (Some(Operand::Text(b"function_entry_count")), Some(Operand::Integer(count))) => {
                Some(count).filter(|&count| count != u64::MAX)
            }
            _ => None,
        })
    }
}

fn read_file(lexer: Lexer) -> SourceFile {
    let mut file = SourceFile { directory: String::new(), name: String::new() };
    for field in fields(lexer).1 {
        match field {
            (b"filename", Token::Text(name)) => file.name = lexer::unescape(name).into(),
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
enum Operand<'a> {
    Text(&'a [u8]),
    /// Unsigned, although it prints as signed.
    Integer(u64),
    Node(u32),
}

fn integers<'a>(operands: impl IntoIterator<Item = Operand<'a>>) -> impl Iterator<Item = u64> {
    operands.into_iter().filter_map(|operand| match operand {
        Operand::Integer(value) => Some(value),
        _ => None,
    })
}

/// The strings, integers and references of a `!{...}`.
fn operands(mut lexer: Lexer<'_>) -> impl Iterator<Item = Operand<'_>> {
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
