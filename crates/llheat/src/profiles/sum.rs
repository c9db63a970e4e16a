//! Reads and sums profiles in parallel, with one file and one partial sum for each core.

use std::sync::atomic::{AtomicUsize, Ordering};

use llheat_profile::{Conflict, Profile, Source, Sum};
use rayon::prelude::*;

use super::find::{Input, Origin};
use super::load::Loader;
use crate::failure::{Failure, progress_bar};
use crate::inputs::Reader;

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
    loader: Loader,
    sum: Sum,
    failures: Vec<(Source, Failure)>,
    empty_files: Vec<Source>,
}

/// A file that cannot be read is reported to `reader`, and none of it is counted.
pub fn sum(inputs: &[Input], reader: &mut Reader) -> Result<Option<Summed>, Failure> {
    let Worker { sum, mut failures, empty_files, .. } = read_all(inputs);
    let name_of = |source: Source| inputs[source.0].name();
    let files = inputs.len() - failures.len() - empty_files.len();
    failures.sort_by_key(|failure| failure.0);
    failures.into_iter().for_each(|failure| reader.fail(failure.1));

    let mut warnings = Vec::from_iter(doubt_of_double_counting(inputs));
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

/// A build folder often holds both the raw profiles and what was merged from them.
fn doubt_of_double_counting(inputs: &[Input]) -> Option<String> {
    let find = |origin| inputs.iter().find(|input| input.origin == origin);
    let (raw, merged) = (find(Origin::FoundRaw)?.name(), find(Origin::FoundMerged)?.name());
    Some(format!(
        "{merged} is summed with raw profiles such as {raw}; \
         if it was merged from them, their counts are doubled"
    ))
}

fn read_all(inputs: &[Input]) -> Worker {
    let bar = progress_bar("reading profiles", Some(inputs.len()));
    let next = AtomicUsize::new(0);
    let work = |_| {
        let mut worker = Worker::default();
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(input) = inputs.get(at) else { return worker };
            worker.add(input, Source(at));
            bar.inc(1);
        }
    };
    let workers = (0..rayon::current_num_threads().min(inputs.len())).into_par_iter();
    workers.map(work).reduce_with(Worker::join).unwrap_or_default()
}

impl Worker {
    fn add(&mut self, input: &Input, source: Source) {
        match self.loader.load(input) {
            Ok(Some(profile)) => self.sum.add(profile, input.weight, source),
            Ok(None) => self.empty_files.push(source),
            Err(failure) => self.failures.push((source, failure)),
        }
    }

    fn join(mut self, other: Self) -> Self {
        self.sum.absorb(other.sum);
        self.failures.extend(other.failures);
        self.empty_files.extend(other.empty_files);
        self
    }
}
