//! Reads clang's loops in code that was inlined and simplified before the profile was applied.

use llheat_outline::{Body, Control, Counted, Statement};

use crate::cycle::Cycle;

pub fn restate(counted: &mut Counted) {
    let Counted { function, loops, counts, .. } = counted;
    let control = Control::new(function);
    for (cycle, written) in Cycle::all(function, &control).iter().zip(&mut loops.list) {
        written.frame = cycle.frame;
        // The body's first block goes when it is empty, and so only the test is left to go by.
        let starts_with_test = matches!(written.statement, Statement::For | Statement::While)
            && function.blocks[written.header].name.contains(".cond");
        if let Some(counts) =
            counts.as_mut().filter(|_| starts_with_test && written.body == Body::Header)
        {
            let left = cycle.left_at(counts, |node| {
                written.position.is_some() && cycle.end_of(node) == written.position
            });
            let tally = &mut counts.loops[cycle.id];
            tally.iterations = Some(tally.header_count.saturating_sub(left));
        }
    }
}
