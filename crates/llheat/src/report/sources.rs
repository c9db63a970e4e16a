//! Reads the source files that counts name, where they were compiled.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use llheat_page::SourceText;

use crate::inputs::kinds::files_in;
use crate::inputs::{head, text};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// When the newest file at or below `paths` was written.
pub fn last_written(paths: &[PathBuf]) -> Option<SystemTime> {
    let files = paths.iter().flat_map(|path| files_in(path));
    files.filter_map(|file| file.metadata().ok()?.modified().ok()).max()
}

/// The error is a few words on why not.
pub fn read(path: &str, counted: Option<SystemTime>) -> Result<SourceText, String> {
    let reason = |error: std::io::Error| error.kind().to_string().replace("entity", "file");
    let metadata = fs::metadata(path).map_err(reason)?;
    if !metadata.is_file() {
        return Err("not a plain file".into());
    }
    // A file of /proc may be far longer than it says.
    let bytes = head(Path::new(path), MAX_FILE_BYTES + 1).map_err(reason)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(format!("larger than {} MiB", MAX_FILE_BYTES >> 20));
    }
    Ok(SourceText {
        text: String::from_utf8_lossy(&text::decode(&bytes)).into_owned(),
        is_newer: metadata.modified().ok().zip(counted).is_some_and(|(it, counted)| it > counted),
    })
}
