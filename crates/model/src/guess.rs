//! Guesses which way branches go, where nothing has been counted.
//!
//! The rules are in the spirit of Ball and Larus, "Branch Prediction for Free" (1993), with the
//! odds that LLVM uses, so that the two agree on ordinary code.

use llheat_flow::{Edge, Node};
use llheat_ir::{Against, Callees, Function, Predicate, TerminatorKind, Test, Traits};

use crate::ControlFlow;

const STAY_IN_LOOP: f64 = 31.0;
const COLD: f64 = 1.0 / 16.0;
const DOOMED: f64 = 1.0 / (1 << 20) as f64;
const EXPECTED: f64 = 2000.0;
const USUAL: f64 = 20.0 / 12.0;

/// A relative weight for each edge.
pub fn edge_weights(function: &Function, control: &ControlFlow, callees: &Callees) -> Vec<f64> {
    let ControlFlow { graph, forest, .. } = control;
    let outlook = outlooks(function, control, callees);
    let mut weights = vec![0.0; graph.edge_count()];
    let mut edge_to = vec![Edge(0); graph.node_count()];
    for node in graph.nodes() {
        let terminator = &function.blocks[node].terminator;
        let edges = graph.outgoing(node);
        edges.iter().for_each(|&edge| edge_to[graph.target(edge)] = edge);
        let leaves = |target: Node| forest.between(node, target).next().is_some();
        let odds = |slot: usize, target: Node| {
            let unwinds = terminator.kind == TerminatorKind::Invoke && slot == 1;
            let outlook = if unwinds { DOOMED } else { outlook[target] };
            if leaves(target) { outlook / STAY_IN_LOOP } else { outlook }
        };
        let targets = terminator.successors.iter().map(|&target| Node(target));
        let mut slots: Vec<f64> =
            targets.clone().enumerate().map(|(at, to)| odds(at, to)).collect();
        match (terminator.test, &mut slots[..]) {
            (Test::Always(value), [yes, no]) => (*yes, *no) = (value.into(), (!value).into()),
            (Test::Expected(true), [yes, no]) => (*yes, *no) = (EXPECTED, 1.0),
            (Test::Expected(false), [yes, no]) => (*yes, *no) = (1.0, EXPECTED),
            (Test::Compare(predicate, against), [yes, no]) if yes == no => {
                *yes *= odds_of_true(predicate, against);
            }
            _ => {}
        }
        targets.zip(slots).for_each(|(target, weight)| weights[edge_to[target]] += weight);
    }
    weights
}

/// Pointers are seldom equal, and numbers seldom zero, negative or the -1 of an error.
fn odds_of_true(predicate: Predicate, against: Against) -> f64 {
    use {Against::*, Predicate::*};
    match (predicate, against) {
        (Equal, Pointer | Zero | MinusOne) | (Less, Zero | One) => 1.0 / USUAL,
        (Unequal, Pointer | Zero | MinusOne) | (Greater, Zero | MinusOne) => USUAL,
        _ => 1.0,
    }
}

/// How willingly control goes to each block: little if every way on is cold or ends the program.
fn outlooks(function: &Function, control: &ControlFlow, callees: &Callees) -> Vec<f64> {
    let graph = &control.graph;
    let mut outlook = vec![1.0; graph.node_count()];
    for node in graph.reverse_postorder().into_iter().rev() {
        let block = &function.blocks[node];
        let has = |wanted: Traits| {
            block.calls.iter().any(|call| callees.traits_of(call).contains(wanted))
        };
        let ahead = graph.successors(node).map(|next| outlook[next]).reduce(f64::max);
        outlook[node] = match block.terminator.kind {
            TerminatorKind::Unreachable | TerminatorKind::Resume => DOOMED,
            _ if has(Traits::NO_RETURN) => DOOMED,
            _ if has(Traits::COLD) => ahead.unwrap_or(1.0).min(COLD),
            _ => ahead.unwrap_or(1.0),
        };
    }
    outlook
}
