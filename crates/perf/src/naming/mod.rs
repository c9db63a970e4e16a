//! Makes a profile of a recording, by naming the functions at its locations.

mod classes;
mod lists;
mod source;

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::data::{Event, Location, MappedFile, Recording, Samples, StackEnd};
use crate::{
    Binaries, Function, FunctionId, Id, Interner, Kind, Profile, Split, Unit, Weight, names,
};
use source::{Label, Source};

#[derive(Clone, Copy)]
pub struct Options {
    pub inline_frames: bool,
    /// Whether to find the classes of unnamed virtual methods.
    pub classes: bool,

    pub split: Split,
    pub demangle: fn(&str) -> String,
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
    pub no_frame_pointer: f64,
}

/// The recording's samples must all be of `event`.
pub fn profile(
    recording: &Recording,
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
    for samples in &recording.samples {
        frames.clear();
        let locations = recording.stacks.frames(samples.stack);
        locations.for_each(|location| frames.extend(named.at(location)));
        if let Some(share) = gap_of(samples, &frames, &profile, &mut gaps) {
            *share += profile.share(samples.period);
            frames.push(profile.cut());
        }
        frames.extend(profile.group(options.split, &recording.threads[samples.thread]));
        frames.reverse();
        profile.add(&frames, weight(samples));
    }
    (profile, gaps)
}

fn weight(samples: &Samples) -> Weight {
    Weight { period: samples.period, samples: samples.count }
}

/// Sorted by file and offset, so that neighbours use the same tables.
fn sampled_locations(recording: &Recording) -> Vec<Id<Location>> {
    let stacks = &recording.stacks;
    let mut is_seen = vec![false; stacks.count()];
    let mut is_sampled = vec![false; recording.locations.values().len()];
    for samples in &recording.samples {
        let mut next = Some(samples.stack);
        while let Some(stack) = next.filter(|stack| !is_seen[stack.index()]) {
            is_seen[stack.index()] = true;
            is_sampled[stacks.leaf(stack).index()] = true;
            next = stacks.caller(stack);
        }
    }
    let mut sampled: Vec<_> =
        recording.locations.iter().filter(|it| is_sampled[it.0.index()]).collect();
    sampled.sort_unstable_by_key(|(_, location)| (location.file.index(), location.offset));
    sampled.into_iter().map(|(id, _)| id).collect()
}

/// The functions at each location, innermost first.
struct Named {
    functions: Vec<FunctionId>,
    /// By location.
    ranges: Vec<Range<usize>>,
}

impl Named {
    fn new(
        recording: &Recording,
        locations: &[Id<Location>],
        sources: &FxHashMap<Id<MappedFile>, Source>,
        options: Options,
        profile: &mut Profile,
    ) -> Self {
        let found = locations.par_iter().map(|&id| {
            let Location { file, offset } = recording.locations[id];
            (id, file, sources[&file].labels(offset, options.inline_frames))
        });
        let mut labels: Interner<(Id<MappedFile>, Label)> = Interner::default();
        let mut in_order = Vec::new();
        let mut ranges = vec![0..0; recording.locations.values().len()];
        for (id, file, found) in found.collect::<Vec<_>>() {
            ranges[id.index()] = in_order.len()..in_order.len() + found.len();
            in_order.extend(found.into_iter().map(|label| labels.intern((file, label))));
        }
        let mut functions: Vec<Function> = (labels.values().par_iter())
            .map(|(file, label)| sources[file].function(*label, options.demangle))
            .collect();
        if options.classes {
            add_classes(labels.values(), sources, options, &mut functions);
        }
        let ids: Vec<_> = functions.into_iter().map(|it| profile.functions.intern(it)).collect();
        Self { functions: in_order.iter().map(|label| ids[label.index()]).collect(), ranges }
    }

    fn at(&self, location: Id<Location>) -> &[FunctionId] {
        &self.functions[self.ranges[location.index()].clone()]
    }
}

fn add_classes(
    labels: &[(Id<MappedFile>, Label)],
    sources: &FxHashMap<Id<MappedFile>, Source>,
    options: Options,
    functions: &mut [Function],
) {
    for (file, binary) in sources.iter().filter_map(|(file, it)| Some((file, it.binary()?))) {
        let unnamed = labels.iter().enumerate().filter_map(|(at, label)| match label {
            (own, Label::Start(address)) if own == file => Some((*address, at)),
            _ => None,
        });
        let unnamed: FxHashMap<u64, usize> = unnamed.collect();
        for (address, class) in classes::of_methods(binary, &unnamed) {
            // The demangler takes only whole symbols.
            let name = (options.demangle)(&format!("_ZTS{class}"));
            let class = name.strip_prefix("typeinfo name for ");
            // By way of a method, so that a pass's model becomes the pass.
            let method = class.map(|class| names::simplify(&format!("{class}::run")).0);
            functions[unnamed[&address]].class =
                method.and_then(|it| it.strip_suffix("::run").map(Arc::from));
        }
    }
}

fn unusable(
    recording: &Recording,
    sources: &FxHashMap<Id<MappedFile>, Source>,
    profile: &Profile,
) -> Vec<(String, f64)> {
    let mut shares: FxHashMap<&str, (f64, usize)> = FxHashMap::default();
    let mut problems = vec![None; recording.files.values().len()];
    sources.iter().for_each(|(file, source)| problems[file.index()] = source.problem());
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
