//! Strongly connected components of a call graph.

use llheat_model::{Graph, Node};

pub struct Components {
    /// For each function, one member of its component.
    leaders: Vec<Node>,
    /// All functions. Unless they call each other, a callee comes before its callers.
    pub bottom_up: Vec<Node>,
}

impl Components {
    pub fn new(functions: usize, calls: impl Iterator<Item = (Node, Node)>) -> Self {
        // A root that calls every function, since a search starts at the first node.
        let shift = |node: Node| Node(node.0 + 1);
        let roots = (0..functions).map(|at| (Node::ENTRY, shift(Node::new(at))));
        let ends = roots.chain(calls.map(|(from, to)| (shift(from), shift(to))));
        let graph = Graph::new(functions + 1, ends.collect());
        let top_down = graph.reverse_postorder();
        Self {
            leaders: llheat_flow::leaders(&graph).split_off(1),
            bottom_up: top_down[1..].iter().rev().map(|node| Node(node.0 - 1)).collect(),
        }
    }

    pub fn are_together(&self, one: Node, other: Node) -> bool {
        self.leaders[one] == self.leaders[other]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_cycles_and_puts_callees_first() {
        let calls = [(4, 0), (0, 1), (1, 2), (2, 0), (2, 3), (4, 3)];
        let found = Components::new(5, calls.into_iter().map(|(a, b)| (Node(a), Node(b))));
        let with_0 = [1, 2, 3, 4].map(|other| found.are_together(Node(0), Node(other)));
        assert_eq!(with_0, [true, true, false, false]);
        assert_eq!((found.bottom_up[0], found.bottom_up[4]), (Node(3), Node(4)));
    }
}
