//! Reads and sums profiles in parallel, with one file and one partial sum for each core.

use std::sync::atomic::{AtomicUsize, Ordering};

use llheat_model::{Diagnostic, Diagnostics, Progress};
use llheat_profile::{Conflict, Format, Profile, Source, Sum};
use rayon::prelude::*;

use crate::{File, Kind, Subject};

pub struct Summed {
    pub profile: Profile,
    /// How many went into it.
    pub files: usize,
}

#[derive(Clone, Copy)]
pub struct Weighted<'a> {
    pub file: &'a File,
    /// What its counts are multiplied by.
    pub weight: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Named,
    /// In a folder, as a run left it.
    FoundRaw,
    /// In a folder, and already the sum of some runs.
    FoundMerged,
}

impl Weighted<'_> {
    pub fn origin(&self) -> Origin {
        match self.file.kind {
            _ if self.file.is_named => Origin::Named,
            Kind::Profile(Format::Raw) => Origin::FoundRaw,
            _ => Origin::FoundMerged,
        }
    }
}

/// Keeps its buffer and the names that it has seen from one file to the next.
#[derive(Default)]
pub struct Reader {
    reader: llheat_profile::Reader,
    bytes: Vec<u8>,
}

impl Reader {
    /// `None` if the file is empty.
    pub fn read(&mut self, file: &File) -> Result<Option<Profile>, Diagnostic> {
        file.read_into(&mut self.bytes)?;
        let read = (!self.bytes.is_empty()).then(|| self.reader.read(&self.bytes));
        read.transpose().map_err(|error| {
            let own = || Diagnostic::error(format!("{}, {error}", file.name()), error.help);
            file.wrong_kind(Subject::Profiles).unwrap_or_else(own)
        })
    }
}

/// One core's share of the work.
#[derive(Default)]
struct Worker {
    reader: Reader,
    sum: Sum,
    errors: Vec<(Source, Diagnostic)>,
    empty_files: Vec<Source>,
}

pub fn nothing() -> Diagnostic {
    Diagnostic::error("the inputs hold no LLVM profile", Subject::Profiles.how_to_make())
}

/// Nothing of a file that cannot be read is counted. Fails if that leaves none, or if their kinds
/// do not mix.
pub fn sum(
    files: &[Weighted],
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Result<Summed, Diagnostic> {
    let Worker { sum, mut errors, empty_files, .. } = read_all(files, progress);
    let name_of = |source: Source| files[source.0].file.name();
    let summed_files = files.len() - errors.len() - empty_files.len();
    errors.sort_by_key(|(source, _)| *source);
    diagnostics.extend(errors.into_iter().map(|(_, error)| error));
    // A process that is killed, or still runs, leaves one. llvm-profdata passes over them too.
    if let Some(first) = empty_files.iter().min().map(|&first| name_of(first)) {
        let message = match empty_files.len() - 1 {
            0 => format!("{first} is empty"),
            more => format!("{first} and {more} more of the files are empty"),
        };
        let reason = "a program writes its profile only when it exits normally";
        match summed_files {
            0 => return Err(Diagnostic::error(message, reason)),
            _ => diagnostics.push(Diagnostic::incomplete(format!("{message}: {reason}"))),
        }
    }
    let mut warnings = Vec::new();
    let profile =
        sum.finish(name_of, &mut warnings).map_err(|Conflict([(a, is_a), (b, is_b)])| {
            Diagnostic::error(
                format!("{} is {is_a}, but {} is {is_b}", name_of(a), name_of(b)),
                "their counts cannot be summed; take each kind by itself, \
             or build all programs with the same profiling flags",
            )
        })?;
    diagnostics.warn_all(warnings);
    let profile = profile.ok_or_else(|| diagnostics.cause_or(nothing()))?;
    Ok(Summed { profile, files: summed_files })
}

fn read_all(files: &[Weighted], progress: &dyn Progress) -> Worker {
    progress.start("reading profiles", files.len());
    let next = AtomicUsize::new(0);
    let work = |_| {
        let mut worker = Worker::default();
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(&Weighted { file, weight }) = files.get(at) else { return worker };
            match worker.reader.read(file) {
                Ok(Some(profile)) => worker.sum.add(profile, weight, Source(at)),
                Ok(None) => worker.empty_files.push(Source(at)),
                Err(error) => worker.errors.push((Source(at), error)),
            }
            progress.step("");
        }
    };
    let workers = (0..rayon::current_num_threads().min(files.len())).into_par_iter();
    let joined = workers.map(work).reduce_with(Worker::join).unwrap_or_default();
    progress.finish();
    joined
}

impl Worker {
    fn join(mut self, other: Self) -> Self {
        self.sum.absorb(other.sum);
        self.errors.extend(other.errors);
        self.empty_files.extend(other.empty_files);
        self
    }
}
