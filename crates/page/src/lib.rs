//! Writes the report as one HTML page.
//!
//! An inner part of llheat, with no stable API.
