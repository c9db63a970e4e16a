//! Counters in IR and in assembly, their runtime, and the recordings that they write. It knows nothing of tables.
//!
//! An inner part of llheat, with no stable API.

pub mod fortran;
mod gzip;
pub mod instrument;
pub mod link;
pub mod machine;
mod map;
pub mod recording;
pub mod runtime;
mod tree;
mod trip_record;
