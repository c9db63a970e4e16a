//! With default settings nothing is lost or leaked, and `exact` means exact.

mod exactness;
mod leaks;
mod merging;
mod outputs;
mod runs;

const COUNTS: &str = "entries iterations quality";
