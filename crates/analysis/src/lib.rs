//! Ranks loops, blocks and functions from counts of any origin. It prints nothing.
//!
//! An inner part of llheat, with no stable API.

mod blocks;
pub mod calls;
mod check;
mod copies;
mod functions;
mod loops;
mod measures;
mod site;
pub mod thresholds;

pub use blocks::{BlockRow, Successor, block_rows};
pub use check::{CheckRow, check_rows};
pub use functions::{FunctionRow, Hint, HintShares, function_rows, function_rows_by};
pub use loops::{LoopRow, group_templates, loop_rows};
pub use measures::{IrInstructions, Rate};
pub use site::Site;
pub use thresholds::Hotness;
