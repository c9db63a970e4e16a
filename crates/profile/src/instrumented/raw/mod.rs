//! Reads `.profraw` files: the memory of an instrumented program, as its runtime wrote it out.

mod addresses;
mod header;

use addresses::Addresses;
use header::{Machine, Sections};

use super::names::NamesByHash;
use super::{Instrumented, NameCache, Record, ValueKind, ValueSites, build_ids, names};
use crate::Error;
use crate::bytes::Cursor;
use crate::instrumented::Variant;
use crate::limits::{Allowance, MAX_COUNTER_SHARING};

pub fn sniff(head: &[u8]) -> bool {
    Machine::of(head).is_some()
}

/// A program and its shared libraries each append a profile to the same file.
pub fn read(bytes: &[u8], cache: &mut NameCache) -> Result<Instrumented, Error> {
    let mut file = Cursor::new(bytes);
    let mut profile = Instrumented::default();
    let (to_inflate, allowance) = (Allowance::to_inflate(bytes), Allowance::for_records(bytes));
    while !file.is_empty() {
        let start = file.offset();
        let sections = header::read(&mut file)?;
        if profile.records.is_empty() {
            profile.variant = sections.variant;
        } else if !sections.records.is_empty() {
            if !profile.variant.counts_like(sections.variant) {
                return Err(mixed_kinds(start));
            }
            profile.variant |= sections.variant;
        }
        build_ids::read(sections.build_ids.clone(), &mut profile.build_ids)?;
        let tables = &mut profile.virtual_tables;
        names::read(sections.virtual_table_names.clone(), &to_inflate, |name| {
            _ = tables.insert(name)
        })?;
        let names = cache.names(sections.names.clone(), &to_inflate)?;
        read_records(&sections, names, &mut file, &allowance, &mut profile.records)?;
        file.skip_zeros();
    }
    Ok(profile)
}

fn mixed_kinds(at: usize) -> Error {
    Error::refused(
        crate::Position::Byte(at),
        "a profile of another kind begins here, as when front-end and IR profiles share a file",
        "build the program and its libraries with the same profiling flags",
    )
}

/// What the compiler recorded about a function.
struct Description {
    /// In the file.
    offset: usize,
    name_hash: u64,
    hash: u64,
    /// In bytes from the start of their section.
    counters_at: u64,
    counters: u32,
    bitmap_at: u64,
    bitmap_bytes: u32,
    address: u64,
    sites: [u16; ValueKind::ALL.len()],
}

fn describe(sections: &Sections) -> Result<Vec<Description>, Error> {
    let Sections { machine, version, .. } = *sections;
    let size = machine.record_bytes(version);
    let mut all = sections.records.clone();
    let mut descriptions = Vec::with_capacity(all.rest().len() / size);
    while !all.is_empty() {
        let mut data = all.items(1, size, "functions")?;
        let offset = data.offset();
        // Since version 8, a pointer counts from its own record.
        let moved = if version >= 8 { (offset - sections.records.offset()) as u64 } else { 0 };
        let within = |base: u64, pointer| machine.distance(base.wrapping_sub(moved), pointer);
        let (name_hash, hash) = (data.u64()?, data.u64()?);
        let counters_at = within(sections.counters_base, machine.pointer(&mut data)?);
        if version >= 11 {
            let _uniform_counters = machine.pointer(&mut data)?;
        }
        let bitmap = if version >= 9 { machine.pointer(&mut data)? } else { 0 };
        let (address, _values) = (machine.pointer(&mut data)?, machine.pointer(&mut data)?);
        let counters = data.u32()?;
        let mut sites = [data.u16()?, data.u16()?, 0];
        if version >= 10 {
            (sites[2], _) = (data.u16()?, data.u16()?);
        }
        descriptions.push(Description {
            offset,
            name_hash,
            hash,
            counters_at,
            counters,
            bitmap_at: within(sections.bitmaps_base, bitmap),
            bitmap_bytes: if version >= 9 { data.u32()? } else { 0 },
            address,
            sites,
        });
    }
    Ok(descriptions)
}

fn read_records(
    sections: &Sections,
    names: &NamesByHash,
    values: &mut Cursor,
    allowance: &Allowance,
    records: &mut Vec<Record>,
) -> Result<(), Error> {
    let descriptions = describe(sections)?;
    let addresses = Addresses::new(sections, &descriptions)?;
    let mut sharable =
        (sections.counters.rest().len() + sections.bitmaps.rest().len()) * MAX_COUNTER_SHARING;
    records.reserve(descriptions.len());
    for it in &descriptions {
        let name = names.get(&it.name_hash).ok_or_else(|| it.error("has no name"))?;
        allowance.take(name.bytes().len() as u64, it.offset)?;
        let (counters, bitmap) = (it.counters(sections)?, it.bitmap(sections)?);
        sharable = (sharable.checked_sub(8 * counters.len() + bitmap.len()))
            .ok_or_else(|| it.error("shares its counters with too many others"))?;
        let values = it.values(values, &addresses)?;
        records.push(Record { name: name.clone(), hash: it.hash, counters, bitmap, values });
    }
    Ok(())
}

impl Description {
    fn error(&self, what: &str) -> Error {
        Error::at_byte(self.offset, format!("a function {what}"))
    }

    fn counters(&self, sections: &Sections) -> Result<Vec<u64>, Error> {
        // On Windows, the section starts just past a marker of one byte.
        if !matches!(self.counters_at % 8, 0 | 7) {
            return Err(self.error("points between two counters"));
        }
        let mut from = sections.counters.ahead(self.counters_at, self.offset, "its counters")?;
        let mut counters = from.u64s(self.counters.into(), "counters")?;
        // The first is then the time of the first call.
        if sections.variant.contains(Variant::TEMPORAL) && !counters.is_empty() {
            counters.remove(0);
        }
        if counters.is_empty() { Err(self.error("has no counters")) } else { Ok(counters) }
    }

    fn bitmap(&self, sections: &Sections) -> Result<Vec<u8>, Error> {
        if self.bitmap_bytes == 0 {
            return Ok(Vec::new());
        }
        let mut from = sections.bitmaps.ahead(self.bitmap_at, self.offset, "its bitmap")?;
        Ok(from.items(self.bitmap_bytes.into(), 1, "bytes of a bitmap")?.rest().to_vec())
    }

    fn values(&self, data: &mut Cursor, addresses: &Addresses) -> Result<ValueSites, Error> {
        if self.sites == [0; ValueKind::ALL.len()] {
            return Ok(ValueSites::default());
        }
        let start = data.offset();
        let values = ValueSites::read(data, |kind, value| addresses.translate(kind, value))?;
        if ValueKind::ALL.map(|kind| values[kind].len()) != self.sites.map(usize::from) {
            return Err(Error::at_byte(start, "a value profile has other sites than its function"));
        }
        Ok(values)
    }
}
