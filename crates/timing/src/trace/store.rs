//! Holds a trace's spans until it can be read backwards. A long trace goes to a temporary file.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use super::kinds::Kind;
use super::strings::Id;

const SPANS_IN_A_BLOCK: usize = 1 << 17;
const SPAN_BYTES: usize = 32;

/// An event, with numbers for its names. Times are microseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start: f64,
    pub end: f64,
    /// Its own name, or its legacy pass's.
    pub label: Id,
    /// Its function, header or template, if the query needs that.
    pub subject: Option<Id>,
    /// Its thread.
    pub lane: u16,
    pub kind: Kind,
}

#[derive(Default)]
pub struct Store {
    /// Those that are not in the file.
    pub spans: Vec<Span>,
    file: Option<File>,
    blocks_in_file: usize,
    /// By number, those that the file has.
    kinds: [Kind; Kind::COUNT],
    /// A tool has sorted the events in another way than by their ends.
    pub is_shuffled: bool,
}

impl Span {
    fn to_bytes(self) -> [u8; SPAN_BYTES] {
        let subject = self.subject.map_or(u32::MAX, |id| id.0);
        let words = [
            self.start.to_bits(),
            self.end.to_bits(),
            u64::from(self.label.0) << 32 | u64::from(subject),
            u64::from(self.lane) << 32 | self.kind as u64,
        ];
        let mut bytes = [0; SPAN_BYTES];
        bytes.copy_from_slice(words.map(u64::to_ne_bytes).as_flattened());
        bytes
    }

    fn from_bytes(bytes: &[u8; SPAN_BYTES], kinds: &[Kind]) -> Self {
        let word = |at: usize| u64::from_ne_bytes(bytes.as_chunks().0[at]);
        Self {
            start: f64::from_bits(word(0)),
            end: f64::from_bits(word(1)),
            label: Id((word(2) >> 32) as u32),
            subject: Some(Id(word(2) as u32)).filter(|id| id.0 != u32::MAX),
            lane: (word(3) >> 32) as u16,
            kind: kinds[word(3) as u8 as usize],
        }
    }
}

impl Store {
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty() && self.blocks_in_file == 0
    }

    pub fn clear(&mut self) {
        self.spans.clear();
        (self.file, self.blocks_in_file, self.is_shuffled) = (None, 0, false);
    }

    #[inline]
    pub fn push(&mut self, span: Span) -> io::Result<()> {
        self.spans.push(span);
        if self.spans.len() == SPANS_IN_A_BLOCK { self.write_block() } else { Ok(()) }
    }

    #[cold]
    fn write_block(&mut self) -> io::Result<()> {
        if self.blocks_in_file == 0 {
            self.file = tempfile::tempfile().ok();
        }
        // Without a temporary file, memory has to do.
        let Some(file) = &mut self.file else { return Ok(()) };
        self.spans.iter().for_each(|span| self.kinds[span.kind as usize] = span.kind);
        let bytes: Vec<_> = self.spans.drain(..).map(Span::to_bytes).collect();
        self.blocks_in_file += 1;
        file.write_all(bytes.as_flattened())
    }

    /// Appends the last block of the file to the spans. Returns whether there was one.
    fn read_block(&mut self) -> io::Result<bool> {
        let Some(file) = self.file.as_ref().filter(|_| self.blocks_in_file > 0) else {
            return Ok(false);
        };
        self.blocks_in_file -= 1;
        let mut bytes = vec![[0; SPAN_BYTES]; SPANS_IN_A_BLOCK];
        let offset = self.blocks_in_file * SPANS_IN_A_BLOCK * SPAN_BYTES;
        file.read_exact_at(bytes.as_flattened_mut(), offset as u64)?;
        self.spans.extend(bytes.iter().map(|bytes| Span::from_bytes(bytes, &self.kinds)));
        Ok(true)
    }

    /// Brings all spans into memory, in their order.
    pub fn gather(&mut self) -> io::Result<()> {
        self.spans.reverse();
        while self.read_block()? {
            let start = self.spans.len() - SPANS_IN_A_BLOCK;
            self.spans[start..].reverse();
        }
        self.spans.reverse();
        Ok(())
    }

    /// The latest end first, and so each parent before its children.
    pub fn drain_backwards(&mut self, mut visit: impl FnMut(&Span)) -> io::Result<()> {
        if self.is_shuffled {
            self.gather()?;
            // Where two have the same times, what is a pass lies within what is not.
            let depth = |span: &Span| {
                (
                    span.kind != Kind::Analysis,
                    !matches!(span.kind, Kind::Pass | Kind::Legacy),
                    Kind::Total as u8 - span.kind as u8,
                )
            };
            self.spans.sort_by(|a, b| {
                a.end
                    .total_cmp(&b.end)
                    .then(b.start.total_cmp(&a.start))
                    .then(depth(a).cmp(&depth(b)))
            });
        }
        loop {
            self.spans.iter().rev().for_each(&mut visit);
            self.spans.clear();
            if !self.read_block()? {
                return Ok(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_trace_comes_back_from_its_file() {
        let span = |at: usize| Span {
            start: at as f64,
            end: at as f64 + 0.5,
            label: Id(at as u32),
            subject: (at % 2 == 1).then_some(Id(7)),
            lane: at as u16,
            kind: [Kind::Other, Kind::Pass, Kind::Total][at % 3],
        };
        let mut store = Store::default();
        let mut expected = (0..2 * SPANS_IN_A_BLOCK + 5).map(span);
        expected.clone().try_for_each(|span| store.push(span)).unwrap();
        assert_eq!(store.spans.len(), 5);
        let all = Vec::from_iter(expected.clone());
        store.drain_backwards(|span| assert_eq!(Some(*span), expected.next_back())).unwrap();
        assert_eq!(expected.next(), None);

        store.clear();
        all.iter().try_for_each(|&span| store.push(span)).unwrap();
        store.gather().unwrap();
        assert!(store.spans == all);
    }
}
