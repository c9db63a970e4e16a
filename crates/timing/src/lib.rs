//! Turns timing reports and traces into compile times.
//!
//! An inner part of llheat, with no stable API.
