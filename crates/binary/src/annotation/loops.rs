//! The loops of machine code, which are what the optimiser left of the loops as written.

use std::ops::Range;

use llheat_flow::{Dominators, Forest, LoopId};

use super::{Heat, Row};
use crate::code::Blocks;

#[derive(Clone, Debug)]
pub struct Loop {
    /// The row at which each pass begins.
    pub header: usize,
    /// From its first row to its last. Rows of other code may lie between them.
    pub span: Range<usize>,
    pub parent: Option<usize>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// This and `heat` include the loops nested in it, but not the functions that it calls.
    pub instructions: usize,
    pub heat: Heat,
}

/// Finds the loops, and tells each row which one it is in.
pub fn mark(blocks: &Blocks, rows: &mut [Row]) -> Vec<Loop> {
    let forest = Forest::new(&blocks.graph, &Dominators::new(&blocks.graph));
    let empty = |id| {
        let cycle = forest.cycle(id);
        let span = blocks.spans[cycle.header].clone();
        let (parent, depth) = (cycle.parent.map(LoopId::index), cycle.depth);
        Loop { header: span.start, span, parent, depth, instructions: 0, heat: Heat::default() }
    };
    let mut loops: Vec<Loop> = forest.ids().map(empty).collect();
    for node in blocks.graph.nodes() {
        let Some(id) = forest.innermost(node) else { continue };
        let span = blocks.spans[node].clone();
        rows[span.clone()].iter_mut().for_each(|row| row.in_loop = Some(id.index()));
        loops[id].include(&span, span.len(), rows[span.clone()].iter().map(|row| row.heat).sum());
    }
    for id in forest.ids().rev() {
        let Loop { span, parent, instructions, heat, .. } = loops[id].clone();
        if let Some(parent) = parent {
            loops[parent].include(&span, instructions, heat);
        }
    }
    loops
}

impl Loop {
    fn include(&mut self, span: &Range<usize>, instructions: usize, heat: Heat) {
        self.span = self.span.start.min(span.start)..self.span.end.max(span.end);
        self.instructions += instructions;
        self.heat += heat;
    }
}
