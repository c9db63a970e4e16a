//! Names a function's blocks.
//!
//! Printed IR numbers all unnamed parameters, blocks and results in one sequence. So a block's
//! number depends on which values before it have names.

use compact_str::ToCompactString;
use rustc_hash::FxHashMap;

use super::codes::NameCode;
use super::cursor::{ALL, BlockInfo, Span};
use super::error::Result;
use super::values::ValueId;
use crate::{Block, Function};

pub(super) struct Names {
    parameters: std::ops::Range<ValueId>,
    /// The first value of each block. Constants, which get no number, lie before the first.
    starts: Vec<ValueId>,
    named_parameters: u64,
    /// For each result, whether it has a name; as far as the last block, since no more matter.
    named_results: Vec<bool>,
    /// The values whose names are wanted, each with the blocks that branch on it.
    pub tests: FxHashMap<u64, Vec<u32>>,
}

impl Names {
    pub fn new(first: ValueId) -> Self {
        let parameters = first..first;
        let (starts, named_results, tests) = Default::default();
        Self { parameters, starts, named_parameters: 0, named_results, tests }
    }

    pub fn end_parameters(&mut self, next: ValueId) {
        self.parameters.end = next;
    }

    pub fn start_block(&mut self, next: ValueId) {
        self.starts.push(next);
    }

    /// Reads the symbol table, which follows the instructions.
    pub fn read(&mut self, table: Span, info: &BlockInfo, function: &mut Function) -> Result<()> {
        let Function { blocks, test_names, .. } = function;
        let wants_values = !self.tests.is_empty();
        let (Some(first), Some(last)) = (self.starts.first(), self.starts.last()) else {
            return Err(table.start().damaged("names come before the instructions"));
        };
        self.named_results.resize((last.0 - first.0) as usize, false);
        let wanted = |code| if code == NameCode::BLOCK || wants_values { ALL } else { 1 };
        table.records(info, wanted, |record| {
            match record.code {
                NameCode::VALUE => {
                    let id = ValueId(record.get(0)?);
                    let tested_in = self.tests.remove(&id.0).into_iter().flatten();
                    test_names.extend(
                        tested_in
                            .take(crate::vectors::MOST_TESTS)
                            .map(|block| (block, record.text(1))),
                    );
                    self.named_parameters += u64::from(self.parameters.contains(&id));
                    if (*first..*last).contains(&id) {
                        self.named_results[(id.0 - first.0) as usize] = true;
                    }
                }
                NameCode::BLOCK => {
                    let index = record.get(0)?;
                    let Some(block) = usize::try_from(index).ok().and_then(|i| blocks.get_mut(i))
                    else {
                        return Err(record
                            .at
                            .damaged(format!("there is no block {index} to name")));
                    };
                    block.name = record.text(1);
                }
                _ => {}
            }
            Ok(())
        })
    }

    pub fn number_unnamed(&self, blocks: &mut [Block]) {
        let Some(&first) = self.starts.first() else { return };
        let parameters = self.parameters.end.0 - self.parameters.start.0;
        let mut number = parameters.saturating_sub(self.named_parameters);
        let mut named = self.named_results.iter();
        let mut previous = first;
        for (block, &start) in blocks.iter_mut().zip(&self.starts) {
            let results = (start.0 - previous.0) as usize;
            number += (results - named.by_ref().take(results).filter(|&&is| is).count()) as u64;
            previous = start;
            if block.name.is_empty() {
                block.name = number.to_compact_string();
                number += 1;
            }
        }
    }
}
