//! Reads and sums profiles in parallel, with one file and one partial sum for each core.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use llheat_profile::{Conflict, Format, Profile, Source, Sum};
use rayon::prelude::*;

use super::Input;
use crate::failure::{Failure, progress_bar};
use crate::inputs::{Reader, STDIN, text};

pub struct Summed {
    pub profile: Profile,
    /// How many went into it.
    pub files: usize,
    /// Not yet shown.
    pub warnings: Vec<String>,
}

/// One core's share of the work.
#[derive(Default)]
struct Worker {
    reader: llheat_profile::Reader,
    bytes: Vec<u8>,
    sum: Sum,
    failures: Vec<(Source, Failure)>,
    empty_files: Vec<Source>,
}

fn name(path: &Path) -> String {
    if path == Path::new(STDIN) { "standard input".into() } else { path.display().to_string() }
}

/// A file that cannot be read is reported to `reader`, and none of it is counted.
pub fn sum(inputs: &[Input], reader: &mut Reader) -> Result<Option<Summed>, Failure> {
    let Worker { sum, mut failures, empty_files, .. } = read_all(inputs);
    let name_of = |source: Source| name(&inputs[source.0].path);
    let files = inputs.len() - failures.len() - empty_files.len();
    failures.sort_by_key(|failure| failure.0);
    failures.into_iter().for_each(|failure| reader.fail(failure.1));

    let mut warnings = Vec::new();
    // A process that is killed, or still runs, leaves one. llvm-profdata passes over them too.
    if let Some(first) = empty_files.iter().min().map(|&first| name_of(first)) {
        let message = match empty_files.len() - 1 {
            0 => format!("{first} is empty"),
            more => format!("{first} and {more} more of the files are empty"),
        };
        let reason = "a program writes its profile only when it exits normally";
        match files {
            0 => reader.fail(Failure::new(message, reason)),
            _ => warnings.push(format!("{message}: {reason}")),
        }
    }
    let profile =
        sum.finish(name_of, &mut warnings).map_err(|Conflict([(a, is_a), (b, is_b)])| {
            Failure::new(
                format!("{} is {is_a}, but {} is {is_b}", name_of(a), name_of(b)),
                "their counts cannot be summed; take each kind by itself, \
             or build all programs with the same profiling flags",
            )
        })?;
    Ok(profile.map(|profile| Summed { profile, files, warnings }))
}

fn read_all(inputs: &[Input]) -> Worker {
    let bar = progress_bar("reading profiles", Some(inputs.len()));
    let next = AtomicUsize::new(0);
    let work = |_| {
        let mut worker = Worker::default();
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(input) = inputs.get(at) else { return worker };
            if let Err(failure) = worker.add(input, Source(at)) {
                worker.failures.push((Source(at), failure));
            }
            bar.inc(1);
        }
    };
    let workers = (0..rayon::current_num_threads().min(inputs.len())).into_par_iter();
    workers.map(work).reduce_with(Worker::join).unwrap_or_default()
}

impl Worker {
    fn add(&mut self, input: &Input, source: Source) -> Result<(), Failure> {
        self.load(&input.path).map_err(|error| {
            let message = format!("{}: {error}", name(&input.path));
            Failure::new(message, "check the path and its permissions")
        })?;
        if self.bytes.is_empty() {
            self.empty_files.push(source);
            return Ok(());
        }
        let read = match llheat_profile::sniff(&self.bytes) {
            None | Some(Format::Text | Format::SampleText) => {
                self.reader.read(&text::decode_ir(&self.bytes))
            }
            Some(_) => self.reader.read(&self.bytes),
        };
        let profile = read.map_err(|error| {
            Failure::new(format!("{}, {error}", name(&input.path)), error.help())
        })?;
        self.sum.add(profile, input.weight, source);
        Ok(())
    }

    fn load(&mut self, path: &Path) -> io::Result<usize> {
        self.bytes.clear();
        if path == Path::new(STDIN) {
            io::stdin().read_to_end(&mut self.bytes)
        } else {
            File::open(path)?.read_to_end(&mut self.bytes)
        }
    }

    fn join(mut self, other: Self) -> Self {
        self.sum.absorb(other.sum);
        self.failures.extend(other.failures);
        self.empty_files.extend(other.empty_files);
        self
    }
}
