//! Reads clang's loops in code that was inlined and simplified before the profile was applied.

use llheat_model::{Body, ControlFlow, FunctionProfile, Node, Statement};

use crate::cycle::Cycle;

pub fn refine_loops(profile: &mut FunctionProfile) {
    let FunctionProfile { function, loops, counts, .. } = profile;
    let control = ControlFlow::new(function);
    for (cycle, written) in Cycle::all(function, &control).iter_mut().zip(&mut loops.list) {
        // Code of the caller's may have moved into the loop, but its own branches tell where it is from.
        let mut ends = cycle.own_blocks.iter().map(|&node| &function.blocks[node].terminator);
        if let Some(end) =
            ends.find(|end| end.position.is_some() && end.position == written.position)
        {
            cycle.frame = end.frame;
        }
        written.frame = cycle.frame;
        // The body's first block goes when it is empty, and so only the test is left to go by.
        let starts_with_test = matches!(written.statement, Statement::For | Statement::While)
            && function.blocks[written.header].name.contains(".cond");
        if let Some(counts) =
            counts.as_mut().filter(|_| starts_with_test && written.body == Body::Header)
        {
            let is_at_start = |node| cycle.end_of(node) == written.position;
            let is_macro = cycle.is_all_at(written.position);
            let left = cycle.left_at(counts, |node| {
                written.position.is_some()
                    && is_at_start(node)
                    && !(is_macro && is_of_an_if(cycle, node))
            });
            let loop_counts = &mut counts.loops[cycle.id];
            loop_counts.iterations = Some(loop_counts.header_count.saturating_sub(left));
        }
    }
}

/// Whether a block comes after an `if` of the body, or leads to one's parts.
fn is_of_an_if(cycle: &Cycle, node: Node) -> bool {
    let inside = cycle.control.graph.successors(node).filter(|&next| cycle.contains(next));
    inside.chain([node]).any(|block| cycle.function.blocks[block].name.starts_with("if."))
}
