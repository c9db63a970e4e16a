//! Turns flow equations that have a solution into counts, and marks the counts that they leave
//! undetermined.

use llheat_flow::repair::Flow;
use llheat_flow::{Edge, Node};
use llheat_model::{Cause, Counts, Imbalance, Quality, Reason};

use crate::encoding::Observed;
use crate::equations::{Assume, Equations, Propagated};
use crate::inference::Constraints;
use crate::solver::Solver;

#[derive(Default)]
pub struct Solution {
    pub counts: Option<Counts>,
    /// Whether the frequencies come from branch probabilities, and any counts were rounded from
    /// them.
    pub is_from_estimate: bool,
    pub imbalances: Vec<Imbalance>,
}

impl Solution {
    pub fn of(counts: Counts) -> Self {
        Self { counts: Some(counts), ..Self::default() }
    }

    pub fn inferred_if(mut self, is_in_doubt: bool, reason: Reason) -> Self {
        if let Some(counts) = self.counts.as_mut().filter(|_| is_in_doubt) {
            counts.degrade(Quality::Inferred(reason));
        }
        self
    }
}

impl Solver<'_> {
    /// Returns the counts, if some execution could have produced all that was observed.
    pub fn attempt(&self, observed: &Observed, assume: Assume) -> Option<Solution> {
        self.solution_from(observed, &self.equations.propagate(observed, assume), assume)
    }

    /// Like [`Self::attempt`], from flows that have been propagated already.
    pub fn solution_from(
        &self,
        observed: &Observed,
        propagated: &Propagated,
        assume: Assume,
    ) -> Option<Solution> {
        let Equations { graph, network, .. } = self.equations;
        if propagated.error() != 0 {
            return None;
        }
        if propagated.is_complete() {
            let count = |edge: Edge| propagated.flows[edge].unwrap_or(0) as u128;
            let nodes = graph.nodes().map(|node| count(network.block(node))).collect();
            let edges = graph.edges().map(|edge| count(network.branch(edge))).collect();
            return Some(Solution::of(self.counts(&Flow { nodes, edges, ..Flow::default() })));
        }

        let constraints =
            Constraints { assume, entries_are_firm: true, calls_may_not_return: false };
        let flow = self.inference.repair_counts(observed, constraints);
        if !self.inference.keeps_all(observed, assume, &flow) {
            return None;
        }
        let mut counts = self.counts(&flow);
        let is_open = self.equations.open_edges(&propagated.flows);
        self.mark_open(&mut counts, &is_open);
        Some(Solution {
            imbalances: self.undecided_branches(&flow, &is_open),
            ..Solution::of(counts)
        })
    }

    /// `is_open` says for each edge of the network whether its count is undetermined.
    fn mark_open(&self, counts: &mut Counts, is_open: &[bool]) {
        let Equations { graph, network, .. } = self.equations;
        let is_open_block = |node: Node| is_open[network.block(node)];
        let open_blocks = graph.nodes().filter(|&node| is_open_block(node));
        counts.mark_blocks_inferred(open_blocks.map(|node| (node, Reason::NoWeights)));
        for (loop_counts, written) in counts.loops.iter_mut().zip(&self.loops.list) {
            if is_open_block(written.header) || is_open_block(written.iteration_block()) {
                loop_counts.quality = Quality::Inferred(Reason::NoWeights);
            }
        }
        self.loops.visit_arrivals(graph, |id, edge, is_entry| {
            if is_entry && is_open[network.branch(edge)] {
                counts.loops[id].quality = Quality::Inferred(Reason::NoWeights);
            }
        });
        // A function's row shows its hottest block, which is the entry or a loop header.
        if is_open_block(Node::ENTRY)
            || counts.loops.iter().any(|counts| counts.quality != Quality::Exact)
        {
            counts.quality = Quality::Inferred(Reason::NoWeights);
        }
    }

    fn undecided_branches(&self, flow: &Flow, is_open: &[bool]) -> Vec<Imbalance> {
        let Equations { graph, network, .. } = self.equations;
        let is_undecided = |&node: &Node| {
            graph.outgoing(node).iter().filter(|&&edge| is_open[network.branch(edge)]).count() > 1
                && flow.nodes[node] > 0
        };
        let undecided = |block: Node| Imbalance {
            block,
            inflow: flow.nodes[block],
            outflow: 0,
            cause: Cause::NoWeights,
            callee: None,
        };
        graph.nodes().filter(is_undecided).map(undecided).collect()
    }

    /// A count past 64 bits stops at the largest, and makes the function inferred.
    pub fn counts(&self, flow: &Flow) -> Counts {
        let narrow = |wide: &[u128]| -> Vec<u64> {
            wide.iter().map(|&count| count.try_into().unwrap_or(u64::MAX)).collect()
        };
        let (blocks, edges) = (narrow(&flow.nodes), narrow(&flow.edges));
        let loops = self.loops.counts(self.equations.graph, &blocks, &edges);
        let mut counts = Counts { blocks, edges, loops, ..Counts::default() };
        if counts.blocks.contains(&u64::MAX) {
            counts.degrade(Quality::Inferred(Reason::Overflow));
        }
        counts
    }
}
