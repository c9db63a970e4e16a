//! Keeps the cost of reading linear in the size of the file.
//!
//! A few bits can refer to a long name or list again and again, or stand for a whole block. So all
//! that a reader builds, copies or searches is paid for, in bytes, from one budget for the file.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

/// For each byte of the file.
const MAX_EXPANSION: usize = 64;

/// On top of that, for a small file that uses a long name many times.
const FREE_MEGABYTES: usize = 64;

/// Smaller sums are gathered first, which spares traffic between cores.
const BATCH_BYTES: usize = 1 << 16;

#[derive(Debug, thiserror::Error)]
#[error("the file unfolds to more than {MAX_EXPANSION} times its size and {FREE_MEGABYTES} MB")]
pub(crate) struct Exhausted;

pub(crate) struct Budget(AtomicUsize);

/// One thread's use of a budget. Once it has failed, it always fails.
pub(crate) struct Account<'a> {
    budget: &'a Budget,
    owed: Cell<usize>,
}

impl Budget {
    pub fn for_file(bytes: &[u8]) -> Self {
        Self(bytes.len().saturating_mul(MAX_EXPANSION).saturating_add(FREE_MEGABYTES << 20).into())
    }

    pub fn account(&self) -> Account<'_> {
        Account { budget: self, owed: Cell::new(0) }
    }
}

impl Account<'_> {
    #[inline]
    pub fn spend(&self, bytes: usize) -> Result<(), Exhausted> {
        self.owed.set(self.owed.get().saturating_add(bytes));
        if self.owed.get() < BATCH_BYTES { Ok(()) } else { self.settle() }
    }

    /// Must end every use.
    pub fn settle(&self) -> Result<(), Exhausted> {
        let take = |left: usize| left.checked_sub(self.owed.get());
        let paid = self.budget.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take);
        self.owed.set(if paid.is_ok() { 0 } else { usize::MAX });
        paid.map(drop).map_err(|_| Exhausted)
    }
}
