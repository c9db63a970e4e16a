//! Finds what ran and may have spoiled PGO's counts without unbalancing them: threads, child
//! processes, destructors, calls that left the profiled code, and default arguments.

use llheat_flow::Node;
use llheat_ir::Name;
use llheat_model::library::{Behaviour, behaviour};
use llheat_model::{ProfileUse, Quality, Reason, names};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::encoding::Bias;
use crate::executed::{Executed, ExternalCall, calls, entries};
use crate::front_end_errors::may_inflate_entries;
use crate::non_local_exits::catches;
use crate::program::{SolvedProgram, SolvedUnit};

/// One thing that may have spoiled counts.
struct Hazard {
    quality: Quality,
    /// For each function of the units, in order.
    affects: Vec<bool>,
    warning: Option<String>,
}

/// Lowers the quality of what may be spoiled. The first `libraries` have no `main`.
pub fn mark(programs: &mut [SolvedProgram], libraries: usize) {
    let is_counted = |unit: &SolvedUnit| {
        !unit.encoding.is_sampled && unit.functions.iter().any(|profile| profile.counts.is_some())
    };
    // Libraries are judged with each program that may have used them, or else together.
    let first = if libraries < programs.len() { libraries } else { 0 };
    let roots = (first..programs.len()).filter(|&at| programs[at].units.iter().any(is_counted));
    let roots: Vec<usize> = roots.take(if first == libraries { usize::MAX } else { 1 }).collect();
    let members =
        |root: usize| [root].into_iter().chain((0..libraries).filter(move |&at| at != root));
    let units: Vec<Vec<&SolvedUnit>> = roots
        .iter()
        .map(|&root| members(root).flat_map(|at| &programs[at].units).collect())
        .collect();
    let own = roots
        .par_iter()
        .zip(&units)
        .map(|(&root, units)| find(units, programs[root].profile_use.as_ref()));
    let mut found: Vec<Vec<Hazard>> = own.collect();
    if programs.iter().all(|program| program.profile_use.as_ref().is_some_and(ProfileUse::is_rust))
    {
        found
            .iter_mut()
            .zip(children_of_tests(&units))
            .for_each(|(hazards, more)| hazards.extend(more));
    }
    for (root, hazards) in roots.into_iter().zip(found) {
        for Hazard { quality, affects, warning } in hazards {
            let (mut affects, mut has_changed) = (affects.into_iter(), false);
            for at in members(root) {
                let functions = programs[at].units.iter_mut().flat_map(|unit| &mut unit.functions);
                for (profile, _) in
                    functions.zip(&mut affects).filter(|&(_, is_affected)| is_affected)
                {
                    has_changed |=
                        profile.counts.as_ref().is_some_and(|counts| counts.quality < quality);
                    profile.degrade(quality);
                }
            }
            programs[root].warnings.extend(warning.filter(|_| has_changed));
        }
    }
}

/// `units` are those of one program, followed by those of the libraries that it may use.
fn find(units: &[&SolvedUnit], profile_use: Option<&ProfileUse>) -> Vec<Hazard> {
    let executed = &Executed::new(units);
    let is_atomic = profile_use.is_some_and(|used| used.is_atomic || used.is_rust());
    let is_one_run = profile_use.is_some_and(ProfileUse::is_rust);
    let hazards = [
        unknown_callees(executed),
        library_exceptions(executed),
        if is_atomic { None } else { races(executed) },
        if is_one_run && is_test(executed) { None } else { child_processes(executed, is_one_run) },
        inflated_entries(executed),
        destructors(executed),
    ];
    hazards.into_iter().flatten().collect()
}

fn ran<'r, 'a>(
    executed: &'r Executed<'a>,
    wanted: Behaviour,
) -> impl Iterator<Item = &'r ExternalCall<'a>> {
    executed.external_calls.iter().filter(move |call| call.behaviour == wanted && call.count > 0)
}

/// Names the callee that a warning is about.
fn example<'r>(calls: impl IntoIterator<Item = &'r ExternalCall<'r>>) -> Option<String> {
    calls.into_iter().map(|call| call.symbol).min().map(names::demangle)
}

/// How many more entries there were through pointers than the program's own indirect calls explain.
/// It is negative if some of those calls left the program.
fn entries_from_outside(executed: &Executed) -> i128 {
    let sum = |all: &[(Node, u64)]| all.iter().map(|&(_, count)| i128::from(count)).sum::<i128>();
    sum(&executed.callbacks) - sum(&executed.indirect_calls)
}

