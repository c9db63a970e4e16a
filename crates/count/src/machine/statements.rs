//! Holds the loops of optimised IR against the statements of the source.

use llheat_flow::Node;
use llheat_ir::{FrameId, Position, TerminatorKind};
use llheat_model::machine::Role;
use llheat_model::{Body, ControlFlow, LineColumn, SourceLoop, Statement};
use llheat_weights::Cycle;

use super::origins::Origin;
use super::{Context, keywords};
use crate::instrument::sources::compiled_text;

fn statements_in<'a>(context: &'a Context, at: Position) -> &'a [SourceLoop] {
    let source = &context.sources[at.file.0 as usize];
    match context.options.sources.rust {
        Some(_) => &source.loops,
        None => context.statements[at.file.0 as usize].get_or_init(|| {
            compiled_text(source).map(|text| keywords::loops_in(&text)).unwrap_or_default()
        }),
    }
}

/// Gives each loop that has lost its mark the innermost statement that holds all of its branches,
/// or else the first code of all its blocks: a merged branch may stand anywhere.
pub fn find_keywords(origins: &mut [Origin], context: &Context, cycles: &[Cycle]) {
    // Inner loops come first, so that an outer one does not take their statements.
    let mut taken: Vec<Vec<(Option<Position>, Option<FrameId>)>> = vec![Vec::new(); origins.len()];
    for cycle in cycles.iter().rev() {
        let (id, parent) = (cycle.id, cycle.control.forest.cycle(cycle.id).parent);
        let is_split = |cycle: &Cycle| {
            origins[id].statement != Statement::Other
                && cycle.function.blocks[cycle.header()].is_split_off_header()
        };
        let holder = |places: &mut dyn Iterator<Item = Position>| {
            let places =
                Vec::from_iter(places.filter(|at| at.line > 0).map(|at| context.with_file_id(at)));
            let first = *places.first()?;
            let statements = statements_in(context, first);
            let place = |it: &SourceLoop| {
                (Some(Position { line: it.start.0, column: it.start.1, ..first }), cycle.frame)
            };
            let holds = |it: &&SourceLoop| {
                places.iter().all(|at| {
                    at.file == first.file && (it.start..it.end).contains(&(at.line, at.column))
                })
            };
            let is_parents = |it: &&SourceLoop| {
                std::iter::successors(parent, |&at| cycle.control.forest.cycle(at).parent).any(
                    |at| {
                        origins[at].is_marked
                            && !is_split(&cycles[at])
                            && (origins[at].position, origins[at].frame) == place(it)
                    },
                )
            };
            let before = &statements[..statements.partition_point(|it| it.start.0 <= first.line)];
            let is_free = |it: &&SourceLoop| is_split(cycle) || !taken[id].contains(&place(it));
            let found = before.iter().rev().filter(holds).find(is_free);
            found.filter(|it| !is_parents(it)).map(|it| (place(it), it.statement))
        };
        let own = || cycle.own_blocks.iter().copied();
        let branches = own().filter(|&node| cycle.control.graph.outgoing(node).len() > 1);
        let found = (!origins[id].is_marked && origins[id].kind == Role::Scalar).then(|| {
            holder(&mut branches.filter_map(|node| cycle.end_of(node)))
                .or_else(|| holder(&mut own().filter_map(|node| cycle.start_of(node))))
        });
        if let Some((place, statement)) = found.flatten() {
            let origin = &mut origins[id];
            (origin.position, origin.frame) = place;
            (origin.statement, origin.has_start) = (statement, true);
        }
        parent
            .into_iter()
            .for_each(|parent| taken[parent].push((origins[id].position, origins[id].frame)));
    }
}

