//! Finds the source loop that each loop of the optimised IR was made of.

use llheat_flow::LoopId;
use llheat_ir::{Attributes, FrameId, Function, Position};
use llheat_model::machine::Role;
use llheat_model::{Body as Iteration, ControlFlow, Loop, Loops, Statement};
use llheat_weights::Cycle;
use rustc_hash::FxHashMap;

use super::{Context, families, statements, unrolling};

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
    pub may_fall_short: bool,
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

/// A function of the optimised IR.
pub struct Optimised<'a> {
    pub function: &'a Function,
    pub loops: Loops,
    /// For each of those.
    pub origins: Vec<Origin>,
    /// The innermost loop of each block.
    pub by_name: FxHashMap<&'a str, Option<LoopId>>,
}

impl<'a> Optimised<'a> {
    pub fn new(context: &Context, function: &'a Function) -> Self {
        let (loops, origins): (Loops, _) = match function.blocks.is_empty() {
            true => Default::default(),
            false => {
                let control = ControlFlow::new(function);
                let loops = Loops::new(function, &control);
                let origins = origins(context, function, &control, &loops);
                (loops, origins)
            }
        };
        let by_name = function
            .blocks
            .iter()
            .map(|block| &*block.name)
            .zip(loops.innermost.iter().copied())
            .collect();
        Self { function, loops, origins, by_name }
    }
}
