//! Which files of a folder belong to a recording.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::{Error, counts_file, imported};

pub const COUNTS: &str = "counts";
pub const MAPS: &str = "maps";
/// The ending of an imported program, which lies among the counts files and is treated as one.
pub const IMPORTED: &str = ".imported";

pub fn map_path(recording: &Path, map_id: u64) -> PathBuf {
    recording.join(MAPS).join(format!("{map_id:016x}.map"))
}

/// Whether a file is named as we name ours: 16 hex digits, perhaps a number, and `ending`.
pub(super) fn is_our_name(path: &Path, ending: &str) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let Some((id, rest)) = name.strip_suffix(ending).and_then(|stem| stem.split_at_checked(16))
    else {
        return false;
    };
    id.bytes().all(|byte| byte.is_ascii_hexdigit())
        && rest
            .split('.')
            .all(|part| part == "map" || part.bytes().all(|byte| byte.is_ascii_digit()))
}

fn is_named_as_counts(path: &Path) -> bool {
    is_our_name(path, ".counts") || is_our_name(path, IMPORTED)
}

/// What the files of one executable or library have in common: their path up to the `<id>`.
pub(super) fn image_of(file: &Path) -> PathBuf {
    file.with_extension("").with_extension("")
}

/// Whether `file` is an empty `<id>.counts`, which a thread leaves when it cannot write its counts.
pub(super) fn is_loss_mark(file: &Path) -> bool {
    is_our_name(file, ".counts")
        && file.with_extension("") == image_of(file)
        && fs::metadata(file).is_ok_and(|it| it.len() == 0)
}

fn last_run_in(file: &Path) -> Option<u64> {
    let mut head = [0; counts_file::HEADER_WORDS * 8];
    File::open(file).and_then(|mut file| file.read_exact(&mut head)).ok()?;
    last_run_of(&head)
}

fn last_run_of(head: &[u8]) -> Option<u64> {
    counts_file::last_run(head).or_else(|| imported::made(head))
}

fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        entries => entries
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .map_err(Error::io(folder)),
    }
}

/// The counts files directly in one recording.
pub(super) fn counts_files(recording: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = list(&recording.join(COUNTS))?;
    files.retain(|path| is_named_as_counts(path));
    Ok(files)
}

/// When a program last began to record here, in nanoseconds since 1970. `None` if none has.
pub fn last_run(recording: &Path) -> Option<u64> {
    counts_files(recording).ok()?.iter().filter_map(|file| last_run_in(file)).max()
}

/// Whether a file that starts so holds counts.
pub fn is_counts_head(head: &[u8]) -> bool {
    last_run_of(head).is_some()
}

/// Whether `file` has the name and place of a counts file, by which a damaged one is known.
pub fn is_counts_path(file: &Path) -> bool {
    file.parent().and_then(Path::file_name).is_some_and(|name| name == COUNTS)
        && is_named_as_counts(file)
}

/// Whether `file` holds counts.
pub fn is_counts_file(file: &Path) -> bool {
    is_counts_path(file) || last_run_in(file).is_some()
}

/// Removes a recording's own files, and leaves all others.
pub fn clear(recording: &Path) -> Result<(), Error> {
    let mut maps = list(&recording.join(MAPS))?;
    maps.retain(|path| is_our_name(path, ".map") || is_our_name(path, ".draft"));
    // Counts first, so that an interruption leaves none without its map.
    for file in counts_files(recording)?.iter().chain(&maps) {
        remove(file)?;
    }
    Ok(())
}

pub(super) fn remove(file: &Path) -> Result<(), Error> {
    match fs::remove_file(file) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(file)(error)),
        _ => Ok(()),
    }
}
