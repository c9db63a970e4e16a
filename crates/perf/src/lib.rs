//! Turns perf profiles into stacks and call trees.
//!
//! An inner part of llheat, with no stable API.
