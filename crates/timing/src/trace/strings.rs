//! Each distinct name once, with a number and with what is known about it.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub u32);

#[derive(Default)]
pub struct Strings<T> {
    ids: FxHashMap<Arc<[u8]>, Id>,
    entries: Vec<(Arc<[u8]>, T)>,
}

impl<T> Strings<T> {
    /// `describe` is called for a name that is new.
    #[inline]
    pub fn id(&mut self, name: &[u8], describe: impl FnOnce(&str) -> T) -> Id {
        match self.ids.get(name) {
            Some(&id) => id,
            None => self.add(name, describe),
        }
    }

    #[cold]
    fn add(&mut self, name: &[u8], describe: impl FnOnce(&str) -> T) -> Id {
        let id = Id(self.entries.len() as u32);
        let name: Arc<[u8]> = name.into();
        self.ids.insert(name.clone(), id);
        let known = describe(&String::from_utf8_lossy(&name));
        self.entries.push((name, known));
        id
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = Id> + use<T> {
        (0..self.entries.len() as u32).map(Id)
    }

    pub fn bytes(&self, id: Id) -> &[u8] {
        &self.entries[id.0 as usize].0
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
        &self.entries[id.0 as usize].1
    }
}

impl<T> IndexMut<Id> for Strings<T> {
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self.entries[id.0 as usize].1
    }
}
