//! Guesses which way branches go, where nothing has been counted.
//!
//! The rules are in the spirit of Ball and Larus, "Branch Prediction for Free" (1993), with the
//! branch probabilities that LLVM uses, so that the two agree on ordinary code.

use llheat_flow::{Edge, Node};
use llheat_ir::{Against, Attributes, Callees, Function, Predicate, TerminatorKind, Test};

use crate::ControlFlow;

const STAY_IN_LOOP: f64 = 31.0;
const COLD: f64 = 1.0 / 16.0;
const UNREACHABLE: f64 = 1.0 / (1 << 20) as f64;
const EXPECTED: f64 = 2000.0;
const COMPARISON_BIAS: f64 = 20.0 / 12.0;

/// A relative weight for each edge.
pub fn edge_weights(function: &Function, control: &ControlFlow, callees: &Callees) -> Vec<f64> {
    let ControlFlow { graph, forest, .. } = control;
    let block_weight = block_weights(function, control, callees);
    let mut weights = vec![0.0; graph.edge_count()];
    let mut edge_to = vec![Edge(0); graph.node_count()];
    for node in graph.nodes() {
        let terminator = &function.blocks[node].terminator;
        let edges = graph.outgoing(node);
        edges.iter().for_each(|&edge| edge_to[graph.target(edge)] = edge);
        let leaves = |target: Node| forest.between(node, target).next().is_some();
        let weight_of = |slot: usize, target: Node| {
            let unwinds = terminator.kind == TerminatorKind::Invoke && slot == 1;
            let block_weight = if unwinds { UNREACHABLE } else { block_weight[target] };
            if leaves(target) { block_weight / STAY_IN_LOOP } else { block_weight }
        };
        let targets = terminator.successors.iter().map(|&target| Node(target));
        let mut slots: Vec<f64> =
            targets.clone().enumerate().map(|(at, to)| weight_of(at, to)).collect();
        match (terminator.test, &mut slots[..]) {
            (Test::Always(value), [yes, no]) => (*yes, *no) = (value.into(), (!value).into()),
            (Test::Expected(true), [yes, no]) => (*yes, *no) = (EXPECTED, 1.0),
            (Test::Expected(false), [yes, no]) => (*yes, *no) = (1.0, EXPECTED),
            (Test::Compare(predicate, against), [yes, no]) if yes == no => {
                *yes *= bias_to_true(predicate, against);
            }
            _ => {}
        }
        targets.zip(slots).for_each(|(target, weight)| weights[edge_to[target]] += weight);
    }
    weights
}

/// Pointers are seldom equal, and numbers seldom zero, negative or the -1 of an error.
fn bias_to_true(predicate: Predicate, against: Against) -> f64 {
    use {Against::*, Predicate::*};
    match (predicate, against) {
        (Equal, Pointer | Zero | MinusOne) | (Less, Zero | One) => 1.0 / COMPARISON_BIAS,
        (Unequal, Pointer | Zero | MinusOne) | (Greater, Zero | MinusOne) => COMPARISON_BIAS,
        _ => 1.0,
    }
}

/// The relative weight of going to each block. It is low if every way on is cold or ends the
/// program.
fn block_weights(function: &Function, control: &ControlFlow, callees: &Callees) -> Vec<f64> {
    let graph = &control.graph;
    let mut block_weight = vec![1.0; graph.node_count()];
    for node in graph.reverse_postorder().into_iter().rev() {
        let block = &function.blocks[node];
        let has = |wanted: Attributes| {
            block.calls.iter().any(|call| callees.attributes_of(call).contains(wanted))
        };
        let ahead = graph.successors(node).map(|next| block_weight[next]).reduce(f64::max);
        block_weight[node] = match block.terminator.kind {
            TerminatorKind::Unreachable | TerminatorKind::Resume => UNREACHABLE,
            _ if has(Attributes::NO_RETURN) => UNREACHABLE,
            _ if has(Attributes::COLD) => ahead.unwrap_or(1.0).min(COLD),
            _ => ahead.unwrap_or(1.0),
        };
    }
    block_weight
}
