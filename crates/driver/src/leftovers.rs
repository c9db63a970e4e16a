//! Removes what a failed job has written.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use crate::jobs::Job;

/// It may be cut short, or lack its counters. On a full disk clang also leaves its draft, such as
/// `a-1b2c3d4e.o.tmp` for `a.o`.
pub fn remove_output(job: &Job) {
    let Some(output) = job.output().filter(|&it| it != "-") else { return };
    let output = Path::new(".").join(output);
    // Not through a link, such as /dev/stdout.
    if output.symlink_metadata().is_ok_and(|found| found.is_file()) {
        _ = fs::remove_file(&output);
    }
    let part = |part: Option<&OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let (start, end) =
        (part(output.file_stem()) + "-", format!(".{}.tmp", part(output.extension())));
    let is_draft = |name: &str| {
        let random = name.strip_prefix(&start).and_then(|rest| rest.strip_suffix(&end));
        random.is_some_and(|it| it.len() == 8 && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let beside = output.parent().and_then(|folder| folder.read_dir().ok());
    for entry in beside.into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_draft) {
            _ = fs::remove_file(entry.path());
        }
    }
}
