//! Which functions may have called which, and so how far a cut may have spread.

use llheat_flow::{Graph, on_cycles};
use llheat_ir::{Call, Callee, Callees, Linkage, Name, Traits};
use llheat_model::{Cause, FunctionProfile, Node, Quality, base_forms};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::Recovered;
use crate::reading::{Encoding, Reading};

/// Why a function may not have run to its end, and the callee that started it.
pub type Cut = (Cause, Name);

/// A function: its unit, and its place there.
pub type Id = (usize, usize);

/// The calls that may have run.
#[derive(Default)]
pub struct CallGraph {
    callers: FxHashMap<Id, Vec<Id>>,
    callees: FxHashMap<Id, Vec<Id>>,
    call_indirectly: FxHashSet<Id>,
    /// Those that call a library's function, which might call back.
    call_out: FxHashSet<Id>,
    /// How often each function was called by name, at most.
    direct_calls: FxHashMap<Id, u128>,
    /// By unit, for a static, and by symbol.
    homes: FxHashMap<(Option<usize>, Name), Id>,
    handles_signals: bool,
}

impl CallGraph {
    pub fn new(units: &[Recovered]) -> Self {
        let mut graph = Self::default();
        for (id, profile) in functions(units) {
            let unit = (profile.function.linkage == Linkage::Local).then_some(id.0);
            graph.homes.insert((unit, profile.function.symbol.clone()), id);
        }
        for (id, profile) in functions(units) {
            let unit = &units[id.0];
            for (at, block) in profile.function.blocks.iter().enumerate() {
                let Some(runs) = most_runs(profile, Node::new(at), unit.reading) else { continue };
                block.calls.iter().for_each(|call| graph.add_call(id, call, runs, &unit.callees));
            }
        }
        graph
    }

    fn add_call(&mut self, id: Id, call: &Call, runs: u64, callees: &Callees) {
        let Some(symbol) = call.callee.symbol() else {
            self.call_indirectly.extend((call.callee == Callee::Indirect).then_some(id));
            return;
        };
        if let Some(home) = self.home(id.0, symbol) {
            self.callers.entry(home).or_default().push(id);
            self.callees.entry(id).or_default().push(home);
            *self.direct_calls.entry(home).or_default() += u128::from(runs);
        } else if !callees.contains(symbol) {
            // Neither defined nor declared: an alias, which may stand for anything.
            self.call_indirectly.insert(id);
        } else if may_call_back(symbol)
            // The counts allow for these. Most Rust functions have one, to panic with.
            && !callees.traits_of(call).contains(Traits::NO_RETURN)
        {
            self.call_out.insert(id);
            self.handles_signals |=
                symbol.ends_with("signal") && !symbol.contains("cond") || symbol == "sigaction";
        }
    }

    pub fn is_called(&self, id: Id) -> bool {
        self.callers.contains_key(&id)
    }

    fn home(&self, unit: usize, symbol: &str) -> Option<Id> {
        let find = |symbol: &str| {
            [Some(unit), None].into_iter().find_map(|unit| self.homes.get(&(unit, symbol.into())))
        };
        find(symbol).or_else(|| base_forms(symbol).find_map(|it| find(&it))).copied()
    }

    /// Whether it was entered more often than it was called by name.
    fn has_unseen_callers(&self, units: &[Recovered], id: Id) -> bool {
        let FunctionProfile { function, counts, .. } = &units[id.0].functions[id.1];
        // Without a `main`, the program that calls the library is missing.
        let is_whole =
            function.linkage == Linkage::Local || self.homes.contains_key(&(None, "main".into()));
        let by_name = self.direct_calls.get(&id).copied().unwrap_or(0);
        let entries = counts.as_ref().map_or(0, |it| it.blocks[0]);
        is_whole && function.symbol != "main" && u128::from(entries) > by_name
    }

    pub fn spread(
        &self,
        units: &[Recovered],
        arrivals: &[(Id, Name)],
        cuts: &mut FxHashMap<Id, Cut>,
    ) {
        // A child starts with a copy of all counters, and either adds them again or loses its own.
        if let Some(fork) = cuts.values().find(|(cause, _)| *cause == Cause::ReturnsTwice).cloned()
        {
            functions(units).for_each(|(id, _)| _ = cuts.entry(id).or_insert(fork.clone()));
        }
        self.spread_up(units, cuts);
        if !arrivals.is_empty() {
            self.spread_down(units, arrivals, cuts);
            self.spread_up(units, cuts);
        }
    }

