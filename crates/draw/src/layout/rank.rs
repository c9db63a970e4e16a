//! Gives each node a row: the length of the longest forward path to it.

use crate::Drawing;

/// The entry is alone in row 1. Row 0 is left for the turns of edges that go back to it.
pub fn ranks(drawing: &Drawing) -> Vec<usize> {
    let count = drawing.nodes.len();
    let mut successors = vec![Vec::new(); count];
    for edge in drawing.edges.iter().filter(|edge| !edge.is_back && edge.to != 0) {
        successors[edge.from].push(edge.to);
    }
    let mut ranks: Vec<_> = (0..count).map(|node| if node == 0 { 1 } else { 2 }).collect();
    let mut is_ranked = vec![false; count];
    for node in postorder(&successors).into_iter().rev() {
        is_ranked[node] = true;
        // An edge to a ranked node closes a cycle that no back edge broke. It will go up.
        for &next in successors[node].iter().filter(|&&next| !is_ranked[next]) {
            ranks[next] = ranks[next].max(ranks[node] + 1);
        }
    }
    ranks
}

fn postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::with_capacity(successors.len());
    let mut seen = vec![false; successors.len()];
    let mut stack = Vec::new();
    for root in 0..successors.len() {
        if !std::mem::replace(&mut seen[root], true) {
            stack.push((root, successors[root].iter()));
        }
        while let Some((node, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&next| !seen[next]) {
                seen[next] = true;
                stack.push((next, successors[next].iter()));
            } else {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order
}
