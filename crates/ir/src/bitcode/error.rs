//! Errors, with their place in the file.

use crate::budget::Exhausted;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("byte {offset}: {message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// From the start of the bytes that the caller gave.
    pub offset: usize,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    NotBitcode,
    CutShort,
    Damaged,
    /// Perhaps sound, but from another LLVM or past one of our limits.
    Unsupported,
}

/// Boxed, so that the results of the inner loops stay small.
pub(super) type Result<T, E = Box<Error>> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, offset: usize, message: impl Into<String>) -> Self {
        Self { kind, offset, message: message.into() }
    }

    pub(crate) fn cut_short(offset: usize, announced: u64, present: usize) -> Self {
        let message =
            format!("{announced} bytes announced, {present} present; the file is cut short");
        Self::new(ErrorKind::CutShort, offset, message)
    }

    /// For an error in a part that starts at `start`.
    pub(crate) fn within(mut self, start: usize) -> Self {
        self.offset = self.offset.saturating_add(start);
        self
    }
}

/// Gives the end of a budget its place in the file.
pub(super) trait Paid {
    fn at(self, offset: BitOffset) -> Result<()>;
}

impl Paid for Result<(), Exhausted> {
    #[inline]
    fn at(self, offset: BitOffset) -> Result<()> {
        self.map_err(|exhausted| offset.error(ErrorKind::Unsupported, exhausted.to_string()))
    }
}

/// A bit's position in its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BitOffset(pub u64);

impl BitOffset {
    pub fn byte(self) -> usize {
        usize::try_from(self.0 / 8).unwrap_or(usize::MAX)
    }

    #[cold]
    pub fn error(self, kind: ErrorKind, message: impl Into<String>) -> Box<Error> {
        Box::new(Error::new(kind, self.byte(), message))
    }

    #[cold]
    pub fn damaged(self, message: impl Into<String>) -> Box<Error> {
        self.error(ErrorKind::Damaged, message)
    }

    #[cold]
    pub fn unknown(self, what: &str, code: u64) -> Box<Error> {
        let message = format!("unknown {what} {code}; is the file from a newer LLVM?");
        self.error(ErrorKind::Unsupported, message)
    }
}
