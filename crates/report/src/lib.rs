//! Each table's list of columns, and the listings that are no tables. It parses nothing.
//!
//! An inner part of llheat, with no stable API.

pub mod annotate;
pub mod audit;
mod blocks;
pub mod calls;
pub mod check;
pub mod decimal;
pub mod diff;
pub mod drawing;
mod functions;
pub mod histogram;
pub mod loops;
pub mod machine;
pub mod match_stats;
mod optimised;
pub mod passes;
pub mod profile;
pub mod remarks;
mod row;
mod selection;
mod site;
pub mod source;
mod staged;
pub mod summary;
mod table;
pub mod thresholds;
pub mod time;
pub mod tree;

pub use row::{Options, Row, hotness_name};
pub use selection::{Chosen, Selection};
pub use table::Table;
