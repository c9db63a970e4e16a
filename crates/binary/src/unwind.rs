//! The bounds of functions according to `.eh_frame`, which stripping leaves in place.

use std::ops::Range;
use std::sync::OnceLock;

use gimli::{BaseAddresses, CieOrFde, EhFrame, EhFrameHdr, LittleEndian, UnwindSection};

use crate::dwarf::Slice;
use crate::elf::Elf;

#[derive(Default)]
pub struct UnwindRanges {
    /// Only for a file without the linker's own search table.
    sorted: OnceLock<Vec<Range<u64>>>,
}

impl UnwindRanges {
    pub fn covering(&self, file: &Elf, address: u64) -> Option<Range<u64>> {
        let section = file.section(".eh_frame")?;
        let frames = EhFrame::new(section.stored.as_deref()?, LittleEndian);
        let mut bases = BaseAddresses::default().set_eh_frame(section.addresses.start);
        if let Some(index) = file.section(".eh_frame_hdr") {
            bases = bases.set_eh_frame_hdr(index.addresses.start);
            let index = EhFrameHdr::new(index.stored.as_deref()?, LittleEndian).parse(&bases, 8);
            if let Some(table) = index.as_ref().ok().and_then(|index| index.table()) {
                let pointer = table.lookup(address, &bases).ok()?.direct().ok()?;
                let offset = pointer.checked_sub(section.addresses.start)? as usize;
                let entry = frames.fde_from_offset(&bases, offset.into(), EhFrame::cie_from_offset);
                let entry = entry.ok().filter(|entry| entry.contains(address))?;
                return Some(entry.initial_address()..entry.end_address());
            }
        }
        let sorted = self.sorted.get_or_init(|| all_ranges(&frames, &bases));
        let before = &sorted[..sorted.partition_point(|range| range.start <= address)];
        before.last().filter(|range| range.contains(&address)).cloned()
    }
}

fn all_ranges(frames: &EhFrame<Slice>, bases: &BaseAddresses) -> Vec<Range<u64>> {
    let mut ranges = Vec::new();
    let mut entries = frames.entries(bases);
    while let Ok(Some(entry)) = entries.next() {
        if let CieOrFde::Fde(partial) = entry
            && let Ok(entry) = partial.parse(EhFrame::cie_from_offset)
        {
            ranges.push(entry.initial_address()..entry.end_address());
        }
    }
    ranges.sort_unstable_by_key(|range| range.start);
    ranges
}
