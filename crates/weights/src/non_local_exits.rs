//! Finds the functions that an exit, a longjmp or a throw may have cut short.
//!
//! Balanced flow does not prove that counts are right. PGO computes most of them by assuming that
//! every call returns, so they still balance after an `exit` has made them wrong. Only the call
//! graph can tell.

use llheat_ir::{Attributes, Callees, Function, Linkage, Name, TerminatorKind};
use llheat_model::{
    Cause, ControlFlow, Counts, FunctionProfile, Imbalance, Node, Quality, Reason, SourcePath,
    base_forms,
};
use rustc_hash::FxHashMap;

use crate::call_graph::{CallGraph, Id, NonLocalExit, functions};
use crate::executed::calls;
use crate::program::SolvedUnit;

const CATCH: &str = "__cxa_begin_catch";

/// Marks the counts, and explains the imbalances that follow. `outside` has the functions of
/// libraries that were cut short; the same for these units is returned.
pub fn mark(
    units: &mut [SolvedUnit],
    outside: &FxHashMap<Name, NonLocalExit>,
) -> FxHashMap<Name, NonLocalExit> {
    let mut events = 0u128;
    let mut exits: FxHashMap<Id, NonLocalExit> = FxHashMap::default();
    let mut landings: Vec<(Id, Name)> = Vec::new();
    let mut uncounted: Vec<(Id, NonLocalExit)> = Vec::new();
    let is_catching = functions(units).any(|(id, profile)| catches(&units[id.0], profile));
    for (at, unit) in units.iter_mut().enumerate() {
        for (number, profile) in unit.functions.iter_mut().enumerate() {
            for (found, never_returns) in exits_that_ran(profile, &unit.callees, outside) {
                events += found.inflow;
                let callee = found.callee.clone().unwrap_or_default();
                exits.entry((at, number)).or_insert((found.cause, callee));
                profile.imbalances.extend(never_returns.then_some(found));
            }
            for (count, callee) in
                profile.counts.iter().flat_map(|it| landed(&profile.function, it))
            {
                events += u128::from(count);
                landings.push(((at, number), callee));
            }
            // Clang's front end counts nothing in system headers, which are full of throws. One that
            // nobody caught would have ended the program without a profile.
            let may_throw = is_catching || !is_system(profile, &unit.files);
            let possible = possible_exit(profile, &unit.callees, may_throw);
            uncounted.extend(possible.map(|exit| ((at, number), exit)));
        }
    }
    let has_counts = || functions(units).any(|(_, profile)| profile.counts.is_some());
    if exits.is_empty() && landings.is_empty() && (uncounted.is_empty() || !has_counts()) {
        return FxHashMap::default();
    }
    let graph = CallGraph::new(units);
    for (id, exit) in uncounted.into_iter().filter(|(id, _)| graph.is_called(*id)) {
        exits.insert(id, exit);
    }
    graph.spread(units, &landings, &mut exits);

    let is_damaged = |profile: &FunctionProfile| {
        profile.imbalances.iter().any(|imbalance| imbalance.cause == Cause::Damage)
    };
    let has_damage = functions(units).any(|(_, profile)| is_damaged(profile));
    let recursive = if has_damage { graph.recursive(units) } else { Default::default() };
    let mut exported = FxHashMap::default();
    for (&id, (cause, callee)) in &exits {
        let profile = &mut units[id.0].functions[id.1];
        profile.degrade(Quality::Inferred(if *cause == Cause::ReturnsTwice {
            Reason::ChildProcess
        } else {
            Reason::NoReturn
        }));
        // One exit leaves one frame of a function, unless the function is recursive.
        for imbalance in
            profile.imbalances.iter_mut().filter(|imbalance| imbalance.cause == Cause::Damage)
        {
            if imbalance.amount() <= events || recursive.contains(&id) {
                (imbalance.cause, imbalance.callee) =
                    (*cause, Some(callee.clone()).filter(|name| !name.is_empty()));
            }
        }
        if profile.function.linkage != Linkage::Local {
            exported.insert(profile.function.symbol.clone(), (*cause, callee.clone()));
        }
    }
    exported
}

