//! Tests of the `llheat` program, against real compilers and build tools. `cargo xtask test`
//! installs them; a test fails if one is missing.

mod blocks;
mod builds;
mod cases;
mod compiler;
mod generated;
mod inputs;
mod libraries;
mod recordings;
mod sandbox;
mod tables;
mod weights;
