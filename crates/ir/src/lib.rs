//! Reads LLVM IR into a skeleton: functions, blocks, edges, calls, weights and source positions.
//! It knows nothing of profiles or analyses.
//!
//! An inner part of llheat, with no stable API.

pub mod bitcode;
mod budget;
pub mod container;
mod frames;
mod model;
pub mod text;
mod traits;

pub use frames::{Frame, FrameId, Subprogram};
pub use model::*;
pub use traits::{Callees, Traits};
