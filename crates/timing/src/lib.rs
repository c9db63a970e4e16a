//! Turns timing reports and traces into compile times.
//!
//! `Log` finds reports in text, and `Traces` reads traces. Both give a `Sum`; sums add up, and
//! turn into tables.
//!
//! An inner part of llheat, with no stable API.

mod limits;
mod log;
mod names;
mod nanos;
mod query;
mod sum;
mod table;
mod trace;
mod views;

pub use log::{Log, Reports, has_report_marks};
pub use names::{is_wrapper, newest_name, pass_name};
pub use query::{Filter, Query, Unit, View};
pub use sum::Sum;
pub use table::{Part, PassRow, PassTable, Phase, PhaseRow, Time};
pub use trace::{Traces, is_trace};
pub use views::{Breakdown, Chain, Split, ViewRow};

/// Damage in an input. What was sound in it has been read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    pub line: u64,
    pub message: String,
}
