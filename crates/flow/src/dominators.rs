//! Dominators, after Lengauer and Tarjan, "A Fast Algorithm for Finding Dominators in a
//! Flowgraph" (1979), in the simple form with path compression alone.

use crate::{Graph, Node};

const NONE: u32 = u32::MAX;

pub struct Dominators {
    /// Reachable nodes in depth-first preorder, which puts a dominator before what it dominates.
    preorder: Vec<Node>,
    /// Each node's interval in a walk of the dominator tree. Empty if it is unreachable.
    intervals: Vec<(u32, u32)>,
    parents: Vec<Option<Node>>,
}

impl Dominators {
    pub fn new(graph: &Graph) -> Self {
        let mut number = vec![NONE; graph.node_count()];
        let mut preorder = Vec::with_capacity(graph.node_count());
        let mut parent = Vec::with_capacity(graph.node_count());
        let enter = |node: Node, from: Node| {
            number[node] = preorder.len() as u32;
            preorder.push(node);
            parent.push(number[from]);
        };
        graph.depth_first(enter, |_| {});
        let immediate = immediate_dominators(graph, &preorder, &number, &parent);

        let mut size = vec![1u32; preorder.len()];
        for at in (1..preorder.len()).rev() {
            size[immediate[at] as usize] += size[at];
        }
        let mut intervals = vec![(NONE, NONE); graph.node_count()];
        let mut next_free = vec![0u32; preorder.len()];
        for (at, &node) in preorder.iter().enumerate() {
            let above = immediate[at] as usize;
            let start = next_free[above];
            next_free[above] += size[at];
            next_free[at] = start + 1;
            intervals[node] = (start, start + size[at]);
        }
        let mut parents = vec![None; graph.node_count()];
        (1..preorder.len())
            .for_each(|at| parents[preorder[at]] = Some(preorder[immediate[at] as usize]));
        Self { preorder, intervals, parents }
    }

    pub fn immediate(&self, node: Node) -> Option<Node> {
        self.parents[node]
    }

    pub fn is_reachable(&self, node: Node) -> bool {
        self.intervals[node].0 != NONE
    }

    /// A reachable node dominates itself; an unreachable one takes no part.
    pub fn dominates(&self, above: Node, below: Node) -> bool {
        let (start, end) = self.intervals[above];
        (start..end).contains(&self.intervals[below].0)
    }

    /// Two of `nodes`, such that what dominates both dominates them all. `None` if there are none.
    pub fn extremes(&self, nodes: impl Iterator<Item = Node> + Clone) -> Option<[Node; 2]> {
        let place = |&node: &Node| self.intervals[node].0;
        Some([nodes.clone().min_by_key(place)?, nodes.max_by_key(place)?])
    }

    pub(crate) fn preorder(&self) -> &[Node] {
        &self.preorder
    }
}

/// Works on preorder numbers throughout.
fn immediate_dominators(
    graph: &Graph,
    preorder: &[Node],
    number: &[u32],
    parent: &[u32],
) -> Vec<u32> {
    let count = preorder.len();
    let mut linked = Linked {
        ancestor: vec![NONE; count],
        best: (0..count as u32).collect(),
        semi: (0..count as u32).collect(),
        path: Vec::new(),
    };
    let mut immediate = vec![0u32; count];
    let mut bucket_head = vec![NONE; count];
    let mut bucket_next = vec![NONE; count];
    for at in (1..count).rev() {
        for from in graph.predecessors(preorder[at]).filter(|&from| number[from] != NONE) {
            let best = linked.lowest(number[from]);
            linked.semi[at] = linked.semi[at].min(linked.semi[best as usize]);
        }
        bucket_next[at] = std::mem::replace(&mut bucket_head[linked.semi[at] as usize], at as u32);
        linked.ancestor[at] = parent[at];
        let mut waiting = std::mem::replace(&mut bucket_head[parent[at] as usize], NONE);
        while waiting != NONE {
            let best = linked.lowest(waiting);
            let is_lower = linked.semi[best as usize] < linked.semi[waiting as usize];
            immediate[waiting as usize] = if is_lower { best } else { parent[at] };
            waiting = bucket_next[waiting as usize];
        }
    }
    for at in 1..count {
        if immediate[at] != linked.semi[at] {
            immediate[at] = immediate[immediate[at] as usize];
        }
    }
    immediate
}

/// The part of the depth-first tree that has been handled so far.
struct Linked {
    ancestor: Vec<u32>,
    best: Vec<u32>,
    semi: Vec<u32>,
    path: Vec<usize>,
}

impl Linked {
    /// The node with the lowest semidominator on the way up from `start`.
    fn lowest(&mut self, start: u32) -> u32 {
        let mut at = start as usize;
        while self.ancestor[at] != NONE && self.ancestor[self.ancestor[at] as usize] != NONE {
            self.path.push(at);
            at = self.ancestor[at] as usize;
        }
        while let Some(at) = self.path.pop() {
            let above = self.ancestor[at] as usize;
            if self.semi[self.best[above] as usize] < self.semi[self.best[at] as usize] {
                self.best[at] = self.best[above];
            }
            self.ancestor[at] = self.ancestor[above];
        }
        self.best[start as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random;

    #[test]
    fn agrees_with_the_definition() {
        for seed in 0..2000 {
            let graph = random::graph(seed);
            let dominators = Dominators::new(&graph);
            let reachable = random::reached(&graph, Node::ENTRY, |_| true);
            for above in graph.nodes() {
                let without = random::reached(&graph, Node::ENTRY, |node| node != above);
                for below in graph.nodes() {
                    let expected = reachable[below] && !without[below];
                    assert_eq!(dominators.dominates(above, below), expected, "seed {seed}");
                }
            }
        }
    }
}
