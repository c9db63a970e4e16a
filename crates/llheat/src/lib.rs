//! Shows where the heat is, for people who work with LLVM: in the loops, blocks and calls of a
//! program, and in the passes and call tree of the compiler.
//!
//! This library reads what the `llheat` program reads, and gives the rows of its tables. [`open`] a
//! path, and ask the [`Input`]:
//!
//! ```
//! # std::env::set_current_dir("tests/released")?;
//! // A recording, as `llheat run` writes it.
//! let loops = llheat::open("counted")?.loops()?;
//! for row in &loops.rows {
//!     println!("{} in {}: {:?} iterations", row.header, row.site.function, row.iterations);
//! }
//! assert_eq!(loops.rows[0].iterations, Some(5780));
//! assert_eq!(loops.rows[0].quality, llheat::Quality::Exact);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What is unknown is `None`, never 0, and a row that may be off says so in its [`Quality`]. Shares
//! are fractions of 1, and times are seconds. The library prints nothing and starts no program.
//!
//! Later versions add fields, variants and methods, and take none away. The `llheat-*` crates that
//! this one is made of promise nothing.

#![warn(missing_docs, clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod api;
mod cli;
mod console;
mod guard;
mod output;

/// The manual's example must compile too.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;

pub use api::counts::{Advice, Block, Bucket, Call, Hotness, Loop, Quality, Rows, Site};
pub use api::field::Field;
pub use api::times::{Node, Pass, Passes, Tree};
pub use api::{Error, Input, open};
#[doc(hidden)]
pub use cli::command_line;
