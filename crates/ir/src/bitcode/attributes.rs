//! Reduces each attribute list to the traits that it gives a function or a call.

use rustc_hash::FxHashMap;

use super::codes::AttributeCode;
use super::cursor::{ALL, BlockInfo, Span, item};
use super::error::{BitOffset, Result};
use crate::Traits;

/// The slot of the function itself, beside those of its result and parameters.
const FUNCTION_SLOT: u64 = u32::MAX as u64;

#[derive(Default)]
pub(super) struct Attributes {
    groups: FxHashMap<u64, Traits>,
    lists: Vec<Traits>,
}

impl Attributes {
    /// Reads a block of groups, or of the lists that are made from them.
    pub fn read(&mut self, block: Span, info: &BlockInfo) -> Result<()> {
        let wanted = |_| ALL;
        block.records(info, wanted, |record| {
            match record.code {
                AttributeCode::GROUP if record.get(1)? == FUNCTION_SLOT => {
                    self.groups.insert(record.get(0)?, group_traits(record.rest(2)));
                }
                AttributeCode::LIST => {
                    let groups = record.operands.iter().filter_map(|id| self.groups.get(id));
                    self.lists.push(groups.copied().collect());
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// Lists count from 1, and 0 is the empty one.
    pub fn traits(&self, list: u64, at: BitOffset) -> Result<Traits> {
        let Some(index) = list.checked_sub(1) else { return Ok(Traits::empty()) };
        let found = item(&self.lists, index).copied();
        found.ok_or_else(|| at.damaged(format!("attribute list {list} is never defined")))
    }
}

/// Plain keywords come before strings, ranges and whatever else a group may hold.
fn group_traits(mut operands: &[u64]) -> Traits {
    let mut traits = Traits::empty();
    loop {
        operands = match operands {
            [0, keyword, rest @ ..] => {
                traits |= keyword_traits(*keyword);
                rest
            }
            // A keyword with a number, or with room for a type.
            [1 | 6, _, _, rest @ ..] | [5, _, rest @ ..] => rest,
            _ => return traits,
        };
    }
}

fn keyword_traits(keyword: u64) -> Traits {
    match keyword {
        2 => Traits::ALWAYS_INLINE,
        4 => Traits::INLINE_HINT,
        6 => Traits::MIN_SIZE,
        7 => Traits::NAKED,
        14 => Traits::NO_INLINE,
        17 => Traits::NO_RETURN,
        18 => Traits::NO_UNWIND,
        19 => Traits::OPT_SIZE,
        23 => Traits::RETURNS_TWICE,
        36 => Traits::COLD,
        37 => Traits::OPT_NONE,
        _ => Traits::empty(),
    }
}
