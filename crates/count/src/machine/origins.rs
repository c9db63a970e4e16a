//! Finds the source loop that each machine loop was made of, and what the optimiser did to it.
//!
//! The comments in the assembly name IR blocks, and the optimised IR says where their loops were
//! written.

use llheat_flow::{LoopId, Node};
use llheat_ir::{Attributes, FrameId, Function, Position};
use llheat_model::machine::{MachineLoop, Role};
use llheat_model::{Body as Iteration, ControlFlow, Loop, Loops, Statement};
use llheat_weights::Cycle;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::blocks::Body;
use super::plan::Plan;
use super::{families, statements, unrolling};

/// A loop of the optimised IR.
pub struct Origin {
    pub position: Option<Position>,
    /// Whether that is known to be the position of its keyword.
    pub has_start: bool,
    /// Whether its `!llvm.loop` says so.
    pub is_marked: bool,
    pub is_merged: bool,
    pub statement: Statement,
    /// Where its iterations begin.
    pub body: Iteration,
    pub frame: Option<FrameId>,
    pub within: Option<llheat_ir::Name>,
    /// What its header's name says. `Scalar` may yet turn out to be unrolled.
    pub kind: Role,
    /// The positions of the branches that repeat or end it.
    pub tests: Vec<Position>,
    /// The same for the copies among which one entry of the source loop chooses.
    pub family: usize,
    /// How many of its kind the function has of one source loop in one inlined call.
    pub twins: usize,
    /// The commonest number among its vectors. It is 0 if they are scalable.
    pub lanes: Option<u32>,
    /// By how much its index grows in a pass.
    pub stride: Option<u32>,
    /// The step that the names in the IR show.
    pub named_step: Option<u32>,
    /// Whether a pass may do fewer iterations than its step: it leaves in its middle, or masks its tail.
    may_fall_short: bool,
    /// Whether it has what a mask for its tail is made of.
    may_have_mask: bool,
}

fn kind_of(header: &str) -> Role {
    match () {
        () if header.contains("vec.epilog.vector.body") => Role::VectorEpilogue,
        () if header.contains("vector.body") => Role::Vector,
        () if header.contains(".prol") || header.contains(".epil") => Role::Remainder,
        () => Role::Scalar,
    }
}

fn statement_of(header: &str) -> Statement {
    let keywords = [("for.", Statement::For), ("while.", Statement::While), ("do.", Statement::Do)];
    keywords
        .into_iter()
        .find(|(start, _)| header.starts_with(start))
        .map_or(Statement::Other, |(_, statement)| statement)
}

/// The vectoriser and the unroller give their new loops no start, so those take that of their original.
fn adopt(origins: &mut [Origin], loops: &Loops) {
    let mut originals: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (at, origin) in origins.iter().enumerate().filter(|(_, origin)| origin.has_start) {
        origin.tests.iter().for_each(|test| {
            originals
                .entry((loops.list[at].parent, origin.frame, test.file, test.line))
                .or_default()
                .push(at)
        });
    }
    for at in 0..origins.len() {
        let copy = &origins[at];
        let Some(&test) =
            copy.tests.first().filter(|_| !copy.has_start && copy.kind != Role::Scalar)
        else {
            continue;
        };
        let candidates = originals
            .get(&(loops.list[at].parent, copy.frame, test.file, test.line))
            .into_iter()
            .flatten();
        let original = candidates.min_by_key(|&&other| {
            (!origins[other].tests.contains(&test), other.abs_diff(at), other < at)
        });
        (origins[at].position, origins[at].statement) = original
            .map_or((Some(test), Statement::Other), |&other| {
                (origins[other].position, origins[other].statement)
            });
    }
}

/// A loop's first code may be the guard of an inner loop, and LoopSimplify places a common latch
/// there too. Such code has the inner loop's duplication factors.
fn drop_inner_tests(origins: &mut [Origin], loops: &Loops) {
    for (inner, written) in loops.list.iter().enumerate() {
        let Some(outer) = written.parent else { continue };
        let own = origins[outer].tests.iter().filter(|test| !origins[inner].tests.contains(test));
        let own = Vec::from_iter(own.copied());
        // The loops of one macro share their position.
        if !own.is_empty() {
            origins[outer].tests = own;
        }
    }
}

