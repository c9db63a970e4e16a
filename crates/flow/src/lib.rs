//! Mathematics on control-flow graphs. It knows nothing of LLVM or of files.
//!
//! An inner part of llheat, with no stable API. No algorithm here recurses, so depth is no limit.

mod components;
pub mod conservation;
mod dominators;
mod forest;
pub mod frequency;
mod graph;
pub mod limits;
#[cfg(test)]
mod random;
pub mod repair;
mod sets;
#[cfg(test)]
mod shapes;
pub mod spanning;

pub use components::{leaders, on_cycles};
pub use dominators::Dominators;
pub use forest::{Cycle, Forest};
pub use graph::{Edge, Graph, LoopId, Node};
