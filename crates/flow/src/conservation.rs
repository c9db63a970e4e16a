//! Derives edge counts from the rule that what enters a node leaves it.

use crate::{Graph, Node};

/// Fills in every count that follows from the known ones, and returns for each node what came in
/// less what went out, over the edges that are then known.
///
/// `outside` stands for all that is not in the graph, and is not held to the rule. Counts are
/// signed, because an edge to the outside may run backwards and damaged input gives negatives.
pub fn propagate(graph: &Graph, outside: Node, counts: &mut [Option<i128>]) -> Vec<i128> {
    let mut surplus = vec![0i128; graph.node_count()];
    let mut unknown = vec![0u32; graph.node_count()];
    for edge in graph.edges() {
        let (source, target) = (graph.source(edge), graph.target(edge));
        if let Some(count) = counts[edge] {
            surplus[source] -= count;
            surplus[target] += count;
        } else {
            unknown[source] += 1;
            unknown[target] += 1;
        }
    }
    let mut ready: Vec<Node> = graph.nodes().rev().filter(|&node| unknown[node] == 1).collect();
    while let Some(node) = ready.pop() {
        if node == outside || unknown[node] != 1 {
            continue;
        }
        let mut edges = graph.outgoing(node).iter().chain(graph.incoming(node));
        let Some(&edge) = edges.find(|&&edge| counts[edge].is_none()) else { continue };
        let (source, target) = (graph.source(edge), graph.target(edge));
        let count = if source == node { surplus[node] } else { -surplus[node] };
        counts[edge] = Some(count);
        surplus[source] -= count;
        surplus[target] += count;
        for end in [source, target] {
            unknown[end] -= 1;
            if unknown[end] == 1 {
                ready.push(end);
            }
        }
    }
    surplus
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Edge, random, spanning};

    #[test]
    fn the_counted_edges_give_back_the_others() {
        for seed in 0..1000 {
            let inner = random::graph(seed);
            let outside = Node::new(inner.node_count());
            let mut ends: Vec<_> =
                inner.edges().map(|edge| (inner.source(edge), inner.target(edge))).collect();
            ends.extend(inner.nodes().map(|node| (node, outside)));
            ends.push((outside, Node::ENTRY));
            let graph = Graph::new(inner.node_count() + 1, ends);

            let mut random = fastrand::Rng::with_seed(seed);
            let mut truth = vec![Some(0); graph.edge_count()];
            let (mut at, mut steps) = (outside, 0);
            while steps < 200 || at != outside {
                let edge = *random.choice(graph.outgoing(at)).unwrap();
                truth[edge] = truth[edge].map(|count| count + 1);
                (at, steps) = (graph.target(edge), steps + 1);
            }

            let mut order: Vec<Edge> = graph.edges().collect();
            random.shuffle(&mut order);
            let counted = spanning::counted_edges(&graph, order);
            assert_eq!(counted.iter().filter(|&&is| !is).count(), inner.node_count());
            let mut counts: Vec<_> =
                graph.edges().map(|edge| truth[edge].filter(|_| counted[edge])).collect();
            let surplus = propagate(&graph, outside, &mut counts);
            assert_eq!(counts, truth, "seed {seed}");
            assert!(surplus.iter().all(|&left| left == 0));
        }
    }
}
