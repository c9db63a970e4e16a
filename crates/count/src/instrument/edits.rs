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

    /// Fails with the offset at which two changes overlap.
    pub fn apply(mut self, text: &[u8]) -> Result<Vec<u8>, usize> {
        self.list.sort_by_key(|(range, _)| (range.start, range.end));
        let added: usize = self.list.iter().map(|(_, new)| new.len()).sum();
        let mut edited = Vec::with_capacity(text.len() + added);
        let mut done = 0;
        for (range, new) in &self.list {
            edited.extend_from_slice(text.get(done..range.start).ok_or(range.start)?);
            edited.extend_from_slice(new.as_bytes());
            done = range.end;
        }
        edited.extend_from_slice(&text[done..]);
        Ok(edited)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_that_overlap_are_refused() {
        let apply = |at| {
            let mut edits = Edits::default();
            edits.insert(at, "+".into());
            edits.replace(1..3, "-".into());
            edits.apply(b"abcd")
        };
        assert_eq!((apply(3), apply(2)), (Ok(b"a-+d".into()), Err(2)));
    }
}
