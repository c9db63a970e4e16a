//! Why a profile cannot be read, and where.

use std::fmt::Display;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{position}: {message}")]
pub struct Error {
    pub position: Position,
    pub message: String,
    pub help: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Position {
    #[error("byte {0}")]
    Byte(usize),
    #[error("line {0}")]
    Line(usize),
}

impl Error {
    pub(crate) fn at_byte(byte: usize, message: impl Display) -> Self {
        let help = "the file is cut short or damaged, as after a kill or on a full disk; \
                    make it again, or leave it out";
        Self { position: Position::Byte(byte), message: message.to_string(), help }
    }

    pub(crate) fn at_line(line: usize, message: impl Display) -> Self {
        let help = "mend that line, or write the profile again";
        Self { position: Position::Line(line), message: message.to_string(), help }
    }

    /// For a variant that we know and do not take. `help` says what to do instead.
    pub(crate) fn refused(position: Position, message: impl Display, help: &'static str) -> Self {
        Self { position, message: message.to_string(), help }
    }
}
