//! The flow network of a function, on which counters are placed and counts are solved.
//!
//! A block is an edge of its own, from its start to its end. A block with a call that may not
//! return also has an abnormal-exit edge from its end to the outside, which LLVM's PGO calls a fake
//! edge. After a call that returns twice, its count is negative.

use llheat_flow::{Edge, Graph, Node};
use llheat_ir::{Function, TerminatorKind};

pub struct Network {
    /// Its edges are numbered in this order: blocks, control-flow edges, the entry, returns,
    /// abnormal exits.
    pub graph: Graph,
    pub outside: Node,
    blocks: usize,
    branches: usize,
    first_abnormal_exit: usize,
}

/// What an edge of the network stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Block(Node),
    /// An edge of the control-flow graph.
    Branch(Edge),
    Enter,
    Return(Node),
    AbnormalExit(Node),
}

impl Network {
    pub fn new(function: &Function, control_flow: &Graph, abnormal_exits: &[Node]) -> Self {
        let start = |block: Node| Node(2 * block.0);
        let end = |block: Node| Node(2 * block.0 + 1);
        let outside = Node::new(2 * control_flow.node_count());
        let returns = |&block: &Node| {
            let kind = function.blocks[block].terminator.kind;
            matches!(kind, TerminatorKind::Return | TerminatorKind::Resume)
        };
        let branch = |edge| (end(control_flow.source(edge)), start(control_flow.target(edge)));

        let mut ends: Vec<_> =
            control_flow.nodes().map(|block| (start(block), end(block))).collect();
        ends.extend(control_flow.edges().map(branch));
        ends.push((outside, start(Node::ENTRY)));
        ends.extend(control_flow.nodes().filter(returns).map(|block| (end(block), outside)));
        let first_abnormal_exit = ends.len();
        ends.extend(abnormal_exits.iter().map(|&block| (end(block), outside)));
        Self {
            graph: Graph::new(outside.index() + 1, ends),
            outside,
            blocks: control_flow.node_count(),
            branches: control_flow.edge_count(),
            first_abnormal_exit,
        }
    }

    pub fn block(&self, block: Node) -> Edge {
        Edge(block.0)
    }

    pub fn branch(&self, edge: Edge) -> Edge {
        Edge::new(self.blocks + edge.index())
    }

    pub fn part(&self, edge: Edge) -> Part {
        let block = Node(self.graph.source(edge).0 / 2);
        match edge.index() {
            at if at < self.blocks => Part::Block(block),
            at if at < self.blocks + self.branches => Part::Branch(Edge::new(at - self.blocks)),
            at if at == self.blocks + self.branches => Part::Enter,
            at if at < self.first_abnormal_exit => Part::Return(block),
            _ => Part::AbnormalExit(block),
        }
    }
}