fn commonest_lanes(blocks: &[&llheat_ir::VectorBlock]) -> Option<u32> {
    let mut counts: FxHashMap<u16, u32> = FxHashMap::default();
    blocks
        .iter()
        .flat_map(|own| &own.lanes)
        .for_each(|&(lanes, count)| *counts.entry(lanes).or_default() += count);
    counts
        .into_iter()
        .max_by_key(|&(lanes, count)| (count, std::cmp::Reverse(lanes)))
        .map(|(lanes, _)| lanes.into())
}

fn origins(
    context: &Context,
    function: &Function,
    control: &ControlFlow,
    loops: &Loops,
) -> Vec<Origin> {
    let ControlFlow { graph, forest, .. } = control;
    let mut vectors = vec![Vec::new(); forest.len()];
    for own in &function.vector_blocks {
        loops.innermost[own.block as usize].into_iter().for_each(|id| vectors[id].push(own));
    }
    let (mut leaves_early, mut has_lane_mask) =
        (vec![false; forest.len()], vec![false; forest.len()]);
    for (node, id) in graph.nodes().filter_map(|node| Some((node, forest.innermost(node)?))) {
        let mut next = graph.successors(node);
        leaves_early[id] |= next.clone().any(|next| !forest.contains(id, next))
            && !next.any(|next| next == forest.cycle(id).header);
        let mut callees =
            function.blocks[node].calls.iter().filter_map(|call| call.callee.symbol());
        has_lane_mask[id] |= callees.any(|symbol| symbol.starts_with("llvm.get.active.lane.mask"));
    }
    let named_steps = unrolling::named_steps(function, control);
    let origin = |(id, written): (LoopId, &Loop)| {
        let header = &function.blocks[written.header];
        let latches = graph
            .predecessors(written.header)
            .filter(|&from| forest.contains(id, from))
            .map(|from| &function.blocks[from].terminator);
        let (marked, placed) = (
            latches.clone().find(|latch| latch.loop_start.is_some()),
            latches.clone().find(|latch| latch.position.is_some()),
        );
        let kind = kind_of(&header.name);
        let statement = statement_of(&header.name);
        // Newer vectorisers also take the start from the original, whose test is at its keyword.
        let by_test = placed.filter(|_| {
            marked.is_none()
                && (kind != Role::Scalar || matches!(statement, Statement::For | Statement::While))
        });
        Origin {
            position: marked
                .and_then(|latch| latch.loop_start)
                .or(by_test.map_or(written.position, |latch| latch.position))
                .map(|at| context.with_file_id(at)),
            is_marked: marked.is_some(),
            is_merged: false,
            // Without clang's names any early exit might be a test. The source text decides that.
            body: if written.body == Iteration::Unknown { Iteration::Header } else { written.body },
            has_start: marked.is_some() || (by_test.is_some() && kind == Role::Scalar),
            statement,
            frame: marked
                .map(|latch| latch.loop_frame)
                .or(by_test.map(|latch| latch.frame))
                .unwrap_or(header.frame),
            within: None,
            kind,
            tests: latches
                .filter_map(|latch| latch.position)
                .chain(written.position)
                .map(|at| context.with_file_id(at))
                .collect(),
            family: 0,
            twins: 0,
            lanes: commonest_lanes(&vectors[id]),
            stride: vectors[id]
                .iter()
                .find(|own| own.block == written.header.0)
                .and_then(|own| own.stride),
            named_step: named_steps[id],
            may_fall_short: leaves_early[id] || has_lane_mask[id],
            may_have_mask: kind.is_vector()
                && vectors[id].iter().any(|own| own.has_unsigned_compare),
        }
    };
    let mut origins: Vec<Origin> = forest.ids().zip(&loops.list).map(origin).collect();
    let cycles = Cycle::all(function, control);
    if context.options.sources.rust.is_some() {
        for (origin, placed) in origins
            .iter_mut()
            .zip(llheat_weights::place_loops(Cycle::all(function, control), &context.sources))
        {
            origin.position = placed.position.map(|at| context.with_file_id(at));
            (origin.frame, origin.statement, origin.within, origin.is_merged) =
                (placed.frame, placed.statement, placed.within, placed.is_merged);
        }
    } else {
        match function.attributes.contains(Attributes::IS_FORTRAN) {
            true => statements::find_in_fortran(&mut origins, context, &cycles),
            false => statements::find_keywords(&mut origins, context, &cycles),
        }
        adopt(&mut origins, loops);
    }
    if !function.attributes.contains(Attributes::IS_FORTRAN) {
        statements::find_bodies(&mut origins, context, &cycles);
    }
    let has_remainder = families::assign(&mut origins, function, control);
    drop_inner_tests(&mut origins, loops);
    let mut twins = FxHashMap::default();
    for (origin, has_remainder) in origins.iter_mut().zip(has_remainder) {
        origin.may_fall_short |= origin.may_have_mask && !has_remainder;
        *twins.entry((origin.position, origin.frame, origin.kind)).or_insert(0) += 1;
    }
    origins
        .iter_mut()
        .for_each(|origin| origin.twins = twins[&(origin.position, origin.frame, origin.kind)]);
    origins
}

