//! A function's control flow as a graph.

use llheat_flow::{Dominators, Forest, Graph, Node};
use llheat_ir::Function;

/// A function's control-flow graph, with its dominator tree and loop forest.
pub struct ControlFlow {
    /// A node for each block, and one edge for each pair of block and successor, in the order of
    /// first mention.
    pub graph: Graph,
    pub dominators: Dominators,
    pub forest: Forest,
}

impl ControlFlow {
    pub fn new(function: &Function) -> Self {
        let graph = Self::graph_of(function);
        let dominators = Dominators::new(&graph);
        let forest = Forest::new(&graph, &dominators);
        Self { graph, dominators, forest }
    }

    /// Builds only the graph.
    pub fn graph_of(function: &Function) -> Graph {
        let mut last_source = vec![None; function.blocks.len()];
        let mut ends = Vec::with_capacity(function.blocks.len() * 3 / 2);
        for (source, block) in function.blocks.iter().enumerate() {
            let source = Node::new(source);
            for target in block.terminator.successors.iter().map(|&target| Node(target)) {
                if last_source[target].replace(source) != Some(source) {
                    ends.push((source, target));
                }
            }
        }
        Graph::new(function.blocks.len(), ends)
    }
}
