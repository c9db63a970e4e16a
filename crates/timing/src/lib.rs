//! Turns timing reports and traces into compile times.
//!
//! An inner part of llheat, with no stable API.

mod names;
mod table;

pub use names::{is_wrapper, newest_name, pass_name};
pub use table::{Part, PassRow, PassTable, Phase, PhaseRow, Time};
