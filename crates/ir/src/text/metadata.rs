//! Finds metadata nodes when they are asked for. Most never are.

use rustc_hash::FxHashMap;

use super::error::Fault;
use super::index::Found;
use super::lexer::Lexer;
use super::node::{self, Operand};
use crate::budget::Account;
use crate::{Cutoff, FileId, Module, ProfileKind, SourceFile};

/// A use of `!7`.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub id: u32,
    pub offset: usize,
}

/// A node's number, and the text past its `=`.
#[derive(Clone, Copy, Default)]
pub(super) struct Definition {
    pub id: u32,
    pub length: u32,
    /// 0 where there is no node.
    pub start: usize,
}

/// The nodes of the profile summary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SummaryField {
    Format,
    MaxCount,
    TotalCount,
    Cutoffs,
}

pub(super) struct Metadata<'a> {
    pub files: Vec<SourceFile>,
    text: &'a [u8],
    /// By number. Printed IR numbers its nodes without gaps.
    dense: Vec<Definition>,
    sparse: FxHashMap<u32, Definition>,
    file_ids: FxHashMap<u32, FileId>,
    summary: Vec<(SummaryField, Definition)>,
}

impl Definition {
    fn content(self, text: &[u8]) -> &[u8] {
        &text[self.start..][..self.length as usize]
    }

    fn lexer(self, text: &[u8]) -> Lexer<'_> {
        Lexer::new(self.content(text), 0)
    }
}

impl<'a> Metadata<'a> {
    pub fn new(text: &'a [u8], chunks: &[Found]) -> Result<Self, Fault> {
        let mut dense = vec![Definition::default(); chunks.iter().map(|it| it.nodes.len()).sum()];
        let mut sparse = FxHashMap::default();
        for &node @ Definition { id, .. } in chunks.iter().flat_map(|found| &found.nodes) {
            let place = dense.get_mut(id as usize).unwrap_or_else(|| sparse.entry(id).or_default());
            // To take either would give one module's branches the weights of the other's.
            if place.start != 0
                && place.content(text).trim_ascii() != node.content(text).trim_ascii()
            {
                let message =
                    format!("!{id} is defined twice; does the file hold several modules?");
                return Err(Fault::new(node.start, message));
            }
            *place = node;
        }
        let (files, file_ids) = read_files(text, chunks.iter().flat_map(|found| &found.files));
        let summary = chunks.iter().flat_map(|found| &found.summary).copied().collect();
        Ok(Self { files, text, dense, sparse, file_ids, summary })
    }

    pub fn node(&self, reference: Reference, account: &Account) -> Result<Lexer<'a>, Fault> {
        let Reference { id, offset } = reference;
        let found = self.dense.get(id as usize).or_else(|| self.sparse.get(&id));
        let Some(node) = found.filter(|node| node.start != 0) else {
            return Err(Fault::new(
                offset,
                format!("!{id} is never defined; is the file cut short?"),
            ));
        };
        account
            .spend(node.length as usize)
            .map_err(|error| Fault::new(offset, error.to_string()))?;
        Ok(node.lexer(self.text))
    }

    pub fn file(&self, id: u32) -> Option<FileId> {
        self.file_ids.get(&id).copied()
    }

    pub fn read_summary(&self, module: &mut Module, account: &Account) {
        let value = |wanted: SummaryField| {
            let (_, node) = self.summary.iter().find(|(field, _)| *field == wanted)?;
            node::operands(node.lexer(self.text)).nth(1)
        };
        if let Some(Operand::Text(format)) = value(SummaryField::Format) {
            module.profile = Some(ProfileKind::named(Some(format)));
        }
        module.max_count = node::integers(value(SummaryField::MaxCount)).next();
        module.total_count = node::integers(value(SummaryField::TotalCount)).next();
        if let Some(Operand::Node(list)) = value(SummaryField::Cutoffs) {
            let find = |id| self.node(Reference { id, offset: 0 }, account).ok();
            let entries = find(list).into_iter().flat_map(node::elements).filter_map(find);
            module.cutoffs = entries
                .filter_map(|entry| Cutoff::of(node::integers(node::operands(entry))))
                .collect();
        }
    }
}

/// The files, sorted and each once, and the place among them of each node's.
fn read_files<'d>(
    text: &[u8],
    nodes: impl Iterator<Item = &'d Definition>,
) -> (Vec<SourceFile>, FxHashMap<u32, FileId>) {
    let mut listed: Vec<_> = nodes.map(|it| (node::file(it.lexer(text)), it.id)).collect();
    listed.sort_by(|a, b| a.0.order(&b.0));
    let (mut files, mut ids) = (Vec::new(), FxHashMap::default());
    for (file, id) in listed {
        if files.last().map(SourceFile::place) != Some(file.place()) {
            files.push(file);
        }
        ids.insert(id, FileId(files.len() as u32 - 1));
    }
    (files, ids)
}
