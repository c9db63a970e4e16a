//! The code that a process has mapped.

use super::model::{Location, MappedFile};
use crate::Id;

#[derive(Clone, Copy)]
pub struct Mapping {
    pub start: u64,
    pub end: u64,
    pub file: Id<MappedFile>,
    /// An address less its offset in the file.
    pub bias: u64,
}

/// Sorted and disjoint.
#[derive(Clone, Default)]
pub struct Maps(Vec<Mapping>);

impl Maps {
    /// What was mapped there before is gone, but what lay around it stays.
    pub fn insert(&mut self, mapping: Mapping) {
        self.clear(mapping.start, mapping.end);
        self.0.insert(self.0.partition_point(|it| it.end <= mapping.start), mapping);
    }

    fn clear(&mut self, start: u64, end: u64) {
        let first = self.0.partition_point(|it| it.end <= start);
        let overlap = first..self.0.partition_point(|it| it.start < end);
        let old = &self.0[overlap.clone()];
        let before =
            old.first().filter(|it| it.start < start).map(|it| Mapping { end: start, ..*it });
        let after = old.last().filter(|it| it.end > end).map(|it| Mapping { start: end, ..*it });
        self.0.splice(overlap, before.into_iter().chain(after));
    }

    pub fn files(&self) -> impl Iterator<Item = Id<MappedFile>> {
        self.0.iter().map(|mapping| mapping.file)
    }

    pub fn locate(&self, address: u64) -> Option<Location> {
        let mapping = self.0.get(self.0.partition_point(|it| it.end <= address))?;
        (mapping.start <= address)
            .then(|| Location { file: mapping.file, offset: address.wrapping_sub(mapping.bias) })
    }
}
