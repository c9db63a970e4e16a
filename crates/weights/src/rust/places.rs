//! Finds the line of the user's, or of a dependency's, that each loop of optimised IR stands for.

use llheat_ir::{FrameId, Name, Position};
use llheat_model::{SourcePath, Statement};

use super::loops::{Written, around, is_merged, statement_of};
use crate::cycle::Cycle;

pub struct Placed {
    pub position: Option<Position>,
    /// The inlined call that holds that position.
    pub frame: Option<FrameId>,
    pub statement: Statement,
    /// The standard library's function that it is in, if its position is the call that leads there.
    pub within: Option<Name>,
    pub is_merged: bool,
}

/// `cycles` are all of one function's.
pub fn place_loops(mut cycles: Vec<Cycle>, sources: &[SourcePath]) -> Vec<Placed> {
    let Some(&Cycle { function, control, .. }) = cycles.first() else { return Vec::new() };
    let is_standard = |frame: Option<FrameId>| {
        let position =
            frame.map_or(function.position, |id| function.frames[id.index()].subprogram.position);
        position.is_none_or(|at| {
            sources[at.file.0 as usize].package.as_deref() == Some(SourcePath::STANDARD_LIBRARY)
        })
    };
    let mut found: Vec<(Option<Written>, Placed)> = Vec::new();
    for cycle in &mut cycles {
        let inner = cycle.frame;
        let outwards = std::iter::successors(Some(inner), |frame| {
            frame.map(|id| function.frames[id.index()].parent)
        });
        cycle.frame = outwards.clone().find(|&frame| !is_standard(frame)).unwrap_or(inner);
        let outer = std::iter::successors(control.forest.cycle(cycle.id).parent, |&id| {
            control.forest.cycle(id).parent
        });
        let is_shell = |id| {
            cycle.frame == inner
                && function.blocks[control.forest.cycle(id).header].is_split_off_header()
        };
        let outer = outer.skip_while(|&id| is_shell(id));
        let taken = Vec::from_iter(
            outer.filter(|&id| found[id].1.frame == cycle.frame).filter_map(|id| found[id].0),
        );
        let own_end = cycle.own_blocks.iter().find_map(|&node| cycle.end_of(node));
        // All of a `for` may seem to lie in its `next`, since only that has branches.
        let written = match cycle.frame == inner {
            true => statement_of(cycle, sources, &taken),
            false => around(own_end, sources)
                .filter(|it| it.has_in_head(own_end) && !taken.contains(it))
                .last(),
        };
        // The copies of one loop keep different inner frames, so the function that the user called names it.
        let called = outwards.take_while(|&frame| frame != cycle.frame).last().flatten();
        let adaptor = called.filter(|_| written.is_none());
        let placed = Placed {
            position: written.map(|written| written.start()).or(own_end),
            frame: cycle.frame,
            statement: written.map_or(Statement::Other, |written| written.text.statement),
            within: adaptor.map(|id| function.frames[id.index()].subprogram.name.clone()),
            is_merged: false,
        };
        found.push((written, placed));
    }
    let statements = Vec::from_iter(found.iter().map(|it| it.0));
    for (cycle, (written, placed)) in cycles.iter().zip(&mut found) {
        let Some(written) = written else { continue };
        let latches =
            control.graph.predecessors(cycle.header()).filter(|&from| cycle.contains(from));
        // A `loop` has no bound by which to unroll it, so one without a cycle has gone into this one.
        let has_lost_outer = around(Some(written.start()), sources).any(|outer| {
            outer.start() < written.start()
                && outer.text.statement == Statement::Other
                && !statements.contains(&Some(outer))
        });
        placed.is_merged = has_lost_outer
            || (latches.count() > 1 && is_merged(cycle, written, sources, &statements));
    }
    found.into_iter().map(|(_, placed)| placed).collect()
}
