//! Which functions may have called which, and so how far a cut may have spread.

use llheat_ir::{Call, Callee, Linkage, Name, Traits};
use llheat_outline::{Cause, Counted, Node, Quality, base_forms};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::Recovered;
use crate::reading::Encoding;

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
        for (id, counted) in functions(units) {
            let unit = (counted.function.linkage == Linkage::Local).then_some(id.0);
            graph.homes.insert((unit, counted.function.symbol.clone()), id);
        }
        for (id, counted) in functions(units) {
            // The front end counts too much after a cut. IR PGO may as well count nothing.
            let zero_is_sure = units[id.0].reading.encoding == Encoding::PlusOne
                && units[id.0].reading.is_established;
            let counts = counted
                .counts
                .as_ref()
                .filter(|it| zero_is_sure && (it.quality == Quality::Exact || it.blocks[0] == 0));
            let may_have_run = |block: usize| {
                counts.is_none_or(|it| {
                    it.blocks[block] > 0
                        || it.inferred_blocks.binary_search(&Node::new(block)).is_ok()
                })
            };
            let blocks =
                counted.function.blocks.iter().enumerate().filter(|&(at, _)| may_have_run(at));
            for (at, call @ Call { callee, .. }) in
                blocks.flat_map(|(at, block)| block.calls.iter().map(move |call| (at, call)))
            {
                let Some(symbol) = callee.symbol() else {
                    graph.call_indirectly.extend((*callee == Callee::Indirect).then_some(id));
                    continue;
                };
                if let Some(home) = graph.home(id.0, symbol) {
                    graph.callers.entry(home).or_default().push(id);
                    graph.callees.entry(id).or_default().push(home);
                    // IR PGO may miss the last call, if that did not return.
                    let calls = counted.counts.as_ref().map_or(u64::MAX, |it| {
                        it.blocks[at].saturating_add(u64::from(!zero_is_sure && it.blocks[0] > 0))
                    });
                    *graph.direct_calls.entry(home).or_default() += u128::from(calls);
                } else if !units[id.0].callees.contains(symbol) {
                    // Neither defined nor declared: an alias, which may stand for anything.
                    graph.call_indirectly.insert(id);
                } else if may_call_back(symbol)
                    // The counts allow for these. Most Rust functions have one, to panic with.
                    && !units[id.0].callees.traits_of(call).contains(Traits::NO_RETURN)
                {
                    graph.call_out.insert(id);
                    graph.handles_signals |= symbol.ends_with("signal") && !symbol.contains("cond")
                        || symbol == "sigaction";
                }
            }
        }
        graph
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
        let Counted { function, counts, .. } = &units[id.0].functions[id.1];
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
        let ran = |counted: &Counted| counted.counts.as_ref().is_some_and(|it| it.blocks[0] > 0);
        let mut pointed_at: Vec<Id> = functions(units)
            .filter(|&(id, counted)| ran(counted) && self.has_unseen_callers(units, id))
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

    pub fn may_recur(&self, start: Id) -> bool {
        let (mut seen, mut work) = (FxHashSet::default(), vec![start]);
        while let Some(id) = work.pop() {
            let callees = self.callees.get(&id).into_iter().flatten().copied();
            if self.call_indirectly.contains(&id) || callees.clone().any(|callee| callee == start) {
                return true;
            }
            work.extend(callees.filter(|&callee| seen.insert(callee)));
        }
        false
    }
}

pub fn functions(units: &[Recovered]) -> impl Iterator<Item = (Id, &Counted)> {
    let units = units.iter().enumerate();
    units.flat_map(|(at, unit)| {
        unit.functions.iter().enumerate().map(move |(number, it)| ((at, number), it))
    })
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
