//! The loops of machine code, which are what the optimiser left of the loops as written.

use std::ops::Range;

use llheat_flow::Forest;

use super::{Heat, Row, heat_of};
use crate::code::Blocks;

#[derive(Clone, Debug, Default)]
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
pub fn mark(blocks: &Blocks, forest: &Forest, rows: &mut [Row]) -> Vec<Loop> {
    let (mut loops, indices) = skeletons(blocks, forest);
    for node in blocks.graph.nodes() {
        let Some(index) = forest.innermost(node).map(|id| indices[id]) else { continue };
        let span = blocks.spans[node].clone();
        rows[span.clone()].iter_mut().for_each(|row| row.in_loop = Some(index));
        loops[index].include(&span, span.len(), heat_of(&rows[span.clone()]));
    }
    for index in (0..loops.len()).rev() {
        let Loop { span, parent, instructions, heat, .. } = loops[index].clone();
        if let Some(parent) = parent {
            loops[parent].include(&span, instructions, heat);
        }
    }
    loops
}

/// Loops with nothing in them yet, and for each of the forest's the index of the one that stands for it.
///
/// Where every handler of an interpreter jumps to every other, the forest peels off one handler at
/// each level. Such a nest is one loop to a reader.
pub fn skeletons(blocks: &Blocks, forest: &Forest) -> (Vec<Loop>, Vec<usize>) {
    let (mut loops, mut indices): (Vec<Loop>, Vec<usize>) = Default::default();
    for cycle in forest.ids().map(|id| forest.cycle(id)) {
        let parent = cycle.parent.map(|id| indices[id]);
        let is_peeled =
            cycle.irreducible && cycle.parent.is_some_and(|id| forest.cycle(id).irreducible);
        if let Some(parent) = parent.filter(|_| is_peeled) {
            indices.push(parent);
            continue;
        }
        indices.push(loops.len());
        let span = blocks.spans[cycle.header].clone();
        let depth = parent.map_or(1, |parent| loops[parent].depth + 1);
        loops.push(Loop { header: span.start, span, parent, depth, ..Loop::default() });
    }
    (loops, indices)
}

impl Loop {
    pub fn include(&mut self, span: &Range<usize>, instructions: usize, heat: Heat) {
        self.span = self.span.start.min(span.start)..self.span.end.max(span.end);
        self.instructions += instructions;
        self.heat += heat;
    }
}
