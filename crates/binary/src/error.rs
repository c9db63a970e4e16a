//! Why a binary cannot be used.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("{} is missing", path.display())]
    Missing { path: PathBuf },
    #[error(
        "{} was rebuilt after the recording: its build id was {recorded}, and is {}",
        path.display(),
        found.as_deref().unwrap_or("gone")
    )]
    Rebuilt { path: PathBuf, recorded: String, found: Option<String> },
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is damaged, or is no 64-bit little-endian ELF file ({cause})", path.display())]
    Malformed { path: PathBuf, cause: String },
}
