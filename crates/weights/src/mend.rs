//! Finds the nearest counts that add up, where the weights leave some open or contradict them.

use std::cell::Cell;

use llheat_flow::repair::{self, Ending, Flow, Observation};
use llheat_flow::{Edge, Graph};
use llheat_ir::Block;
use llheat_model::Estimate;

use crate::equations::{Assume, Equations};
use crate::reading::Observed;

/// What it costs to change a count by one.
const FIRM: u32 = 1000;
const WEIGHT: u32 = 20;
const LOOSE: u32 = 1;
/// Less than changing a weight: that a call did not return is the likelier story.
const LEAK: u32 = 15;

/// Further off than this, in fractions, a weight was never a count.
const MOST_CHANGE: f64 = 0.25;

#[derive(Clone, Copy)]
pub struct Trust {
    pub assume: Assume,
    pub entries_are_firm: bool,
    pub calls_may_leak: bool,
}

fn observation(count: u64, cost: u32) -> Observation {
    Observation { count, up: cost, down: cost }
}

pub struct Mender<'a> {
    equations: &'a Equations<'a>,
    has_given_up: Cell<bool>,
}

impl<'a> Mender<'a> {
    pub fn new(equations: &'a Equations<'a>) -> Self {
        Self { equations, has_given_up: Cell::new(false) }
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up.get()
    }

    /// A graph that was too much for one repair is not given the time for another.
    fn repair(&self, known: &repair::Observed) -> Flow {
        let method = if self.has_given_up() { repair::rough } else { repair::solve };
        let flow = method(self.equations.graph, known);
        self.has_given_up.set(flow.is_rough);
        flow
    }

    pub fn by_counts(&self, observed: &Observed, trust: Trust) -> Flow {
        let equations @ Equations { function, graph, .. } = self.equations;
        let mut known = repair::Observed::unknown(graph);
        known.entries = observed
            .entries
            .map(|it| observation(it, if trust.entries_are_firm { FIRM } else { LOOSE }));
        for edge in graph.edges() {
            known.edges[edge] =
                equations.given(observed, edge, trust.assume).map(|it| observation(it, WEIGHT));
        }
        // Division only ever took something off.
        for &edge in observed.divisors.iter().flat_map(|&(node, _)| graph.outgoing(node)) {
            known.edges[edge].iter_mut().for_each(|it| (it.up, it.down) = (LOOSE, FIRM));
        }
        let may_leak = |block: &Block| trust.calls_may_leak && !block.calls.is_empty();
        for (ending, block) in known.endings.iter_mut().zip(&function.blocks) {
            if *ending == Ending::Never && may_leak(block) {
                *ending = Ending::Leak(LEAK);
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
    pub fn by_odds(&self, entries: u64, estimate: &Estimate) -> Option<Flow> {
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

/// Whether the weights were near enough to `flow` to have been counts, rather than mere odds.
pub fn is_near(graph: &Graph, observed: &Observed, flow: &Flow) -> bool {
    let is_near = |edge: Edge, given: u64| {
        let at = observed.divisors.binary_search_by_key(&graph.source(edge), |it| it.0);
        let slack = at.map_or(1, |at| observed.divisors[at].1 + 1);
        let change = flow.edges[edge].abs_diff(given.into());
        change <= slack.into()
            || change as f64 <= MOST_CHANGE * given as f64
            || (at.is_ok() && given == 0)
    };
    graph.edges().all(|edge| observed.edges[edge].is_none_or(|given| is_near(edge, given)))
}
