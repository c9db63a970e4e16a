//! Ranks call sites.
