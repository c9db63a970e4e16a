//! The one way from a path to data. An inner part of llheat, with no stable API.
//!
//! [`Inputs::open`] lists the files and tells each one's [`Kind`], once. Its methods then read the
//! files of one [`Subject`]: [`Inputs::programs`], [`Inputs::timings`] and so on. A file that cannot
//! be read leaves an error in the caller's diagnostics, and the others still count.

mod compression;
mod file;
mod inputs;
mod kind;
pub mod perf;
mod pipe;
pub mod profiles;
pub mod programs;
mod remarks;
pub mod source;
mod text;
pub mod timings;

pub use file::{File, is_stdio};
pub use inputs::{Input, Inputs, default_recording, files_below};
pub use kind::{Kind, Subject};
pub use llheat_count::recording::sides_in;
pub use text::decode;
