//! Slow, plain checks of a repaired flow, which share no code with the solver.

use super::{Ending, Flow, Observation, Observed};
use crate::{Graph, Node, random};

pub fn is_conserved(graph: &Graph, observed: &Observed, flow: &Flow) -> bool {
    graph.nodes().all(|node| {
        let entries = if node == Node::ENTRY { flow.entries } else { 0 };
        let arrived: u128 = graph.incoming(node).iter().map(|&edge| flow.edges[edge]).sum();
        let went_on: u128 = graph.outgoing(node).iter().map(|&edge| flow.edges[edge]).sum();
        flow.nodes[node] == entries + arrived
            && flow.nodes[node] == went_on + flow.ended[node]
            && (flow.ended[node] == 0 || ending_cost(graph, observed, node).is_some())
    })
}

pub fn is_connected(graph: &Graph, flow: &Flow) -> bool {
    let taken = graph.edges().filter(|&edge| flow.edges[edge] > 0);
    let ends = taken.map(|edge| (graph.source(edge), graph.target(edge)));
    let taken = Graph::new(graph.node_count(), ends.collect());
    let reached = random::reached(&taken, Node::ENTRY, |_| flow.entries > 0);
    graph.nodes().all(|node| reached[node] || flow.nodes[node] == 0)
}

/// A flow costs least if its residual graph has no negative cycle, which Bellman-Ford finds.
pub fn is_optimal(graph: &Graph, observed: &Observed, flow: &Flow) -> bool {
    let mut residual = Vec::new();
    let mut add = |from: usize, to: usize, count: u128, observation: Option<Observation>| {
        let (ideal, up, down) = observation.map_or((0, 0, 0), |Observation { count, up, down }| {
            (u128::from(count), i64::from(up), i64::from(down))
        });
        residual.push((from, to, if count < ideal { -down } else { up }));
        residual.extend((count > 0).then_some((to, from, if count > ideal { -up } else { down })));
    };
    let outside = 2 * graph.node_count();
    add(outside, 0, flow.entries, observed.entries);
    let reachable = random::reached(graph, Node::ENTRY, |_| true);
    for node in graph.nodes().filter(|&node| reachable[node]) {
        let last = 2 * node.index() + 1;
        add(last - 1, last, flow.nodes[node], observed.nodes[node]);
        for &edge in graph.outgoing(node) {
            add(last, 2 * graph.target(edge).index(), flow.edges[edge], observed.edges[edge]);
        }
        if let Some(up) = ending_cost(graph, observed, node) {
            add(last, outside, flow.ended[node], Some(Observation { count: 0, up, down: 0 }));
        }
    }
    let mut distances = vec![0; outside + 1];
    (0..=outside + 1).any(|_| {
        let before = distances.clone();
        for &(from, to, cost) in &residual {
            distances[to] = distances[to].min(distances[from] + cost);
        }
        distances == before
    })
}

fn ending_cost(graph: &Graph, observed: &Observed, node: Node) -> Option<u32> {
    match observed.endings[node] {
        Ending::Exit => Some(0),
        Ending::Leak(cost) => Some(cost),
        Ending::Never => {
            let ahead = |start: Node| random::reached(graph, start, |_| true);
            let in_cycle = graph.successors(node).any(|next| ahead(next)[node]);
            let can_end = (ahead(node).iter().zip(&observed.endings))
                .any(|(&is_ahead, &ending)| is_ahead && ending != Ending::Never);
            (in_cycle && !can_end).then_some(0)
        }
    }
}