/// A loop is the outermost of those that its exits ended before the optimiser; an inner one may have
/// been unrolled into it.
pub fn find_in_fortran(origins: &mut [Origin], context: &Context, cycles: &[Cycle]) {
    for (origin, cycle) in origins.iter_mut().zip(cycles) {
        // Its body has moved above its test, into which an `exit` may have been folded.
        if origin.body == Body::Header && is_unrotated(cycle) {
            origin.body = Body::Unknown;
        }
        let outermost = |is_wanted: &dyn Fn(Node) -> bool| {
            let branches = cycle.own_blocks.iter().filter(|&&node| is_wanted(node));
            let found = branches.filter_map(|&node| {
                let branch = &cycle.function.blocks[node].terminator;
                let at = branch.position?;
                Some((
                    context.options.fortran_branches.get(&(at.line, at.column))?,
                    at,
                    branch.frame,
                ))
            });
            found.min_by_key(|&(written, _, frame)| (frame, written.depth))
        };
        let is_latch =
            |node| cycle.control.graph.successors(node).any(|next| next == cycle.header());
        let found = outermost(&|node| cycle.exits_of(node).next().is_some())
            .or_else(|| outermost(&is_latch));
        let Some((written, at, frame)) = found else { continue };
        let (line, column) = written.start;
        origin.position = Some(context.with_file_id(Position { line, column, ..at }));
        (origin.frame, origin.has_start, origin.is_merged) = (frame, true, written.is_merged);
        let latches = cycle.own_blocks.iter().filter(|&&node| is_latch(node));
        let tests = latches.filter_map(|&node| cycle.function.blocks[node].terminator.position);
        origin.tests = tests.chain([at]).map(|at| context.with_file_id(at)).collect();
    }
}

/// Whether its header is still the block of its condition.
fn is_unrotated(cycle: &Cycle) -> bool {
    let header = &cycle.function.blocks[cycle.header()].name;
    (header.starts_with("for.cond") || header.starts_with("while.cond"))
        && !header.contains(".preheader")
        && !header.contains(".cleanup")
}

/// Where rotation has left a part of a loop's condition at its top, the header also runs when that fails.
pub fn find_bodies(origins: &mut [Origin], context: &Context, cycles: &[Cycle]) {
    for (origin, cycle) in origins.iter_mut().zip(cycles) {
        let ControlFlow { graph, dominators, .. } = cycle.control;
        let is_latch = |node| graph.successors(node).any(|next| next == cycle.header());
        let mut tests = Vec::from_iter(cycle.own_blocks.iter().copied().filter(|&node| {
            let kind = cycle.function.blocks[node].terminator.kind;
            matches!(kind, TerminatorKind::Branch | TerminatorKind::Switch)
                && !is_latch(node)
                && cycle.exits_of(node).next().is_some()
        }));
        let is_unrotated = is_unrotated(cycle);
        let is_open = origin.body == Body::Header
            && origin.frame == cycle.frame
            && (is_unrotated || !tests.is_empty());
        let Some(at) = origin.position.filter(|_| is_open && origin.within.is_none()) else {
            continue;
        };
        let mut statements = statements_in(context, at).iter();
        let Some(statement) = statements.find(|it| it.start == (at.line, at.column)) else {
            continue;
        };
        let lies_in = |part: std::ops::Range<LineColumn>, place: Option<Position>| {
            place
                .map(|it| context.with_file_id(it))
                .is_some_and(|it| it.file == at.file && part.contains(&(it.line, it.column)))
        };
        let in_body = |place| lies_in(statement.body..statement.end, place);
        let in_condition = |node| lies_in(statement.start..statement.body, cycle.end_of(node));
        tests.retain(|&node| in_condition(node));
        if tests.is_empty() {
            let ends_here = |node| in_condition(node) && cycle.exits_of(node).next().is_some();
            if is_unrotated && cycle.own_blocks.iter().any(|&node| ends_here(node)) {
                // A `break` may have been folded into that test.
                origin.body =
                    if statement.ends_by_condition { Body::Backedge } else { Body::Unknown };
            }
            continue;
        }
        let latches =
            Vec::from_iter(graph.predecessors(cycle.header()).filter(|&from| cycle.contains(from)));
        let above =
            std::iter::successors(latches.first().copied(), |&node| dominators.immediate(node));
        let past_tests =
            above.take_while(|&node| !tests.iter().any(|&test| dominators.dominates(node, test)));
        let first = past_tests.last().filter(|&first| {
            cycle.own_blocks.binary_search(&first).is_ok()
                && latches.iter().all(|&latch| dominators.dominates(first, latch))
        });
        let (after, before): (Vec<Node>, Vec<Node>) = cycle
            .own_blocks
            .iter()
            .partition(|&&node| first.is_some_and(|first| dominators.dominates(first, node)));
        let has_body_after =
            after.iter().any(|&node| in_body(cycle.start_of(node)) || in_body(cycle.end_of(node)));
        let has_branch_before = before.iter().any(|&node| in_body(cycle.end_of(node)));
        origin.body = match first {
            Some(first) if has_body_after && !has_branch_before => Body::AfterTest(first),
            _ if !has_body_after && in_body(cycle.start_of(cycle.header())) => Body::Header,
            _ => Body::Unknown,
        };
    }
}
