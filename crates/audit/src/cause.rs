//! Tells why a step made a function's counts wrong.
//!
//! Each branch is classed by what the step did to it. The frequencies are then solved once for each
//! class, with LLVM's probabilities for its branches and the true ones for all others. The class that
//! alone does most harm is the cause.

use llheat_count::instrument::edge_probabilities;
use llheat_flow::frequency;
use llheat_ir::Block;
use llheat_model::audit::Cause;
use llheat_model::{ControlFlow, Counts, Node};

use crate::state::Measured;

/// Two branches whose true probabilities differ by less, in proportion, behave alike.
const TOLERANCE: f64 = 0.05;

/// How many dominators above a branch are searched for a guess that it follows from.
const GUESS_REACH: usize = 6;

/// A branch before the step.
struct Earlier<'a> {
    is_own: bool,
    block: &'a Block,
    /// Its true probabilities, sorted.
    behaviour: Vec<f64>,
}

fn fractions(parts: impl Iterator<Item = u64>) -> Vec<f64> {
    let mut parts = Vec::from_iter(parts.map(|part| part as f64));
    let sum = parts.iter().sum::<f64>().max(1.0);
    parts.iter_mut().for_each(|part| *part /= sum);
    parts.sort_by(f64::total_cmp);
    parts
}

fn are_near(ours: &[f64], theirs: &[f64], tolerance: f64) -> bool {
    ours.len() == theirs.len()
        && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= tolerance * a.max(*b))
}

fn odds(block: &Block) -> Option<Vec<f64>> {
    Some(fractions(block.terminator.weights.as_ref()?.values.iter().copied()))
}

fn behaviour(control: &ControlFlow, counts: &Counts, node: Node) -> Vec<f64> {
    fractions(control.graph.outgoing(node).iter().map(|&edge| counts.edges[edge]))
}

/// `None` for a branch that the step left alone.
fn class(block: &Block, behaviour: &[f64], earlier: &[Earlier]) -> Option<Cause> {
    let position = block.terminator.position;
    let namesake = earlier.iter().find(|it| {
        it.is_own && it.block.name == block.name && it.block.terminator.position == position
    });
    let twins = || {
        earlier
            .iter()
            .filter(|it| position.is_some() && it.block.terminator.position == position)
            .chain(namesake)
    };
    let Some(own) = odds(block) else {
        return match namesake.map(|it| odds(it.block)) {
            Some(Some(_)) => Some(Cause::Dropped),
            Some(None) => None,
            // A renamed or copied branch still goes the way that it went.
            None if twins().any(|it| {
                odds(it.block).is_some() && are_near(&it.behaviour, behaviour, TOLERANCE)
            }) =>
            {
                Some(Cause::Dropped)
            }
            None => Some(Cause::Guess),
        };
    };
    let mut originals = twins()
        .filter(|it| odds(it.block).is_some_and(|theirs| are_near(&own, &theirs, 1e-3)))
        .peekable();
    match (originals.peek().is_some(), namesake) {
        (true, _) => (!originals.any(|it| are_near(&it.behaviour, behaviour, TOLERANCE)))
            .then_some(Cause::Unknowable),
        (false, Some(_)) => Some(Cause::BrokenFlow),
        (false, None) => Some(Cause::Guess),
    }
}

pub fn of(symbol: &str, pass: &str, before: &Measured, after: &Measured) -> Cause {
    let mut earlier = Vec::new();
    for (name, own, counts) in before
        .state
        .functions
        .iter()
        .filter_map(|(name, own)| Some((name, own, before.counts.get(name)?)))
    {
        let control = ControlFlow::new(&own.function);
        let branches = control.graph.nodes().filter(|&node| control.graph.outgoing(node).len() > 1);
        earlier.extend(branches.map(|node| Earlier {
            is_own: name == symbol,
            block: &own.function.blocks[node],
            behaviour: behaviour(&control, counts, node),
        }));
    }
    let (own, counts) = (&after.state.functions[symbol], &after.counts[symbol]);
    let control = ControlFlow::new(&own.function);
    let (graph, believed) =
        (&control.graph, edge_probabilities(&own.function, &control, &own.analyses.probabilities));
    let mut classes = Vec::from_iter(graph.nodes().map(|node| {
        let is_branch = graph.outgoing(node).len() > 1;
        is_branch
            .then(|| {
                class(&own.function.blocks[node], &behaviour(&control, counts, node), &earlier)
            })
            .flatten()
    }));
    // Weights that were rewritten to suit a guess are wrong by that guess.
    let is_bad_guess = Vec::from_iter(graph.nodes().map(|node| {
        let runs = counts.blocks[node] as f64;
        let misled = graph
            .outgoing(node)
            .iter()
            .map(|&edge| (believed[edge] * runs - counts.edges[edge] as f64).abs());
        classes[node] == Some(Cause::Guess) && misled.sum::<f64>() > runs
    }));
    for node in graph.nodes() {
        let mut above =
            std::iter::successors(Some(node), |&below| control.dominators.immediate(below))
                .take(GUESS_REACH);
        if classes[node] == Some(Cause::BrokenFlow)
            && above
                .any(|from| is_bad_guess[from] || graph.successors(from).any(|to| is_bad_guess[to]))
        {
            classes[node] = Some(Cause::Guess);
        }
    }
    let harm = |cause: Cause| {
        let weight = |edge| match graph.source(edge) {
            from if classes[from] == Some(cause)
                || graph.outgoing(from).iter().all(|&it| counts.edges[it] == 0) =>
            {
                believed[edge]
            }
            _ => counts.edges[edge] as f64,
        };
        let frequencies =
            frequency::solve(graph, &Vec::from_iter(graph.edges().map(weight))).unwrap_or_default();
        let expected = frequencies
            .iter()
            .map(|it| it.finite().map_or(f64::MAX, |it| it.to_f64()) * counts.blocks[0] as f64);
        expected
            .zip(&counts.blocks)
            .map(|(expected, &actual)| (expected - actual as f64).abs())
            .sum::<f64>()
    };
    // The inliner takes a call's expected count from its callee's entries, and can know no better.
    let of_entry = if pass == "inline" { Cause::Unknowable } else { Cause::BrokenFlow };
    let entry_error = |side: &Measured| {
        side.blocks(symbol).first().map_or(0.0, |&(expected, actual)| {
            expected.abs_diff(actual) as f64 / actual.max(1) as f64
        })
    };
    let entry_harm =
        (entry_error(after) - entry_error(before)).max(0.0) * after.totals([symbol]).actual;
    let causes = [Cause::Dropped, Cause::BrokenFlow, Cause::Guess, Cause::Unknowable]
        .into_iter()
        .filter(|&cause| classes.contains(&Some(cause)));
    causes
        .map(|cause| (cause, harm(cause)))
        .chain([(of_entry, entry_harm)])
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(of_entry, |(cause, _)| cause)
}
