//! Recovers counts from the branch weights that a profile left in IR, and estimates frequencies
//! where there is none. It reads no files.
//!
//! An inner part of llheat, with no stable API.

mod balance;
mod call_graph;
mod cycle;
mod duplicates;
mod encoding;
mod equations;
mod executed;
mod front_end_errors;
mod function;
mod hazards;
mod inference;
mod inlined;
mod limits;
mod matching;
mod non_local_exits;
mod program;
mod propagation;
mod rust;
mod simplified;
mod solver;

pub use cycle::Cycle;
pub use duplicates::shared_functions;
pub use matching::{Definition, ProfileRecords, definitions};
pub use program::{ProgramModules, duplicate_symbol, has_main, programs};
pub use rust::{Placed, describe_loops, loops_in, place_loops, refine_recorded};
