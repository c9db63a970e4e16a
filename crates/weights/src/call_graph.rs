//! The calls that may have run, along which a non-local exit spreads from a function to its
//! callers.

use llheat_flow::{Graph, on_cycles};
use llheat_ir::{Attributes, Call, Callee, Callees, Linkage, Name};
use llheat_model::library::{Behaviour, behaviour};
use llheat_model::{Cause, FunctionProfile, Node, Quality, base_forms};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::encoding::{Bias, WeightEncoding};
use crate::executed::entries;
use crate::program::SolvedUnit;

/// Why a function may not have run to its end, and the callee that started it.
pub type NonLocalExit = (Cause, Name);

/// Identifies a function by the index of its unit, and its index in that unit.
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
    /// Each function by its symbol, and a static also by its unit.
    definitions: FxHashMap<(Option<usize>, Name), Id>,
    handles_signals: bool,
}

impl CallGraph {
    pub fn new(units: &[SolvedUnit]) -> Self {
        let mut graph = Self::default();
        for (id, profile) in functions(units) {
            let unit = (profile.function.linkage == Linkage::Local).then_some(id.0);
            graph.definitions.insert((unit, profile.function.symbol.clone()), id);
        }
        for (id, profile) in functions(units) {
            let unit = &units[id.0];
            for (at, block) in profile.function.blocks.iter().enumerate() {
                let Some(runs) = most_runs(profile, Node::new(at), unit.encoding) else { continue };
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
        if let Some(definition) = self.definition(id.0, symbol) {
            self.callers.entry(definition).or_default().push(id);
            self.callees.entry(id).or_default().push(definition);
            *self.direct_calls.entry(definition).or_default() += u128::from(runs);
        } else if !callees.contains(symbol) {
            // Neither defined nor declared: an alias, which may stand for anything.
            self.call_indirectly.insert(id);
        } else if behaviour(symbol) != Behaviour::Returns
&& !symbol.starts_with("_Zn")
            // A `noreturn` call is an origin of exits by itself. Most Rust functions have one.
            && !callees.attributes_of(call).contains(Attributes::NO_RETURN)
        {
            self.call_out.insert(id);
            self.handles_signals |= behaviour(symbol) == Behaviour::InstallsHandler;
        }
    }

    pub fn is_called(&self, id: Id) -> bool {
        self.callers.contains_key(&id)
    }

    fn definition(&self, unit: usize, symbol: &str) -> Option<Id> {
        let find = |symbol: &str| {
            [Some(unit), None]
                .into_iter()
                .find_map(|unit| self.definitions.get(&(unit, symbol.into())))
        };
        find(symbol).or_else(|| base_forms(symbol).find_map(|form| find(&form))).copied()
    }

    /// Whether it was entered more often than it was called by name.
    fn has_unseen_callers(&self, units: &[SolvedUnit], id: Id) -> bool {
        let FunctionProfile { function, counts, .. } = &units[id.0].functions[id.1];
        // Without a `main`, the program that calls the library is missing.
        let is_whole = function.linkage == Linkage::Local
            || self.definitions.contains_key(&(None, "main".into()));
        let by_name = self.direct_calls.get(&id).copied().unwrap_or(0);
        let entries = counts.as_ref().map_or(0, |counts| counts.blocks[0]);
        is_whole && function.symbol != "main" && u128::from(entries) > by_name
    }

    pub fn spread(
        &self,
        units: &[SolvedUnit],
        landings: &[(Id, Name)],
        exits: &mut FxHashMap<Id, NonLocalExit>,
    ) {
        // A child starts with a copy of all counters, and either adds them again or loses its own.
        if let Some(fork) = exits.values().find(|(cause, _)| *cause == Cause::ReturnsTwice).cloned()
        {
            functions(units).for_each(|(id, _)| _ = exits.entry(id).or_insert(fork.clone()));
        }
        self.spread_up(units, exits);
        if !landings.is_empty() {
            self.spread_down(units, landings, exits);
            self.spread_up(units, exits);
        }
    }

    fn spread_up(&self, units: &[SolvedUnit], exits: &mut FxHashMap<Id, NonLocalExit>) {
        let mut work: Vec<Id> = exits.keys().copied().collect();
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
                    && exits[&id].0 == Cause::NoReturn;
                if is_handler && exits.len() < self.definitions.len() {
                    callers.extend(functions(units).map(|(id, _)| id));
                }
            }
            for caller in callers {
                if !exits.contains_key(&caller) {
                    exits.insert(caller, exits[&id].clone());
                    work.push(caller);
                }
            }
        }
    }

    /// Marks the callees that an exception may have come up through, where it reached a landing pad
    /// and no throw in the IR explains it.
    fn spread_down(
        &self,
        units: &[SolvedUnit],
        landings: &[(Id, Name)],
        exits: &mut FxHashMap<Id, NonLocalExit>,
    ) {
        let is_throw = |exit: &NonLocalExit| exit.0 == Cause::Unwinding;
        let has_throw = exits.values().any(is_throw);
        let is_explained = |(id, callee): &&(Id, Name)| match self.definition(id.0, callee) {
            Some(definition) => exits.contains_key(&definition),
            None => has_throw,
        };
        let mut below: Vec<Id> = landings
            .iter()
            .filter(|landing| !is_explained(landing))
            .map(|landing| landing.0)
            .collect();
        for (id, callee) in landings {
            exits.entry(*id).or_insert((Cause::Unwinding, callee.clone()));
        }
        let mut seen: FxHashSet<Id> = below.iter().copied().collect();
        let mut pointed_at: Vec<Id> = functions(units)
            .filter(|&(id, profile)| {
                entries(profile) > Some(0) && self.has_unseen_callers(units, id)
            })
            .map(|(id, _)| id)
            .collect();
        while let Some(id) = below.pop() {
            let mut callees = self.callees.get(&id).cloned().unwrap_or_default();
            if self.call_indirectly.contains(&id) {
                callees.append(&mut pointed_at);
            }
            for callee in callees {
                let attributes = units[callee.0].functions[callee.1].function.attributes;
                if !attributes.contains(Attributes::NO_UNWIND) && seen.insert(callee) {
                    let exit = exits[&id].clone();
                    exits.entry(callee).or_insert(exit);
                    below.push(callee);
                }
            }
        }
    }

    /// The functions that are on a cycle of calls, or lead to an indirect call.
    pub fn recursive(&self, units: &[SolvedUnit]) -> FxHashSet<Id> {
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

pub fn functions(units: &[SolvedUnit]) -> impl Iterator<Item = (Id, &FunctionProfile)> {
    let units = units.iter().enumerate();
    units.flat_map(|(at, unit)| {
        unit.functions.iter().enumerate().map(move |(number, profile)| ((at, number), profile))
    })
}

/// How often a block's calls ran, at most. `None` if they surely did not.
fn most_runs(profile: &FunctionProfile, block: Node, encoding: WeightEncoding) -> Option<u64> {
    let Some(counts) = &profile.counts else { return Some(u64::MAX) };
    let (runs, entries) = (counts.blocks[block], counts.blocks[Node::ENTRY]);
    // After a non-local exit, the front end overcounts. IR PGO may miss the last call.
    if encoding.bias != Bias::PlusOne || !encoding.is_established {
        return Some(runs.saturating_add((entries > 0).into()));
    }
    let is_sure = (counts.quality == Quality::Exact || entries == 0)
        && counts.block_quality(block) == counts.quality;
    (runs > 0 || !is_sure).then_some(runs)
}
