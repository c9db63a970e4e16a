//! Why a profile cannot be read, and where.

use std::fmt::{self, Display};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{position}: {message}")]
pub struct Error {
    pub position: Position,
    pub message: String,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Byte(usize),
    Line(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Damaged,
    /// A variant that we know and do not take, with what to do instead.
    Refused(&'static str),
}

impl Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Byte(byte) => write!(out, "byte {byte}"),
            Self::Line(line) => write!(out, "line {line}"),
        }
    }
}

impl Error {
    pub(crate) fn at_byte(byte: usize, message: impl Display) -> Self {
        Self::damaged(Position::Byte(byte), message)
    }

    pub(crate) fn at_line(line: usize, message: impl Display) -> Self {
        Self::damaged(Position::Line(line), message)
    }

    fn damaged(position: Position, message: impl Display) -> Self {
        Self { position, message: message.to_string(), problem: Problem::Damaged }
    }

    pub(crate) fn refused(position: Position, message: impl Display, help: &'static str) -> Self {
        Self { problem: Problem::Refused(help), ..Self::damaged(position, message) }
    }

    pub fn help(&self) -> &'static str {
        match (self.problem, self.position) {
            (Problem::Refused(help), _) => help,
            (Problem::Damaged, Position::Byte(_)) => {
                "the file is cut short or damaged, as after a kill or on a full disk; \
                 make it again, or leave it out"
            }
            (Problem::Damaged, Position::Line(_)) => "mend that line, or write the profile again",
        }
    }
}
