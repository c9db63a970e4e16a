//! The text form of instrumented profiles, which `llvm-profdata merge --text` writes.

mod read;
mod write;

pub use read::{read, sniff};
pub use write::write;

/// Stands for a callee that has no counters.
const EXTERNAL: &[u8] = b"** External Symbol **";
