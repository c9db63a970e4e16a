//! Looks up the functions at each sampled location, once and in parallel.

use std::ops::Range;
use std::sync::Arc;

use llheat_model::names::demangle;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::source::{Label, Source};
use super::{Options, classes};
use crate::data::{Location, MappedFile, PerfData};
use crate::{Function, FunctionId, Id, Interner, Profile, names};

/// Sorted by file and offset, so that neighbours use the same tables.
pub fn sampled_locations(recording: &PerfData) -> Vec<Id<Location>> {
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
pub struct Named {
    functions: Vec<FunctionId>,
    /// By location.
    ranges: Vec<Range<usize>>,
}

impl Named {
    pub fn new(
        recording: &PerfData,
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
        let labels = Vec::from_iter(labels.values().copied());
        let mut functions: Vec<Function> =
            (labels.par_iter()).map(|(file, label)| sources[file].function(*label)).collect();
        if options.classes {
            add_classes(&labels, sources, &mut functions);
        }
        let ids: Vec<_> = functions.into_iter().map(|it| profile.functions.intern(it)).collect();
        Self { functions: in_order.iter().map(|label| ids[label.index()]).collect(), ranges }
    }

    pub fn at(&self, location: Id<Location>) -> &[FunctionId] {
        &self.functions[self.ranges[location.index()].clone()]
    }
}

fn add_classes(
    labels: &[(Id<MappedFile>, Label)],
    sources: &FxHashMap<Id<MappedFile>, Source>,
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
            let name = demangle(&format!("_ZTS{class}"));
            let class = name.strip_prefix("typeinfo name for ");
            // By way of a method, so that a pass's model becomes the pass.
            let method = class.map(|class| names::simplify(&format!("{class}::run")).0);
            functions[unnamed[&address]].class =
                method.and_then(|it| it.strip_suffix("::run").map(Arc::from));
        }
    }
}
