//! Builds the tables of names on other threads, for the code that the unwinder meets as it goes on.

use std::sync::{Arc, Mutex, PoisonError};

use llheat_binary::{Binary, LinkAddress};
use rustc_hash::FxHashSet;

/// About the code of one unit of debug information.
const REGION_BYTES: u64 = 16 << 10;

/// Which tables will be needed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum WarmUp {
    #[default]
    Nothing,
    Symbols,
    SymbolsAndInlineFrames,
    /// Line tables too.
    All,
}

/// Keeps at most one thread at work on a binary. A second would mostly wait for the same table,
/// while those of other binaries are not begun.
pub(crate) struct Warmer {
    tables: WarmUp,
    binary: Arc<Binary>,
    regions_seen: FxHashSet<u64>,
    /// `None` while no thread is at work.
    pending: Arc<Mutex<Option<Vec<LinkAddress>>>>,
}

impl Warmer {
    pub fn new(tables: WarmUp, binary: Arc<Binary>) -> Self {
        Self { tables, binary, regions_seen: FxHashSet::default(), pending: Arc::default() }
    }

    pub fn add(&mut self, address: LinkAddress) {
        if self.tables == WarmUp::Nothing || !self.regions_seen.insert(address.0 / REGION_BYTES) {
            return;
        }
        let mut pending = self.pending.lock().unwrap_or_else(PoisonError::into_inner);
        if pending.is_none() {
            self.start();
        }
        pending.get_or_insert_default().push(address);
    }

    fn start(&self) {
        let (tables, binary, pending) = (self.tables, self.binary.clone(), self.pending.clone());
        let next = move || {
            let mut pending = pending.lock().unwrap_or_else(PoisonError::into_inner);
            pending.take_if(|addresses| addresses.is_empty());
            pending.as_mut()?.pop()
        };
        rayon::spawn(move || {
            for address in std::iter::from_fn(next) {
                binary.function_at(address);
                match tables {
                    WarmUp::SymbolsAndInlineFrames => _ = binary.routines(address).next(),
                    WarmUp::All => _ = binary.lines(&(address..address)).next(),
                    WarmUp::Nothing | WarmUp::Symbols => {}
                }
            }
        });
    }
}
