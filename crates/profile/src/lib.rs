//! Reads, sums and writes LLVM's profile formats. It knows nothing of IR or of files.
//!
//! An inner part of llheat, with no stable API.

mod bytes;
mod error;
pub mod instrumented;
mod limits;
mod lines;
mod name;
mod profile;
pub mod sample;
mod sniff;
mod sum;
mod summary;

pub use error::{Error, Position};
pub use name::{Name, name_hash};
pub use profile::{Encoding, Kind, Profile, Reader, Unwritable, read};
pub use sniff::{Foreign, Format, sniff};
pub use sum::{Conflict, Source, Sum};
pub use summary::{COLD_CUTOFF, CUTOFFS, Cutoff, HOT_CUTOFF, Ranking, Summary, rank};

/// The oldest LLVM that files are written for.
pub const OLDEST_LLVM: u32 = 13;
