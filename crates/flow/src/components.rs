//! Strongly connected components, after Tarjan, "Depth-First Search and Linear Graph
//! Algorithms" (1972).

use crate::{Graph, Node};

/// Marks a node that is outside the search, or whose component is known.
const DONE: u32 = u32::MAX;
const UNSEEN: u32 = 0;

/// Says for each node whether it lies on a cycle of the subgraph made of `nodes`.
pub fn on_cycles(graph: &Graph, nodes: &[Node]) -> Vec<bool> {
    let mut found = vec![false; graph.node_count()];
    for &node in nodes {
        found[node] = graph.successors(node).any(|next| next == node);
    }
    for node in Components::new(graph).cyclic(nodes).into_iter().flatten() {
        found[node] = true;
    }
    found
}

/// For each node, one member of its component.
pub fn leaders(graph: &Graph) -> Vec<Node> {
    let mut leaders: Vec<Node> = graph.nodes().collect();
    for members in Components::new(graph).cyclic(&leaders) {
        members.iter().for_each(|&member| leaders[member] = members[0]);
    }
    leaders
}

/// Buffers that many searches of one graph share.
pub(crate) struct Components<'a> {
    graph: &'a Graph,
    low: Vec<u32>,
}

impl<'a> Components<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, low: vec![DONE; graph.node_count()] }
    }

    /// The components of two or more nodes in the subgraph made of `nodes`.
    pub fn cyclic(&mut self, nodes: &[Node]) -> Vec<Vec<Node>> {
        let Self { graph, low } = self;
        for &node in nodes {
            low[node] = UNSEEN;
        }
        let mut found = Vec::new();
        let mut open = Vec::new();
        let mut path = Vec::new();
        for &root in nodes {
            let mut entering = (low[root] == UNSEEN).then_some(root);
            loop {
                if let Some(node) = entering.take() {
                    open.push(node);
                    low[node] = open.len() as u32;
                    path.push((node, open.len(), graph.successors(node)));
                }
                let Some((node, height, rest)) = path.last_mut() else { break };
                let (node, height) = (*node, *height);
                match rest.next() {
                    Some(next) if low[next] == UNSEEN => entering = Some(next),
                    Some(next) => low[node] = low[node].min(low[next]),
                    None => {
                        path.pop();
                        if low[node] as usize == height {
                            let members = &open[height - 1..];
                            members.iter().for_each(|&member| low[member] = DONE);
                            if members.len() > 1 {
                                found.push(members.to_vec());
                            }
                            open.truncate(height - 1);
                        } else if let Some(&(above, ..)) = path.last() {
                            low[above] = low[above].min(low[node]);
                        }
                    }
                }
            }
        }
        found
    }
}
