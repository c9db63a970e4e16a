//! Recovers the counts of one function, taken by itself.

use std::cell::OnceCell;

use llheat_ir::{Callees, Function, Traits};
use llheat_model::{ControlFlow, Counts, Estimate, FunctionProfile, Loops, Quality, Reason, guess};

use crate::closing::Found;
use crate::equations::Equations;
use crate::inlined::Twins;
use crate::limits::Limit;
use crate::mend::Mender;
use crate::reading::Reading;
use crate::solver::Solver;

/// What the functions of one module share.
pub struct Context<'a> {
    pub reading: Reading,
    pub twins: &'a Twins,
    pub callees: &'a Callees,
}

/// Also returns the limits that the function ran into.
pub fn recover(function: Function, context: &Context) -> (FunctionProfile, Vec<Limit>) {
    let Context { reading, twins, callees } = *context;
    let control = ControlFlow::new(&function);
    let loops = Loops::new(&function, &control);
    let mut limits = Vec::from_iter(control.forest.is_pruned().then_some(Limit::Nesting));
    // Most functions with counts never need it.
    let solved_odds = OnceCell::new();
    let odds = || {
        let solve = || {
            let mut odds = guess::edge_weights(&function, &control, callees);
            reading.apply_odds(&function, &control.graph, &mut odds);
            Estimate::new(&control.graph, &loops, &odds)
        };
        solved_odds.get_or_init(solve).as_ref()
    };

    let has_weights = || function.blocks.iter().any(|block| block.terminator.weights.is_some());
    let Found { mut counts, is_from_odds, imbalances } = match function.entry_count {
        None => Found { is_from_odds: odds().is_some(), ..Found::default() },
        Some(0) if !has_weights() => Found::of(never_run(&control, &loops)),
        Some(_) => {
            let equations = &Equations::new(&function, &control.graph);
            let (mender, observed) =
                (Mender::new(equations), reading.observe(&function, &control.graph));
            let solver =
                Solver { equations, mender, observed, reading, twins, loops: &loops, odds: &odds };
            let found = solver.solve();
            limits.extend(solver.mender.has_given_up().then_some(Limit::Repair));
            found
        }
    };
    let solved_odds = solved_odds.into_inner();
    limits.extend(matches!(solved_odds, Some(None)).then_some(Limit::Frequencies));
    let estimate = solved_odds.flatten().filter(|_| is_from_odds);

    let is_changeable = !function.traits.contains(Traits::OPT_NONE);
    for (applies, reason) in [
        (reading.is_sampled, Reason::Sampled),
        (reading.is_optimised && is_changeable, Reason::Optimised),
        (reading.is_simplified && is_changeable, Reason::Simplified),
        (limits.iter().any(|&limit| limit != Limit::Nesting), Reason::TooComplex),
    ] {
        if let Some(counts) = counts.as_mut().filter(|_| applies) {
            counts.degrade(Quality::Inferred(reason));
        }
    }
    (FunctionProfile { function, loops, counts, estimate, imbalances }, limits)
}

fn never_run(control: &ControlFlow, loops: &Loops) -> Counts {
    let graph = &control.graph;
    let (blocks, edges) = (vec![0; graph.node_count()], vec![0; graph.edge_count()]);
    Counts { loops: loops.tally(graph, &blocks, &edges), blocks, edges, ..Counts::default() }
}
