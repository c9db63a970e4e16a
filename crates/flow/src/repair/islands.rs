//! Joins islands to the entry: cycles that have flow although no flow leads to them.
//!
//! The cheapest path to each island is made to carry a unit, and the circulation is solved again.
//! So islands in a row share one unit, and a unit that ran nearby is diverted where that costs less
//! than another entry.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::network::{Network, OUTSIDE};
use super::simplex::Simplex;
use crate::{Edge, Node};

/// Diverting a unit can cut off another cycle. After this many tries, the paths to all nodes with
/// flow are held, which leaves less freedom but cannot fail.
const TRIES: usize = 3;

pub(super) fn join(
    network: &mut Network,
    simplex: &mut Simplex,
    mut counts: Vec<u128>,
) -> Option<Vec<u128>> {
    for attempt in 0..=TRIES {
        let joined = joined(network, &counts);
        let arcs = &network.arcs;
        let has_flow = |node: Node| arcs.incoming(node).iter().any(|&arc| counts[arc] > 0);
        if arcs.nodes().all(|node| joined[node] || !has_flow(node)) {
            return Some(counts);
        }
        let mut way_in = cheapest_ways_in(network, &counts);
        let needs_path = |node: Node| attempt == TRIES || !joined[node];
        for mut node in arcs.nodes().filter(|&node| has_flow(node)) {
            while let Some(arc) = way_in[node].take().filter(|_| needs_path(node)) {
                let price = &mut network.prices[arc];
                (price.floor, price.ideal) = (1, price.ideal.max(1));
                node = arcs.source(arc);
            }
        }
        counts = simplex.optimise(network)?;
    }
    // An island that is left lies on nodes that had no flow before, so it saves nothing.
    let joined = joined(network, &counts);
    let strays = network.arcs.edges().filter(|&arc| !joined[network.arcs.source(arc)]);
    strays.for_each(|arc| counts[arc] = 0);
    Some(counts)
}

/// Says for each node whether arcs with flow lead to it from the outside.
fn joined(network: &Network, counts: &[u128]) -> Vec<bool> {
    network.arcs.reached([OUTSIDE], |arc| counts[arc] > 0)
}

/// The last arc of the cheapest path to each node, where arcs with flow are free. After Dijkstra,
/// "A Note on Two Problems in Connexion with Graphs" (1959).
fn cheapest_ways_in(network: &Network, counts: &[u128]) -> Vec<Option<Edge>> {
    let arcs = &network.arcs;
    let mut way_in = vec![None; arcs.node_count()];
    let mut seen = vec![false; arcs.node_count()];
    // Arcs with flow win ties, so that an island is entered only once.
    let mut queue = BinaryHeap::from([Reverse((0u128, false, OUTSIDE, None))]);
    while let Some(Reverse((distance, _, node, arc))) = queue.pop() {
        if std::mem::replace(&mut seen[node], true) {
            continue;
        }
        way_in[node] = arc;
        for &arc in arcs.outgoing(node).iter().filter(|&&arc| !seen[arcs.target(arc)]) {
            let (price, is_empty) = (network.prices[arc], counts[arc] == 0);
            let cost = if is_empty && price.ideal == 0 { price.up.into() } else { 0 };
            queue.push(Reverse((distance + cost, is_empty, arcs.target(arc), Some(arc))));
        }
    }
    way_in
}
