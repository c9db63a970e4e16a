//! Seeded graphs and slow, plain answers for the tests.

use crate::{Graph, Node};

/// A small graph of any shape, in which no edge leads back to the entry.
pub fn graph(seed: u64) -> Graph {
    let mut random = fastrand::Rng::with_seed(seed);
    let count = random.u32(2..14);
    let mut ends = Vec::new();
    for from in 0..count {
        for _ in 0..random.u32(0..4) {
            let to = if random.bool() { (from + 1).min(count - 1) } else { random.u32(1..count) };
            ends.push((Node(from), Node(to)));
        }
    }
    Graph::new(count as usize, ends)
}

/// A small graph with more edges than [`graph`] has, and which may lead back to the entry.
pub fn tangle(seed: u64) -> Graph {
    let mut random = fastrand::Rng::with_seed(seed);
    let count = random.u32(1..12);
    let edges = 0..random.u32(count..=3 * count);
    let ends = edges.map(|_| (Node(random.u32(..count)), Node(random.u32(..count))));
    Graph::new(count as usize, ends.collect())
}

/// What `start` reaches through allowed nodes alone.
pub fn reached(graph: &Graph, start: Node, allowed: impl Fn(Node) -> bool) -> Vec<bool> {
    let mut seen = vec![false; graph.node_count()];
    let mut stack = vec![start];
    while let Some(node) = stack.pop() {
        if allowed(node) && !std::mem::replace(&mut seen[node], true) {
            stack.extend(graph.successors(node));
        }
    }
    seen
}
