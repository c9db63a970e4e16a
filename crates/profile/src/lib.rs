//! Reads and writes LLVM's profile formats.
//!
//! An inner part of llheat, with no stable API.
