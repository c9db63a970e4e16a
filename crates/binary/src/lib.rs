//! Symbols, inline frames and machine code of native programs.
//!
//! An inner part of llheat, with no stable API.
//!
//! Opening a [`Binary`] reads only its headers. Each table is built when it is first asked for, and
//! any number of threads may ask.

mod address;
pub mod annotation;
mod binary;
mod bytes;
mod code;
mod dwarf;
mod elf;
mod error;
pub mod loops;
pub mod profile;
mod search;
mod stubs;
mod symbols;
mod unwind;

pub use address::{FileOffset, LinkAddress};
pub use binary::{Binary, Function, Section};
pub use bytes::Bytes;
pub use code::Syntax;
pub use dwarf::{Frame, inlined};
pub use elf::Architecture;
pub use error::OpenError;
pub use search::Search;
pub use unwind::FrameIndex;
