//! Counters in IR, their runtime, and the recordings that they write. It knows nothing of tables.
//!
//! An inner part of llheat, with no stable API.

mod gzip;
pub mod instrument;
pub mod link;
mod map;
pub mod recording;
pub mod runtime;
mod trip_record;
