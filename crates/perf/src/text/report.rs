//! Makes stacks of the call graphs in a perf report.
//!
//! Each entry has its own graph. With a `Children` column these overlap, and only those of the
//! outermost functions are taken. Without it each is its entry's self time, and all are taken.

use rustc_hash::FxHashSet;

use super::outline::{Branch, Entry, Section, sections};
use super::{Options, Read, function};
use crate::{FlatRow, FunctionId, Profile, Unit, Weight, flat, names};

/// The whole, where the report does not say how many events it had.
const PARTS: u64 = 1_000_000;
/// The most by which a printed share is off.
const ROUNDING: f64 = 0.000_051;

pub fn read(text: &str, options: &Options) -> Read {
    let profiles = sections(text).into_iter().map(|section| profile(section, options));
    Read { profiles: profiles.collect(), ..Read::default() }
}

/// A graph whose shares are of the whole.
struct Graph<'a> {
    entry: &'a Entry<'a>,
    shares: Vec<f64>,
    /// Of each branch's children together, and their count.
    below: Vec<(f64, u32)>,
    /// The same of the roots.
    top: (f64, u32),
}

impl<'a> Graph<'a> {
    /// `-g fractal` gives each share as a part of its parent's.
    fn new(entry: &'a Entry<'a>, is_fractal: bool) -> Self {
        let count = entry.graph.len();
        let mut graph =
            Self { entry, shares: Vec::new(), below: vec![(0.0, 0); count], top: (0.0, 0) };
        for branch in &entry.graph {
            let whole = branch.parent.map_or(graph.whole(), |parent| graph.shares[parent]);
            let share = branch.share.map_or(whole, |it| if is_fractal { it * whole } else { it });
            graph.shares.push(share);
            let sum = branch.parent.map_or(&mut graph.top, |parent| &mut graph.below[parent]);
            *sum = (sum.0 + share, sum.1 + 1);
        }
        graph
    }

    fn whole(&self) -> f64 {
        self.entry.total.or(self.entry.own).unwrap_or(1.0)
    }

    fn has_children_that_outweigh(&self) -> bool {
        let pairs =
            self.below.iter().zip(self.shares.iter().copied()).chain([(&self.top, self.whole())]);
        pairs
            .into_iter()
            .any(|(&(sum, count), share)| sum > share + ROUNDING * f64::from(count + 1))
    }

    /// What a branch's children leave of it.
    fn rest(&self, at: usize) -> f64 {
        rest(self.shares[at], self.below[at])
    }

    /// From a branch up to its root.
    fn path(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&at| self.entry.graph[at].parent)
    }

    fn branches(&self) -> impl Iterator<Item = (usize, &'a Branch<'a>)> + use<'a> {
        self.entry.graph.iter().enumerate()
    }

    /// The root below which the entry's callees are.
    fn own_root(&self) -> Option<usize> {
        self.branches().position(|(_, it)| it.parent.is_none() && it.name == self.entry.name)
    }
}

fn rest(share: f64, (below, count): (f64, u32)) -> f64 {
    Some(share - below).filter(|&rest| count == 0 || rest > 2.0 * ROUNDING).unwrap_or(0.0)
}

/// Whether the graphs go from each entry to its callers. Otherwise its self time's paths end in it.
fn lead_to_callers(graphs: &[Graph], is_symbol_first: bool) -> bool {
    let (mut ending_in_entry, mut too_much_for_callees) = (0.0, 0.0);
    for graph in graphs {
        let Entry { name, own: Some(own), total, .. } = *graph.entry else { continue };
        let is_end = |(at, it): &(usize, &Branch)| it.name == name && graph.below[*at].1 == 0;
        let ends =
            graph.branches().filter(is_end).filter(|it| is_symbol_first || it.1.parent.is_some());
        ending_in_entry += ends.map(|(at, _)| graph.shares[at]).sum::<f64>();
        let below = match graph.own_root() {
            Some(root) if !is_symbol_first => graph.below[root].0,
            _ if is_symbol_first || total.is_none() => graph.top.0,
            _ => 0.0,
        };
        too_much_for_callees += (below - (graph.whole() - own) - 20.0 * ROUNDING).max(0.0);
    }
    too_much_for_callees > 2.0 * ending_in_entry
}

struct Builder<'a> {
    profile: Profile,
    options: &'a Options<'a>,
    is_symbol_first: bool,
}