fn unknown_callees(executed: &Executed) -> Option<Hazard> {
    let is_unknown = |behaviour| matches!(behaviour, Behaviour::Unknown | Behaviour::MayExit);
    let calls = || executed.external_calls.iter().filter(|call| is_unknown(call.behaviour));
    // A function that is declared, and that no call names, has its address taken.
    let takes_unknown_address = || {
        let called = executed.called_symbols();
        let units = executed.functions.chunk_by(|one, next| std::ptr::eq(one.0, next.0));
        let declared = units.flat_map(|same| &same[0].0.declarations).map(|found| &found.symbol);
        let mut taken = declared.filter(|symbol| !called.contains(symbol.as_str()));
        taken.any(|symbol: &Name| {
            executed.definition(symbol).is_none() && is_unknown(behaviour(symbol))
        })
    };
    let has_left_by_pointer = entries_from_outside(executed) < 0
        && (calls().next().is_some()
            || ran(executed, Behaviour::LooksUpSymbol).next().is_some()
            || takes_unknown_address());
    let by_pointer = executed.indirect_calls.iter().filter(|_| has_left_by_pointer);
    let callers = calls().map(|call| call.caller).chain(by_pointer.map(|&(caller, _)| caller));
    let callee = example(calls()).or(has_left_by_pointer.then(|| "a function pointer".into()))?;
    Some(Hazard {
        quality: Quality::Inferred(Reason::UnknownCallee),
        affects: executed.callers_of(callers),
        warning: Some(format!(
            "a call of {callee} left the profiled code and is not known to return, so the \
             functions that led to such calls are inferred"
        )),
    })
}

/// The front end gives an `invoke` no weights, so nothing shows that a `catch` ran. An exception
/// that nothing caught would have ended the program without a profile.
fn library_exceptions(executed: &Executed) -> Option<Hazard> {
    let is_catcher = |&node: &Node| {
        let (unit, profile) = executed.functions[node];
        executed.has_run[node] && unit.encoding.bias == Bias::PlusOne && catches(unit, profile)
    };
    let is_below_catch = executed.callees_of(executed.nodes().filter(is_catcher));
    let calls = || {
        ran(executed, Behaviour::Throws)
            .filter(|call| call.may_unwind && is_below_catch[call.caller])
    };
    let callee = example(calls())?;
    let mut affects = executed.callers_of(calls().map(|call| call.caller));
    // The exception got no further than the outermost `catch`, unless that threw it again.
    affects.iter_mut().zip(&is_below_catch).for_each(|(affects, is_below)| *affects &= is_below);
    Some(Hazard {
        quality: Quality::Inferred(Reason::NoReturn),
        affects,
        warning: Some(format!(
            "a front-end profile does not show whether calls such as that of {callee} threw, so \
             the functions between them and a `catch` are inferred"
        )),
    })
}

/// The profile is written from `atexit`, before they run. So one looks like a function that nothing calls.
fn destructors(executed: &Executed) -> Option<Hazard> {
    executed.functions.iter().find(|(unit, _)| unit.has_destructors)?;
    let called = executed.called_symbols();
    let mut work = Vec::from_iter(executed.nodes().filter(|&node| {
        let (unit, profile) = executed.functions[node];
        unit.has_destructors
            && entries(profile).unwrap_or(0) == 0
            && !called.contains(&*profile.function.symbol)
    }));
    let mut by_symbol: FxHashMap<&str, Vec<Node>> = FxHashMap::default();
    executed.nodes().for_each(|node| {
        by_symbol.entry(&executed.profile(node).function.symbol).or_default().push(node)
    });
    let mut affects = vec![false; executed.functions.len()];
    while let Some(node) = work.pop() {
        affects[node] = true;
        let callees = calls(executed.profile(node)).filter_map(|call| call.callee.symbol());
        work.extend(callees.filter_map(|symbol| by_symbol.remove(symbol)).flatten());
    }
    Some(Hazard {
        quality: Quality::LowerBound(Reason::Destructor),
        affects,
        warning: Some("its destructor functions run after the profile is written, so what they may call has lower bounds".into()),
    })
}

