//! Reads LLVM's optimisation remarks.
//!
//! An inner part of llheat, with no stable API.
