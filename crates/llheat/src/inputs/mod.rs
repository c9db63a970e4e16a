//! Finds and reads what the user named. A file's kind is told from its content.

mod files;
mod grouping;
mod imported;
pub mod kinds;
mod modules;
mod spool;
pub mod text;

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use llheat_count::recording::{self, Builds, Recording};
use llheat_ir::Detail;
use llheat_model::Programs;
use rayon::prelude::*;

use crate::arguments::Inputs;
use crate::failure::{Failure, Status};
pub use files::{head, unreadable, whole};
use grouping::Grouping;
use modules::Search;
pub use spool::Spool;

pub const STDIN: &str = "-";

/// Where counted programs record when nothing else is said.
pub fn default_recording() -> PathBuf {
    env::var_os("LLHEAT_OUT").filter(|name| !name.is_empty()).unwrap_or("llheat-out".into()).into()
}

/// Reports each input that cannot be read, and remembers that there was one.
pub struct Reader {
    pub status: Status,
    /// The errors, for output that is read without stderr.
    pub left_out: Vec<String>,
    pub first_failure: Option<Failure>,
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
        Self {
            status: Status::DONE,
            left_out: Vec::new(),
            first_failure: None,
            seen: HashSet::new(),
        }
    }

    pub fn fail(&mut self, failure: Failure) {
        self.left_out.push(failure.message().into());
        self.first_failure.get_or_insert_with(|| failure.clone());
        self.status = failure.report();
    }

    /// Takes over what another has reported.
    pub fn absorb(&mut self, other: Reader) {
        self.status = self.status.max(other.status);
        self.left_out.extend(other.left_out);
        self.first_failure = self.first_failure.take().or(other.first_failure);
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

    /// Sorted.
    pub fn files_below(&mut self, path: &Path) -> Vec<PathBuf> {
        files::below(path, |path, error| self.fail(unreadable(path, &error)))
    }
}
