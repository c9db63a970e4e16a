//! Makes stacks of the call graphs in a perf report.
//!
//! Each entry has its own graph. With a `Children` column these overlap, and only those of the
//! outermost functions are taken. Without it each is its entry's self time, and all are taken.

use rustc_hash::FxHashSet;

use super::graph::{Graph, ROUNDING};
use super::outline::{Entry, Section, sections};
use super::style::Reading;
use super::{CUT_ADDRESS, Options, Read, function, spelling};
use crate::{FlatRow, FunctionId, Profile, Unit, Weight, flat, names};

/// The whole, where the report does not say how many events it had.
const PARTS: u64 = 1_000_000;
/// A frame is printed once for all the stacks through it, so a small text can stand for huge ones.
const FREE_STACK_BYTES: u64 = 64 << 20;
const STACK_BYTES_PER_TEXT_BYTE: u64 = 512;

pub fn read(text: &str, options: &Options) -> Read {
    let mut room = FREE_STACK_BYTES + STACK_BYTES_PER_TEXT_BYTE * text.len() as u64;
    let profiles = sections(text).into_iter().map(|it| profile(&it, options, &mut room));
    Read { profiles: profiles.collect(), ..Read::default() }
}

struct Builder<'a> {
    profile: Profile,
    options: &'a Options<'a>,
    is_symbol_first: bool,
}

impl Builder<'_> {
    fn id(&mut self, name: &str) -> FunctionId {
        self.profile.functions.intern(function(name, None))
    }

    fn weight(&self, share: f64) -> Weight {
        Weight { period: (share * self.profile.total.period as f64).round() as u64, samples: 0 }
    }

    /// `None` stands for frames that perf left out.
    fn add<'a>(&mut self, frames: impl Iterator<Item = Option<&'a str>>, share: f64) {
        let mut ids = Vec::new();
        for name in frames {
            ids.push(match name {
                None | Some("[...]") => self.profile.cut(),
                Some(name) if spelling(name) == CUT_ADDRESS => self.profile.cut(),
                Some(name) if name.ends_with("(inlined)") && !self.options.inline_frames => {
                    continue;
                }
                Some(name) => self.id(name),
            });
        }
        self.profile.add(&ids, self.weight(share));
    }

    fn list(&mut self, graphs: &[Graph], with_branches: bool) {
        let mut rows = Vec::new();
        let entries: FxHashSet<&str> =
            graphs.iter().map(|graph| spelling(graph.entry.name)).collect();
        for graph in graphs {
            let Entry { name, own, total, .. } = *graph.entry;
            if !name.is_empty() && spelling(name) != CUT_ADDRESS {
                let [own, total] = [own, total].map(|share| share.map(|it| self.weight(it)));
                rows.push(FlatRow { function: self.id(name), own, total, is_lower_bound: false });
            }
            for (at, branch) in graph
                .branches()
                .filter(|it| with_branches && !entries.contains(spelling(it.1.name)))
            {
                let (function, total) = (self.id(branch.name), Some(self.weight(graph.shares[at])));
                rows.push(FlatRow { function, own: None, total, is_lower_bound: true });
            }
        }
        self.profile.listed = flat::merge(rows);
    }

    /// Each graph is its entry's self time. What perf pruned of the callers is marked as cut.
    fn add_self_times(&mut self, graph: &Graph, leads_to_callers: bool) {
        let entry = graph.entry.name;
        for (at, branch) in graph.branches().filter(|it| graph.rest(it.0) > 0.0) {
            let mut names: Vec<_> =
                graph.path(at).map(|at| Some(graph.entry.graph[at].name)).collect();
            if leads_to_callers {
                let is_cut = !names::starts_a_thread(branch.name);
                names.extend(self.is_symbol_first.then_some(Some(entry)));
                if is_cut && spelling(branch.name) != CUT_ADDRESS {
                    names.insert(0, None);
                }
            } else {
                names.reverse();
                let has_arrived = graph.is_entry(branch)
                    || branch.name.ends_with("(inlined)") && names.contains(&Some(entry));
                names.extend([None, Some(entry)].into_iter().filter(|_| !has_arrived));
            }
            self.add(names.into_iter(), graph.rest(at));
        }
        self.add([None, Some(entry)].into_iter(), graph.rest_of_entry());
    }

    /// Adds what is below the graph's entry, or all of a graph that has none.
    fn add_callees(&mut self, graph: &Graph) {
        let (entry, root) = (graph.entry.name, graph.own_root());
        let lacks_root = graph.lacks_root(self.is_symbol_first);
        let mut added = 0.0;
        for (at, _) in graph.branches().filter(|it| graph.rest(it.0) > 0.0) {
            let path: Vec<usize> = graph.path(at).collect();
            if lacks_root || entry.is_empty() || path.last() == root.as_ref() {
                let names = path.iter().rev().map(|&at| graph.entry.graph[at].name);
                self.add(
                    lacks_root.then_some(entry).into_iter().chain(names).map(Some),
                    graph.rest(at),
                );
                added += graph.rest(at);
            }
        }
        if !entry.is_empty() {
            self.add([Some(entry)].into_iter(), (graph.whole() - added).max(0.0));
        }
    }

    /// An outermost function is called in no graph. So is one whose calls were all pruned, but
    /// then the whole has no room left for it.
    fn add_outermost(&mut self, graphs: &[Graph]) {
        let mut called: FxHashSet<&str> = FxHashSet::default();
        for graph in graphs {
            let lacks_root = graph.lacks_root(self.is_symbol_first);
            let is_recursion = lacks_root || graph.own_root().is_some();
            let below = graph.entry.graph.iter().filter(|it| it.parent.is_some() || lacks_root);
            let callees = below.filter(|it| !(is_recursion && graph.is_entry(it)));
            called.extend(callees.map(|it| spelling(it.name)));
        }
        let mut drawn = graphs.iter().filter(|graph| !graph.shares.is_empty());
        let mut roots: Vec<_> =
            drawn.clone().filter(|it| !called.contains(spelling(it.entry.name))).collect();
        if roots.is_empty() {
            roots.extend(drawn.next());
        }
        let mut room = 1.0;
        for graph in roots {
            let share = if graph.entry.name.is_empty() { graph.top.0 } else { graph.whole() };
            if share <= room + 2.0 * ROUNDING || room == 1.0 {
                self.add_callees(graph);
                room -= share;
            }
        }
    }
}

