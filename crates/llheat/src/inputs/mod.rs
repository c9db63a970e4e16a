//! Finds and reads what the user named. A file's kind is told from its content.

mod grouping;
mod imported;
pub mod kinds;
mod modules;
pub mod text;

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

use llheat_count::recording::{self, Builds, Recording};
use llheat_ir::Detail;
use llheat_outline::Programs;
use rayon::prelude::*;

use crate::arguments::Inputs;
use crate::failure::{Failure, Status};
use grouping::Grouping;
use modules::Search;

pub const STDIN: &str = "-";

/// Where counted programs record when nothing else is said.
pub fn default_recording() -> PathBuf {
    env::var_os("LLHEAT_OUT").filter(|name| !name.is_empty()).unwrap_or("llheat-out".into()).into()
}

/// The start of a file, by which its kind is told.
pub fn head(file: &Path, bytes: u64) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    fs::File::open(file)?.take(bytes).read_to_end(&mut head)?;
    Ok(head)
}

/// Reports each input that cannot be read, and remembers that there was one.
pub struct Reader {
    pub status: Status,
    /// The errors, for output that is read without stderr.
    pub left_out: Vec<String>,
    /// A file that two of the paths lead to is still read once.
    seen: HashSet<PathBuf>,
}

/// What one of the user's paths leads to.
struct Listing {
    counts_files: Vec<PathBuf>,
    other_files: Vec<PathBuf>,
    /// Whether its being empty needs no further word.
    is_explained: bool,
}

impl Reader {
    pub fn new() -> Self {
        Self { status: Status::DONE, left_out: Vec::new(), seen: HashSet::new() }
    }

    pub fn fail(&mut self, failure: Failure) {
        self.left_out.push(failure.message().into());
        self.status = failure.report();
    }

    /// Takes over what another has reported.
    pub fn absorb(&mut self, other: Reader) {
        self.status = self.status.max(other.status);
        self.left_out.extend(other.left_out);
    }

    pub fn programs(&mut self, inputs: &Inputs, detail: Detail) -> Programs {
        let default = [default_recording()];
        let paths = if inputs.paths.is_empty() { &default } else { &inputs.paths[..] };
        let mut sum = Recording::default();
        let mut grouping = Grouping::new(inputs.suite);
        let listings: Vec<Listing> = paths.iter().map(|path| self.list(path)).collect();
        let read = paths.par_iter().zip(&listings).map(|(path, listing)| {
            let search = match () {
                () if !path.is_dir() => Search::Named,
                () if listing.counts_files.is_empty() => Search::Folder,
                () => Search::BesideRecording,
            };
            listing.other_files.par_iter().map(|file| modules::read(file, search, detail)).collect()
        });
        let read: Vec<Vec<_>> = read.collect();

        for ((path, listing), read) in paths.iter().zip(&listings).zip(read) {
            let mut is_empty = !self.add_recording(&listing.counts_files, &mut sum);
            for (file, modules) in listing.other_files.iter().zip(read) {
                is_empty &= modules.is_empty();
                for module in modules {
                    match module {
                        Ok(module) => grouping.add(path, file, module),
                        Err(failure) => self.fail(failure),
                    }
                }
            }
            if is_empty && !listing.is_explained {
                self.fail(Failure::new(
                    format!("{} holds no recording and no LLVM IR", path.display()),
                    "make a recording with `llheat run`, or IR with clang -emit-llvm, -flto or -fembed-bitcode",
                ));
            }
        }
        let mut found = sum.programs(if inputs.all_builds { Builds::All } else { Builds::Newest });
        imported::add(sum.imported(), detail, &mut found, self);
        let taken: HashSet<&str> =
            found.programs.iter().map(|program| program.name.as_str()).collect();
        let from_weights = llheat_weights::programs(grouping.finish(&taken));
        found.programs.extend(from_weights.programs);
        found.warnings.extend(from_weights.warnings);
        found
    }

    pub fn recording(&mut self, paths: &[PathBuf]) -> Recording {
        let mut sum = Recording::default();
        for path in paths {
            let listing = self.list(path);
            if !self.add_recording(&listing.counts_files, &mut sum) && !listing.is_explained {
                self.fail(Failure::new(
                    format!("{} holds no recording", path.display()),
                    "make one with `llheat run`, or by running a program built with `llheat cc`",
                ));
            }
        }
        sum
    }

    /// Returns whether there was anything to add or to report.
    fn add_recording(&mut self, counts_files: &[PathBuf], sum: &mut Recording) -> bool {
        let (read, errors) = Recording::read(counts_files);
        let has_any = !read.is_empty() || !errors.is_empty();
        errors.into_iter().for_each(|error| self.fail(error.into()));
        sum.absorb(read);
        has_any
    }

    fn list(&mut self, path: &Path) -> Listing {
        let errors_before = self.left_out.len();
        let mut files =
            if path == Path::new(STDIN) { vec![path.into()] } else { self.files_below(path) };
        let found = files.len();
        files.retain(|file| self.seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
        let is_explained = files.len() < found || self.left_out.len() > errors_before;
        // A pipe can be read only once, so it is not looked into here.
        let (counts_files, other_files) =
            files.into_iter().partition(|it| it.is_file() && recording::is_counts_file(it));
        Listing { counts_files, other_files, is_explained }
    }

    /// Sorted. Links to folders are not followed, as they may go round in circles.
    pub fn files_below(&mut self, path: &Path) -> Vec<PathBuf> {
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
                    if entry.file_type()?.is_dir() {
                        work.push(entry.path());
                    } else if entry.path().is_file() {
                        files.push(entry.path());
                    }
                }
                Ok(())
            };
            if let Err(error) = visit() {
                let help = match next == default_recording() {
                    true => "name an input, or make this recording with `llheat run`",
                    false => "check the path and its permissions",
                };
                self.fail(Failure::new(format!("{}: {error}", next.display()), help));
            }
        }
        files.sort();
        files
    }
}
