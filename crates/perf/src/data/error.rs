//! Why a perf.data gives nothing at all. Lesser damage is told beside the samples.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("byte {0}: {1}")]
    Damaged(u64, String),
    #[error("it was recorded {0}, which llheat does not read")]
    Unsupported(&'static str),
}

impl Error {
    pub fn help(&self) -> &'static str {
        match self {
            Self::Io(_) => "check the path and its permissions",
            Self::Damaged(..) => "copy the file again, or record again with `llheat record`",
            Self::Unsupported(_) => "give llheat the output of `perf script` instead",
        }
    }
}
