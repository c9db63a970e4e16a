//! From loaded inputs to rows and comparisons, for the commands, the page and the API alike.
//!
//! An inner part of llheat, with no stable API.

pub mod compare;
mod counts;

pub use counts::{Calls, Counts, Loops, samples_of};
