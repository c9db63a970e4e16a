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
    for (at, unit) in units.iter_mut().enumerate() {
        for (number, counted) in unit.functions.iter_mut().enumerate() {
            let found = origins(counted, &unit.traits, outside);
            events += found.iter().map(|origin| origin.count).sum::<u128>();
            cuts.extend(found.first().map(|it| ((at, number), (it.cause, it.callee.clone()))));
            counted.imbalances.extend(found.into_iter().filter_map(Origin::into_imbalance));
        }
    }
    if cuts.is_empty() {
        return FxHashMap::default();
    }
    let graph = CallGraph::new(units);
    graph.spread(units, &mut cuts);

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

/// A call that ran, and did not return as calls do.
struct Origin {
    block: Node,
    count: u128,
    cause: Cause,
    /// Empty for an indirect call.
    callee: Name,
    never_returns: bool,
}

impl Origin {
    fn into_imbalance(self) -> Option<Imbalance> {
        let Self { block, count, cause, callee, never_returns } = self;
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
            if let Some((cause, callee)) = own.or_else(|| outside.get(symbol).cloned()) {
                found.push(Origin {
                    block,
                    count,
                    cause,
                    callee,
                    never_returns: all_traits.contains(Traits::NO_RETURN),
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
}

impl CallGraph {
    fn new(units: &[Recovered]) -> Self {
        let mut homes: FxHashMap<(Option<usize>, &str), Id> = FxHashMap::default();
        for (id, counted) in functions(units) {
            let unit = (counted.function.linkage == Linkage::Local).then_some(id.0);
            homes.insert((unit, &counted.function.symbol), id);
        }
        let mut graph = Self::default();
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
            for Call { callee, .. } in blocks.flat_map(|(_, block)| &block.calls) {
                let home = callee
                    .symbol()
                    .and_then(|it| homes.get(&(Some(id.0), it)).or(homes.get(&(None, it))));
                if let Some(&home) = home {
                    graph.callers.entry(home).or_default().push(id);
                    graph.callees.entry(id).or_default().push(home);
                } else if *callee == Callee::Indirect {
                    graph.call_indirectly.insert(id);
                }
            }
        }
        graph
    }

    fn spread(&self, units: &[Recovered], cuts: &mut FxHashMap<Id, Cut>) {
        // A child starts with a copy of all counters, and either adds them again or loses its own.
        if let Some(fork) = cuts.values().find(|(cause, _)| *cause == Cause::ReturnsTwice).cloned()
        {
            functions(units).for_each(|(id, _)| _ = cuts.entry(id).or_insert(fork.clone()));
        }
        let mut work: Vec<Id> = cuts.keys().copied().collect();
        work.sort_unstable();
        self.spread_down(units, &mut work, cuts);
        let mut indirect_callers: Vec<Id> = self.call_indirectly.iter().copied().collect();
        while let Some(id) = work.pop() {
            let mut callers = self.callers.get(&id).cloned().unwrap_or_default();
            if units[id.0].functions[id.1].function.symbol != "main" {
                callers.append(&mut indirect_callers);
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
    fn spread_down(&self, units: &[Recovered], work: &mut Vec<Id>, cuts: &mut FxHashMap<Id, Cut>) {
        let was_thrown =
            |(_, callee): &Cut| cause_of(callee, Traits::NO_RETURN) == Some(Cause::Unwinding);
        if cuts.values().any(was_thrown) {
            return;
        }
        let mut below: Vec<Id> =
            work.iter().copied().filter(|id| cuts[id].0 == Cause::Unwinding).collect();
        while let Some(id) = below.pop() {
            for &callee in self.callees.get(&id).into_iter().flatten() {
                let traits = units[callee.0].functions[callee.1].function.traits;
                if !traits.contains(Traits::NO_UNWIND) && !cuts.contains_key(&callee) {
                    cuts.insert(callee, cuts[&id].clone());
                    below.push(callee);
                    work.push(callee);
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
