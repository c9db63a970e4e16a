//! Gives each node a row: the length of the longest forward path to it.

use llheat_model::{Graph, Node};

use crate::Drawing;

/// The entry is alone in row 1. Row 0 is left for the turns of edges that go back to it.
pub fn ranks(drawing: &Drawing) -> Vec<usize> {
    let count = drawing.nodes.len();
    let forward = drawing.edges.iter().filter(|edge| !edge.is_back && edge.to != 0);
    // An edge from the entry raises no rank. These, after its own, let the walk reach every node.
    let to_all = (1..count).map(|node| (0, node));
    let ends = forward.map(|edge| (edge.from, edge.to)).chain(to_all);
    let graph = Graph::new(count, ends.map(|(a, b)| (Node::new(a), Node::new(b))).collect());
    let mut ranks: Vec<usize> = (0..count).map(|node| if node == 0 { 1 } else { 2 }).collect();
    let mut is_ranked = vec![false; count];
    for node in graph.reverse_postorder() {
        is_ranked[node] = true;
        // An edge to a ranked node closes a cycle that no back edge broke. It will go up.
        for next in graph.successors(node).filter(|&next| !is_ranked[next]) {
            ranks[next] = ranks[next].max(ranks[node] + 1);
        }
    }
    ranks
}
