//! Gives each call its count, and sums the copies of one call of the source.

use std::collections::hash_map::Entry;

use llheat_ir::{Function, Position, ProfileKind};
use llheat_model::{Quality, Reason};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{CallEdge, CallGraph, FunctionId};
use super::non_local_exits::{self, BlockCalls, NonLocalExits};
use crate::Hotness;
use crate::copies::Variant;
use crate::functions::entries;
use crate::thresholds::Thresholds;

/// One call of the source.
pub struct CallCount<'r> {
    /// Its copy that ran most.
    pub edge: &'r CallEdge<'r>,
    /// The function that it was written in.
    pub written_in: SourceFunction<'r>,
    pub count: Option<u64>,
    pub block_count: Option<u64>,
    pub is_sampled: bool,
    pub quality: Quality,
    pub hotness: Option<Hotness>,
    pub copies: u32,
    /// Name hashes and counts, not yet summed.
    pub targets: Vec<(u64, u64)>,
}

#[derive(Clone, Copy)]
pub struct SourceFunction<'r> {
    pub symbol: &'r str,
    pub plain_name: Option<&'r str>,
    pub position: Option<Position>,
}

impl<'r> SourceFunction<'r> {
    fn of(function: &'r Function) -> Self {
        Self {
            symbol: &function.symbol,
            plain_name: function.plain_name.as_deref(),
            position: function.position,
        }
    }
}

impl CallCount<'_> {
    /// Like LLVM, takes a call that no sample found as cold, if its caller has a profile.
    pub fn judge(&mut self, thresholds: Option<&Thresholds>) {
        self.hotness = match self.count.zip(thresholds) {
            Some((count, thresholds)) => Some(thresholds.judge(count)),
            None => self.block_count.map(|_| Hotness::Cold),
        };
    }

    fn add(&mut self, other: Self) {
        let sum = |a: Option<u64>, b| a.into_iter().chain(b).reduce(u64::saturating_add);
        if other.count > self.count {
            (self.edge, self.written_in) = (other.edge, other.written_in);
        }
        self.count = sum(self.count, other.count);
        self.block_count = sum(self.block_count, other.block_count);
        self.quality = self.quality.max(other.quality);
        self.copies += other.copies;
        self.targets.extend(other.targets);
    }
}

pub fn sum<'r>(graph: &'r CallGraph) -> Vec<CallCount<'r>> {
    let mut sums: Vec<CallCount> =
        graph.edges.par_iter().map(|edge| of_block(graph, edge)).collect();
    if sums.iter().any(|sum| sum.quality == Quality::Exact)
        && !non_local_exits::all_calls_returned(graph)
    {
        let exits = NonLocalExits::new(graph);
        for block_calls in exits.blocks.iter().flatten() {
            let own = &mut sums[block_calls.first..][..block_calls.calls.len()];
            if own[0].quality == Quality::Exact {
                correct_later_calls(graph, &exits, block_calls, own);
            }
        }
    }
    let has_copies = |id: FunctionId| {
        graph.functions[id].variants.len() > 1 || !graph.function(id).frames.is_empty()
    };
    if graph.ids().any(has_copies) { sum_copies(graph, sums) } else { sums }
}

fn of_block<'r>(graph: &'r CallGraph, edge: &'r CallEdge) -> CallCount<'r> {
    let variant = graph.variant(edge);
    let summary = variant.unit.summary.as_ref();
    let is_sampled = summary.is_some_and(|summary| summary.kind == ProfileKind::Sampled);
    let (profile, block_count) = (edge.call.profile.as_deref(), graph.block_count(edge));
    let count = match variant.quality() {
        _ if is_sampled => profile.map(|profile| profile.count),
        // The run may have ended between the start of the block and the call.
        Quality::LowerBound(_) => block_count.map(|count| count.min(most_calls(graph, edge))),
        _ => block_count,
    };
    let quality = match variant.block_quality(edge.block) {
        _ if is_sampled && count.is_some() => Quality::Inferred(Reason::Sampled),
        Quality::LowerBound(reason) if count > Some(0) => Quality::Inferred(reason),
        quality => quality,
    };
    CallCount {
        edge,
        written_in: SourceFunction::of(graph.caller(edge)),
        count,
        block_count,
        is_sampled,
        quality,
        hotness: None,
        copies: 1,
        targets: profile.map(|profile| profile.targets.clone()).unwrap_or_default(),
    }
}

