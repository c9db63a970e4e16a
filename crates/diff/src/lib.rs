//! Compares two runs.
//!
//! An inner part of llheat, with no stable API.
