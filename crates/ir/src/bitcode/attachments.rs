//! Reads the `!dbg`, `!prof` and `!llvm.loop` of a function and of its terminators.

use super::codes::MetadataCode;
use super::cursor::{ALL, BlockInfo, Span};
use super::error::{BitOffset, Result};
use super::metadata::{Metadata, NodeId};
use super::module::Tables;
use super::values::Values;
use crate::{Function, Terminator, Weights};

/// The numbers that the module gives the kinds of attachment.
#[derive(Default)]
pub(super) struct Kinds {
    debug: Option<u64>,
    profile: Option<u64>,
    loop_node: Option<u64>,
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
                _ => {}
            }
            Ok(())
        })
    }
}

pub(super) struct Attacher<'r> {
    pub tables: &'r Tables<'r>,
    pub values: &'r Values<'r>,
    pub metadata: &'r Metadata<'r>,
    /// For each block, its terminator's place among the function's instructions.
    pub terminators: &'r [u64],
}

impl Attacher<'_> {
    pub fn read(&self, block: Span, function: &mut Function) -> Result<()> {
        let kinds = &self.tables.kinds;
        let wanted = |_: MetadataCode| ALL;
        block.records(&self.tables.info, wanted, |record| {
            if record.code != MetadataCode::ATTACHMENT {
                return Ok(());
            }
            // Pairs of a kind and a node, after an instruction unless they are the function's.
            let (instruction, pairs) = record.operands.as_rchunks();
            for &[kind, node] in pairs {
                let node = self.metadata.check(NodeId::required(node), record.at)?;
                let (kind, is_profile) = (Some(kind), Some(kind) == kinds.profile);
                match instruction {
                    [] if kind == kinds.debug => function.position = self.metadata.position(node),
                    [] if is_profile => function.entry_count = self.entry_count(node),
                    [instruction] if is_profile || kind == kinds.loop_node => {
                        if let Ok(index) = self.terminators.binary_search(instruction) {
                            let terminator = &mut function.blocks[index].terminator;
                            self.attach(terminator, node, is_profile, record.at)?;
                        }
                    }
                    _ => {}
                }
            }
            Ok(())
        })
    }

    fn attach(
        &self,
        terminator: &mut Terminator,
        node: NodeId,
        is_profile: bool,
        at: BitOffset,
    ) -> Result<()> {
        let elements = self.metadata.tuple(node);
        self.tables.budget.spend(size_of_val(elements), at)?;
        if is_profile {
            let fits = |weights: &Weights| weights.values.len() == terminator.successors.len();
            terminator.weights = self.weights(elements).filter(fits).map(Box::new);
        } else {
            terminator.loop_start = elements.iter().find_map(|&id| self.metadata.position(id));
        }
        Ok(())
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
