//! Reads, sums and writes recordings. docs/recording-format.md describes the format.

mod counts_file;
mod description;
mod disturbances;
mod extras;
mod folder;
mod imported;
mod parts;
mod programs;
mod read;
mod redact;
mod solve;
#[cfg(test)]
mod tests;
mod write;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

pub use extras::{read_samples, read_side, remarks_named_in, sides_in, write_samples, write_side};
pub use folder::{
    REMARKS, has_lost_counts, is_counts_head, is_counts_path, is_sum, last_run, make_room,
    new_remarks_folder, own_files,
};
pub use imported::{Imported, StoredModule};
pub use parts::{Distinct, Part};
pub use programs::Builds;

use llheat_model::file_name;

use crate::map::Map;
use crate::trip_record;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{}, byte {offset}: {what}", path.display())]
    Damaged { path: PathBuf, offset: usize, what: String },
    #[error("{} is in recording format {version}, and this llheat reads format {}", path.display(), counts_file::VERSION)]
    Newer { path: PathBuf, version: u64 },
    #[error("{} cannot be read without {}: {why}", path.display(), map.display())]
    Map { path: PathBuf, map: PathBuf, why: String },
    #[error("{} says that a program ran and could write none of its counts", path.display())]
    Lost { path: PathBuf },
}

impl Error {
    fn io(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        |source| Self::Io { path: path.into(), source }
    }

    pub fn help(&self) -> &'static str {
        match self {
            Self::Io { .. } => "check the path, its permissions and the space on the disk",
            Self::Newer { .. } => "read it with the llheat that built the program, or a later one",
            Self::Lost { .. } => {
                "make room on the disk, delete that file and run the program again"
            }
            Self::Damaged { .. } | Self::Map { .. } => {
                "copy the whole recording folder again, or run the program again"
            }
        }
    }
}

impl From<Error> for llheat_model::Diagnostic {
    fn from(error: Error) -> Self {
        Self::error(&error, error.help())
    }
}

/// The summed counts of any number of runs.
#[derive(Default)]
pub struct Recording {
    builds: Vec<Build>,
    maps: HashMap<u64, LoadedMap>,
    imported: Vec<Imported>,
    /// The empty files left by programs and libraries that ran and could write no counts.
    losses: Vec<PathBuf>,
    /// What a sum is made of, so that it is never added to those again.
    pub parts: Vec<Part>,
}

struct LoadedMap {
    map: Map,
    bytes: Vec<u8>,
}

/// One executable, as it was between two rebuilds.
struct Build {
    path: String,
    id: u64,
    runs: u64,
    images: Vec<Image>,
}

/// The counts of an executable's own code, or of one library that it loaded.
struct Image {
    /// Empty for the executable.
    name: String,
    modules: Vec<ModuleId>,
    /// Nanoseconds since 1970.
    last_run: u64,
    /// The words of all modules, summed apart for each way of ending. Empty where there was none.
    sums: [Vec<u64>; 3],
    has_lost_counts: bool,
    had_threads: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct ModuleId {
    map_id: u64,
    code_id: u64,
    words: usize,
}

/// How the threads that wrote a file ended, at worst.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Clean,
    /// The process ended while the thread had not.
    LeftRunning,
    /// Killed, crashed, or running even now.
    Killed,
}

const ENDINGS: [Ending; 3] = [Ending::Clean, Ending::LeftRunning, Ending::Killed];

impl Recording {
    /// The sum of the recording that lies directly in `folder`.
    pub fn of_folder(folder: &Path) -> Result<Self, Error> {
        let (recording, errors) =
            Self::read(&folder::counts_files(folder).map_err(Error::io(folder))?);
        errors.into_iter().next().map_or(Ok(recording), Err)
    }

    pub fn is_empty(&self) -> bool {
        self.builds.is_empty() && self.imported.is_empty()
    }

    pub fn of_imported(imported: Vec<Imported>) -> Self {
        Self { imported, ..Self::default() }
    }

    /// These are not among its [`Self::programs`], as their counts have yet to be solved.
    pub fn imported(&self) -> &[Imported] {
        &self.imported
    }

    /// Adds a recording that may come from another machine. The same build under the same file
    /// name is the same program there, whatever its folder, unless that would be ambiguous.
    pub fn absorb(&mut self, other: Recording) {
        self.maps.extend(other.maps);
        self.imported.extend(other.imported);
        self.losses.extend(other.losses);
        let (ours, theirs) = (sole_paths(&self.builds), sole_paths(&other.builds));
        for mut build in other.builds {
            let key = build.key();
            if let (Some(Some(path)), Some(_)) = (ours.get(&key), &theirs[&key]) {
                build.path.clone_from(path);
            }
            self.add(build);
        }
    }

    fn add(&mut self, build: Build) {
        let key = (&build.path, build.id);
        let ours = match self.builds.binary_search_by(|ours| (&ours.path, ours.id).cmp(&key)) {
            Ok(at) => &mut self.builds[at],
            Err(at) => return self.builds.insert(at, build),
        };
        ours.runs = ours.runs.saturating_add(build.runs);
        for image in build.images {
            match ours.images.iter_mut().find(|ours| ours.is_same_code(&image)) {
                Some(ours) => ours.add(image, &self.maps),
                None => ours.images.push(image),
            }
        }
    }
}

impl Build {
    /// Identifies the build on any machine.
    fn key(&self) -> (u64, String) {
        (self.id, file_name(&self.path).into())
    }
}

/// The path of the build with each key, or `None` where several have that key.
fn sole_paths(builds: &[Build]) -> HashMap<(u64, String), Option<String>> {
    let mut paths = HashMap::new();
    for build in builds {
        paths
            .entry(build.key())
            .and_modify(|path| *path = None)
            .or_insert(Some(build.path.clone()));
    }
    paths
}

impl Image {
    fn is_same_code(&self, other: &Image) -> bool {
        let code = |module: &ModuleId| (module.code_id, module.words);
        file_name(&self.name) == file_name(&other.name)
            && self.modules.iter().map(code).eq(other.modules.iter().map(code))
    }

    /// Each module, with its place among the words.
    fn spans(&self) -> impl Iterator<Item = (ModuleId, std::ops::Range<usize>)> + '_ {
        self.modules.iter().scan(0, |start, &module| {
            *start += module.words;
            Some((module, *start - module.words..*start))
        })
    }

    fn add(&mut self, other: Image, maps: &HashMap<u64, LoadedMap>) {
        // An edit that changed no code leaves the build as it is, but gives its map new checksums.
        if other.last_run > self.last_run {
            (self.last_run, self.modules) = (other.last_run, other.modules);
        }
        self.has_lost_counts |= other.has_lost_counts;
        self.had_threads |= other.had_threads;
        let spans: Vec<_> = self.spans().collect();
        for (sum, words) in self.sums.iter_mut().zip(other.sums) {
            if sum.is_empty() {
                *sum = words;
            } else if !words.is_empty() {
                for (module, span) in &spans {
                    let first_record = maps[&module.map_id].map.first_record;
                    trip_record::add_words(
                        &mut sum[span.clone()],
                        &words[span.clone()],
                        first_record,
                    );
                }
            }
        }
    }
}
