//! Finds the statement that each cycle came from, and counts the times that its body began.

use std::cmp::Reverse;

use llheat_flow::{Edge, Node};
use llheat_ir::{FileId, Position, TerminatorKind, Test};
use llheat_model::{
    Body, ControlFlow, Counts, FunctionProfile, LineColumn, Loop, OwnSource, Quality, Reason,
    SourceLoop,
};

use crate::cycle::{Cycle, flow};

/// A loop of the text, in one of a module's files.
#[derive(Clone, Copy, PartialEq)]
struct Written {
    file: FileId,
    text: SourceLoop,
}

impl Written {
    fn has_before(&self, end: LineColumn, position: Option<Position>) -> bool {
        position.is_some_and(|at| {
            at.file == self.file && (self.text.start..end).contains(&(at.line, at.column))
        })
    }

    fn has(&self, position: Option<Position>) -> bool {
        self.has_before(self.text.end, position)
    }

    fn has_in_head(&self, position: Option<Position>) -> bool {
        self.has_before(self.text.body, position)
    }

    fn start(&self) -> Position {
        Position { file: self.file, line: self.text.start.0, column: self.text.start.1 }
    }
}

/// `sources` has the text of each of the module's files, if it is known.
pub fn refine_loops(profile: &mut FunctionProfile, sources: &[Option<&OwnSource>]) {
    let FunctionProfile { function, loops, counts, .. } = profile;
    let control = ControlFlow::new(function);
    let cycles = Cycle::all(function, &control);
    let mut found: Vec<Option<Written>> = Vec::new();
    for (cycle, described) in cycles.iter().zip(&loops.list) {
        let outer = std::iter::successors(described.parent, |&id| loops.list[id].parent);
        let taken: Vec<Written> = outer
            .filter(|&id| cycles[id].frame == cycle.frame)
            .filter_map(|id| found[id])
            .collect();
        found.push(statement_of(cycle, sources, &taken));
    }
    for ((cycle, described), written) in cycles.iter().zip(&mut loops.list).zip(&found) {
        described.frame = cycle.frame;
        let entry = cycle.entry_edges().find_map(|edge| cycle.end_of(control.graph.source(edge)));
        let first_end = || cycle.own_blocks.iter().find_map(|&node| cycle.end_of(node));
        described.position = written.map(|written| written.start()).or(entry).or_else(first_end);
        // An `async fn` asserts, in a cycle, that it is not polled after its end.
        if written.is_none()
            && function.blocks[described.header].terminator.test == Test::Always(false)
        {
            described.body = Body::Never;
        }
        if let Some(written) = written {
            described.statement = written.text.statement;
            described.is_merged = is_merged(cycle, written, sources, &found);
        }
        match (counts.as_mut(), written) {
            (Some(counts), Some(written)) => count(cycle, described, written, counts),
            (Some(counts), None) => count_without_text(cycle, described, counts),
            (None, _) => {}
        }
    }
}

/// The loops of the text that hold `position`, outermost first.
fn around(
    position: Option<Position>,
    sources: &[Option<&OwnSource>],
) -> impl Iterator<Item = Written> {
    let source = position.and_then(|at| Some((at.file, sources[at.file.0 as usize]?)));
    let all = source
        .into_iter()
        .flat_map(|(file, source)| source.loops.iter().map(move |&text| Written { file, text }));
    all.filter(move |written| written.has(position))
}

/// Finds the smallest loop of the text that holds most of the cycle's branches. It need not hold
/// all, as branches from macros may lie anywhere.
fn statement_of(
    cycle: &Cycle,
    sources: &[Option<&OwnSource>],
    taken: &[Written],
) -> Option<Written> {
    let ends: Vec<Option<Position>> =
        cycle.own_blocks.iter().map(|&node| cycle.end_of(node)).collect();
    let mut candidates: Vec<Written> = ends.iter().flat_map(|&end| around(end, sources)).collect();
    candidates.sort_by_key(Written::start);
    candidates.dedup();
    // A closure or a function may be written within a loop, and is no part of it.
    let definition = cycle.frame.map_or(cycle.function.position, |frame| {
        cycle.function.frames[frame.index()].subprogram.position
    });
    let encloses_definition = |written: &Written| {
        definition.is_some_and(|at| {
            at.file == written.file
                && (written.text.start.0 + 1..written.text.end.0).contains(&at.line)
        })
    };
    candidates.retain(|written| !taken.contains(written) && !encloses_definition(written));
    let held = |written: &Written| ends.iter().filter(|&&end| written.has(end)).count();
    candidates.into_iter().min_by_key(|written| (Reverse(held(written)), Reverse(written.start())))
}

