//! Runs compilers, builds and the user's programs, and writes files whole. It knows nothing of
//! analyses or flags.
//!
//! An inner part of llheat, with no stable API.

mod args;
mod assembler;
pub mod audit;
mod build_log;
mod cache;
mod clang;
mod collect;
mod compile;
mod compiler;
pub mod counted;
mod directory;
mod driver_files;
mod error;
mod fortran;
mod jobs;
mod leftovers;
mod link;
mod listed;
mod listings;
mod loose_files;
mod lto;
mod machine;
mod output;
pub mod perf;
pub mod pipeline;
mod plain_code;
mod plan;
mod process;
pub mod project;
mod remarks;
pub mod rerun;
mod runtime;
pub mod rust;
pub mod sides;
mod signals;
mod task;
pub mod timed;
mod tree_copy;
pub mod trial;
mod version;
mod waiting;
mod wrappers;

pub use args::take_value;
pub use cache::{Scratch, scratch};
pub use clang::{Clang, Language};
pub use collect::SideFile;
pub use compiler::Compiler;
pub use directory::{Directory, Lock};
pub use error::Error;
pub use jobs::Listing;
pub use output::write_file;
pub use plan::{Plan, Sources, Toolchain};
pub use process::{OnInterrupt, run_user_command};
pub use signals::{check_not_stopped, defer, stoppable};
pub use task::{Counters, Stage, Task};
pub use tree_copy::TreeCopy;
