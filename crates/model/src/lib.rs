//! What the other crates share: programs with their loops and counts, names, and diagnostics.
//!
//! Whatever produces counts hands them over as a [`Program`], so that whatever ranks them need not
//! know where they came from. An inner part of llheat, with no stable API.

mod aliases;
pub mod audit;
mod control_flow;
mod counts;
mod diagnostic;
mod estimate;
pub mod filter;
pub mod guess;
mod imbalance;
pub mod library;
mod loop_identity;
mod loops;
pub mod machine;
mod named;
pub mod names;
mod network;
mod paths;
mod profile_use;
mod program;
mod progress;
mod quality;
mod side;
mod site;
pub mod stage;
mod statement;
pub mod text;
pub mod time;
mod trips;

pub use aliases::base_forms;
pub use control_flow::ControlFlow;
pub use counts::{Counts, LoopCounts};
pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use estimate::Estimate;
pub use imbalance::{Cause, Imbalance};
pub use llheat_flow::frequency::{Frequency, Magnitude};
pub use llheat_flow::{Edge, Graph, LoopId, Node};
pub use loop_identity::LoopIdentity;
pub use loops::{Body, Caller, Loop, Loops};
pub use network::{Network, Part};
pub use paths::{
    DRAFT_PREFIX, FAILED_BUILD, MAX_PATH_BYTES, PENDING, checksum, file_name, is_source_name,
    resolve_path, short_names,
};
pub use profile_use::{
    LineColumn, MatchStats, Mismatch, MismatchKind, OwnSource, ProfileUse, SourceLoop,
};
pub use program::{CompileUnit, FunctionProfile, Program, Programs, SourcePath, Summary};
pub use progress::Progress;
pub use quality::{Quality, Reason};
pub use side::{SIDE_NAMES, SideRecord};
pub use site::Site;
pub use statement::Statement;
pub use trips::{Bucket, Trips};
