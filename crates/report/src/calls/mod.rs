//! How call sites are shown.