fn is_system(profile: &FunctionProfile, files: &[SourcePath]) -> bool {
    profile.function.position.is_some_and(|at| files[at.file.0 as usize].is_system)
}

/// Whether it is the user's own code, and has a `catch`.
pub fn catches(unit: &SolvedUnit, profile: &FunctionProfile) -> bool {
    unit.callees.contains(CATCH)
        && !is_system(profile, &unit.files)
        && profile.function.symbol != "__clang_call_terminate"
        && calls(profile).any(|call| call.callee.symbol() == Some(CATCH))
}

fn cause_of(symbol: &str, attributes: Attributes) -> Option<Cause> {
    let throws =
        ["__cxa_throw", "__cxa_rethrow", "__throw_", "rethrow_exception", "_Unwind_", "panic"];
    match symbol {
        _ if llheat_model::library::forks(symbol) => Some(Cause::ReturnsTwice),
        "swapcontext" | "setcontext" | "pthread_cancel" | "raise" => Some(Cause::NoReturn),
        _ if !attributes.contains(Attributes::NO_RETURN) => None,
        _ if throws.iter().any(|part| symbol.contains(part)) => Some(Cause::Unwinding),
        _ => Some(Cause::NoReturn),
    }
}

/// A function without counts, as after a hash mismatch, may have made any of its calls.
fn possible_exit(
    profile: &FunctionProfile,
    callees: &Callees,
    may_throw: bool,
) -> Option<NonLocalExit> {
    if profile.counts.is_some() || profile.function.linkage == Linkage::AvailableExternally {
        return None;
    }
    // A program that ended by one of these wrote no profile.
    let fatal = ["abort", "assert", "terminate", "llvm.", "__stack_chk"];
    calls(profile).find_map(|call| {
        let symbol = call.callee.symbol()?;
        let cause = cause_of(symbol, callees.attributes_of(call));
        let cause = cause.filter(|&cause| may_throw || cause != Cause::Unwinding)?;
        (!fatal.iter().any(|part| symbol.contains(part))).then(|| (cause, symbol.into()))
    })
}

/// The calls that ran and did not return exactly once, each with whether it never returns.
fn exits_that_ran(
    profile: &FunctionProfile,
    callees: &Callees,
    outside: &FxHashMap<Name, NonLocalExit>,
) -> Vec<(Imbalance, bool)> {
    let Some(counts) = profile.counts.as_ref() else { return Vec::new() };
    let mut found = Vec::new();
    for (block, (code, &count)) in profile.function.blocks.iter().zip(&counts.blocks).enumerate() {
        let (block, count) = (Node::new(block), u128::from(count));
        for call in code.calls.iter().filter(|_| count > 0) {
            let symbol = call.callee.symbol().unwrap_or_default();
            let all_attributes = callees.attributes_of(call);
            let own = cause_of(symbol, all_attributes).map(|cause| (cause, Name::from(symbol)));
            let in_library = || {
                let by_alias = || base_forms(symbol).find_map(|form| outside.get(form.as_str()));
                if outside.is_empty() { None } else { outside.get(symbol).or_else(by_alias) }
            };
            if let Some((cause, callee)) = own.or_else(|| in_library().cloned()) {
                let exit =
                    Imbalance { block, inflow: count, outflow: 0, cause, callee: Some(callee) };
                found.push((exit, all_attributes.contains(Attributes::NO_RETURN)));
            }
        }
    }
    found
}

/// How often each invoke reached its landing pad, and its callee. Whatever threw need not be in the IR.
fn landed(function: &Function, counts: &Counts) -> Vec<(u64, Name)> {
    let is_invoke = |node: Node| function.blocks[node].terminator.kind == TerminatorKind::Invoke;
    if !(0..counts.blocks.len()).map(Node::new).any(|at| is_invoke(at) && counts.blocks[at] > 0) {
        return Vec::new();
    }
    let graph = ControlFlow::graph_of(function);
    let landing = |block: Node| {
        let count = counts.edges[*graph.outgoing(block).get(1)?];
        let callee = function.blocks[block].calls.last().and_then(|call| call.callee.symbol());
        (count > 0).then(|| (count, callee.unwrap_or_default().into()))
    };
    graph.nodes().filter(|&node| is_invoke(node)).filter_map(landing).collect()
}
