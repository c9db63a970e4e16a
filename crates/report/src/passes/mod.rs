//! How compile times are shown.
