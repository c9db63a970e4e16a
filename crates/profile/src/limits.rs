//! Bounds on what a file may ask for. All other counts are held against the bytes that remain.

use std::cell::Cell;

use crate::{Error, Position};

/// Of inlined calls in a sample profile, which are walked by recursion.
pub const MAX_INLINE_DEPTH: usize = 500;

/// Of an extended binary sample profile. LLVM writes fewer than ten, and they may overlap.
pub const MAX_SECTIONS: u64 = 64;

/// How many records of a raw profile may share a counter, on average. Weak functions do.
pub const MAX_COUNTER_SHARING: usize = 64;

/// The indexed format has one byte for the number of values at a site.
pub const MAX_VALUES_AT_A_SITE: usize = 255;

/// Of a site while it is summed. Beyond that, the rarer half is dropped.
pub const MAX_VALUES_IN_A_SUM: usize = 4096;

/// How many bytes something in a file may grow to. Only a file that is made to explode gets near.
pub struct Allowance {
    what: &'static str,
    whole: u64,
    left: Cell<u64>,
}

impl Allowance {
    /// For all of a file's compressed parts together.
    pub fn to_inflate(file: &[u8]) -> Self {
        Self::new("compressed data inflates", (16 << 20) + 128 * file.len() as u64)
    }

    /// For its records in memory, each with its name. Any number of them may refer to one name.
    pub fn for_records(file: &[u8]) -> Self {
        Self::new("the records and their names come", (128 << 20) + 2048 * file.len() as u64)
    }

    fn new(what: &'static str, whole: u64) -> Self {
        Self { what, whole, left: whole.into() }
    }

    /// `at` is the offset of what asks for them.
    #[inline]
    pub fn take(&self, bytes: u64, at: usize) -> Result<(), Error> {
        self.left.set(self.left.get().checked_sub(bytes).ok_or_else(|| self.error(at))?);
        Ok(())
    }

    #[cold]
    fn error(&self, at: usize) -> Error {
        let (what, megabytes) = (self.what, self.whole >> 20);
        Error::refused(
            Position::Byte(at),
            format!("{what} to over {megabytes} MiB, the limit for a file of this size"),
            "if the file is sound, convert it with `llvm-profdata merge --text`, and give llheat that",
        )
    }
}
