//! Finds the statement that each cycle came from, and counts the times that its body began.

use std::cmp::Reverse;

use llheat_flow::{Edge, Node};
use llheat_ir::{FileId, Function, Position, TerminatorKind, Test};
use llheat_model::{
    Body, ControlFlow, Counts, FunctionProfile, LineColumn, Loop, Loops, Quality, Reason,
    SourceLoop, SourcePath,
};

use crate::cycle::{Cycle, flow};

/// How far past a test the start of the body is sought.
const MOST_STEPS: usize = 8;

/// A loop of the text, in one of a module's files.
#[derive(Clone, Copy, PartialEq)]
pub struct Written {
    file: FileId,
    pub text: SourceLoop,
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

    pub fn has_in_head(&self, position: Option<Position>) -> bool {
        self.has_before(self.text.body, position)
    }

    pub fn start(&self) -> Position {
        Position { file: self.file, line: self.text.start.0, column: self.text.start.1 }
    }
}

/// Gives each loop its statement and position. Returns its loop of the text, if it has one.
fn describe(cycles: &[Cycle], loops: &mut Loops, sources: &[SourcePath]) -> Vec<Option<Written>> {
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
        described.position =
            written.map(|written| written.start()).or_else(|| cycle.first_position());
        // An `async fn` asserts, in a cycle, that it is not polled after its end.
        if written.is_none()
            && cycle.function.blocks[described.header].terminator.test == Test::Always(false)
        {
            described.body = Body::Never;
        }
        if let Some(written) = written {
            described.statement = written.text.statement;
            described.is_merged = is_merged(cycle, written, sources, &found);
        }
    }
    found
}

/// Before counters go in: finds where each loop's iterations begin, if that is in one block.
pub fn describe_loops(
    function: &Function,
    control: &ControlFlow,
    loops: &mut Loops,
    sources: &[SourcePath],
) {
    let cycles = Cycle::all(function, control);
    let found = describe(&cycles, loops, sources);
    for ((cycle, described), written) in cycles.iter().zip(&mut loops.list).zip(found) {
        let tests = tests(cycle, described, written.as_ref()).filter(|_| !described.irreducible);
        if described.body != Body::Never {
            described.body =
                tests.and_then(|tests| body_after(cycle, &tests)).unwrap_or(Body::Unknown);
        }
    }
}

/// The first block past all the tests through which every iteration goes.
fn body_after(cycle: &Cycle, tests: &[Node]) -> Option<Body> {
    let ControlFlow { graph, forest, dominators } = cycle.control;
    let only_next = |&node: &Node| {
        let mut stays = graph.successors(node).filter(|&next| cycle.contains(next));
        stays.next().filter(|&next| {
            stays.next().is_none()
                && next != cycle.header()
                && forest.innermost(next) == Some(cycle.id)
        })
    };
    let latches = || graph.predecessors(cycle.header()).filter(|&from| cycle.contains(from));
    let is_start = |&node: &Node| {
        latches().all(|latch| dominators.dominates(node, latch))
            && !tests.iter().any(|&test| dominators.dominates(node, test))
    };
    let mut onwards = tests
        .iter()
        .flat_map(|test| std::iter::successors(only_next(test), only_next).take(MOST_STEPS));
    if tests.is_empty() { Some(Body::Header) } else { onwards.find(is_start).map(Body::AfterTest) }
}

/// With `has_counted_bodies`, only the loops without such a block lack their iterations.
pub fn refine_loops(
    profile: &mut FunctionProfile,
    sources: &[SourcePath],
    has_counted_bodies: bool,
) {
    let FunctionProfile { function, loops, counts, .. } = profile;
    let control = ControlFlow::new(function);
    // A damaged map may have other loops than its blocks make.
    if control.forest.len() != loops.list.len() {
        return;
    }
    let cycles = Cycle::all(function, &control);
    let found = describe(&cycles, loops, sources);
    let Some(counts) = counts else { return };
    for ((cycle, described), written) in cycles.iter().zip(&mut loops.list).zip(&found) {
        if has_counted_bodies && described.body != Body::Unknown {
            continue;
        }
        let left = tests(cycle, described, written.as_ref())
            .map(|tests| cycle.left_at(counts, |node| tests.binary_search(&node).is_ok()));
        let loop_counts = &mut counts.loops[cycle.id];
        loop_counts.iterations = left
            .filter(|_| !described.irreducible)
            .map(|left| loop_counts.header_count.saturating_sub(left));
        if described.irreducible {
            loop_counts.quality = loop_counts.quality.max(Quality::Inferred(Reason::Await));
            written.iter().zip(left).for_each(|(written, left)| {
                count_around_await(cycle, described, written, left, counts)
            });
        }
    }
}

