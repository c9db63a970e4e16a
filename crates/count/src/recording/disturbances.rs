//! Says how far each count of a program can be trusted, from what happened while it ran.

use llheat_flow::{Graph, Node};
use llheat_ir::{Linkage, Name};
use llheat_model::machine::Tracking;
use llheat_model::{Counts, FunctionProfile, Quality, Reason};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Ending;
use super::programs::Module;
use super::solve::{self, Solution};
use crate::map::{Map, MappedFunction};

pub struct Disturbances<'a> {
    was_killed: bool,
    has_lost_counts: bool,
    /// A signal handler ended the program or jumped away, so any code may have stopped anywhere.
    has_left_handler: bool,
    /// A frame may have moved to another thread, and gone on with the first one's counters.
    may_have_migrated: bool,
    has_abnormal_exit: bool,
    switches_stacks: bool,
    /// The functions that ran both in a signal handler and outside one.
    shared_with_handlers: FxHashSet<&'a Name>,
    uncounted_copies: FxHashSet<&'a Name>,
}

/// How much of a function threads with one kind of ending may have been in the middle of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Touched {
    Not,
    /// Its own counters are 0, but its entries follow from counts that may be off.
    Entries,
    All,
}

/// A function may have run and left no trace, if its counts were still in a caller's registers.
fn touched(map: &Map, words: &[u64]) -> Vec<Touched> {
    let own = map
        .functions
        .iter()
        .map(|mapped| if solve::has_run(mapped, words) { Touched::All } else { Touched::Not });
    let mut touched: Vec<Touched> = own.collect();
    let mut work: Vec<usize> =
        (0..touched.len()).filter(|&at| touched[at] == Touched::All).collect();
    if work.is_empty() {
        return touched;
    }
    let places: FxHashMap<&str, usize> =
        map.functions.iter().map(|mapped| &*mapped.function.symbol).zip(0..).collect();
    while let Some(caller) = work.pop() {
        let calls = map.functions[caller].function.blocks.iter().flat_map(|block| &block.calls);
        for &callee in calls.filter_map(|call| places.get(call.callee.symbol()?)) {
            let counters = &map.functions[callee].counters;
            if touched[callee] == Touched::Not
                && (counters.is_promotable || counters.has_derived_entries)
            {
                touched[callee] =
                    if counters.is_promotable { Touched::All } else { Touched::Entries };
                work.push(callee);
            }
        }
    }
    touched
}

fn shared_with_handlers<'a>(
    solved: &[(&'a MappedFunction, &Solution)],
    handlers: &FxHashSet<&Name>,
) -> FxHashSet<&'a Name> {
    let ran = || solved.iter().filter(|(_, solution)| solution.counts.blocks[0] > 0);
    if !ran().any(|(mapped, _)| handlers.contains(&mapped.function.symbol)) {
        return FxHashSet::default();
    }
    let symbols: Vec<&Name> =
        FxHashSet::from_iter(ran().map(|(mapped, _)| &mapped.function.symbol))
            .into_iter()
            .collect();
    let nodes: FxHashMap<&str, Node> =
        symbols.iter().map(|symbol| symbol.as_str()).zip((0..).map(Node)).collect();
    let mut ends = Vec::new();
    for (MappedFunction { function, .. }, solution) in ran() {
        let blocks =
            function.blocks.iter().zip(&solution.counts.blocks).filter(|&(_, &count)| count > 0);
        let callees = blocks
            .flat_map(|(block, _)| &block.calls)
            .filter_map(|call| nodes.get(call.callee.symbol()?));
        ends.extend(callees.map(|&callee| (nodes[&*function.symbol], callee)));
    }
    let graph = Graph::new(symbols.len(), ends);
    let inside =
        graph.reached(graph.nodes().filter(|&node| handlers.contains(symbols[node])), |_| true);
    let outside = graph.reached(graph.nodes().filter(|&node| !inside[node]), |_| true);
    graph.nodes().filter(|&node| inside[node] && outside[node]).map(|node| symbols[node]).collect()
}

