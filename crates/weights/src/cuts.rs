//! Finds the functions that an exit, a longjmp or a throw may have cut short.
//!
//! PGO derives most counts by assuming that every call returns. Where one did not, its counts are
//! wrong and still add up, so only the call graph can tell.

use llheat_ir::{Call, Callee, Linkage, Name, TerminatorKind, Traits};
use llheat_outline::{Cause, Control, Counted, Imbalance, Node, Quality};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::Recovered;
use crate::reading::Encoding;

/// Why a function may not have run to its end, and the callee that started it.
pub type Cut = (Cause, Name);

/// A function: its unit, and its place there.
type Id = (usize, usize);

/// Marks the counts, and explains the imbalances that follow. `outside` has the functions of
/// libraries that were cut short; the same for these units is returned.
pub fn mark(units: &mut [Recovered], outside: &FxHashMap<Name, Cut>) -> FxHashMap<Name, Cut> {
    let mut events = 0u128;
    let mut cuts: FxHashMap<Id, Cut> = FxHashMap::default();
    let mut arrivals: Vec<(Id, Name)> = Vec::new();
    let mut uncounted: Vec<(Id, Cut)> = Vec::new();
    for (at, unit) in units.iter_mut().enumerate() {
        for (number, counted) in unit.functions.iter_mut().enumerate() {
            let found = origins(counted, &unit.traits, outside);
            events += found.iter().map(|origin| origin.count).sum::<u128>();
            for origin in &found {
                if origin.is_arrival {
                    arrivals.push(((at, number), origin.callee.clone()));
                } else {
                    cuts.entry((at, number)).or_insert((origin.cause, origin.callee.clone()));
                }
            }
            uncounted.extend(possible_cut(counted, &unit.traits).map(|cut| ((at, number), cut)));
            counted.imbalances.extend(found.into_iter().filter_map(Origin::into_imbalance));
        }
    }
    let has_counts = || functions(units).any(|(_, it)| it.counts.is_some());
    if cuts.is_empty() && arrivals.is_empty() && (uncounted.is_empty() || !has_counts()) {
        return FxHashMap::default();
    }
    let graph = CallGraph::new(units);
    for (id, cut) in uncounted.into_iter().filter(|(id, _)| graph.callers.contains_key(id)) {
        cuts.insert(id, cut);
    }
    graph.spread(units, &arrivals, &mut cuts);

    let mut exported = FxHashMap::default();
    for (&id, (cause, callee)) in &cuts {
        let counted = &mut units[id.0].functions[id.1];
        counted.counts.iter_mut().for_each(|counts| counts.mark_inferred());
        // Each event cuts one frame of a function, unless it recurs.
        for imbalance in counted.imbalances.iter_mut().filter(|it| it.cause == Cause::Damage) {
            if imbalance.amount() <= events || graph.may_recur(id) {
                (imbalance.cause, imbalance.callee) =
                    (*cause, Some(callee.clone()).filter(|it| !it.is_empty()));
            }
        }
        if counted.function.linkage != Linkage::Local {
            exported.insert(counted.function.symbol.clone(), (*cause, callee.clone()));
        }
    }
    exported
}

fn cause_of(symbol: &str, traits: Traits) -> Option<Cause> {
    let throws =
        ["__cxa_throw", "__cxa_rethrow", "__throw_", "rethrow_exception", "_Unwind_", "panic"];
    match symbol {
        "fork" | "vfork" | "_Fork" | "daemon" => Some(Cause::ReturnsTwice),
        "swapcontext" | "setcontext" | "pthread_cancel" | "raise" => Some(Cause::NoReturn),
        _ if !traits.contains(Traits::NO_RETURN) => None,
        _ if throws.iter().any(|part| symbol.contains(part)) => Some(Cause::Unwinding),
        _ => Some(Cause::NoReturn),
    }
}

