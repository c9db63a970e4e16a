//! Changes to a text, gathered in any order and applied at once.

use std::ops::Range;

#[derive(Default)]
pub struct Edits {
    list: Vec<(Range<usize>, String)>,
}

impl Edits {
    /// Insertions at one offset keep the order in which they were made.
    pub fn insert(&mut self, at: usize, new: String) {
        self.replace(at..at, new);
    }

    pub fn replace(&mut self, range: Range<usize>, new: String) {
        if !range.is_empty() || !new.is_empty() {
            self.list.push((range, new));
        }
    }

    pub fn append(&mut self, mut other: Edits) {
        self.list.append(&mut other.list);
    }

    pub fn apply(mut self, text: &[u8]) -> Vec<u8> {
        self.list.sort_by_key(|(range, _)| (range.start, range.end));
        let added: usize = self.list.iter().map(|(_, new)| new.len()).sum();
        let mut edited = Vec::with_capacity(text.len() + added);
        let mut done = 0;
        for (range, new) in &self.list {
            edited.extend_from_slice(&text[done..range.start]);
            edited.extend_from_slice(new.as_bytes());
            done = range.end;
        }
        edited.extend_from_slice(&text[done..]);
        edited
    }
}
