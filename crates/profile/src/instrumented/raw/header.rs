//! The header of a raw profile, and the sections that it announces.

use std::ops::RangeInclusive;

use crate::bytes::Cursor;
use crate::instrumented::variant::{self, Variant};
use crate::{Error, Position};

const MAGIC_64: u64 = u64::from_be_bytes(*b"\xFFlprofr\x81");
const MAGIC_32: u64 = u64::from_be_bytes(*b"\xFFlprofR\x81");
const VERSIONS: RangeInclusive<u32> = 7..=11;

/// How the machine that ran the program writes numbers.
#[derive(Clone, Copy)]
pub struct Machine {
    is_big_endian: bool,
    pointer_bytes: usize,
}

impl Machine {
    pub fn of(head: &[u8]) -> Option<Self> {
        let magic = *head.first_chunk()?;
        let (is_big_endian, pointer_bytes) =
            match (u64::from_le_bytes(magic), u64::from_be_bytes(magic)) {
                (MAGIC_64, _) => (false, 8),
                (MAGIC_32, _) => (false, 4),
                (_, MAGIC_64) => (true, 8),
                (_, MAGIC_32) => (true, 4),
                _ => return None,
            };
        Some(Self { is_big_endian, pointer_bytes })
    }

    #[inline]
    pub fn pointer(self, data: &mut Cursor) -> Result<u64, Error> {
        if self.pointer_bytes == 8 { data.u64() } else { data.u32().map(u64::from) }
    }

    /// Wraps round as the machine's addresses do.
    pub fn distance(self, from: u64, to: u64) -> u64 {
        to.wrapping_sub(from) & (u64::MAX >> (64 - 8 * self.pointer_bytes))
    }

    pub fn record_bytes(self, version: u32) -> usize {
        let (pointers, numbers) = match version {
            ..9 => (3, 24),
            9 | 10 => (4, 32),
            _ => (5, 32),
        };
        (pointers * self.pointer_bytes + numbers).next_multiple_of(8)
    }

    pub fn virtual_table_bytes(self) -> usize {
        (self.pointer_bytes + 12).next_multiple_of(8)
    }
}

pub struct Sections<'a> {
    pub machine: Machine,
    pub version: u32,
    pub variant: Variant,
    pub build_ids: Cursor<'a>,
    pub records: Cursor<'a>,
    pub counters: Cursor<'a>,
    /// What the first record's pointer would be if it led to the first counter.
    pub counters_base: u64,
    pub bitmaps: Cursor<'a>,
    pub bitmaps_base: u64,
    pub names: Cursor<'a>,
    pub virtual_tables: Cursor<'a>,
    pub virtual_table_names: Cursor<'a>,
}

/// Leaves `file` at the value profiles, whose size the header does not give.
pub fn read<'a>(file: &mut Cursor<'a>) -> Result<Sections<'a>, Error> {
    let start = file.offset();
    let machine = Machine::of(file.rest())
        .ok_or_else(|| file.error("what follows the profile is not another profile"))?;
    file.set_big_endian(machine.is_big_endian);
    let (_magic, word) = (file.u64()?, file.u64()?);
    let (version, variant) = Variant::from_word(word, start + 8, "a raw", VERSIONS)?;

    let mut since = |first: u32| if version >= first { file.u64() } else { Ok(0) };
    let (build_id_bytes, records) = (since(7)?, since(7)?);
    let (before_counters, counters, after_counters) = (since(7)?, since(7)?, since(7)?);
    let (bitmap_bytes, after_bitmaps) = (since(9)?, since(9)?);
    let (uniform_counters, after_uniform, _uniform_base) = (since(11)?, since(11)?, since(11)?);
    let name_bytes = since(7)?;
    let (counters_base, bitmaps_base, _names_base) = (since(7)?, since(9)?, since(7)?);
    let (virtual_tables, virtual_name_bytes, _last_kind) = (since(10)?, since(10)?, since(7)?);
    if records == 0 && name_bytes == 0 && counters > 0 {
        return Err(variant::needs_correlation(Position::Byte(start + 24), "binary"));
    }

    let mut section = |count: u64, size: usize, what: &str, padding: u64| {
        let part = file.items(count, size, what)?;
        file.items(padding, 1, "bytes of padding").map(|_| part)
    };
    let to_word = |bytes: u64| bytes.wrapping_neg() % 8;
    Ok(Sections {
        machine,
        version,
        variant,
        counters_base,
        bitmaps_base,
        build_ids: section(build_id_bytes, 1, "bytes of build ids", 0)?,
        records: section(records, machine.record_bytes(version), "functions", before_counters)?,
        counters: section(counters, 8, "counters", after_counters)?,
        bitmaps: section(bitmap_bytes, 1, "bytes of bitmaps", after_bitmaps)?,
        names: {
            // On a GPU they count how often all lanes went one way.
            section(uniform_counters, 8, "uniform counters", after_uniform)?;
            section(name_bytes, 1, "bytes of names", to_word(name_bytes))?
        },
        virtual_tables: section(virtual_tables, machine.virtual_table_bytes(), "vtables", 0)?,
        virtual_table_names: section(
            virtual_name_bytes,
            1,
            "bytes of vtable names",
            to_word(virtual_name_bytes),
        )?,
    })
}
