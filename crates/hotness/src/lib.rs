//! Ranks loops and functions from counts of any origin. It prints nothing.
//!
//! An inner part of llheat, with no stable API.

mod copies;
mod functions;
mod loops;
mod names;
mod site;
mod thresholds;

pub use functions::{FunctionRow, function_rows};
pub use loops::{LoopRow, group_templates, loop_rows};
pub use site::Site;
pub use thresholds::Hotness;
