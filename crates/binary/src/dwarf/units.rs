//! Which compilation unit describes an address.

use std::ops::Range;

use gimli::{DebugInfoOffset, Dwarf};
use rustc_hash::FxHashSet;

use super::Slice;
use super::allowance::{Allowance, Damage, ENTRY_BYTES};
use super::root::unit_without_lines;
use crate::elf::Elf;

#[derive(Default)]
pub struct Index {
    /// Every unit, in the order of the file.
    pub starts: Vec<DebugInfoOffset>,
    /// Sorted by address.
    ranges: Vec<(Range<u64>, DebugInfoOffset)>,
}

impl Index {
    pub fn read(file: &Elf, dwarf: &Dwarf<Slice>, allowance: &Allowance) -> Result<Self, Damage> {
        let Self { mut starts, mut ranges } = Self::default();
        for start in unit_starts(dwarf) {
            allowance.spend(ENTRY_BYTES)?;
            starts.push(start);
        }
        // GCC lists the code of its units in `.debug_aranges`. Clang does not.
        let mut headers = dwarf.debug_aranges.headers();
        while let Ok(Some(header)) = headers.next() {
            let mut entries = header.entries();
            while let Ok(Some(entry)) = entries.next() {
                allowance.spend(ENTRY_BYTES)?;
                let range = entry.range();
                ranges.push((range.begin..range.end, header.debug_info_offset()));
            }
        }
        let listed: FxHashSet<DebugInfoOffset> = ranges.iter().map(|&(_, start)| start).collect();
        for &start in starts.iter().filter(|&start| !listed.contains(start)) {
            let Ok(unit) = unit_without_lines(dwarf, start) else { continue };
            let Ok(mut own) = dwarf.unit_ranges(&unit) else { continue };
            while let Ok(Some(range)) = own.next() {
                allowance.spend(ENTRY_BYTES)?;
                ranges.push((range.begin..range.end, start));
            }
        }
        // The linker leaves the ranges of code that it dropped, and points them outside the code.
        ranges.retain(|(it, _)| !it.is_empty() && file.code_section(it.start).is_some());
        ranges.sort_by_key(|(range, _)| range.start);
        Ok(Self { starts, ranges })
    }

    /// A place in `starts`.
    pub fn holding(&self, address: u64) -> Option<usize> {
        let before = &self.ranges[..self.ranges.partition_point(|it| it.0.start <= address)];
        // Where the linker merged equal functions, several units claim the code: take the first.
        let last = before.last()?.0.start;
        let nearest = &before[before.partition_point(|it| it.0.start < last)..];
        let (_, start) = nearest.iter().find(|(range, _)| range.contains(&address))?;
        self.starts.binary_search(start).ok()
    }
}

pub fn unit_starts<'d>(
    dwarf: &Dwarf<Slice<'d>>,
) -> impl Iterator<Item = DebugInfoOffset> + use<'d> {
    let mut headers = dwarf.units();
    std::iter::from_fn(move || headers.next().ok()??.debug_info_offset())
}
