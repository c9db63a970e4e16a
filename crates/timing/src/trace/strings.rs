//! Each distinct name once, with a number and with what is known about it.

use std::ops::{Index, IndexMut};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub u32);

#[derive(Default)]
pub struct Strings<T> {
    entries: IndexMap<Box<[u8]>, T, FxBuildHasher>,
}

impl<T> Strings<T> {
    /// `describe` is called for a name that is new.
    #[inline]
    pub fn id(&mut self, name: &[u8], describe: impl FnOnce(&str) -> T) -> Id {
        let known = self.entries.get_index_of(name);
        let add =
            || self.entries.insert_full(name.into(), describe(&String::from_utf8_lossy(name))).0;
        Id(known.unwrap_or_else(add) as u32)
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = Id> + use<T> {
        (0..self.entries.len() as u32).map(Id)
    }

    pub fn bytes(&self, id: Id) -> &[u8] {
        self.entries.get_index(id.0 as usize).map_or(&[], |(name, _)| name)
    }

    pub fn name(&self, id: Id) -> String {
        String::from_utf8_lossy(self.bytes(id)).into()
    }

    pub fn into_entries(self) -> impl Iterator<Item = (String, T)> {
        let entries = self.entries.into_iter();
        entries.map(|(name, known)| (String::from_utf8_lossy(&name).into(), known))
    }
}

impl<T> Index<Id> for Strings<T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.entries[id.0 as usize]
    }
}

impl<T> IndexMut<Id> for Strings<T> {
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self.entries[id.0 as usize]
    }
}