/// Whether some way back to the header is that of another loop, which has no cycle of its own.
fn is_merged(
    cycle: &Cycle,
    written: &Written,
    sources: &[Option<&OwnSource>],
    found: &[Option<Written>],
) -> bool {
    let latches = cycle
        .control
        .graph
        .predecessors(cycle.header())
        .filter(|node| cycle.own_blocks.binary_search(node).is_ok());
    let latches: Vec<Node> = latches.collect();
    latches.iter().any(|&latch| {
        let end = cycle.end_of(latch);
        let is_inner =
            |inner: Written| inner.start() > written.start() && !found.contains(&Some(inner));
        let is_inlined = cycle.function.blocks[latch].terminator.frame != cycle.frame;
        around(end, sources).any(is_inner)
            || (is_inlined && written.has_in_head(end) && latches.len() > 1)
    })
}

fn count(cycle: &Cycle, described: &mut Loop, written: &Written, counts: &mut Counts) {
    let graph = &cycle.control.graph;
    let in_head = |node: Node| written.has_in_head(cycle.end_of(node));
    let left = cycle.left_at(counts, in_head);
    if !described.irreducible {
        let loop_counts = &mut counts.loops[cycle.id];
        loop_counts.iterations = Some(loop_counts.header_count.saturating_sub(left));
        return;
    }
    // An `.await` leaves the function, and the next poll re-enters the loop at a resume block, not
    // at its header.
    let is_first = |edge: &Edge| cycle.end_of(graph.source(*edge)) == Some(written.start());
    let top = cycle.entry_edges().find(is_first).map(|edge| graph.target(edge));
    let entries = flow(counts, cycle.entry_edges().filter(|&edge| Some(graph.target(edge)) == top));
    let resumes_head =
        |&edge: &Edge| Some(graph.target(edge)) != top && in_head(graph.target(edge));
    let resumed = flow(counts, cycle.entry_edges().filter(resumes_head));
    let header_count = top.map(|top| counts.blocks[top]);
    let loop_counts = &mut counts.loops[cycle.id];
    loop_counts.quality = loop_counts.quality.max(Quality::Inferred(Reason::Await));
    loop_counts.iterations =
        header_count.map(|count| count.saturating_add(resumed).saturating_sub(left));
    if let Some((top, header_count)) = top.zip(header_count) {
        (described.header, loop_counts.entries, loop_counts.header_count) =
            (top, entries, header_count);
        loop_counts.backedges = header_count.saturating_sub(entries);
    }
}

/// In the library, or in another crate's macro, a test on the loop's first line is its condition.
fn count_without_text(cycle: &Cycle, described: &Loop, counts: &mut Counts) {
    let line = |position: Option<Position>| position.map(|at| (at.file, at.line));
    let is_test = |&node: &Node| {
        let kind = cycle.function.blocks[node].terminator.kind;
        let stays = |next: Node| cycle.contains(next) && next != described.header;
        matches!(kind, TerminatorKind::Branch | TerminatorKind::Switch)
            && cycle.exits_of(node).next().is_some()
            && cycle.control.graph.successors(node).any(stays)
            && line(cycle.end_of(node)) == line(described.position)
    };
    let tests: Vec<Node> = cycle.own_blocks.iter().copied().filter(is_test).collect();
    // All of a macro has one position, and then nothing tells a condition from a `break`.
    let is_macro = cycle
        .own_blocks
        .iter()
        .all(|&node| cycle.end_of(node).is_none_or(|at| Some(at) == described.position));
    let left = cycle.left_at(counts, |node| tests.binary_search(&node).is_ok());
    let loop_counts = &mut counts.loops[cycle.id];
    let is_known = tests.is_empty() || !is_macro;
    loop_counts.iterations =
        (is_known && !described.irreducible).then(|| loop_counts.header_count.saturating_sub(left));
    if described.irreducible {
        loop_counts.quality = loop_counts.quality.max(Quality::Inferred(Reason::Await));
    }
}
