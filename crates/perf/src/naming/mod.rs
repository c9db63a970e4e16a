//! Makes a profile of a recording, by naming the functions at its locations.

mod classes;
mod lists;
mod named;
mod source;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::data::{Event, MappedFile, PerfData, Samples, StackEnd};
use crate::{Binaries, FunctionId, Id, Kind, Profile, Split, Unit, Weight, names};
use named::{Named, sampled_locations};
use source::Source;

#[derive(Clone, Copy)]
pub struct Options {
    pub inline_frames: bool,
    /// Whether to find the classes of unnamed virtual methods.
    pub classes: bool,
    pub split: Split,
}

/// What keeps a profile from being whole. The numbers are shares.
#[derive(Default)]
pub struct Gaps {
    /// Why a file gave no names, and the stacks that it is on.
    pub files: Vec<(String, f64)>,
    /// What is amiss with debug information.
    pub notes: Vec<String>,
    pub too_deep: f64,
    pub no_unwind_table: f64,
    /// The file in which most of those end.
    pub lacks_unwind_table: Option<Arc<str>>,
    pub no_frame_pointer: f64,
}

/// The recording's samples must all be of `event`.
pub fn profile(
    recording: &PerfData,
    event: &Event,
    binaries: &mut Binaries,
    options: Options,
) -> (Profile, Gaps) {
    let mut profile = Profile::default();
    profile.unit = if event.is_clock { Unit::Nanoseconds } else { Unit::Events };
    profile.event = Some(event.name.clone());
    profile.counts_samples = true;
    recording.samples.iter().for_each(|samples| profile.total += weight(samples));

    let locations = sampled_locations(recording);
    let mut sources: FxHashMap<Id<MappedFile>, Source> = FxHashMap::default();
    for &location in &locations {
        let file = recording.locations[location].file;
        sources.entry(file).or_insert_with(|| Source::open(file, recording, binaries));
    }
    let named = Named::new(recording, &locations, &sources, options, &mut profile);
    let mut gaps = Gaps { files: unusable(recording, &sources, &profile), ..Gaps::default() };
    gaps.notes = sources.values().flat_map(Source::notes).collect();
    gaps.notes.sort();

    let mut frames = Vec::new();
    let mut without_tables: BTreeMap<Option<Arc<str>>, Weight> = BTreeMap::new();
    for samples in &recording.samples {
        frames.clear();
        let locations = recording.stacks.frames(samples.stack);
        locations.for_each(|location| frames.extend(named.at(location)));
        if let Some(share) = gap_of(samples, &frames, &profile, &mut gaps) {
            *share += profile.share(samples.period);
            if let (StackEnd::NoUnwindTable, Some(&last)) = (samples.end, frames.last()) {
                let binary = profile.functions[last].binary.clone();
                *without_tables.entry(binary).or_default() += weight(samples);
            }
            frames.push(profile.cut());
        }
        frames.extend(profile.group(options.split, &recording.threads[samples.thread]));
        frames.reverse();
        profile.add(&frames, weight(samples));
    }
    let most = without_tables.into_iter().max_by_key(|(_, weight)| weight.period);
    gaps.lacks_unwind_table = most.and_then(|(binary, _)| binary);
    (profile, gaps)
}

fn weight(samples: &Samples) -> Weight {
    Weight { period: samples.period, samples: samples.count }
}

fn unusable(
    recording: &PerfData,
    sources: &FxHashMap<Id<MappedFile>, Source>,
    profile: &Profile,
) -> Vec<(String, f64)> {
    let mut shares: FxHashMap<&str, (f64, usize)> = FxHashMap::default();
    let mut problems = vec![None; recording.files.values().len()];
    sources.iter().for_each(|(file, source)| problems[file.index()] = source.problem());
    if problems.iter().all(Option::is_none) {
        return Vec::new();
    }
    for (at, samples) in recording.samples.iter().enumerate() {
        for problem in recording.chain(samples).filter_map(|it| problems[it.file.index()]) {
            let (share, last) = shares.entry(problem).or_insert((0.0, usize::MAX));
            if std::mem::replace(last, at) != at {
                *share += profile.share(samples.period);
            }
        }
    }
    let mut files: Vec<_> = shares.into_iter().map(|(why, it)| (why.to_string(), it.0)).collect();
    files.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    files
}

/// The share to which a stack adds if it is cut. `frames` come innermost first.
fn gap_of<'a>(
    samples: &Samples,
    frames: &[FunctionId],
    profile: &Profile,
    gaps: &'a mut Gaps,
) -> Option<&'a mut f64> {
    let outermost = &profile.functions[*frames.last()?];
    // The loader's entry has no unwind table, and a stripped C library no name for what calls main.
    let is_in = |start: &str| outermost.binary.as_ref().is_some_and(|it| it.starts_with(start));
    let is_system_start = outermost.kind == Kind::Unnamed
        && frames.len() > 1
        && match samples.end {
            StackEnd::LastFramePointer => is_in("libc.so") || is_in("libc-") || is_in("ld-"),
            _ => is_in("ld-"),
        };
    match samples.end {
        StackEnd::Whole => None,
        _ if is_system_start || names::starts_a_thread(&outermost.name) => None,
        StackEnd::TooDeep => Some(&mut gaps.too_deep),
        StackEnd::NoUnwindTable => Some(&mut gaps.no_unwind_table),
        StackEnd::LastFramePointer => Some(&mut gaps.no_frame_pointer),
    }
}
