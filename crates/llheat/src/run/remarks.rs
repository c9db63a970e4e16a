//! Keeps the remarks of `llheat run --remarks` with the recording.

use std::fs;
use std::path::{Path, PathBuf};

use llheat_driver::{RunFolder, SideFile};
use tempfile::TempDir;

use llheat_model::Diagnostic;

/// In the recording. Each run that collected has a folder in it.
const FOLDER: &str = "llheat-remarks";

/// Removed again unless the run gets as far as to `keep` it.
pub struct Collected(TempDir);

impl Collected {
    pub fn new(recording: &Path) -> Result<Self, Diagnostic> {
        let folder = recording.join(FOLDER);
        let made = fs::create_dir_all(&folder)
            .and_then(|()| tempfile::Builder::new().prefix("run-").tempdir_in(&folder));
        made.map(Self).map_err(|error| {
            Diagnostic::error(
                format!("cannot keep remarks in {}: {error}", folder.display()),
                "name another folder with --out",
            )
        })
    }

    pub fn ask(&self, folder: &RunFolder) -> Result<(), Diagnostic> {
        Ok(folder.collect(SideFile::Remarks, self.0.path())?)
    }

    /// Returns the folder of all the recording's remarks.
    pub fn keep(self) -> PathBuf {
        let mut folder = self.0.keep();
        folder.pop();
        folder
    }
}

/// Those of earlier runs go with their counts.
pub fn clear(recording: &Path, except: Option<&Collected>) {
    let folder = recording.join(FOLDER);
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if except.is_none_or(|own| own.0.path().file_name() != Some(&entry.file_name())) {
            _ = fs::remove_dir_all(entry.path());
        }
    }
    remove_if_empty(recording);
}

pub fn remove_if_empty(recording: &Path) {
    _ = fs::remove_dir(recording.join(FOLDER));
}
