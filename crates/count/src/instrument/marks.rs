//! Gives each loop of Rust's IR a line of its own, so that a remark on it can be told from others.

use std::fmt::Write;

use llheat_ir::text;
use llheat_model::ControlFlow;
use memchr::memmem;

use super::edits::Edits;
use super::sources::Sources;
use super::{Error, support};

/// No file has so many lines.
const FIRST_LINE: u32 = 1 << 28;

pub struct Marked {
    pub text: Vec<u8>,
    loops: Vec<MarkedLoop>,
}

pub struct MarkedLoop {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Marked {
    /// The loop that a remark on that line is about.
    pub fn loop_at(&self, line: u32) -> Option<&MarkedLoop> {
        self.loops.get(line.checked_sub(FIRST_LINE)? as usize)
    }
}

pub fn mark_loops(ir: &[u8], sources: &Sources) -> Result<Marked, Error> {
    let (module, layout) = text::read_with_layout(ir)?;
    let files = sources.describe(None, &module.files);
    let (mut edits, mut loops, mut added, mut node) =
        (Edits::default(), Vec::new(), String::new(), support::first_free_node(ir));
    for (function, place) in module.functions.iter().zip(&layout.functions) {
        let attached = memmem::rfind(&ir[place.header.clone()], b"!dbg ");
        let Some(scope) = attached.and_then(|at| support::node_at(ir, place.header.start + at + 5))
        else {
            continue;
        };
        let control = ControlFlow::new(function);
        let mut is_marked = vec![false; function.blocks.len()];
        for (id, placed) in control.forest.ids().zip(llheat_weights::place_loops(
            llheat_weights::Cycle::all(function, &control),
            &files,
        )) {
            let Some(at) = placed.position else { continue };
            let latches = control.graph.predecessors(control.forest.cycle(id).header);
            for latch in latches.filter(|&from| {
                control.forest.contains(id, from) && !std::mem::replace(&mut is_marked[from], true)
            }) {
                // Of two attachments of one kind, the later holds.
                edits.insert(place.blocks[latch].terminator.end, format!(", !llvm.loop !{node}"));
            }
            let line = FIRST_LINE + loops.len() as u32;
            _ = writeln!(
                added,
                "!{node} = distinct !{{!{node}, !DILocation(line: {line}, scope: !{scope})}}"
            );
            loops.push(MarkedLoop {
                file: files[at.file.0 as usize].path.clone(),
                line: at.line,
                column: at.column,
            });
            node += 1;
        }
    }
    edits.insert(ir.len(), added);
    Ok(Marked { text: edits.apply(ir).map_err(Error::Layout)?, loops })
}
