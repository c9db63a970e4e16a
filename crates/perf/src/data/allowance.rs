//! Holds the memory that a recording takes against the size of its file.
//!
//! A limit on the ratio of compression would not do: the copied stacks of real recordings shrink
//! very far, and take no memory once they are unwound.

use super::{Error, Recording};

const FREE_BYTES: u64 = 128 << 20;
const BYTES_PER_FILE_BYTE: u64 = 256;

/// What each takes, with its tables. Even a record that leaves nothing behind takes time.
pub const RECORD_BYTES: usize = 32;
pub const ENTRY_BYTES: usize = 64;
/// For each frame of a new stack, which is walked again when it is named. A real sample of a
/// recursion 4,000 deep takes only some 170 bytes of a compressed file.
pub const FRAME_BYTES: usize = 4;
const LOCATION_BYTES: usize = 256;

pub struct Allowance {
    limit: u64,
    spent: u64,
}

impl Allowance {
    pub fn new(file_bytes: u64) -> Self {
        let limit = file_bytes.saturating_mul(BYTES_PER_FILE_BYTE).saturating_add(FREE_BYTES);
        Self { limit, spent: 0 }
    }

    pub fn spend(&mut self, bytes: usize) {
        self.spent += bytes as u64;
    }

    /// `position` is how far the file has been read.
    pub fn check(&self, recording: &Recording, position: u64) -> Result<(), Error> {
        let tables = recording.stacks.count() * ENTRY_BYTES
            + recording.locations.values().len() * LOCATION_BYTES;
        if self.spent + tables as u64 <= self.limit {
            return Ok(());
        }
        let what = format!(
            "its records would take over {} MB of memory, far more than those of a real recording of its size",
            self.limit >> 20
        );
        Err(Error::Damaged(position, what))
    }
}
