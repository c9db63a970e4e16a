//! Where calls lead that go through the procedure linkage table (PLT) or the global offset table.
//!
//! Each stub is decoded to find the slot that it jumps through. Counting stubs against relocations,
//! which is simpler, goes wrong whenever a linker orders the two differently.

use std::ops::Range;
use std::sync::OnceLock;

use object::LittleEndian as LE;
use object::elf::Rela64;
use rustc_hash::FxHashMap;

use crate::elf::{Architecture, Elf, ElfSection};
use crate::symbols::Table;

/// What the loader puts into a slot.
pub enum Target<'a> {
    Imported(&'a str),
    Own(u64),
}

#[derive(Default)]
pub struct Slots {
    /// For `.rela.plt` and `.rela.dyn`, each slot's relocation. The second is large and seldom needed.
    relocations: [OnceLock<FxHashMap<u64, usize>>; 2],
}

impl Slots {
    /// The address in the same file that is written at any place. Linkers put such relocations
    /// first, sorted by place.
    pub fn own_address(&self, file: &Elf, place: u64) -> Option<u64> {
        let all = file.section(".rela.dyn")?.entries::<Rela64<LE>>();
        let is_own = |it: &Rela64<LE>| it.r_sym(LE, false) == 0;
        let found = all.get(all.partition_point(|it| is_own(it) && it.r_offset.get(LE) < place))?;
        (is_own(found) && found.r_offset.get(LE) == place).then(|| found.r_addend.get(LE) as u64)
    }

    pub fn target<'a>(&self, file: &'a Elf, slot: u64) -> Option<Target<'a>> {
        let tables = [".got", ".got.plt"].map(|name| file.section(name));
        let in_table = |at: u64| tables.iter().flatten().any(|table| table.addresses.contains(&at));
        if !in_table(slot) {
            return None;
        }
        [".rela.plt", ".rela.dyn"].iter().zip(&self.relocations).find_map(|(name, by_slot)| {
            let section = file.section(name)?;
            let relocations = section.entries::<Rela64<LE>>();
            let by_slot = by_slot.get_or_init(|| {
                let slots = relocations.iter().map(|it| it.r_offset.get(LE));
                slots.zip(0..).filter(|&(slot, _)| in_table(slot)).collect()
            });
            let relocation = relocations[*by_slot.get(&slot)?];
            match relocation.r_sym(LE, false) {
                0 => Some(Target::Own(relocation.r_addend.get(LE) as u64)),
                index => {
                    let table = Table { file, section: file.sections.get(section.link)? };
                    table.name(index).map(Target::Imported)
                }
            }
        })
    }
}

/// The stub that holds an address, and the slot that it jumps through.
pub fn stub_at(file: &Elf, address: u64) -> Option<(Range<u64>, u64)> {
    let section = file.code_section(address)?;
    if !section.name.starts_with(".plt") && section.name != ".iplt" {
        return None;
    }
    match file.architecture {
        Architecture::X86_64 => x86_stub(file, section, address),
        Architecture::AArch64 => aarch64_stub(file, section, address),
        Architecture::Other => None,
    }
}

fn x86_stub(file: &Elf, section: &ElfSection, address: u64) -> Option<(Range<u64>, u64)> {
    const END_BRANCH: &[u8] = &[0xf3, 0x0f, 0x1e, 0xfa];
    const BOUND_PREFIX: &[u8] = &[0xf2];
    const JUMP_THROUGH_SLOT: &[u8] = &[0xff, 0x25];
    let size = if section.entry_size == 8 { 8 } else { 16 };
    let start = address - (address - section.addresses.start) % size;
    let end = start.checked_add(size)?;
    let code = file.loaded(start..end)?;
    let code = code.strip_prefix(END_BRANCH).unwrap_or(code);
    let code = code.strip_prefix(BOUND_PREFIX).unwrap_or(code);
    let (distance, rest) = code.strip_prefix(JUMP_THROUGH_SLOT)?.split_first_chunk()?;
    let next = end - rest.len() as u64;
    Some((start..end, next.wrapping_add_signed(i32::from_le_bytes(*distance).into())))
}

/// A stub is `adrp x16; ldr x17; add x16; br x17`, with two more words if branches are protected.
fn aarch64_stub(file: &Elf, section: &ElfSection, address: u64) -> Option<(Range<u64>, u64)> {
    const LANDING_PAD: u32 = 0xd503_245f;
    const JUMP_TO_X17: u32 = 0xd61f_0220;
    let word = |at: u64| {
        let bytes = file.loaded(at..at.checked_add(4)?).filter(|_| section.addresses.contains(&at));
        Some(u32::from_le_bytes(*bytes?.first_chunk()?))
    };
    let is_page_load = |&at: &u64| word(at).is_some_and(|word| word & 0x9f00_001f == 0x9000_0010);
    let last = (address & !3).wrapping_add(4);
    (0..6).map(|back| last.wrapping_sub(4 * back)).filter(is_page_load).find_map(|at| {
        let before = at.wrapping_sub(4);
        let start = if word(before) == Some(LANDING_PAD) { before } else { at };
        let mut later = (2..5).map(|ahead| at.wrapping_add(4 * ahead));
        let end = later.find(|&at| word(at) == Some(JUMP_TO_X17))? + 4;
        let (page, load) = (word(at)?, word(at + 4)?);
        // The 21 bits of the distance in pages are in two fields, and signed.
        let pages = (((page >> 5 & 0x7ffff) << 2 | page >> 29 & 3) << 11) as i32 >> 11;
        let page = (at & !0xfff).wrapping_add_signed(i64::from(pages) << 12);
        let slot = page + u64::from(load >> 10 & 0x1ff) * 8;
        (start..end).contains(&address).then_some((start..end, slot))
    })
}
