//! The tables through which a `switch` or a computed `goto` jumps.

use super::{Code, Control, Destination};
use crate::{Binary, LinkAddress};

const MAX_ENTRIES: u64 = 4096;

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

impl JumpTable {
    /// The indices of the instructions that it leads to. Without a length it ends where the
    /// function's next table begins, or at the first entry that leads to no instruction.
    pub fn targets(&self, binary: &Binary, code: &Code) -> Vec<usize> {
        let starts = code.instructions.iter().filter_map(|it| match it.control {
            Control::Jump(Destination::Table(table)) => Some(table.address),
            _ => it.operand,
        });
        let room = starts.filter(|&start| start > self.address).min().unwrap_or(u64::MAX);
        let room = (room - self.address) / u64::from(self.entry_size);
        let mut targets = Vec::new();
        for index in 0..self.length.unwrap_or(room).min(room).min(MAX_ENTRIES) {
            let Some(target) = self.target(binary, index) else { break };
            match code.starting_at(target) {
                Some(at) => targets.push(at),
                // Cases that cannot happen point past the end, and GCC moves cold ones elsewhere.
                None if self.length.is_some() || target == code.addresses.end => {}
                None if is_cold_part(binary, target) => {}
                None => break,
            }
        }
        targets.sort_unstable();
        targets.dedup();
        targets
    }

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
