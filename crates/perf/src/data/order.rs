//! Puts records in the order of time.
//!
//! perf empties each processor's buffer in turn, and marks the end of each round. When a round
//! ends, nothing can come any more that is older than the newest record of the round before.

use std::collections::BTreeMap;

use super::records::Record;

/// A file without rounds is sorted within this much.
const MAX_WAITING_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Queue {
    /// By time, then by arrival.
    waiting: BTreeMap<(u64, u64), Record>,
    waiting_bytes: usize,
    arrivals: u64,
    newest: u64,
    newest_of_last_round: u64,
    settled_until: u64,
    spare_buffers: Vec<Vec<u8>>,
}

fn footprint(record: &Record) -> usize {
    record.buffer.capacity() + 2 * size_of::<Record>()
}

impl Queue {
    pub fn spare_buffer(&mut self) -> Vec<u8> {
        self.spare_buffers.pop().unwrap_or_default()
    }

    pub fn push(&mut self, time: u64, record: Record) {
        self.newest = self.newest.max(time);
        self.arrivals += 1;
        self.waiting_bytes += footprint(&record);
        self.waiting.insert((time, self.arrivals), record);
    }

    pub fn finish_round(&mut self) {
        self.settled_until = std::mem::replace(&mut self.newest_of_last_round, self.newest);
    }

    pub fn finish(&mut self) {
        self.settled_until = u64::MAX;
    }

    /// Gives away the records whose turn has come.
    pub fn hand_over(&mut self, mut take: impl FnMut(&Record)) {
        while let Some(oldest) = self.waiting.first_entry()
            && (oldest.key().0 <= self.settled_until || self.waiting_bytes > MAX_WAITING_BYTES)
        {
            let record = oldest.remove();
            take(&record);
            self.waiting_bytes -= footprint(&record);
            self.spare_buffers.push(record.buffer);
        }
    }
}
