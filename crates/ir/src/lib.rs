//! Reads LLVM IR into a skeleton: functions, blocks, edges, calls, weights and source positions.
//! It knows nothing of profiles or analyses.
//!
//! An inner part of llheat, with no stable API.

mod attributes;
pub mod bitcode;
mod budget;
pub mod container;
pub mod discriminator;
mod frames;
mod model;
pub mod text;
mod vectors;

pub use attributes::{Attributes, Callees};
pub use frames::{Frame, FrameId, Subprogram};
pub use model::*;
