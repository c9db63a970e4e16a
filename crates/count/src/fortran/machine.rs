//! Prepares flang's IR for machine counts, with no change to the code that is made of it.
//!
//! The comments in assembly lead back only to blocks that have names, and an optimised loop leads
//! back to its statement only by the positions of its branches. Nor does flang ask for the
//! duplication factors that tell an unrolled loop's step.

use std::fmt::Write;
use std::ops::Range;

use llheat_flow::{LoopId, Node};
use llheat_ir::text::{self, Error, FunctionText};
use llheat_ir::{Function, Position};
use llheat_model::{Body, ControlFlow, LineColumn, Loops};
use memchr::memmem;
use rustc_hash::FxHashMap;

use super::{BareLoops, end_of_line};
use crate::instrument::edits::Edits;
use crate::instrument::sources::Sources;

const UNIT: &[u8] = b"!DICompileUnit(";
const DEBUG: &[u8] = b"!dbg !";

/// A loop as it was before the optimiser.
#[derive(Clone, Copy)]
pub struct Written {
    pub depth: u32,
    pub start: LineColumn,
    pub is_merged: bool,
}

/// For the position of each branch that ends or repeats a loop, that loop.
pub type Branches = FxHashMap<LineColumn, Written>;

struct Editor<'a> {
    ir: &'a [u8],
    edits: Edits,
    /// The text of each node of metadata, by its number.
    nodes: FxHashMap<u64, &'a str>,
    next_node: u64,
    new_nodes: String,
    branches: Branches,
}

pub fn for_machine_counts(ir: &[u8], sources: &Sources) -> Result<(Vec<u8>, Branches), Error> {
    let (module, layout) = text::read_with_layout(ir)?;
    let files = sources.describe(module.source_name.as_deref(), &module.files);
    let bare = BareLoops::new(&module.functions, &files);
    let nodes = FxHashMap::from_iter(memmem::find_iter(ir, b"\n!").filter_map(|at| {
        let line = str::from_utf8(&ir[at + 2..end_of_line(ir, at + 1)]).ok()?;
        line.split_once(" = ").and_then(|(number, node)| Some((number.parse().ok()?, node)))
    }));
    let (edits, new_nodes, branches) = Default::default();
    let next_node = nodes.keys().max().map_or(0, |last| last + 1);
    let mut editor = Editor { ir, edits, nodes, next_node, new_nodes, branches };
    for (function, place) in module.functions.iter().zip(&layout.functions) {
        let control = ControlFlow::new(function);
        let mut loops = Loops::new(function, &control);
        bare.place(&mut loops);
        editor.name_blocks(function, place, &loops);
        editor.note_branches(function, place, &control, &loops);
    }
    let Editor { mut edits, new_nodes, branches, .. } = editor;
    if let Some(at) = memmem::find(ir, UNIT) {
        edits.insert(at + UNIT.len(), "debugInfoForProfiling: true, ".into());
    }
    edits.insert(ir.len(), new_nodes);
    Ok((edits.apply(ir).unwrap_or_else(|_| ir.into()), branches))
}

impl Editor<'_> {
    fn digits_at(&self, at: usize) -> Range<usize> {
        at..at + self.ir[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// A loop that tests at its top gets the names that clang gives to a `for`.
    fn name_blocks(&mut self, function: &Function, place: &FunctionText, loops: &Loops) {
        let mut stems = vec!["block"; function.blocks.len()];
        for written in &loops.list {
            if let Body::AfterTest(body) = written.body {
                (stems[written.header], stems[body]) = ("for.cond", "for.body");
            }
        }
        // The entry has no label to carry a name.
        let blocks = function.blocks.iter().zip(stems).skip(1);
        let stems: FxHashMap<_, _> =
            blocks.map(|(block, stem)| (block.name.as_bytes(), stem)).collect();
        let mut at = place.header.end;
        while at < place.closing_brace {
            let digits = self.digits_at(at);
            if let Some(&stem) =
                stems.get(&self.ir[digits.clone()]).filter(|_| b"%\n".contains(&self.ir[at - 1]))
            {
                self.edits.insert(at, stem.into());
            }
            at += digits.len().max(1);
        }
    }

    /// All loops of an array statement have its position, so all but one are moved by some columns.
    fn note_branches(
        &mut self,
        function: &Function,
        place: &FunctionText,
        ControlFlow { graph, forest, .. }: &ControlFlow,
        loops: &Loops,
    ) {
        // LLVM's remarks are of the innermost, which therefore stays.
        let (mut seen, mut shifts) = (FxHashMap::default(), vec![0; loops.list.len()]);
        for (written, shift) in loops.list.iter().zip(&mut shifts).rev() {
            *shift = *seen.entry(written.position).and_modify(|count| *count += 1).or_insert(0);
        }
        let mut copies = FxHashMap::default();
        let in_loops = graph.nodes().filter_map(|node| Some((node, forest.innermost(node)?)));
        for (node, id) in in_loops.collect::<Vec<(Node, LoopId)>>() {
            let (written, branch) = (&loops.list[id], &function.blocks[node].terminator);
            let Some(start) = written.position else { continue };
            if shifts[id] > 0 {
                let own = &place.blocks[node];
                let code = own.start..end_of_line(self.ir, own.terminator.end - 1);
                self.shift(code, start, shifts[id], &mut copies);
            }
            let moved =
                |at: Position| (at.line, at.column + if at == start { shifts[id] } else { 0 });
            let own =
                Written { depth: written.depth, start: moved(start), is_merged: written.is_merged };
            let Some(at) = branch.position.map(moved) else { continue };
            if graph.successors(node).any(|next| !forest.contains(id, next)) {
                self.branches.insert(at, own);
            } else if graph.successors(node).any(|next| next == written.header) {
                self.branches.entry(at).or_insert(own);
            }
        }
    }

    /// Moves what stands at `start`. `copies` has the new node for each old one and distance.
    fn shift(
        &mut self,
        code: Range<usize>,
        start: Position,
        by: u32,
        copies: &mut FxHashMap<(u64, u32), u64>,
    ) {
        let place = |column| format!("(line: {}, column: {column},", start.line);
        for at in memmem::find_iter(&self.ir[code.clone()], DEBUG) {
            let digits = self.digits_at(code.start + at + DEBUG.len());
            let number =
                String::from_utf8_lossy(&self.ir[digits.clone()]).parse().unwrap_or(u64::MAX);
            let Some(node) = self.nodes.get(&number).filter(|it| it.contains(&place(start.column)))
            else {
                continue;
            };
            let copy = *copies.entry((number, by)).or_insert_with(|| {
                let moved = node.replacen(&place(start.column), &place(start.column + by), 1);
                _ = writeln!(self.new_nodes, "!{} = {moved}", self.next_node);
                self.next_node += 1;
                self.next_node - 1
            });
            self.edits.replace(digits, copy.to_string());
        }
    }
}
