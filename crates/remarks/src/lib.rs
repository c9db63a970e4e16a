//! Reads the optimisation remarks that `-fsave-optimization-record` writes, one at a time.
//!
//! An inner part of llheat, with no stable API.

mod bitstream;
mod document;
mod scalar;
mod stream;

use std::borrow::Cow;

pub use bitstream::read_bitstream;
pub use stream::{Error, Format, read, sniff};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Remark<'a> {
    pub kind: Kind,
    pub pass: Cow<'a, str>,
    /// Such as `TooCostly`.
    pub name: Cow<'a, str>,
    pub location: Option<Location<'a>>,
    /// The symbol of the function that the code stood in by then.
    pub function: Cow<'a, str>,
    /// Keys and values. The values, joined, are the message.
    pub arguments: Vec<(&'a str, Cow<'a, str>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Passed,
    Missed,
    /// Gives the reason for a decision that follows.
    #[default]
    Analysis,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Location<'a> {
    /// As the compiler was given it, so often relative to a folder that is not named.
    pub file: Cow<'a, str>,
    pub line: u32,
    pub column: u32,
}

impl Remark<'_> {
    pub fn argument(&self, key: &str) -> Option<&str> {
        self.arguments.iter().find(|argument| argument.0 == key).map(|argument| &*argument.1)
    }

    pub fn message(&self) -> String {
        self.arguments.iter().map(|argument| &*argument.1).collect()
    }
}
