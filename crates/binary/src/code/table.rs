//! The tables through which a `switch` or a computed `goto` jumps.

use super::{Code, Control, Destination};
use crate::{Binary, LinkAddress};

const MAX_ENTRIES: u64 = 4096;
/// Of all a function's tables together. An interpreter whose 256 handlers all jump to each other has 65,536.
const MAX_ENTRIES_IN_ALL: u64 = 1 << 22;

/// A target is `base + (entry << shift)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JumpTable {
    pub address: u64,
    pub entry_size: u8,
    pub is_signed: bool,
    pub base: u64,
    pub shift: u8,
    /// Known if a range check comes just before the jump.
    pub length: Option<u64>,
}

/// Reads the tables of one function.
pub struct Tables<'a> {
    binary: &'a Binary,
    code: &'a Code,
    /// Of all data that the function refers to, sorted.
    starts: Vec<u64>,
    entries_left: u64,
}

impl<'a> Tables<'a> {
    pub fn new(binary: &'a Binary, code: &'a Code) -> Self {
        let starts = code.instructions.iter().filter_map(|it| match it.control {
            Control::Jump(Destination::Table(table)) => Some(table.address),
            _ => it.operand,
        });
        let mut starts: Vec<u64> = starts.collect();
        starts.sort_unstable();
        Self { binary, code, starts, entries_left: MAX_ENTRIES_IN_ALL }
    }

    /// The indices of the instructions that a table leads to; none if they are not known. Without a
    /// length it ends where the next table begins, or at the first entry that leads to no instruction.
    pub fn targets(&mut self, table: JumpTable) -> Vec<usize> {
        let Self { binary, code, .. } = *self;
        let next = self.starts.get(self.starts.partition_point(|&start| start <= table.address));
        let room = (next.unwrap_or(&u64::MAX) - table.address) / u64::from(table.entry_size);
        let mut targets = Vec::new();
        for index in 0..table.length.unwrap_or(room).min(room).min(MAX_ENTRIES) {
            let Some(left) = self.entries_left.checked_sub(1) else { return Vec::new() };
            self.entries_left = left;
            let Some(target) = table.target(binary, index) else { break };
            match code.starting_at(target) {
                Some(at) => targets.push(at),
                // Cases that cannot happen point past the end, and GCC moves cold ones elsewhere.
                None if table.length.is_some() || target == code.addresses.end => {}
                None if is_cold_part(binary, target) => {}
                None => break,
            }
        }
        targets.sort_unstable();
        targets.dedup();
        targets
    }
}

impl JumpTable {
    fn target(&self, binary: &Binary, index: u64) -> Option<u64> {
        let size = u64::from(self.entry_size);
        let start = self.address.checked_add(index * size)?;
        let bytes = binary.code(LinkAddress(start)..LinkAddress(start.checked_add(size)?))?;
        let mut entry = bytes.iter().rev().fold(0, |entry, &byte| entry << 8 | u64::from(byte));
        if entry == 0 && size == 8 {
            entry = binary.relocated(start)?;
        }
        if self.is_signed {
            let unused = 64 - 8 * size;
            entry = ((entry << unused) as i64 >> unused) as u64;
        }
        Some(self.base.wrapping_add(entry << self.shift))
    }
}

fn is_cold_part(binary: &Binary, address: u64) -> bool {
    let symbol = binary.function_at(LinkAddress(address)).and_then(|function| function.symbol);
    symbol.is_some_and(|symbol| symbol.contains(".cold"))
}