impl Builder<'_> {
    fn id(&mut self, name: &str) -> FunctionId {
        self.profile.functions.intern(function(name, None, self.options))
    }

    fn weight(&self, share: f64) -> Weight {
        Weight { period: (share * self.profile.total.period as f64).round() as u64, samples: 0 }
    }

    fn add(&mut self, frames: impl Iterator<Item = Option<impl AsRef<str>>>, share: f64) {
        let mut ids = Vec::new();
        for name in frames {
            ids.push(match name.as_ref().map(AsRef::as_ref) {
                None | Some("[...]") => self.profile.cut(),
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
        let entries: FxHashSet<&str> = graphs.iter().map(|graph| graph.entry.name).collect();
        for graph in graphs {
            let Entry { name, own, total, .. } = *graph.entry;
            if !name.is_empty() {
                let [own, total] = [own, total].map(|share| share.map(|it| self.weight(it)));
                rows.push(FlatRow { function: self.id(name), own, total, is_lower_bound: false });
            }
            for (at, branch) in
                graph.branches().filter(|it| with_branches && !entries.contains(it.1.name))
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
                names.splice(..0, is_cut.then_some(None));
            } else {
                names.reverse();
                let has_arrived = branch.name == entry
                    || branch.name.ends_with("(inlined)") && names.contains(&Some(entry));
                names.extend([None, Some(entry)].into_iter().filter(|_| !has_arrived));
            }
            self.add(names.into_iter(), graph.rest(at));
        }
        self.add([None, Some(entry)].into_iter(), rest(graph.whole(), graph.top));
    }

    /// Adds what is below the graph's entry, or all of a graph that has none.
    fn add_callees(&mut self, graph: &Graph) {
        let Entry { name: entry, own, total, .. } = *graph.entry;
        let root = graph.own_root().filter(|_| !self.is_symbol_first || own != Some(0.0));
        let lacks_root = root.is_none() && self.is_symbol_first && own != total;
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
            let is_callee = |branch: &Branch| match branch.parent {
                Some(_) => graph.entry.name != branch.name || graph.own_root().is_none(),
                None => self.is_symbol_first && branch.name != graph.entry.name,
            };
            called.extend(graph.entry.graph.iter().filter(|it| is_callee(it)).map(|it| it.name));
        }
        let mut roots: Vec<&Graph> =
            graphs.iter().filter(|it| !called.contains(it.entry.name)).collect();
        if roots.is_empty() {
            roots.extend(graphs.first());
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

fn profile(section: Section, options: &Options) -> (Profile, Vec<String>) {
    let mut profile = Profile::default();
    let count = section.event_count.filter(|&count| count >= PARTS);
    profile.total.period = count.unwrap_or(PARTS);
    profile.unit = count.map_or(Unit::Relative, |_| Unit::of_event(section.event.unwrap_or("")));
    profile.event = section.event.map(String::from);
    let mut builder = Builder { profile, options, is_symbol_first: section.is_symbol_first };

    let read = |is_fractal| section.entries.iter().map(|it| Graph::new(it, is_fractal)).collect();
    let mut graphs: Vec<Graph> = read(false);
    let is_odd = |graphs: &[Graph]| graphs.iter().any(Graph::has_children_that_outweigh);
    let mut has_lost_nesting = section.has_lost_nesting;
    if !has_lost_nesting && is_odd(&graphs) {
        let fractal: Vec<Graph> = read(true);
        has_lost_nesting = is_odd(&fractal);
        graphs = if has_lost_nesting { graphs } else { fractal };
    }
    let has_graphs = graphs.iter().any(|graph| !graph.shares.is_empty());
    let are_self_times = graphs.iter().all(|it| it.entry.own.is_some() && it.entry.total.is_none());
    let leads_to_callers = lead_to_callers(&graphs, section.is_symbol_first);
    let flat_because = match section.odd_line {
        Some(line) => Some(format!("the call graph at line {line} is in a style that is not read; use -g graph")),
        None if has_lost_nesting => Some(
            "its indentation was lost, so the nesting is gone. A function has the largest of its shares; paste it as code to keep the tree".into(),
        ),
        None if leads_to_callers && !are_self_times => {
            Some("its call graphs lead to callers and overlap; use -g caller or --no-children".into())
        }
        None => None,
    };
    if flat_because.is_some() || !has_graphs {
        builder.list(&graphs, has_lost_nesting && !are_self_times);
    } else if are_self_times {
        graphs.iter().for_each(|graph| builder.add_self_times(graph, leads_to_callers));
    } else {
        builder.profile.is_pruned = true;
        builder.add_outermost(&graphs);
        if graphs.iter().all(|graph| !graph.entry.name.is_empty()) {
            builder.list(&graphs, true);
        }
    }
    let warning = flat_because.map(|why| format!("this is only a flat list, as {why}"));
    (builder.profile, warning.into_iter().collect())
}
