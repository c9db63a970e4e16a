//! Holds the tables that are made of debug information against the size of its files.
//!
//! Many entries may refer to one long name or list of ranges, so no count in the file bounds them.

use std::sync::atomic::{AtomicIsize, Ordering};

const FREE_BYTES: isize = 64 << 20;
const BYTES_PER_FILE_BYTE: isize = 64;
/// What a range, a scope, a routine or a row of lines takes, with its share of the tables.
pub const ENTRY_BYTES: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum Damage {
    #[error(transparent)]
    Malformed(#[from] gimli::Error),
    #[error("its tables would take over {BYTES_PER_FILE_BYTE} times the size of the file")]
    TooLarge,
    #[error("calls are inlined more than {0} deep")]
    TooDeep(usize),
}

pub struct Allowance(AtomicIsize);

impl Allowance {
    pub fn new() -> Self {
        Self(FREE_BYTES.into())
    }

    pub fn add(&self, file: &[u8]) {
        self.0.fetch_add(file.len() as isize * BYTES_PER_FILE_BYTE, Ordering::Relaxed);
    }

    pub fn spend(&self, bytes: usize) -> Result<(), Damage> {
        let before = self.0.fetch_sub(bytes as isize, Ordering::Relaxed);
        if before >= bytes as isize { Ok(()) } else { Err(Damage::TooLarge) }
    }
}
