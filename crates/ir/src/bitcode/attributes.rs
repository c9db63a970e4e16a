//! Reduces each attribute list to the attributes that it gives a function or a call.

use rustc_hash::FxHashMap;

use super::codes::AttributeCode;
use super::cursor::{ALL, BlockInfo, Span, item};
use super::error::{BitOffset, Result};
use crate::Attributes;

/// The slot of the function itself, beside those of its result and parameters.
const FUNCTION_SLOT: u64 = u32::MAX as u64;

#[derive(Default)]
pub(super) struct AttributeTable {
    /// Each with the hash of its `target-features`.
    groups: FxHashMap<u64, (Attributes, u32)>,
    lists: Vec<(Attributes, u32)>,
    /// Whether some function keeps every register for its caller.
    pub has_no_caller_saved: bool,
}

impl AttributeTable {
    /// Reads a block of groups, or of the lists that are made from them.
    pub fn read(&mut self, block: Span, info: &BlockInfo) -> Result<()> {
        let wanted = |_| ALL;
        block.records(info, wanted, |record| {
            match record.code {
                AttributeCode::GROUP if record.get(1)? == FUNCTION_SLOT => {
                    let group = record.rest(2);
                    let key = b"no_caller_saved_registers\0".map(u64::from);
                    self.has_no_caller_saved |=
                        group.windows(key.len()).any(|window| window == key);
                    self.groups.insert(record.get(0)?, (group_attributes(group), features(group)));
                }
                AttributeCode::LIST => {
                    let groups = record.operands.iter().filter_map(|id| self.groups.get(id));
                    self.lists.push(
                        groups.fold(Default::default(), |all, it| (all.0 | it.0, all.1 | it.1)),
                    );
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// Lists count from 1, and 0 is the empty one.
    pub fn attributes(&self, list: u64, at: BitOffset) -> Result<Attributes> {
        Ok(self.list(list, at)?.0)
    }

    pub fn features(&self, list: u64, at: BitOffset) -> Result<u32> {
        Ok(self.list(list, at)?.1)
    }

    fn list(&self, list: u64, at: BitOffset) -> Result<(Attributes, u32)> {
        let Some(index) = list.checked_sub(1) else { return Ok(Default::default()) };
        let found = item(&self.lists, index).copied();
        found.ok_or_else(|| at.damaged(format!("attribute list {list} is never defined")))
    }
}

/// Plain keywords come before strings, ranges and whatever else a group may hold.
fn group_attributes(mut operands: &[u64]) -> Attributes {
    let (mut attributes, key) = (Attributes::empty(), b"\x03no-builtin".map(u64::from));
    attributes.set(Attributes::NO_BUILTINS, operands.windows(key.len()).any(|it| it == key));
    loop {
        operands = match operands {
            [0, keyword, rest @ ..] => {
                attributes |= keyword_attributes(*keyword);
                rest
            }
            // A keyword with a number, or with room for a type.
            [1 | 6, _, _, rest @ ..] | [5, _, rest @ ..] => rest,
            _ => return attributes,
        };
    }
}

/// A string attribute is a 4, then its key and its value, each ended by a 0.
fn features(operands: &[u64]) -> u32 {
    let key = b"\x04target-features\0".map(u64::from);
    let Some(at) = operands.windows(key.len()).position(|window| window == key) else { return 0 };
    let value = operands[at + key.len()..].iter().take_while(|&&letter| letter != 0);
    crate::hash_features(value.map(|&letter| letter as u8))
}

fn keyword_attributes(keyword: u64) -> Attributes {
    match keyword {
        2 => Attributes::ALWAYS_INLINE,
        4 => Attributes::INLINE_HINT,
        6 => Attributes::MIN_SIZE,
        7 => Attributes::NAKED,
        14 => Attributes::NO_INLINE,
        17 => Attributes::NO_RETURN,
        18 => Attributes::NO_UNWIND,
        19 => Attributes::OPT_SIZE,
        23 => Attributes::RETURNS_TWICE,
        30 => Attributes::SANITIZE_ADDRESS,
        31 => Attributes::SANITIZE_THREAD,
        32 => Attributes::SANITIZE_MEMORY,
        36 => Attributes::COLD,
        37 => Attributes::OPT_NONE,
        44 => Attributes::SAFE_STACK,
        54 => Attributes::STRICT_FP,
        55 => Attributes::SANITIZE_HWADDRESS,
        58 => Attributes::SHADOW_CALL_STACK,
        64 => Attributes::SANITIZE_MEMTAG,
        67 => Attributes::NULL_POINTER_IS_VALID,
        73 => Attributes::NO_PROFILE,
        _ => Attributes::empty(),
    }
}
