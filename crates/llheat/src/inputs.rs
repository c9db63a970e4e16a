//! Finds and reads what the user named.

use std::path::{Path, PathBuf};
use std::{env, fs};

use llheat_count::recording::{self, Builds, Programs, Recording};

use crate::arguments::Inputs;
use crate::failure::{Failure, Status};

/// Where counted programs record when nothing else is said.
pub fn default_recording() -> PathBuf {
    env::var_os("LLHEAT_OUT").filter(|name| !name.is_empty()).unwrap_or("llheat-out".into()).into()
}

/// Reports each input that cannot be read, and remembers that there was one.
pub struct Reader {
    pub status: Status,
    /// The errors, for output that is read without stderr.
    pub left_out: Vec<String>,
}

impl Reader {
    pub fn new() -> Self {
        Self { status: Status::DONE, left_out: Vec::new() }
    }

    fn fail(&mut self, failure: Failure) {
        self.left_out.push(failure.message().into());
        self.status = failure.report();
    }

    pub fn programs(&mut self, inputs: &Inputs) -> Programs {
        let default = [default_recording()];
        let paths = if inputs.paths.is_empty() { &default } else { &inputs.paths[..] };
        self.recording(paths).programs(if inputs.all_builds { Builds::All } else { Builds::Newest })
    }

    pub fn recording(&mut self, paths: &[PathBuf]) -> Recording {
        let mut sum = Recording::default();
        let mut seen = std::collections::HashSet::new();
        for path in paths {
            let errors_before = self.left_out.len();
            let mut files = self.files_below(path);
            files.retain(|file| recording::is_counts_file(file));
            let found = files.len();
            // A file that two of the paths lead to was still written once.
            files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
            let is_all_new = files.len() == found;
            let (read, errors) = Recording::read(&files);
            errors.into_iter().for_each(|error| self.fail(error.into()));
            if read.is_empty() && is_all_new && self.left_out.len() == errors_before {
                self.fail(Failure::new(
                    format!("{} holds no recording", path.display()),
                    "make one with `llheat run`, or by running a program built with `llheat cc`",
                ));
            }
            sum.absorb(read);
        }
        sum
    }

    /// Sorted. Links to folders are not followed, as they may go round in circles.
    fn files_below(&mut self, path: &Path) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut work = vec![path.to_path_buf()];
        while let Some(next) = work.pop() {
            let mut visit = || -> std::io::Result<()> {
                if !fs::metadata(&next)?.is_dir() {
                    files.push(next.clone());
                    return Ok(());
                }
                for entry in fs::read_dir(&next)? {
                    let entry = entry?;
                    if entry.file_type()?.is_dir() {
                        work.push(entry.path());
                    } else if entry.path().is_file() {
                        files.push(entry.path());
                    }
                }
                Ok(())
            };
            if let Err(error) = visit() {
                let help = "check the path; `llheat run` writes its recording to llheat-out";
                self.fail(Failure::new(format!("{}: {error}", next.display()), help));
            }
        }
        files.sort();
        files
    }
}