    fn spread_up(&self, units: &[Recovered], cuts: &mut FxHashMap<Id, Cut>) {
        let mut work: Vec<Id> = cuts.keys().copied().collect();
        work.sort_unstable();
        let mut indirect_callers: Vec<Id> = self.call_indirectly.iter().copied().collect();
        let mut library_callers: Vec<Id> = self.call_out.iter().copied().collect();
        while let Some(id) = work.pop() {
            let mut callers = self.callers.get(&id).cloned().unwrap_or_default();
            if units[id.0].functions[id.1].function.symbol != "main" {
                callers.append(&mut indirect_callers);
            }
            if self.has_unseen_callers(units, id) {
                callers.append(&mut library_callers);
                // With no other way to be called, it may be a handler, which interrupts anything.
                let is_handler = self.handles_signals
                    && self.call_indirectly.is_empty()
                    && cuts[&id].0 == Cause::NoReturn;
                if is_handler && cuts.len() < self.homes.len() {
                    callers.extend(functions(units).map(|(id, _)| id));
                }
            }
            for caller in callers {
                if !cuts.contains_key(&caller) {
                    cuts.insert(caller, cuts[&id].clone());
                    work.push(caller);
                }
            }
        }
    }

    /// An exception that arrived with no throw in sight came up through some of the callees.
    fn spread_down(
        &self,
        units: &[Recovered],
        arrivals: &[(Id, Name)],
        cuts: &mut FxHashMap<Id, Cut>,
    ) {
        let is_throw = |cut: &Cut| cut.0 == Cause::Unwinding;
        let has_throw = cuts.values().any(is_throw);
        let is_explained = |(id, callee): &&(Id, Name)| match self.home(id.0, callee) {
            Some(home) => cuts.contains_key(&home),
            None => has_throw,
        };
        let mut below: Vec<Id> =
            arrivals.iter().filter(|it| !is_explained(it)).map(|it| it.0).collect();
        for (id, callee) in arrivals {
            cuts.entry(*id).or_insert((Cause::Unwinding, callee.clone()));
        }
        let mut seen: FxHashSet<Id> = below.iter().copied().collect();
        let ran =
            |profile: &FunctionProfile| profile.counts.as_ref().is_some_and(|it| it.blocks[0] > 0);
        let mut pointed_at: Vec<Id> = functions(units)
            .filter(|&(id, profile)| ran(profile) && self.has_unseen_callers(units, id))
            .map(|(id, _)| id)
            .collect();
        while let Some(id) = below.pop() {
            let mut callees = self.callees.get(&id).cloned().unwrap_or_default();
            if self.call_indirectly.contains(&id) {
                callees.append(&mut pointed_at);
            }
            for callee in callees {
                let traits = units[callee.0].functions[callee.1].function.traits;
                if !traits.contains(Traits::NO_UNWIND) && seen.insert(callee) {
                    let cut = cuts[&id].clone();
                    cuts.entry(callee).or_insert(cut);
                    below.push(callee);
                }
            }
        }
    }

    /// The functions that are on a cycle of calls, or lead to an indirect call.
    pub fn recurring(&self, units: &[Recovered]) -> FxHashSet<Id> {
        let ids: Vec<Id> = functions(units).map(|(id, _)| id).collect();
        let node = |id: &Id| Node::new(ids.partition_point(|other| other < id));
        let calls = self.callees.iter().flat_map(|(caller, callees)| {
            callees.iter().map(move |callee| (node(caller), node(callee)))
        });
        let graph = Graph::new(ids.len(), calls.collect());
        let is_cyclic = on_cycles(&graph, &graph.nodes().collect::<Vec<_>>());
        let is_open = graph.leading_to(self.call_indirectly.iter().map(node));
        graph.nodes().filter(|&at| is_cyclic[at] || is_open[at]).map(|at| ids[at]).collect()
    }
}

pub fn functions(units: &[Recovered]) -> impl Iterator<Item = (Id, &FunctionProfile)> {
    let units = units.iter().enumerate();
    units.flat_map(|(at, unit)| {
        unit.functions.iter().enumerate().map(move |(number, it)| ((at, number), it))
    })
}

/// How often a block's calls ran, at most. `None` if they surely did not.
fn most_runs(profile: &FunctionProfile, block: Node, reading: Reading) -> Option<u64> {
    let Some(counts) = &profile.counts else { return Some(u64::MAX) };
    let (runs, entries) = (counts.blocks[block], counts.blocks[Node::ENTRY]);
    // The front end counts too much after a cut. IR PGO may miss the last call, or count nothing.
    if reading.encoding != Encoding::PlusOne || !reading.is_established {
        return Some(runs.saturating_add((entries > 0).into()));
    }
    let is_sure = (counts.quality == Quality::Exact || entries == 0)
        && counts.block_quality(block) == counts.quality;
    (runs > 0 || !is_sure).then_some(runs)
}

/// Whether a function of some library might call one of the program's.
fn may_call_back(symbol: &str) -> bool {
    let starts =
        ["llvm.", "str", "mem", "__cxa_", "__ctype", "__errno", "_Zn", "_Zd", "pthread_mutex"];
    let ends = ["printf", "scanf", "alloc", "free", "puts", "putc", "putchar", "jmp"];
    let names = ["exit", "fopen", "fclose", "fread", "fwrite", "fflush", "atoi", "rand", "sqrt"];
    !(starts.iter().any(|it| symbol.starts_with(it))
        || ends.iter().any(|it| symbol.ends_with(it))
        || names.contains(&symbol))
}
