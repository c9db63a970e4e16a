//! Symbols, inline frames and machine code of native programs.
//!
//! An inner part of llheat, with no stable API.
