//! Holds the memory that a recording takes against the size of its file.
//!
//! A limit on the ratio of compression would not do: the copied stacks of real recordings shrink
//! very far, and take no memory once they are unwound.

use super::{Error, PerfData};

const FREE_BYTES: u64 = 128 << 20;
const BYTES_PER_FILE_BYTE: u64 = 256;
/// A real recursion that branches, and then goes 3,000 deep, takes 2,400 times its file.
const FREE_STACK_BYTES: u64 = 512 << 20;
const STACK_BYTES_PER_FILE_BYTE: u64 = 4096;

/// What each takes, with its tables. Even a record that leaves nothing behind takes time.
pub const RECORD_BYTES: usize = 32;
pub const ENTRY_BYTES: usize = 64;
/// For each frame of a new stack, which is walked again when it is named. A real sample of a
/// recursion 4,000 deep takes only some 170 bytes of a compressed file.
pub const FRAME_BYTES: usize = 4;
const LOCATION_BYTES: usize = 256;

pub struct Allowance {
    limit: u64,
    stack_limit: u64,
    spent: u64,
}

impl Allowance {
    pub fn new(file_bytes: u64) -> Self {
        let limit = file_bytes.saturating_mul(BYTES_PER_FILE_BYTE).saturating_add(FREE_BYTES);
        let stack_limit =
            file_bytes.saturating_mul(STACK_BYTES_PER_FILE_BYTE).saturating_add(FREE_STACK_BYTES);
        Self { limit, stack_limit, spent: 0 }
    }

    pub fn spend(&mut self, bytes: usize) {
        self.spent += bytes as u64;
    }

    /// `position` is how far the file has been read.
    pub fn check(&self, recording: &PerfData, position: u64) -> Result<(), Error> {
        let locations = (recording.locations.values().len() * LOCATION_BYTES) as u64;
        let stacks = (recording.stacks.count() * ENTRY_BYTES) as u64;
        let limit = match () {
            () if self.spent + locations > self.limit => self.limit,
            () if stacks > self.stack_limit => self.stack_limit,
            () => return Ok(()),
        };
        let what = format!(
            "its records would take over {} MB of memory, far more than those of a real recording of its size",
            limit >> 20
        );
        Err(Error::Damaged(position, what))
    }
}
