//! Makes up for what flang's IR does not say of its loops.
//!
//! Flang marks no loop, names no block, and drops each block that would only jump.

mod bare;
mod machine;

use llheat_flow::LoopId;
use llheat_ir::text::{self, Error};
use llheat_model::{ControlFlow, Loops};
use memchr::memmem;

use crate::instrument::edits::Edits;
pub(crate) use bare::BareLoops;
pub use machine::{Branches, for_machine_counts};

/// Gives a block of its own to each body that opens with a loop, so that its trips can be counted there.
pub fn for_source_counts(ir: &[u8]) -> Result<Vec<u8>, Error> {
    let ((module, layout), mut edits) = (text::read_with_layout(ir)?, Edits::default());
    for (function, place) in module.functions.iter().zip(&layout.functions) {
        let control = ControlFlow::new(function);
        let loops = Loops::new(function, &control);
        for id in (0..loops.list.len()).map(LoopId::new) {
            let Some(inner) = loops.opening_loop(id) else { continue };
            let header = loops.list[inner].header;
            let mut entries = control.graph.predecessors(header);
            let Some(test) = entries.find(|&from| !control.forest.contains(inner, from)) else {
                continue;
            };
            let (name, branch) = (format!("llheat.body.{}", id.index()), &place.blocks[test]);
            let targets =
                function.blocks[test].terminator.successors.iter().zip(&branch.successors);
            for (_, label) in targets.filter(|&(&target, _)| target == header.0) {
                edits.replace(label.clone(), format!("%{name}"));
            }
            let (own, source) =
                (&place.blocks[header], format!(" %{} ]", function.blocks[test].name));
            for at in memmem::find_iter(&ir[own.start..own.terminator.start], &source) {
                edits.replace(own.start + at..own.start + at + source.len(), format!(" %{name} ]"));
            }
            let jump = format!("\n\n{name}:\n  br label %{}", function.blocks[header].name);
            edits.insert(end_of_line(ir, branch.terminator.start), jump);
        }
    }
    Ok(edits.apply(ir).unwrap_or_else(|_| ir.into()))
}

fn end_of_line(text: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length)
}
