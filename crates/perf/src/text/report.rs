//! Makes stacks of the call graphs in a perf report.
//!
//! Each entry has its own graph. With a `Children` column these overlap, and only those of the
//! outermost functions are taken. Without it each is its entry's self time, and all are taken.

use rustc_hash::FxHashSet;

use super::graph::{Graph, ROUNDING, lead_to_callers};
use super::outline::{Entry, Section, sections};
use super::{CUT_ADDRESS, Options, Read, function, spelling};
use crate::{FlatRow, FunctionId, Profile, Unit, Weight, flat, names};

/// The whole, where the report does not say how many events it had.
const PARTS: u64 = 1_000_000;

pub fn read(text: &str, options: &Options) -> Read {
    let profiles = sections(text).into_iter().map(|section| profile(section, options));
    Read { profiles: profiles.collect(), ..Read::default() }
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
    let (mut has_lost_nesting, mut is_fractal) = (section.has_lost_nesting, false);
    if !has_lost_nesting && is_odd(&graphs) {
        let fractal: Vec<Graph> = read(true);
        has_lost_nesting = is_odd(&fractal);
        is_fractal = !has_lost_nesting;
        graphs = if is_fractal { fractal } else { graphs };
    }
    let has_graphs = graphs.iter().any(|graph| !graph.shares.is_empty());
    let are_self_times = graphs.iter().all(|it| it.entry.own.is_some() && it.entry.total.is_none());
    let leads_to_callers = lead_to_callers(&graphs, section.is_symbol_first);
    let flat_because = match section.odd_line {
        Some(line) => Some(format!("the call graph at line {line} is in a style that is not read; use -g graph")),
        None if has_lost_nesting => Some(
            "its indentation was lost, so the nesting is gone. A function has the largest of its shares; paste it as code to keep the tree".into(),
        ),
        // A fractal share is of what the parent's children have together, which is not printed.
        None if is_fractal && !(leads_to_callers && are_self_times) => {
            Some("its shares are relative (-g fractal) and leave self time out; use -g graph".into())
        }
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
    let inexact =
        "its shares are relative (-g fractal), so a stack that is cut counts for its siblings";
    (builder.profile, Vec::from_iter(warning.or(is_fractal.then(|| inexact.into()))))
}
