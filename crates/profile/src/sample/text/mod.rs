//! The text form of sample profiles.
//!
//! ```text
//! main:1200:1         a function, its total and its head samples
//!  2.1: 200 f:150     a line's offset, discriminator and count, and its callees
//!  3: g:1000          an inlined call and its total, with its own lines one blank deeper
//!   1: 1000
//! ```

mod read;
mod write;

use std::fmt::{self, Display};

pub use read::{read, sniff};
pub use write::write;

use super::Location;

const CHECKSUM: &str = "!CFGChecksum:";
const ATTRIBUTES: &str = "!Attributes:";
const VIRTUAL_TABLES: &str = "vtables ";

impl Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.discriminator {
            0 => write!(out, "{}", self.offset),
            discriminator => write!(out, "{}.{discriminator}", self.offset),
        }
    }
}
