//! Turns perf profiles into stacks and call trees.
//!
//! An inner part of llheat, with no stable API.
//!
//! [`data`] reads a perf.data into offsets in files, and [`naming`] makes a [`Profile`] of that.
//! [`text`] makes one of what perf and other tools print. All else works on a profile.

mod binaries;
pub mod data;
mod flat;
mod interner;
pub mod names;
pub mod naming;
mod passes;
mod profile;
mod reshape;
mod stacks;
pub mod text;
mod tree;
mod unwind;
mod warm_up;

pub use binaries::{Binaries, Unusable};
pub use flat::FlatRow;
pub use interner::{Id, Interner};
pub use passes::ByPass;
pub use profile::{Function, FunctionId, Kind, Profile, Split, Unit, Weight};
pub use stacks::{StackId, Stacks};
pub use tree::{Node, Tree};
pub use warm_up::WarmUp;
