//! Says what a run's counts lack. A build's or a test runner's own output may be long, or hidden.

use std::collections::BTreeSet;
use std::path::Path;

use llheat_count::recording;
use llheat_driver::BuildLog;

use llheat_model::Diagnostic;

pub fn missing_code(log: &BuildLog) -> Vec<String> {
    let objects = some_of(&log.plain_objects).map(|objects| {
        format!(
            "objects without counters were linked ({objects}), so their loops are missing; \
             if they are from an earlier build, clean it first"
        )
    });
    let sources = some_of(&log.uncounted_files).map(|sources| {
        format!("sources were compiled without counters ({sources}); the build's output says why")
    });
    sources.into_iter().chain(objects).collect()
}

fn some_of(files: &BTreeSet<String>) -> Option<String> {
    let first = files.first()?;
    Some(match files.len() - 1 {
        0 => first.clone(),
        more => format!("{first} and {more} more"),
    })
}

/// A program that finds no room for its counters leaves their file empty.
pub fn lost_counts(out: &Path) -> Option<String> {
    let mut files = out.join("counts").read_dir().ok()?.flatten().map(|entry| entry.path());
    let is_empty = |file: &Path| file.metadata().is_ok_and(|found| found.len() == 0);
    files.any(|file| is_empty(&file) && recording::is_counts_file(&file)).then(|| {
        format!("a program could not write its counts in {}, and they are lost", out.display())
    })
}

pub fn nothing_recorded(log: &BuildLog, name: &str, lost_counts: Option<String>) -> Diagnostic {
    match (lost_counts, log.counted_files) {
        (Some(lost), _) => Diagnostic::error(
            lost,
            "check the space on the disk and `ulimit -f`, or name another folder with --out",
        ),
        (None, 0) => Diagnostic::error(
            "nothing was compiled with counters, and no counted program ran",
            "the build may be up to date from before: clean it first. It may also name its compiler \
             by a full path, or remember one in CMakeCache.txt: have it use $CC and $CXX",
        ),
        (None, files) => Diagnostic::error(
            format!(
                "{files} of the build's files were compiled with counters, but no counted program ran"
            ),
            format!(
                "check that {name} runs what was just built, and not an installed copy, and that it can write the recording"
            ),
        ),
    }
}