/// A function without counts, as after a hash mismatch, may have made any of its calls.
fn possible_cut(counted: &Counted, traits: &FxHashMap<Name, Traits>) -> Option<Cut> {
    if counted.counts.is_some() || counted.function.linkage == Linkage::Borrowed {
        return None;
    }
    // A program that ended so wrote no profile.
    let fatal = ["abort", "assert", "terminate", "llvm.", "__stack_chk"];
    counted.function.blocks.iter().flat_map(|block| &block.calls).find_map(|call| {
        let symbol = call.callee.symbol()?;
        let cause =
            cause_of(symbol, call.traits | traits.get(symbol).copied().unwrap_or_default())?;
        (!fatal.iter().any(|part| symbol.contains(part))).then(|| (cause, symbol.into()))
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

/// The constructors and destructors that `symbol` may be an alias of. Clang defines the form for a
/// base (`C2`, `D2`), and makes that for a whole object (`C1`, `D1`) an alias.
fn base_forms(symbol: &str) -> impl Iterator<Item = String> {
    let forms = symbol.match_indices("C1").chain(symbol.match_indices("D1"));
    let forms = forms.filter(|_| symbol.starts_with("_Z"));
    forms.map(|(at, _)| format!("{}2{}", &symbol[..=at], &symbol[at + 2..]))
}

/// A call that ran, and did not return as calls do.
struct Origin {
    block: Node,
    count: u128,
    cause: Cause,
    /// Empty for an indirect call.
    callee: Name,
    never_returns: bool,
    /// An exception came out of the call, rather than started there.
    is_arrival: bool,
}

impl Origin {
    fn into_imbalance(self) -> Option<Imbalance> {
        let Self { block, count, cause, callee, never_returns, .. } = self;
        never_returns.then_some(Imbalance {
            block,
            inflow: count,
            outflow: 0,
            cause,
            callee: Some(callee),
        })
    }
}

fn origins(
    counted: &Counted,
    traits: &FxHashMap<Name, Traits>,
    outside: &FxHashMap<Name, Cut>,
) -> Vec<Origin> {
    let Some(counts) = counted.counts.as_ref() else { return Vec::new() };
    let mut found = Vec::new();
    for (block, (code, &count)) in counted.function.blocks.iter().zip(&counts.blocks).enumerate() {
        let (block, count) = (Node::new(block), u128::from(count));
        for call in code.calls.iter().filter(|_| count > 0) {
            let symbol = call.callee.symbol().unwrap_or_default();
            let all_traits = call.traits | traits.get(symbol).copied().unwrap_or_default();
            let own = cause_of(symbol, all_traits).map(|cause| (cause, Name::from(symbol)));
            let in_library = || {
                let by_alias = || base_forms(symbol).find_map(|it| outside.get(it.as_str()));
                if outside.is_empty() { None } else { outside.get(symbol).or_else(by_alias) }
            };
            if let Some((cause, callee)) = own.or_else(|| in_library().cloned()) {
                found.push(Origin {
                    block,
                    count,
                    cause,
                    callee,
                    never_returns: all_traits.contains(Traits::NO_RETURN),
                    is_arrival: false,
                });
            }
        }
    }
    // Whatever threw need not be in sight, if an exception was seen to arrive.
    let is_invoke =
        |node: Node| counted.function.blocks[node].terminator.kind == TerminatorKind::Invoke;
    if (0..counts.blocks.len())
        .map(Node::new)
        .any(|node| is_invoke(node) && counts.blocks[node] > 0)
    {
        let graph = Control::graph_of(&counted.function);
        for block in graph.nodes().filter(|&node| is_invoke(node)) {
            if let Some(&edge) =
                graph.outgoing(block).get(1).filter(|&&edge| counts.edges[edge] > 0)
            {
                let callee = counted.function.blocks[block]
                    .calls
                    .last()
                    .and_then(|call| call.callee.symbol());
                let (count, callee) =
                    (counts.edges[edge].into(), callee.unwrap_or_default().into());
                found.push(Origin {
                    block,
                    count,
                    cause: Cause::Unwinding,
                    callee,
                    never_returns: false,
                    is_arrival: true,
                });
            }
        }
    }
    found
}

/// The calls that may have run.
#[derive(Default)]
struct CallGraph {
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
    fn new(units: &[Recovered]) -> Self {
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
            for (at, Call { callee, .. }) in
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
                } else if !units[id.0].traits.contains_key(symbol) {
                    // Neither defined nor declared: an alias, which may stand for anything.
                    graph.call_indirectly.insert(id);
                } else if may_call_back(symbol) {
                    graph.call_out.insert(id);
                    graph.handles_signals |= symbol.ends_with("signal") && !symbol.contains("cond")
                        || symbol == "sigaction";
                }
            }
        }
        graph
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

    fn spread(&self, units: &[Recovered], arrivals: &[(Id, Name)], cuts: &mut FxHashMap<Id, Cut>) {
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

    fn may_recur(&self, start: Id) -> bool {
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

fn functions(units: &[Recovered]) -> impl Iterator<Item = (Id, &Counted)> {
    let units = units.iter().enumerate();
    units.flat_map(|(at, unit)| {
        unit.functions.iter().enumerate().map(move |(number, it)| ((at, number), it))
    })
}