/// No call ran more often than its callee was entered.
fn most_calls(graph: &CallGraph, edge: &CallEdge) -> u64 {
    edge.callee().and_then(|id| entries(&graph.functions[id])).unwrap_or(u64::MAX)
}

/// Corrects the calls that follow one that may not have returned once.
fn correct_later_calls(
    graph: &CallGraph,
    exits: &NonLocalExits,
    block_calls: &BlockCalls,
    sums: &mut [CallCount],
) {
    let &BlockCalls { calls, began, ended, .. } = block_calls;
    let abnormal = calls.iter().map(|edge| exits.of_call(edge));
    let may_repeat = abnormal.clone().any(|call| call.may_return_twice);
    if ended == Some(began) && !may_repeat {
        return;
    }
    let suspects = abnormal
        .clone()
        .position(|call| call.any())
        .zip(abnormal.clone().rposition(|call| call.any()));
    let Some((first, last)) = suspects.or(ended.map(|_| (0, calls.len() - 1))) else { return };
    for (at, sum) in sums.iter_mut().enumerate().skip(first + 1) {
        if at > last && ended.is_some() {
            sum.count = ended;
            continue;
        }
        sum.count = Some(began.max(ended.unwrap_or(0)).min(most_calls(graph, sum.edge)));
        sum.quality = Quality::Inferred(Reason::NoReturn);
    }
}

fn sum_copies<'r>(graph: &'r CallGraph, calls: Vec<CallCount<'r>>) -> Vec<CallCount<'r>> {
    let by_name = by_plain_name(graph);
    let frames = graph.ids().flat_map(|id| &graph.function(id).frames);
    let inlined_lines: FxHashSet<u32> =
        frames.filter_map(|frame| Some(frame.subprogram.position?.line)).collect();
    let may_have_copies = |edge: &CallEdge| {
        edge.call.frame.is_some()
            || graph.functions[edge.caller].variants.len() > 1
            || graph.caller(edge).position.is_some_and(|at| inlined_lines.contains(&at.line))
    };
    let (mut sums, mut places) =
        (Vec::<CallCount>::with_capacity(calls.len()), FxHashMap::default());
    // A macro puts several calls at one position. They are told apart by their order.
    let mut seen = FxHashMap::default();
    for mut sum in calls {
        let edge @ &CallEdge { caller, variant, call, .. } = sum.edge;
        let Some(position) = call.position.filter(|_| may_have_copies(edge)) else {
            sums.push(sum);
            continue;
        };
        let path = |at: Position| graph.variant(edge).unit.files[at.file.0 as usize].path.as_str();
        if let Some(frame) = graph.caller(edge).inline_stack(call.frame).next() {
            let (symbol, position) = (frame.subprogram.name.as_str(), frame.subprogram.position);
            let known = position.and_then(|at| *by_name.get(&(symbol, path(at), at.line))?);
            let plain_name = known.and_then(|function| function.plain_name.as_deref());
            sum.written_in = SourceFunction {
                symbol: known.map_or(symbol, |function| &function.symbol),
                plain_name,
                position,
            };
        }
        let ordinal = seen.entry((caller, variant, call.frame, position, edge.symbol()));
        let ordinal = *ordinal.and_modify(|count| *count += 1).or_insert(0u32);
        let place = (path(position), position.line, position.column, ordinal);
        let has_profile = sum.quality != Quality::Estimated;
        match places.entry((sum.written_in.symbol, edge.symbol(), place, has_profile)) {
            Entry::Occupied(place) => sums[*place.get() as usize].add(sum),
            Entry::Vacant(place) => {
                place.insert(sums.len() as u32);
                sums.push(sum);
            }
        }
    }
    sums
}

/// Line tables name an inlined function only plainly. `None` where instances of a template clash.
fn by_plain_name<'r>(
    graph: &'r CallGraph,
) -> FxHashMap<(&'r str, &'r str, u32), Option<&'r Function>> {
    let mut found = FxHashMap::default();
    for Variant { unit, profile, .. } in graph.functions.iter().map(|copies| &copies.variants[0]) {
        let function = &profile.function;
        if let (Some(name), Some(at)) = (&function.plain_name, function.position) {
            let key = (name.as_str(), unit.files[at.file.0 as usize].path.as_str(), at.line);
            found.entry(key).and_modify(|clash| *clash = None).or_insert(Some(function));
        }
    }
    found
}