pub struct Finder<'a> {
    pub context: &'a Context<'a>,
    pub body: &'a Body<'a>,
    pub control: &'a ControlFlow,
    pub plan: &'a Plan,
}

impl Finder<'_> {
    pub fn describe(&self, written: Option<&Function>) -> (Loops, Vec<MachineLoop>) {
        let ControlFlow { graph, forest, dominators } = self.control;
        let innermost: Vec<_> = graph.nodes().map(|node| forest.innermost(node)).collect();
        let mut own_blocks = vec![Vec::new(); forest.len()];
        graph
            .nodes()
            .for_each(|node| innermost[node].into_iter().for_each(|id| own_blocks[id].push(node)));
        let none = Function::default();
        let function = written.filter(|_| !forest.is_empty()).unwrap_or(&none);
        let (ir_loops, origins) = match function.blocks.is_empty() {
            true => Default::default(),
            false => {
                let control = ControlFlow::new(function);
                let loops = Loops::new(function, &control);
                let origins = origins(self.context, function, &control, &loops);
                (loops, origins)
            }
        };
        let by_name: FxHashMap<&str, Option<LoopId>> = function
            .blocks
            .iter()
            .map(|block| &*block.name)
            .zip(ir_loops.innermost.iter().copied())
            .collect();
        // Tail duplication mixes in blocks of other loops, so the blocks vote.
        let made_of = forest.ids().map(|id| {
            let mut votes: FxHashMap<LoopId, usize> = FxHashMap::default();
            for &node in own_blocks[id].iter().filter(|&&node| self.body.blocks[node].offset == 0) {
                let weight = if node == forest.cycle(id).header { 3 } else { 2 };
                by_name
                    .get(self.body.blocks[node].ir_name)
                    .into_iter()
                    .flatten()
                    .for_each(|&from| *votes.entry(from).or_default() += weight);
            }
            votes.into_iter().max_by_key(|&(from, votes)| (votes, from)).map(|(from, _)| from)
        });
        let made_of: Vec<Option<LoopId>> = made_of.collect();
        let mut families: FxHashMap<usize, Vec<LoopId>> = FxHashMap::default();
        forest.ids().for_each(|id| {
            made_of[id]
                .into_iter()
                .for_each(|from| families.entry(origins[from].family).or_default().push(id))
        });

        let kept: FxHashSet<LoopId> = made_of.iter().flatten().copied().collect();

        let describe = |id: LoopId| {
            let (cycle, own, origin) =
                (forest.cycle(id), &own_blocks[id], made_of[id].map(|from| &origins[from]));
            let family =
                origin.map_or(std::slice::from_ref(&id), |origin| &families[&origin.family]);
            let has_vector_copy = family.iter().any(|&other| {
                made_of[other].is_some_and(|from| origins[from].kind == Role::Vector)
            });
            let step = origin
                .map_or_else(|| self.step_without_origin(own), |origin| self.step(id, own, origin));
            let role = match origin.map_or(Role::Scalar, |origin| origin.kind) {
                // The vectoriser may only have interleaved it.
                Role::Vector if !self.has_vector_code(own) => Role::Unrolled,
                Role::Scalar if step > Some(1) => Role::Unrolled,
                Role::Scalar if has_vector_copy => Role::Remainder,
                kind => kind,
            };
            let named = |from: Node| {
                own.iter().copied().find(|&node| {
                    self.body.blocks[node].offset == 0
                        && function.blocks[from].name == self.body.blocks[node].ir_name
                })
            };
            let exiting = own
                .iter()
                .filter(|&&node| graph.successors(node).any(|next| !forest.contains(id, next)));
            let mut after_header = graph.successors(cycle.header);
            let tests_at_top = after_header.clone().any(|next| !forest.contains(id, next))
                && !after_header.any(|next| next == cycle.header);
            let ir_loop = made_of[id].map(|from| &ir_loops.list[from]);
            // Tail merging may have led a guard into the loop's own test. The IR's header still begins each iteration.
            let starts_outside = made_of[id].is_some_and(|from| {
                let top = by_name.get(self.body.blocks[cycle.header].ir_name);
                let around =
                    |&top| std::iter::successors(top, |&it: &LoopId| ir_loops.list[it].parent);
                top.is_some_and(|top| around(top).all(|it| it != from))
            });
            // The back end may give a nest one header, which then sees the iterations of both.
            let is_merged = own.iter().any(|&node| {
                let from = by_name.get(self.body.blocks[node].ir_name).copied().flatten();
                from.filter(|from| !kept.contains(from))
                    .zip(origin)
                    .is_some_and(|(from, origin)| origins[from].position != origin.position)
            });
            let labelled = own.iter().filter(|&&node| self.body.blocks[node].offset == 0);
            let past_merged_test = ir_loop
                .filter(|written| !written.irreducible && step == Some(1))
                .filter(|_| labelled.count() == 2 || starts_outside)
                .and_then(|written| named(written.header))
                .filter(|&top| cycle.irreducible || top != cycle.header);
            let body = match origin.map(|origin| origin.body) {
                _ if is_merged => Iteration::Unknown,
                Some(Iteration::Header) if past_merged_test.is_some() => {
                    past_merged_test.map_or(Iteration::Unknown, Iteration::AfterTest)
                }
                // A pass that leaves in its middle has done only some of its iterations.
                _ if cycle.irreducible
                    || starts_outside
                    || (step != Some(1)
                        && (exiting.count() > 1
                            || origin.is_some_and(|origin| origin.may_fall_short))) =>
                {
                    Iteration::Unknown
                }
                Some(Iteration::AfterTest(block)) => {
                    named(block).map_or(Iteration::Unknown, Iteration::AfterTest)
                }
                Some(Iteration::Backedge) => match ir_loop.and_then(|it| named(it.header)) {
                    Some(top) if top == cycle.header && step == Some(1) => Iteration::Backedge,
                    _ => Iteration::Unknown,
                },
                Some(Iteration::Unknown) => Iteration::Unknown,
                // Tail merging may have made one test, at the top, of the guard and the latch.
                _ if tests_at_top && origin.is_some_and(|origin| !origin.may_fall_short) => {
                    Iteration::Unknown
                }
                _ => Iteration::Header,
            };
            let first_position = || {
                own.iter()
                    .flat_map(|&node| &self.body.steps[self.body.blocks[node].steps.clone()])
                    .find_map(|step| self.context.position(step.location))
            };
            let written = Loop {
                header: cycle.header,
                parent: cycle.parent,
                depth: cycle.depth,
                irreducible: cycle.irreducible,
                statement: origin.map_or(Statement::Other, |origin| origin.statement),
                position: origin.and_then(|origin| origin.position).or_else(first_position),
                body,
                bound: None,
                frame: None,
                is_merged: is_merged || origin.is_some_and(|origin| origin.is_merged),
                traced_to: None,
                staged: None,
            };
            let headers = || family.iter().map(|&other| forest.cycle(other).header);
            let mut above =
                std::iter::successors(Some(cycle.header), |&node| dominators.immediate(node));
            let copy = MachineLoop {
                role,
                step,
                width: origin.filter(|origin| origin.kind.is_vector()).and_then(
                    |origin| match role {
                        Role::Unrolled => Some(1),
                        _ => origin.lanes.filter(|&lanes| {
                            lanes > 0 && step.is_none_or(|step| step % lanes == 0)
                        }),
                    },
                ),
                has_other_vectors: origin
                    .map(|origin| !origin.kind.is_vector() && origin.lanes.is_some()),
                written_in: origin
                    .and_then(|origin| function.inline_stack(origin.frame).next())
                    .map(|frame| frame.subprogram.name.clone()),
                within: origin.and_then(|origin| origin.within.clone()),
                family: family[0].0,
                choice: above
                    .find(|&node| headers().all(|header| dominators.dominates(node, header)))
                    .unwrap_or(cycle.header)
                    .0,
                tracking: self.plan.tracking[id],
            };
            (written, copy)
        };
        let (list, copies) = forest.ids().map(describe).unzip();
        (Loops { list, innermost }, copies)
    }

    fn has_vector_code(&self, blocks: &[Node]) -> bool {
        let steps =
            blocks.iter().flat_map(|&node| &self.body.steps[self.body.blocks[node].steps.clone()]);
        steps
            .flat_map(|step| step.instructions(&self.context.listing.lines))
            .any(|line| self.context.target.mix(line).vector_instructions > 0)
    }
}
