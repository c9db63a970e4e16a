//! Compares two sides, each of one or more runs. It reads no files and prints nothing.
//!
//! An inner part of llheat, with no stable API.
//!
//! [`counts`], [`machine`], [`timings`] and [`samples`] make a [`Run`] of each kind of input, and
//! [`Comparison::new`] does the rest.

mod comparison;
pub mod counts;
pub mod listing;
pub mod machine;
mod matching;
pub mod programs;
mod run;
pub mod samples;
mod statistics;
pub mod timings;
mod why;

pub use comparison::{Change, Comparison, Row, Status, Test, Verdict};
pub use run::{Cost, Item, Run, Unit};
