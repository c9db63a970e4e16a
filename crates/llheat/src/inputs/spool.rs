//! A copy of a pipe, for readers that go through their input more than once.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::STDIN;

pub struct Spool {
    pub path: PathBuf,
    _file: File,
    _name: Option<TempPath>,
}

impl Spool {
    /// Whether `path` can be read only once.
    pub fn is_needed(path: &Path) -> bool {
        path == Path::new(STDIN) || path.metadata().is_ok_and(|it| !it.is_dir() && !it.is_file())
    }

    pub fn new(pipe: &Path) -> io::Result<Self> {
        let (mut file, name) = tempfile::NamedTempFile::new()?.into_parts();
        // A file without a name goes with the process, however that ends.
        let by_number = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        let name = Some(name).filter(|_| !by_number.exists());
        match pipe == Path::new(STDIN) {
            true => io::copy(&mut io::stdin().lock(), &mut file)?,
            false => io::copy(&mut File::open(pipe)?, &mut file)?,
        };
        Ok(Self { path: name.as_deref().map_or(by_number, Into::into), _file: file, _name: name })
    }
}
