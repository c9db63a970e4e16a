//! Disjoint sets of nodes, whose representative the caller chooses.

use crate::Node;

pub(crate) struct Sets {
    parent: Vec<Node>,
}

impl Sets {
    pub fn new(node_count: usize) -> Self {
        Self { parent: (0..node_count).map(Node::new).collect() }
    }

    pub fn find(&mut self, mut node: Node) -> Node {
        while self.parent[node] != node {
            let grandparent = self.parent[self.parent[node]];
            self.parent[node] = grandparent;
            node = grandparent;
        }
        node
    }

    /// Both must be representatives.
    pub fn absorb(&mut self, member: Node, into: Node) {
        self.parent[member] = into;
    }
}
