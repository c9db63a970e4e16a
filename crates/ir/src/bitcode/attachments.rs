//! Reads the `!dbg`, `!prof`, `!annotation` and `!llvm.loop` of a function, its calls and terminators.

use smallvec::SmallVec;

use super::codes::MetadataCode;
use super::cursor::{ALL, BlockInfo, Span};
use super::error::{Paid, Result};
use super::metadata::{Chains, Metadata, NodeId};
use super::module::Tables;
use super::values::Values;
use crate::budget::Account;
use crate::frames::Frames;
use crate::{Attributes, CallProfile, Detail, Function, Weights};

/// The numbers that the module gives the kinds of attachment.
#[derive(Default)]
pub(super) struct Kinds {
    debug: Option<u64>,
    profile: Option<u64>,
    loop_node: Option<u64>,
    annotation: Option<u64>,
}

impl Kinds {
    pub fn read(&mut self, block: Span, info: &BlockInfo) -> Result<()> {
        let wanted = |code| if code == MetadataCode::KIND { ALL } else { 0 };
        block.records(info, wanted, |record| {
            let number = record.operands.first().copied();
            match (record.code, record.text(1).as_str()) {
                (MetadataCode::KIND, "dbg") => self.debug = number,
                (MetadataCode::KIND, "prof") => self.profile = number,
                (MetadataCode::KIND, "llvm.loop") => self.loop_node = number,
                (MetadataCode::KIND, "annotation") => self.annotation = number,
                _ => {}
            }
            Ok(())
        })
    }
}

pub(super) struct Attacher<'r> {
    pub tables: &'r Tables<'r>,
    pub account: &'r Account<'r>,
    pub values: &'r Values<'r>,
    pub metadata: &'r Metadata<'r>,
    /// For each block, its terminator's place among the function's instructions.
    pub terminators: &'r [u64],
    /// The same for calls, each with its block and its place there.
    pub calls: &'r [(u64, u32, u32)],
    pub frames: &'r mut Frames,
    pub detail: Detail,
}

impl Attacher<'_> {
    pub fn read(&mut self, block: Span, function: &mut Function) -> Result<()> {
        let tables @ Tables { kinds, .. } = self.tables;
        let account = self.account;
        let wanted = |_: MetadataCode| ALL;
        block.records(&tables.info, wanted, |record| {
            if record.code != MetadataCode::ATTACHMENT {
                return Ok(());
            }
            // Pairs of a kind and a node, after an instruction unless they are the function's.
            let (instruction, pairs) = record.operands.as_rchunks();
            for &[kind, node] in pairs {
                let node = self.metadata.check(NodeId::required(node), record.at)?;
                let (kind, is_profile) = (Some(kind), Some(kind) == kinds.profile);
                let tuple = self.metadata.tuple(node);
                // Each element may become a 64-bit count.
                let elements = || account.spend(8 * tuple.len()).at(record.at).map(|()| tuple);
                match instruction {
                    [] if kind == kinds.debug => {
                        function.position = self.metadata.place(node).position;
                        let name = self
                            .metadata
                            .plain_name(node)
                            .filter(|_| self.detail != Detail::Blocks);
                        account.spend(name.map_or(0, <[u8]>::len)).at(record.at)?;
                        function.set_plain_name(name.map(crate::name_from_bytes));
                    }
                    [] if is_profile => function.entry_count = self.entry_count(node),
                    [] if kind == kinds.annotation => {
                        function.attributes |= self.annotations(elements()?)
                    }
                    &[instruction] if is_profile => {
                        self.profile(function, instruction, elements()?)
                    }
                    &[instruction] if kind == kinds.loop_node => {
                        self.loop_start(function, instruction, elements()?)
                    }
                    _ => {}
                }
            }
            Ok(())
        })
    }

    fn profile(&self, function: &mut Function, instruction: u64, elements: &[NodeId]) {
        if let Ok(index) = self.terminators.binary_search(&instruction) {
            let terminator = &mut function.blocks[index].terminator;
            let fits = |weights: &Weights| weights.values.len() == terminator.successors.len();
            terminator.weights = self.weights(elements).filter(fits).map(Box::new);
        }
        if let Ok(index) = self.calls.binary_search_by_key(&instruction, |call| call.0) {
            let (_, block, at) = self.calls[index];
            function.blocks[block as usize].calls[at as usize].profile =
                self.call_profile(elements);
        }
    }

    fn loop_start(&mut self, function: &mut Function, instruction: u64, elements: &[NodeId]) {
        let Ok(index) = self.terminators.binary_search(&instruction) else { return };
        let mut places = elements.iter().map(|&id| self.metadata.place(id));
        let start = places.find(|place| place.position.is_some()).unwrap_or_default();
        let terminator = &mut function.blocks[index].terminator;
        terminator.loop_start = start.position;
        terminator.loop_frame = self.frames.of(start, &mut Chains(self.metadata, self.account));
    }

    fn annotations(&self, elements: &[NodeId]) -> Attributes {
        elements
            .iter()
            .filter_map(|&id| self.metadata.text(id))
            .map(Attributes::from_annotation)
            .collect()
    }

    fn call_profile(&self, elements: &[NodeId]) -> Option<Box<CallProfile>> {
        let (&tag, rest) = elements.split_first()?;
        let numbers = rest.iter().filter_map(|&id| self.metadata.count(id, self.values));
        CallProfile::of(self.metadata.text(tag)?, &numbers.collect::<SmallVec<[u64; 8]>>())
    }

    fn weights(&self, elements: &[NodeId]) -> Option<Weights> {
        let (&tag, rest) = elements.split_first()?;
        (self.metadata.text(tag)? == b"branch_weights").then(|| Weights {
            values: rest.iter().filter_map(|&id| self.metadata.count(id, self.values)).collect(),
            expected: rest.iter().any(|&id| self.metadata.text(id) == Some(b"expected")),
        })
    }

    fn entry_count(&self, node: NodeId) -> Option<u64> {
        let &[tag, count, ..] = self.metadata.tuple(node) else { return None };
        let is_real = self.metadata.text(tag)? == b"function_entry_count";
        self.metadata.count(count, self.values).filter(|&count| is_real && count != u64::MAX)
    }
}
