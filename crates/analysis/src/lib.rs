//! Makes rows of loops, blocks, functions, calls and instructions. It takes data, never paths or flags.
//!
//! An inner part of llheat, with no stable API.

pub mod assembly;
mod blocks;
pub mod calls;
mod check;
mod copies;
mod functions;
mod loops;
pub mod machine;
mod measures;
pub mod optimised;
pub mod parts;
pub mod profile;
pub mod samples;
mod spans;
pub mod staged;
pub mod summary;
pub mod thresholds;
pub mod time;

pub use blocks::{BlockRow, Successor, block_rows};
pub use check::{CheckRow, check_rows};
pub use functions::{
    FunctionRow, Hint, HintShares, function_rows, function_rows_by, total_work, work_by_package,
};
use llheat_model::Site;
pub use loops::{LoopRemarks, LoopRow, group_templates, loop_rows};
pub use measures::{IrInstructions, Rate};
pub use thresholds::Hotness;
