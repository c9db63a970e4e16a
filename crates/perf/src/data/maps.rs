//! The code that a process has mapped.

use std::collections::BTreeMap;

use super::model::{Location, MappedFile};
use crate::{Id, Interner};

#[derive(Clone, Copy)]
pub struct Mapping {
    pub start: u64,
    pub end: u64,
    pub file: Id<MappedFile>,
    /// An address less its offset in the file.
    pub bias: u64,
}

#[derive(Clone, Default)]
pub struct Maps {
    /// Disjoint.
    by_end: BTreeMap<u64, Mapping>,
    /// Two that have the same are alike.
    version: u64,
}

impl Maps {
    /// What was mapped there before is gone, but what lay around it stays.
    /// `version` must be above 0, and new to all processes.
    pub fn insert(&mut self, new: Mapping, version: u64) {
        self.version = version;
        while let Some(old) = self.first_ending_after(new.start).filter(|it| it.start < new.end) {
            self.by_end.remove(&old.end);
            let parts = [Mapping { end: new.start, ..old }, Mapping { start: new.end, ..old }];
            self.by_end
                .extend(parts.into_iter().filter(|it| it.start < it.end).map(|it| (it.end, it)));
        }
        self.by_end.insert(new.end, new);
    }

    pub fn count(&self) -> usize {
        self.by_end.len()
    }

    pub fn files(&self) -> impl Iterator<Item = Id<MappedFile>> {
        self.by_end.values().map(|mapping| mapping.file)
    }

    fn locate(&self, address: u64) -> Option<Location> {
        let mapping = self.first_ending_after(address).filter(|it| it.start <= address)?;
        Some(Location { file: mapping.file, offset: address.wrapping_sub(mapping.bias) })
    }

    fn first_ending_after(&self, address: u64) -> Option<Mapping> {
        self.by_end.range(address.checked_add(1)?..).next().map(|(_, mapping)| *mapping)
    }
}

/// Remembers the locations of recent addresses, since most frames have been seen before.
pub struct Locator {
    /// An address, the version of its maps, and its location.
    recent: Vec<Option<(u64, u64, Id<Location>)>>,
}

impl Locator {
    /// A prime, so that aligned addresses spread.
    const SLOTS: u64 = 2039;

    pub fn new() -> Self {
        Self { recent: vec![None; Self::SLOTS as usize] }
    }

    pub fn locate(
        &mut self,
        address: u64,
        maps: &Maps,
        locations: &mut Interner<Location>,
    ) -> Option<Id<Location>> {
        let slot = &mut self.recent[(address % Self::SLOTS) as usize];
        if slot.is_none_or(|it| (it.0, it.1) != (address, maps.version)) {
            *slot = Some((address, maps.version, locations.intern(maps.locate(address)?)));
        }
        slot.map(|it| it.2)
    }
}
