//! Recovers counts from the branch weights that a profile left in IR, and estimates frequencies
//! where there is none. It reads no files.
//!
//! An inner part of llheat, with no stable API.

mod balance;
mod call_graph;
mod closing;
mod cuts;
mod cycle;
mod duplicates;
mod equations;
mod fit;
mod function;
mod inlined;
mod limits;
mod mend;
mod program;
mod reading;
mod rust;
mod simplified;
mod slips;
mod solver;

pub use duplicates::shared_functions;
pub use fit::{Definition, ProfileRecords, definitions};
pub use program::{ProgramModules, duplicate_symbol, has_main, programs};
pub use rust::loops_in;
