//! What the compiler wrappers of a run have done, which each of them notes in the run's log.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use llheat_model::text::first_and_more as some_of;

/// Each entry of the log is one of these, a file's name and a zero.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Note {
    Counted = b'c',
    SideFile = b's',
    PlainObject = b'p',
    Uncounted = b'u',
    Failed = b'f',
}

#[derive(Default)]
pub struct BuildLog {
    pub counted_files: usize,
    pub side_files: usize,
    /// Object files and archives that were linked, but have no counters.
    pub plain_objects: BTreeSet<String>,
    /// Sources that the compiler wrappers had to compile without counters.
    pub uncounted_files: BTreeSet<String>,
    /// The sources and the outputs of the jobs that failed.
    pub failed_files: BTreeSet<String>,
}

impl BuildLog {
    pub(crate) fn read(path: &Path) -> Self {
        let mut log = Self::default();
        let bytes = fs::read(path).unwrap_or_default();
        for (&kind, file) in bytes.split(|&byte| byte == 0).filter_map(<[u8]>::split_first) {
            if kind == Note::Counted as u8 {
                log.counted_files += 1;
            } else if kind == Note::SideFile as u8 {
                log.side_files += 1;
            } else if kind == Note::Failed as u8 {
                log.failed_files.insert(String::from_utf8_lossy(file).into());
            } else if kind == Note::Uncounted as u8 {
                log.uncounted_files.insert(String::from_utf8_lossy(file).into());
            } else {
                log.plain_objects.insert(String::from_utf8_lossy(file).into());
            }
        }
        log
    }

    /// What the counts lack. The build's own output says so too, but may be long or hidden.
    pub fn missing_code(&self) -> impl Iterator<Item = String> {
        let objects = some_of(&self.plain_objects).map(|objects| {
            format!(
                "objects without counters were linked ({objects}), so their loops are missing; \
                 if they are from an earlier build, clean it first"
            )
        });
        let sources = some_of(&self.uncounted_files).map(|sources| {
            format!(
                "sources were compiled without counters ({sources}); the build's output says why"
            )
        });
        sources.into_iter().chain(objects)
    }
}

/// The log only serves hints, so a failure to write it must not fail the build.
pub(crate) fn note(log: &Path, note: Note, file: &OsStr) {
    let entry = [&[note as u8], file.as_bytes(), b"\0"].concat();
    _ = OpenOptions::new()
        .append(true)
        .create(true)
        .open(log)
        .and_then(|mut log| log.write_all(&entry));
}
