//! One loop's blocks, seen from the function that the loop was written in.

use llheat_flow::{Edge, LoopId, Node};
use llheat_ir::{FrameId, Function, Position};
use llheat_model::{ControlFlow, Counts};

pub struct Cycle<'a> {
    pub function: &'a Function,
    pub control: &'a ControlFlow,
    pub id: LoopId,
    /// Its blocks in order, without those of nested loops.
    pub own_blocks: Vec<Node>,
    /// The innermost inlined call that holds all of it.
    pub frame: Option<FrameId>,
}

impl<'a> Cycle<'a> {
    /// Returns one for each of the function's loops, in their order.
    pub fn all(function: &'a Function, control: &'a ControlFlow) -> Vec<Self> {
        let new = |id| Self { function, control, id, own_blocks: Vec::new(), frame: None };
        let mut cycles: Vec<Self> = control.forest.ids().map(new).collect();
        for node in control.graph.nodes() {
            control.forest.innermost(node).iter().for_each(|&id| cycles[id].own_blocks.push(node));
        }
        cycles.iter_mut().for_each(|cycle| cycle.frame = cycle.common_frame());
        cycles
    }

    fn common_frame(&self) -> Option<FrameId> {
        let blocks = self.own_blocks.iter().map(|&node| &self.function.blocks[node]);
        let places = blocks.flat_map(|block| {
            [(block.position, block.frame), (block.terminator.position, block.terminator.frame)]
        });
        let frames = places.filter_map(|(position, frame)| position.map(|_| frame));
        frames.reduce(|mut ours, mut theirs| {
            // A frame comes after those around it, so the later of two does not hold the other.
            while ours != theirs {
                let later = if ours > theirs { &mut ours } else { &mut theirs };
                *later = self.function.frames[(*later)?.index()].parent;
            }
            ours
        })?
    }

    /// The position of a block's branch, or of the call that it was inlined from.
    pub fn end_of(&self, node: Node) -> Option<Position> {
        let terminator = &self.function.blocks[node].terminator;
        self.seen_from_here(terminator.position?, terminator.frame)
    }

    /// The same for a block's first code.
    pub fn start_of(&self, node: Node) -> Option<Position> {
        let block = &self.function.blocks[node];
        self.seen_from_here(block.position?, block.frame)
    }

    fn seen_from_here(
        &self,
        mut position: Position,
        mut frame: Option<FrameId>,
    ) -> Option<Position> {
        while frame != self.frame {
            let inlined = &self.function.frames[frame?.index()];
            (position, frame) = (inlined.call?, inlined.parent);
        }
        Some(position)
    }

    /// Of the branch that enters it, or else of its first own.
    pub fn first_position(&self) -> Option<Position> {
        let entry =
            self.entry_edges().find_map(|edge| self.end_of(self.control.graph.source(edge)));
        entry.or_else(|| self.own_blocks.iter().find_map(|&node| self.end_of(node)))
    }

    /// Whether its own branches have no other position, as all of a macro has one.
    pub fn is_all_at(&self, position: Option<Position>) -> bool {
        self.own_blocks.iter().filter_map(|&node| self.end_of(node)).all(|at| Some(at) == position)
    }

    pub fn contains(&self, node: Node) -> bool {
        self.control.forest.contains(self.id, node)
    }

    pub fn header(&self) -> Node {
        self.control.forest.cycle(self.id).header
    }

    /// The edges by which it is entered.
    pub fn entry_edges(&self) -> impl Iterator<Item = Edge> {
        let graph = &self.control.graph;
        let arriving = self.own_blocks.iter().flat_map(|&node| graph.incoming(node));
        arriving.copied().filter(|&edge| !self.contains(graph.source(edge)))
    }

    /// The edges by which one of its blocks leaves it.
    pub fn exits_of(&self, node: Node) -> impl Iterator<Item = Edge> {
        let graph = &self.control.graph;
        graph.outgoing(node).iter().copied().filter(|&edge| !self.contains(graph.target(edge)))
    }

    /// How often the loop was left from the blocks that `is_test` picks.
    pub fn left_at(&self, counts: &Counts, is_test: impl Fn(Node) -> bool) -> u64 {
        let tests = self.own_blocks.iter().copied().filter(|&node| is_test(node));
        flow(counts, tests.flat_map(|node| self.exits_of(node)))
    }
}

pub fn flow(counts: &Counts, edges: impl Iterator<Item = Edge>) -> u64 {
    edges.fold(0, |sum, edge| sum.saturating_add(counts.edges[edge]))
}
