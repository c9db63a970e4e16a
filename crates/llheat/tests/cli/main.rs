//! Tests of the `llheat` program, against real compilers and build tools. `cargo xtask test`
//! installs them; a test fails if one is missing.

mod aarch64;
mod annotate;
mod blocks;
mod builds;
mod calls;
mod cargo;
mod cases;
mod compiler;
mod decisions;
mod diff;
mod generated;
mod identity;
mod import;
mod inputs;
mod libraries;
mod library;
mod machine;
mod manual;
mod mishaps;
mod passes;
mod profiles;
mod recordings;
mod released;
mod report;
mod safety;
mod sandbox;
mod survival;
mod tables;
mod tree;
mod vectorising;
mod weights;
