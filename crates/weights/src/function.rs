//! Recovers the counts of one function, taken by itself.

use std::cell::OnceCell;

use llheat_ir::{Attributes, Callees, Function};
use llheat_model::{ControlFlow, Counts, Estimate, FunctionProfile, Loops, Quality, Reason, guess};

use crate::encoding::WeightEncoding;
use crate::equations::Equations;
use crate::inference::Inference;
use crate::inlined::RepeatedWeights;
use crate::limits::Limit;
use crate::propagation::Solution;
use crate::solver::Solver;

/// Also returns the limits that the function ran into.
pub fn solve(
    function: Function,
    encoding: WeightEncoding,
    repeated: &RepeatedWeights,
    callees: &Callees,
) -> (FunctionProfile, Vec<Limit>) {
    let control = ControlFlow::new(&function);
    let loops = Loops::new(&function, &control);
    let mut limits = Vec::from_iter(control.forest.is_pruned().then_some(Limit::Nesting));
    // Most functions with counts never need it.
    let solved_estimate = OnceCell::new();
    let estimate = || {
        let solve = || {
            let mut weights = guess::edge_weights(&function, &control, callees);
            encoding.apply_weights(&function, &control.graph, &mut weights);
            Estimate::new(&control.graph, &loops, &weights)
        };
        solved_estimate.get_or_init(solve).as_ref()
    };

    let has_weights = || function.blocks.iter().any(|block| block.terminator.weights.is_some());
    let Solution { mut counts, is_from_estimate, imbalances } = match function.entry_count {
        None => Solution { is_from_estimate: estimate().is_some(), ..Solution::default() },
        Some(0) if !has_weights() => Solution::of(never_run(&control, &loops)),
        Some(_) => {
            let equations = &Equations::new(&function, &control.graph);
            let (inference, observed) =
                (Inference::new(equations), encoding.observe(&function, &control.graph));
            let solver = Solver {
                equations,
                inference,
                observed,
                encoding,
                repeated,
                loops: &loops,
                estimate: &estimate,
            };
            let found = solver.solve();
            limits.extend(solver.inference.has_given_up().then_some(Limit::Repair));
            found
        }
    };
    let solved_estimate = solved_estimate.into_inner();
    limits.extend(matches!(solved_estimate, Some(None)).then_some(Limit::Frequencies));
    let estimate = solved_estimate.flatten().filter(|_| is_from_estimate);

    let is_changeable = !function.attributes.contains(Attributes::OPT_NONE);
    for (applies, reason) in [
        (encoding.is_sampled, Reason::Sampled),
        (encoding.is_optimised && is_changeable, Reason::Optimised),
        (encoding.is_simplified && is_changeable, Reason::Simplified),
        (limits.iter().any(|&limit| limit != Limit::Nesting), Reason::TooComplex),
    ] {
        if let Some(counts) = counts.as_mut().filter(|_| applies) {
            counts.degrade(Quality::Inferred(reason));
        }
    }
    (FunctionProfile { function, loops, counts, estimate, imbalances, machine: None }, limits)
}

fn never_run(control: &ControlFlow, loops: &Loops) -> Counts {
    let graph = &control.graph;
    let (blocks, edges) = (vec![0; graph.node_count()], vec![0; graph.edge_count()]);
    Counts { loops: loops.counts(graph, &blocks, &edges), blocks, edges, ..Counts::default() }
}
