//! Lists folders and reads files, within limits.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{STDIN, default_recording};
use crate::failure::Failure;

/// Of a file that is read into memory whole. The IR of all of clang, linked, is a fraction of it.
const MOST_GIGABYTES: u64 = 16;

/// The start of a file, by which its kind is told.
pub fn head(file: &Path, bytes: u64) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(file)?.take(bytes).read_to_end(&mut head)?;
    Ok(head)
}

/// A file, a pipe or `-`. Memory that runs out is an error like any other.
pub fn whole(path: &Path) -> io::Result<Vec<u8>> {
    const MOST_BYTES: u64 = MOST_GIGABYTES << 30;
    let too_large = || {
        io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is larger than {MOST_GIGABYTES} GiB"),
        )
    };
    let mut bytes = Vec::new();
    if path == Path::new(STDIN) {
        io::stdin().take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        let size = Some(file.metadata()?.len()).filter(|&size| size <= MOST_BYTES);
        bytes.try_reserve_exact(size.ok_or_else(too_large)? as usize)?;
        file.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > MOST_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// `path` if it is no folder, else the plain files below it, sorted. Links to folders are not
/// followed, as they may go round in circles.
pub fn below(path: &Path, mut fail: impl FnMut(&Path, io::Error)) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut work = vec![path.to_path_buf()];
    while let Some(next) = work.pop() {
        let mut visit = || -> io::Result<()> {
            if !fs::metadata(&next)?.is_dir() {
                files.push(next.clone());
                return Ok(());
            }
            for entry in fs::read_dir(&next)? {
                let entry = entry?;
                let kind = entry.file_type()?;
                if kind.is_dir() {
                    work.push(entry.path());
                } else if kind.is_file() || entry.path().is_file() {
                    files.push(entry.path());
                }
            }
            Ok(())
        };
        visit().unwrap_or_else(|error| fail(&next, error));
    }
    files.sort();
    files
}

pub fn unreadable(path: &Path, error: &io::Error) -> Failure {
    let help = match error.kind() {
        io::ErrorKind::OutOfMemory | io::ErrorKind::FileTooLarge => {
            "check that this is the file you meant, and give its parts one by one"
        }
        _ if path == default_recording() => {
            "name an input, or make this recording with `llheat run`"
        }
        _ => "check the path and its permissions",
    };
    Failure::new(format!("{}: {error}", path.display()), help)
}