/// The loops of the text that hold `position`, outermost first.
pub fn around(position: Option<Position>, sources: &[SourcePath]) -> impl Iterator<Item = Written> {
    let source = position.and_then(|at| Some((at.file, sources.get(at.file.0 as usize)?)));
    let all = source
        .into_iter()
        .flat_map(|(file, source)| source.loops.iter().map(move |&text| Written { file, text }));
    all.filter(move |written| written.has(position))
}

/// Finds the smallest loop of the text that holds most of the cycle's branches. It need not hold
/// all, as branches from macros may lie anywhere.
pub fn statement_of(cycle: &Cycle, sources: &[SourcePath], taken: &[Written]) -> Option<Written> {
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
pub fn is_merged(
    cycle: &Cycle,
    written: &Written,
    sources: &[SourcePath],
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

/// An `.await` leaves the function, and the next poll re-enters the loop at a resume block, not at its header.
fn count_around_await(
    cycle: &Cycle,
    described: &mut Loop,
    written: &Written,
    left: u64,
    counts: &mut Counts,
) {
    let graph = &cycle.control.graph;
    let in_head = |node: Node| written.has_in_head(cycle.end_of(node));
    let is_first = |edge: &Edge| cycle.end_of(graph.source(*edge)) == Some(written.start());
    let top = cycle.entry_edges().find(is_first).map(|edge| graph.target(edge));
    let entries = flow(counts, cycle.entry_edges().filter(|&edge| Some(graph.target(edge)) == top));
    let resumes_head =
        |&edge: &Edge| Some(graph.target(edge)) != top && in_head(graph.target(edge));
    let resumed = flow(counts, cycle.entry_edges().filter(resumes_head));
    let header_count = top.map(|top| counts.blocks[top]);
    let loop_counts = &mut counts.loops[cycle.id];
    loop_counts.iterations =
        header_count.map(|count| count.saturating_add(resumed).saturating_sub(left));
    if let Some((top, header_count)) = top.zip(header_count) {
        (described.header, loop_counts.entries, loop_counts.header_count) =
            (top, entries, header_count);
        loop_counts.backedges = header_count.saturating_sub(entries);
    }
}

/// The blocks of its condition that can leave it, in order. `None` if they cannot be told from its body.
fn tests(cycle: &Cycle, described: &Loop, written: Option<&Written>) -> Option<Vec<Node>> {
    let exiting =
        cycle.own_blocks.iter().copied().filter(|&node| cycle.exits_of(node).next().is_some());
    if let Some(written) = written {
        return Some(exiting.filter(|&node| written.has_in_head(cycle.end_of(node))).collect());
    }
    // In the library, or in another crate's macro, a test on the loop's first line is its condition.
    let line = |position: Option<Position>| position.map(|at| (at.file, at.line));
    let is_test = |&node: &Node| {
        let kind = cycle.function.blocks[node].terminator.kind;
        let stays = |next: Node| cycle.contains(next) && next != described.header;
        matches!(kind, TerminatorKind::Branch | TerminatorKind::Switch)
            && cycle.control.graph.successors(node).any(stays)
            && line(cycle.end_of(node)) == line(described.position)
    };
    let tests: Vec<Node> = exiting.filter(is_test).collect();
    // All of a macro has one position, and then nothing tells a condition from a `break`.
    (tests.is_empty() || !cycle.is_all_at(described.position)).then_some(tests)
}
