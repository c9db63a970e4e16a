//! Runs compilers and builds with counters. It knows nothing of analyses.
//!
//! An inner part of llheat, with no stable API.

mod build_log;
mod cache;
pub mod cargo;
mod clang;
mod collect;
mod compile;
mod compiler;
mod error;
mod jobs;
mod leftovers;
mod loose_files;
mod process;
pub mod project;
pub mod rerun;
mod run_folder;
mod runtime;
mod stand_ins;
mod version;
mod words;

pub use build_log::BuildLog;
pub use cache::scratch;
pub use clang::{Clang, Language};
pub use collect::SideFile;
pub use compiler::Compiler;
pub use error::Error;
pub use jobs::Listing;
pub use llheat_count::runtime::NOWHERE;
pub use loose_files::build_files;
pub use process::{check_not_stopped, is_heeded, stoppable};
pub use run_folder::RunFolder;
pub use words::take_value;
