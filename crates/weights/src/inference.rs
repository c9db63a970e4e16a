//! Profile inference, like LLVM's profi: finds the nearest counts that conserve flow, where the
//! weights leave some undetermined or contradict each other.

use std::cell::Cell;

use llheat_flow::repair::{self, Ending, Flow, Observation};
use llheat_flow::{Edge, Graph};
use llheat_ir::Block;
use llheat_model::Estimate;

use crate::encoding::Observed;
use crate::equations::{Assume, Equations};

/// What it costs to change a count by one.
const FIRM: u32 = 1000;
const WEIGHT: u32 = 20;
const LOOSE: u32 = 1;
/// It costs less than changing a weight, because a call that did not return is likelier.
const ABNORMAL_EXIT: u32 = 15;

/// A weight that must change by more than this fraction was a probability, and never a count.
const MOST_CHANGE: f64 = 0.25;

#[derive(Clone, Copy)]
pub struct Constraints {
    pub assume: Assume,
    pub entries_are_firm: bool,
    pub calls_may_not_return: bool,
}

fn observation(count: u64, cost: u32) -> Observation {
    Observation { count, up: cost, down: cost }
}

pub struct Inference<'a> {
    equations: &'a Equations<'a>,
    has_given_up: Cell<bool>,
}

impl<'a> Inference<'a> {
    pub fn new(equations: &'a Equations<'a>) -> Self {
        Self { equations, has_given_up: Cell::new(false) }
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up.get()
    }

    /// Once a graph has met the limit on steps, later repairs use the rough method.
    fn repair(&self, known: &repair::Observed) -> Flow {
        let method = if self.has_given_up() { repair::rough } else { repair::solve };
        let flow = method(self.equations.graph, known);
        self.has_given_up.set(flow.is_rough);
        flow
    }

    pub fn repair_counts(&self, observed: &Observed, constraints: Constraints) -> Flow {
        let equations @ Equations { function, graph, .. } = self.equations;
        let mut known = repair::Observed::unknown(graph);
        known.entries = observed.entries.map(|count| {
            observation(count, if constraints.entries_are_firm { FIRM } else { LOOSE })
        });
        for edge in graph.edges() {
            known.edges[edge] = equations
                .given(observed, edge, constraints.assume)
                .map(|count| observation(count, WEIGHT));
        }
        // Scaling rounds down, so a scaled count can only be too low.
        for &edge in observed.divisors.iter().flat_map(|&(node, _)| graph.outgoing(node)) {
            known.edges[edge].iter_mut().for_each(|edge| (edge.up, edge.down) = (LOOSE, FIRM));
        }
        let may_not_return =
            |block: &Block| constraints.calls_may_not_return && !block.calls.is_empty();
        for (ending, block) in known.endings.iter_mut().zip(&function.blocks) {
            if *ending == Ending::Never && may_not_return(block) {
                *ending = Ending::Leak(ABNORMAL_EXIT);
            }
        }
        self.repair(&known)
    }

    /// Whether `flow` is conserved, and has every count that was given.
    pub fn keeps_all(&self, observed: &Observed, assume: Assume, flow: &Flow) -> bool {
        let equations @ Equations { graph, .. } = self.equations;
        let is_kept =
            |given: Option<u64>, count: u128| given.is_none_or(|given| u128::from(given) == count);
        !flow.is_rough
            && is_kept(observed.entries, flow.entries)
            && graph
                .edges()
                .all(|edge| is_kept(equations.given(observed, edge, assume), flow.edges[edge]))
            && graph.nodes().all(|node| flow.ended[node] == 0 || graph.outgoing(node).is_empty())
    }

    /// Whole counts near `entries` times the frequencies. `None` if one of those has no bound.
    pub fn spread_estimate(&self, entries: u64, estimate: &Estimate) -> Option<Flow> {
        let graph = self.equations.graph;
        let mut known = repair::Observed::unknown(graph);
        known.entries = Some(observation(entries, u32::MAX));
        for edge in graph.edges() {
            let frequency = estimate.blocks[graph.source(edge)].finite()?.to_f64()
                * estimate.probabilities[edge];
            known.edges[edge] =
                Some(observation((frequency * entries as f64).round() as u64, WEIGHT));
        }
        Some(self.repair(&known))
    }
}

/// Whether the weights are near enough to `flow` to have been counts, rather than probabilities.
pub fn is_near(graph: &Graph, observed: &Observed, flow: &Flow) -> bool {
    let is_near = |edge: Edge, given: u64| {
        let at = observed.divisors.binary_search_by_key(&graph.source(edge), |divided| divided.0);
        let slack = at.map_or(1, |at| observed.divisors[at].1 + 1);
        let change = flow.edges[edge].abs_diff(given.into());
        change <= slack.into()
            || change as f64 <= MOST_CHANGE * given as f64
            || (at.is_ok() && given == 0)
    };
    graph.edges().all(|edge| observed.edges[edge].is_none_or(|given| is_near(edge, given)))
}
