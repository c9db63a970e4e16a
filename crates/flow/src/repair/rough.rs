//! Stands in for a repair that takes too long: believes every count, and fills in the gaps.

use super::{Ending, Flow, Observation, Observed};
use crate::{Edge, Graph, Node};

/// The flow need not be conserved. Unknown edges share evenly what their node has left.
pub fn rough(graph: &Graph, observed: &Observed) -> Flow {
    let count = |observation: Option<Observation>| observation.map(|it| u128::from(it.count));
    let order = graph.reverse_postorder();
    let mut flow = Flow { is_rough: true, ..Flow::zero(graph) };
    for &edge in order.iter().flat_map(|&node| graph.outgoing(node)) {
        flow.edges[edge] = count(observed.edges[edge]).unwrap_or(0);
    }
    for node in order {
        let sum = |edges: &[Edge]| edges.iter().map(|&edge| flow.edges[edge]).sum::<u128>();
        let entries = count(observed.entries).filter(|_| node == Node::ENTRY).unwrap_or(0);
        let (arrived, sent) = (entries + sum(graph.incoming(node)), sum(graph.outgoing(node)));
        let runs = count(observed.nodes[node]).unwrap_or(arrived).max(sent);
        flow.nodes[node] = runs;

        let mut rest = runs - sent;
        let open = graph.outgoing(node).iter().filter(|&&edge| observed.edges[edge].is_none());
        for (left, &edge) in (1..=open.clone().count()).rev().zip(open) {
            flow.edges[edge] = rest.div_ceil(left as u128);
            rest -= flow.edges[edge];
        }
        if observed.endings[node] != Ending::Never {
            flow.ended[node] = rest;
        }
    }
    flow.entries = count(observed.entries).unwrap_or(flow.nodes[Node::ENTRY]);
    flow
}
