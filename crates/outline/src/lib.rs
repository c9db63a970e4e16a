//! Loops as their authors wrote them, and the counts that go with them.
//!
//! Whatever produces counts hands them over as a [`Program`], so that whatever ranks them need not
//! know where they came from. An inner part of llheat, with no stable API.

mod aliases;
mod applied;
mod control;
mod counts;
mod estimate;
pub mod guess;
mod imbalance;
mod loops;
mod network;
mod paths;
mod program;
mod statement;
mod trips;

pub use aliases::base_forms;
pub use applied::{Applied, Fit, Misfit, MisfitKind, OwnSource, SourceLoop, Spot};
pub use control::Control;
pub use counts::{Counts, LoopCounts, Quality};
pub use estimate::Estimate;
pub use imbalance::{Cause, Imbalance};
pub use llheat_flow::frequency::{Frequency, Magnitude};
pub use llheat_flow::{Edge, Graph, LoopId, Node};
pub use loops::{Body, Caller, Loop, Loops};
pub use network::{Network, Part};
pub use paths::{MAX_PATH_BYTES, file_name, resolve_path, short_names};
pub use program::{Counted, Program, Programs, SourcePath, Summary, Unit};
pub use statement::Statement;
pub use trips::{Bucket, Trips};
