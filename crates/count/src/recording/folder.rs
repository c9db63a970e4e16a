//! Which files of a folder belong to a recording.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{counts_file, imported};

pub const COUNTS: &str = "counts";
pub const SUM: &str = "llheat-sum.json";
/// Each run that collected remarks has a folder in this.
pub const REMARKS: &str = "llheat-remarks";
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

pub(super) fn head_of(file: &Path) -> Option<[u8; counts_file::HEADER_WORDS * 8]> {
    let mut head = [0; _];
    File::open(file).and_then(|mut file| file.read_exact(&mut head)).ok()?;
    Some(head)
}

fn last_run_of(head: &[u8]) -> Option<u64> {
    counts_file::last_run(head).or_else(|| imported::made(head))
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        entries => entries?.map(|entry| Ok(entry?.path())).collect(),
    }
}

/// The counts files directly in one recording.
pub(super) fn counts_files(recording: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = list(&recording.join(COUNTS))?;
    files.retain(|path| is_named_as_counts(path));
    Ok(files)
}

/// When a program last began to record here, in nanoseconds since 1970. `None` if none has.
pub fn last_run(recording: &Path) -> Option<u64> {
    counts_files(recording).ok()?.iter().filter_map(|file| last_run_of(&head_of(file)?)).max()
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

/// Whether a program found no room for its counters there, and so left their file empty.
pub fn has_lost_counts(recording: &Path) -> bool {
    let is_empty = |file: &PathBuf| file.metadata().is_ok_and(|found| found.len() == 0);
    counts_files(recording).is_ok_and(|files| files.iter().any(is_empty))
}

/// A name that no other run of the recording has.
pub fn new_remarks_folder(recording: &Path) -> PathBuf {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    recording.join(REMARKS).join(format!("run-{now:x}"))
}

/// The files in a recording's folder that llheat or a counted program wrote.
pub fn own_files(recording: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = counts_files(recording)?;
    files.extend(sum_file(recording));
    files.extend(super::extras::files(recording));
    let is_map = |path: &PathBuf| is_our_name(path, ".map") || is_our_name(path, ".draft");
    files.extend(list(&recording.join(MAPS))?.into_iter().filter(is_map));
    let ends = |path: &Path, ending: &str| {
        path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes())
    };
    for run in list(&recording.join(REMARKS))? {
        if run.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"run-")) {
            let below = WalkDir::new(run).follow_root_links(false).into_iter().flatten();
            files.extend(
                below.map(|entry| entry.into_path()).filter(|path| ends(path, ".opt.yaml")),
            );
        }
    }
    Ok(files)
}

/// The list of parts, if the recording is a sum.
pub(super) fn sum_file(recording: &Path) -> Option<PathBuf> {
    Some(recording.join(COUNTS).join(SUM)).filter(|file| file.is_file())
}

/// Whether a program wrote this counts file itself, as `<id>.<n>.counts`.
pub(super) fn is_of_a_thread(file: &Path) -> bool {
    is_our_name(file, ".counts") && file.with_extension("") != image_of(file)
}

/// Whether `merge` wrote the recording there, and no program has added to it since.
pub fn is_sum(recording: &Path) -> bool {
    let files = counts_files(recording).unwrap_or_default();
    !files.iter().any(|file| is_of_a_thread(file))
        && (sum_file(recording).is_some() || !files.iter().any(|file| is_our_name(file, IMPORTED)))
}

/// Gives the counts file `new` a number that is free both beside it and beside `old`. Any other
/// file has its content in its name, and is left alone.
pub fn make_room(new: &Path, old: &Path) -> io::Result<()> {
    if !is_of_a_thread(new) || !new.exists() {
        return Ok(());
    }
    let numbered =
        |file: &Path, number: u64| image_of(file).with_extension(format!("{number}.counts"));
    let is_free =
        |&number: &u64| !numbered(new, number).exists() && !numbered(old, number).exists();
    fs::rename(new, numbered(new, (0..).find(is_free).unwrap_or(0)))
}
