//! Turns the addresses in a raw value profile, which change from run to run, into name hashes.

use std::cell::OnceCell;
use std::ops::Range;

use super::{Description, Sections};
use crate::Error;
use crate::instrumented::ValueKind;

pub struct Addresses<'a> {
    descriptions: &'a [Description],
    /// Address and hash, sorted once a call needs them.
    functions: OnceCell<Vec<(u64, u64)>>,
    /// An object points into its table, not at the start. Sorted.
    virtual_tables: Vec<(Range<u64>, u64)>,
}

impl<'a> Addresses<'a> {
    pub fn new(sections: &Sections, descriptions: &'a [Description]) -> Result<Self, Error> {
        let mut virtual_tables = Vec::new();
        let mut all = sections.virtual_tables.clone();
        while !all.is_empty() {
            let mut data = all.items(1, sections.machine.virtual_table_bytes(), "vtables")?;
            let (hash, start) = (data.u64()?, sections.machine.pointer(&mut data)?);
            virtual_tables.push((start..start.saturating_add(data.u32()?.into()), hash));
        }
        virtual_tables.sort_by_key(|(range, _)| range.start);
        Ok(Self { descriptions, functions: OnceCell::new(), virtual_tables })
    }

    /// 0 for an address of code that has no counters.
    pub fn translate(&self, kind: ValueKind, value: u64) -> u64 {
        match kind {
            ValueKind::MemorySize => value,
            ValueKind::CallTarget => self.function(value).unwrap_or(0),
            ValueKind::VirtualTable => self.virtual_table(value).unwrap_or(0),
        }
    }

    fn function(&self, address: u64) -> Option<u64> {
        let functions = self.functions.get_or_init(|| {
            let placed = self.descriptions.iter().filter(|it| it.address != 0);
            let mut functions: Vec<_> = placed.map(|it| (it.address, it.name_hash)).collect();
            functions.sort_unstable();
            functions
        });
        let found = functions.get(functions.partition_point(|it| it.0 < address))?;
        (found.0 == address).then_some(found.1)
    }

    fn virtual_table(&self, address: u64) -> Option<u64> {
        let after = self.virtual_tables.partition_point(|(range, _)| range.start <= address);
        let (range, hash) = self.virtual_tables[..after].last()?;
        range.contains(&address).then_some(*hash)
    }
}
