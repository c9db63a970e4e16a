//! Runs compilers and builds with counters. It knows nothing of analyses.
//!
//! An inner part of llheat, with no stable API.

mod cache;
pub mod cargo;
mod clang;
mod collect;
mod compile;
mod compiler;
mod error;
mod jobs;
mod loose_files;
pub mod project;
pub mod rerun;
mod run_folder;
mod runtime;
mod version;

pub use cache::scratch;
pub use clang::{Clang, Language};
pub use collect::SideFile;
pub use compiler::Compiler;
pub use error::Error;
pub use llheat_count::runtime::NOWHERE;
pub use loose_files::build_files;
pub use run_folder::{BuildLog, RunFolder};
