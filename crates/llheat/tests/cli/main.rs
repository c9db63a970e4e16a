//! Tests of the `llheat` program, against real compilers and build tools. `cargo xtask test`
//! installs them; a test fails if one is missing.

mod builds;
mod cases;
mod compiler;
mod generated;
mod libraries;
mod recordings;
mod sandbox;
mod tables;