/// Whatever runs beside the main thread was entered through a pointer.
fn races(executed: &Executed) -> Option<Hazard> {
    // A library by itself is entered from outside as a matter of course.
    let is_called_back =
        executed.definition("main").is_some() && entries_from_outside(executed) > 0;
    // After an exit or a longjmp, the sums that show a callback are wrong themselves.
    let are_sums_exact = || {
        let mut all = executed.functions.iter().flat_map(|(_, profile)| &profile.counts);
        all.all(|counts| counts.quality == Quality::Exact)
    };
    let callee = |wanted| example(ran(executed, wanted));
    let (reason, what) = if callee(Behaviour::StartsThread).is_some() {
        (Reason::Threads, "it started threads".into())
    } else if let Some(callee) = callee(Behaviour::Unknown).filter(|_| is_called_back) {
        (Reason::Threads, format!("{callee} or the like may have called back on other threads"))
    } else if is_called_back && callee(Behaviour::InstallsHandler).is_some() && are_sums_exact() {
        (Reason::SignalHandler, "a signal handler may have run".into())
    } else {
        return None;
    };
    Some(Hazard {
        quality: Quality::Inferred(reason),
        affects: executed.callees_of([executed.pointer()]),
        warning: Some(format!(
            "{what}, and its counters are not known to be atomic, so the functions that may have \
             raced are inferred; `llheat import` of a build with -fprofile-update=atomic avoids that"
        )),
    })
}

/// A child may be the same program, and write no profile or have it overwritten. Only if the
/// program was started once do the entries of `main` show that every child left one.
fn child_processes(executed: &Executed, is_one_run: bool) -> Option<Hazard> {
    let children = spawned(executed);
    let processes = executed.definition("main").and_then(|main| entries(executed.profile(main)));
    let is_whole = children == 0 || (is_one_run && processes > Some(children));
    (!is_whole).then(|| lost_child(executed.functions.len()))
}

fn is_test(executed: &Executed) -> bool {
    executed.external_calls.iter().any(|call| call.symbol.contains("test_main_static"))
}

fn spawned(executed: &Executed) -> u64 {
    ran(executed, Behaviour::Spawns).fold(0, |sum, call| sum.saturating_add(call.count))
}

fn lost_child(functions: usize) -> Hazard {
    Hazard {
        quality: Quality::LowerBound(Reason::ChildProcess),
        affects: vec![true; functions],
        warning: Some(
            "a child process may have run it and left no profile, so its counts are lower bounds"
                .into(),
        ),
    }
}

/// For the programs of one `cargo` command: the hazard of each, if tests started more processes
/// than the workspace's executables left profiles.
fn children_of_tests(programs: &[Vec<&SolvedUnit>]) -> Vec<Option<Hazard>> {
    let all: Vec<Executed> = programs.iter().map(|units| Executed::new(units)).collect();
    let processes = |executed: &Executed| entries(executed.profile(executed.definition("main")?));
    let (tests, executables): (Vec<_>, Vec<_>) = all.iter().partition(|executed| is_test(executed));
    let children: u128 = tests.into_iter().map(spawned).map(u128::from).sum();
    let profiled: u128 = executables.into_iter().filter_map(processes).map(u128::from).sum();
    // A test may also have started itself.
    let hazard = |executed: &Executed| {
        (children > profiled && (!is_test(executed) || spawned(executed) > 0))
            .then(|| lost_child(executed.functions.len()))
    };
    all.iter().map(hazard).collect()
}

/// Clears each function that may have an inflated entry count, if the calls of it from functions
/// that are cleared add up to that count.
fn inflated_entries(executed: &Executed) -> Option<Hazard> {
    let is_cxx = executed.functions.iter().any(|(unit, profile)| {
        profile.function.symbol.starts_with("_Z")
            || unit.source_name.as_ref().is_some_and(|name| !name.ends_with(".c"))
    });
    let unconfirmed_entries = |&(unit, profile): &(&SolvedUnit, _)| {
        let is_possible = |&entries: &u64| {
            is_cxx
                && entries > 1
                && unit.encoding.may_be_front_end()
                && may_inflate_entries(profile)
        };
        entries(profile).filter(is_possible).unwrap_or(0)
    };
    let mut unconfirmed: Vec<u64> = executed.functions.iter().map(unconfirmed_entries).collect();
    let mut calls_by_caller: FxHashMap<Node, Vec<(Node, u64)>> = FxHashMap::default();
    for &(caller, callee, count) in &executed.direct_calls {
        if unconfirmed[callee] > 0 {
            calls_by_caller.entry(caller).or_default().push((callee, count));
        }
    }
    let mut work: Vec<Node> = executed.nodes().filter(|&node| unconfirmed[node] == 0).collect();
    while let Some(caller) = work.pop() {
        for (callee, count) in calls_by_caller.remove(&caller).unwrap_or_default() {
            unconfirmed[callee] = unconfirmed[callee].saturating_sub(count);
            work.extend((unconfirmed[callee] == 0).then_some(callee));
        }
    }
    let affects = unconfirmed.into_iter().map(|entries| entries > 0).collect();
    Some(Hazard { quality: Quality::Inferred(Reason::FrontEnd), affects, warning: None })
}
