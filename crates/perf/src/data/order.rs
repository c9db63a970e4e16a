//! Puts records in the order of time.
//!
//! perf empties each processor's buffer in turn, and marks the end of each round. When a round
//! ends, nothing can come any more that is older than the newest record of the round before.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::blocks::Pool;
use super::records::Record;

/// A file without rounds is sorted within this much.
const MAX_WAITING_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Queue {
    /// By time, then by arrival.
    waiting: BTreeMap<(u64, u64), Record>,
    /// Of the blocks that the records are in.
    pub pool: Rc<Pool>,
    arrivals: u64,
    newest: u64,
    newest_of_last_round: u64,
    settled_until: u64,
}

impl Queue {
    pub fn push(&mut self, time: u64, record: Record) {
        self.newest = self.newest.max(time);
        self.arrivals += 1;
        self.waiting.insert((time, self.arrivals), record);
    }

    pub fn finish_round(&mut self) {
        self.settled_until = std::mem::replace(&mut self.newest_of_last_round, self.newest);
    }

    pub fn finish(&mut self) {
        self.settled_until = u64::MAX;
    }

    /// The next record, if its turn has come.
    pub fn pop(&mut self) -> Option<Record> {
        let bytes = self.pool.lent_bytes() + self.waiting.len() * 2 * size_of::<Record>();
        let oldest = self.waiting.first_entry()?;
        (oldest.key().0 <= self.settled_until || bytes > MAX_WAITING_BYTES).then(|| oldest.remove())
    }
}
