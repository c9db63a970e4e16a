//! Recovers counts from the branch weights that a profile left in IR, and estimates frequencies
//! where there is none. It reads no files.
//!
//! An inner part of llheat, with no stable API.

mod balance;
mod call_graph;
mod cuts;
mod duplicates;
mod equations;
mod function;
mod inlined;
mod mend;
mod program;
mod reading;
mod slips;

pub use program::{Modules, clash, has_main, programs};