fn profile(section: &Section, options: &Options, room: &mut u64) -> (Profile, Vec<String>) {
    let mut profile = Profile::default();
    let count = section.event_count.filter(|&count| count >= PARTS);
    profile.total.period = count.unwrap_or(PARTS);
    profile.unit = count.map_or(Unit::Relative, |_| Unit::of_event(section.event.unwrap_or("")));
    profile.event = section.event.map(String::from);
    let mut builder = Builder { profile, options, is_symbol_first: section.is_symbol_first };

    let reading = Reading::of(section);
    let Reading { ref graphs, are_self_times, .. } = reading;
    let odd_style = |line| {
        format!("the call graph at line {line} is in a style that is not read; use -g graph")
    };
    let too_deep =
        "its call graphs are far deeper than real ones of their size; give the perf.data";
    let flat_because = section.odd_line.map(odd_style).or_else(|| {
        let why = reading.why_it_has_no_stacks();
        why.or_else(|| (!reading.fits(room)).then_some(too_deep)).map(String::from)
    });
    if flat_because.is_some() || graphs.iter().all(|graph| graph.shares.is_empty()) {
        builder.list(graphs, reading.has_lost_nesting && !are_self_times);
    } else if are_self_times {
        graphs.iter().for_each(|graph| builder.add_self_times(graph, reading.leads_to_callers));
    } else {
        builder.profile.is_pruned = true;
        builder.add_outermost(graphs);
        if graphs.iter().all(|graph| !graph.entry.name.is_empty()) {
            builder.list(graphs, true);
        }
    }
    let warning = flat_because.map(|why| format!("this is only a flat list, as {why}"));
    let inexact =
        "its shares are relative (-g fractal), so a stack that is cut counts for its siblings";
    (builder.profile, Vec::from_iter(warning.or(reading.is_fractal.then(|| inexact.into()))))
}
