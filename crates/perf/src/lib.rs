//! Turns perf profiles into stacks and call trees.
//!
//! An inner part of llheat, with no stable API.

mod binaries;
pub mod data;
mod interner;
mod stacks;
mod unwind;

pub use binaries::{Binaries, Unusable};
pub use interner::{Id, Interner};
pub use stacks::{StackId, Stacks};