impl<'a> Disturbances<'a> {
    pub fn new(modules: &[Module<'a>], solutions: &[Vec<Solution>]) -> Self {
        let any = |test: &dyn Fn(&Module) -> bool| modules.iter().any(test);
        let handlers: FxHashSet<_> =
            modules.iter().flat_map(|module| &module.map.handlers).collect();
        let functions = modules.iter().flat_map(|module| &module.map.functions);
        let solved: Vec<_> = functions.zip(solutions.iter().flatten()).collect();
        Self {
            was_killed: any(&|module| !module.words(Ending::Killed).is_empty()),
            switches_stacks: any(&|module| module.map.uncounted.switches_stacks),
            has_lost_counts: any(&|module| module.image.has_lost_counts),
            may_have_migrated: any(&|module| {
                module.map.switches_stacks || module.map.uncounted.switches_stacks
            }) && any(&|module| {
                module.image.had_threads && !module.map.switches_stacks
            }),
            has_abnormal_exit: solved.iter().any(|(_, solution)| solution.has_abnormal_exit),
            has_left_handler: solved.iter().any(|(mapped, solution)| {
                solution.has_abnormal_exit && handlers.contains(&mapped.function.symbol)
            }),
            shared_with_handlers: shared_with_handlers(&solved, &handlers),
            uncounted_copies: modules
                .iter()
                .flat_map(|module| &module.map.uncounted.copies)
                .collect(),
        }
    }

    /// Only of what some row bears out. A thread pool that idles at exit touches no loop.
    pub fn warnings<'p>(
        &self,
        functions: impl Iterator<Item = &'p FunctionProfile>,
    ) -> impl Iterator<Item = &'static str> {
        let (mut of_loops, mut of_functions) = (Vec::new(), Vec::new());
        for counts in functions.flat_map(|profile| &profile.counts) {
            of_functions.extend(counts.quality.reason());
            of_loops.extend(counts.loops.iter().filter_map(|counts| counts.quality.reason()));
        }
        [
            (self.was_killed, "a run crashed, was killed or is still going, so its counts are lower bounds"),
            (of_loops.contains(&Reason::LeftRunning), "a thread was still running at exit, so its counts are lower bounds"),
            (self.has_lost_counts, "a run, a thread or a child could not write its counts, so all are lower bounds"),
            (self.has_left_handler, "a signal handler did not return, so the counts of what it may have interrupted are lower bounds"),
            (of_functions.contains(&Reason::Fibers), "it has threads and switches stacks, so functions that may have changed threads are inferred"),
            (of_functions.contains(&Reason::Unbalanced), "some counts do not add up, and are marked inferred; a signal handler or a raw clone may have disturbed them"),
        ]
        .into_iter()
        .filter_map(|(applies, warning)| applies.then_some(warning))
    }

    pub fn judge(&self, module: &Module, mut solutions: Vec<Solution>) -> Vec<FunctionProfile> {
        let map = module.map;
        let has_open_loop = |mapped: &MappedFunction, solution: &Solution| {
            // Derived entries may be off although the function itself was never interrupted.
            (!solution.is_consistent && !mapped.counters.has_derived_entries)
                || solution.counts.loops.iter().any(|counts| counts.unfinished != Some(0))
        };
        let left_words = module.words(Ending::LeftRunning);
        let left_solutions = (!left_words.is_empty()).then(|| solve::solve_module(map, left_words));
        let (killed, left) = (touched(map, module.words(Ending::Killed)), touched(map, left_words));
        let ran = touched(map, if self.has_left_handler { &module.total } else { &[] });

        for (at, (mapped, solution)) in map.functions.iter().zip(&mut solutions).enumerate() {
            let is_promotable = mapped.counters.is_promotable;
            let interruption = if killed[at] > Touched::Not && !self.has_lost_counts {
                Some((Reason::Killed, killed[at] == Touched::All))
            } else if self.has_lost_counts {
                Some((
                    if killed[at] == Touched::All { Reason::Killed } else { Reason::LostCounts },
                    true,
                ))
            } else if ran[at] > Touched::Not {
                Some((
                    Reason::SignalHandler,
                    is_promotable || (ran[at] == Touched::All && has_open_loop(mapped, solution)),
                ))
            } else {
                let solved = left_solutions.as_ref().filter(|_| left[at] > Touched::Not);
                solved.map(|solved| {
                    (
                        Reason::LeftRunning,
                        is_promotable
                            || (left[at] == Touched::All && has_open_loop(mapped, &solved[at])),
                    )
                })
            };
            if let Some((reason, loops_too)) = interruption {
                solve::mark_interrupted(mapped, &mut solution.counts, reason, loops_too);
            }
            self.judge_function(map, mapped, solution);
        }
        pass_doubt_to_callees(map, &mut solutions);

        let profile =
            |(mapped, Solution { counts, has_abnormal_exit, .. }): (&MappedFunction, _)| {
                FunctionProfile {
                    function: mapped.function.clone(),
                    loops: mapped.loops.clone(),
                    imbalances: solve::imbalances(mapped, &counts, has_abnormal_exit),
                    counts: Some(counts),
                    estimate: None,
                    machine: mapped.machine.clone(),
                }
            };
        map.functions.par_iter().zip(solutions).map(profile).collect()
    }

    fn judge_function(&self, map: &Map, mapped: &MappedFunction, solution: &mut Solution) {
        let (MappedFunction { function, counters, .. }, counts) = (mapped, &mut solution.counts);
        let has_run = counts.blocks[0] > 0;
        if let Some(code) = mapped.machine.as_ref().filter(|_| has_run) {
            if code.has_opaque_assembly {
                counts.degrade(Quality::Inferred(Reason::InlineAssembly));
            }
            if code.is_unlike_plain {
                counts.degrade(Quality::Inferred(Reason::Recompiled));
            }
            // The entries of two fibers are mixed in one record.
            let mixed = counts
                .loops
                .iter_mut()
                .zip(&code.loops)
                .filter(|(_, copy)| self.switches_stacks && copy.tracking == Tracking::Guarded);
            mixed.for_each(|(counts, _)| (counts.trips, counts.unfinished) = (None, None));
        }
        if has_run && map.stage.as_ref().is_some_and(|stage| !stage.is_exact) {
            counts.degrade(Quality::Inferred(Reason::Pipeline));
        }
        if counts.quality == Quality::Exact && self.has_abnormal_exit && has_run {
            counts.mark_blocks_inferred(
                counters.after_tail_call.iter().map(|&block| (block, Reason::TailCall)),
            );
        }
        if counters.is_interruptible && self.shared_with_handlers.contains(&function.symbol) {
            counts.degrade(Quality::Inferred(Reason::SignalHandler));
        } else if !solution.is_consistent && counts.quality == Quality::Exact {
            counts.degrade(Quality::Inferred(Reason::Unbalanced));
        }
        if self.may_have_migrated
            && !map.switches_stacks
            && !counters.abnormal_exits.is_empty()
            && has_run
        {
            counts.degrade(Quality::Inferred(Reason::Fibers));
        }
        if function.linkage == Linkage::Inline
            && !counters.is_own_copy
            && self.uncounted_copies.contains(&function.symbol)
        {
            counts.degrade(Quality::LowerBound(Reason::UncountedCopy));
        }
    }
}

/// Entries that follow from calls are no better than the counts of those.
fn pass_doubt_to_callees(map: &Map, solutions: &mut [Solution]) {
    let is_doubtful = |counts: &Counts| {
        matches!(
            counts.quality.reason(),
            Some(
                Reason::Unbalanced | Reason::Fibers | Reason::SignalHandler | Reason::UncountedCopy
            )
        )
    };
    let mut work: Vec<usize> =
        (0..solutions.len()).filter(|&at| is_doubtful(&solutions[at].counts)).collect();
    while let Some(caller) = work.pop() {
        let quality = solutions[caller].counts.quality;
        for call in &map.functions[caller].counters.call_counts {
            let counts = &mut solutions[call.callee].counts;
            if counts.quality == Quality::Exact {
                counts.degrade(quality);
                work.push(call.callee);
            }
        }
    }
}
