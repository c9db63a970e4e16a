//! Compares the loaded runs of two sides, for `diff` and for the page.

mod counts;
mod machine;
mod paths;
mod question;
mod samples;
mod timings;

pub use counts::counts;
pub use paths::{DiffOptions, all_measures, compare, compare_sides, open_side};
pub use question::{By, Compared, Run};
pub use samples::samples;
pub use timings::timings;
