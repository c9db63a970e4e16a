//! Finds the entries of call frame information. Those of `.eh_frame`, which stripping leaves in
//! place, also give the bounds of functions.

use std::ops::Range;
use std::sync::OnceLock;

use gimli::{BaseAddresses, CieOrFde, EhFrame, EhFrameHdr, LittleEndian, UnwindSection};

use crate::dwarf::Slice;
use crate::elf::Elf;

/// The first address of each entry of a section, with its offset there.
pub struct FrameIndex(Vec<(u64, usize)>);

impl FrameIndex {
    pub fn new<'a, S: UnwindSection<Slice<'a>>>(section: &S, bases: &BaseAddresses) -> Self {
        let mut index = Vec::new();
        let mut entries = section.entries(bases);
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(partial) = entry
                && let Ok(entry) = partial.parse(S::cie_from_offset)
            {
                index.push((entry.initial_address(), entry.offset()));
            }
        }
        index.sort_unstable();
        Self(index)
    }

    /// The offset of the last entry that begins at or before an address.
    pub fn entry_before(&self, address: u64) -> Option<usize> {
        self.0[..self.0.partition_point(|&(start, _)| start <= address)].last().map(|it| it.1)
    }
}

#[derive(Default)]
pub struct EhFrames {
    /// Only for a file without the linker's index, such as a static program.
    own_index: OnceLock<FrameIndex>,
}

impl EhFrames {
    pub fn entry_before(&self, file: &Elf, address: u64) -> Option<usize> {
        by_linker(file, address).or_else(|| {
            let (frames, bases) = frames(file)?;
            self.own_index.get_or_init(|| FrameIndex::new(&frames, &bases)).entry_before(address)
        })
    }

    pub fn covering(&self, file: &Elf, address: u64) -> Option<Range<u64>> {
        let ((frames, bases), offset) = (frames(file)?, self.entry_before(file, address)?);
        let entry = frames.fde_from_offset(&bases, offset.into(), EhFrame::cie_from_offset).ok()?;
        Some(entry.initial_address()..entry.end_address()).filter(|it| it.contains(&address))
    }
}

fn frames(file: &Elf) -> Option<(EhFrame<Slice<'_>>, BaseAddresses)> {
    let section = file.section(".eh_frame")?;
    let bases = BaseAddresses::default().set_eh_frame(section.addresses.start);
    Some((EhFrame::new(section.stored.as_deref()?, LittleEndian), bases))
}

fn by_linker(file: &Elf, address: u64) -> Option<usize> {
    let (frames, index) = (file.section(".eh_frame")?, file.section(".eh_frame_hdr")?);
    let bases = BaseAddresses::default().set_eh_frame_hdr(index.addresses.start);
    let index = EhFrameHdr::new(index.stored.as_deref()?, LittleEndian).parse(&bases, 8).ok()?;
    let entry = index.table()?.lookup(address, &bases).ok()?.direct().ok()?;
    usize::try_from(entry.checked_sub(frames.addresses.start)?).ok()
}
