//! Finds the source loop that each machine loop was made of, and what the optimiser did to it.
//!
//! The comments in the assembly name IR blocks, and the optimised IR says where their loops were
//! written. A discriminator says how many times the code at a position was repeated.

use llheat_flow::{LoopId, Node};
use llheat_ir::{FrameId, Function, Position, discriminator};
use llheat_model::machine::{MachineLoop, Role};
use llheat_model::{Body as Iteration, ControlFlow, Loop, Loops, Statement};
use rustc_hash::FxHashMap;

use super::Context;
use super::blocks::{Body, Step};
use super::plan::Plan;
use super::target::Control;

/// How many dominators above a loop are searched for its guard.
const GUARD_REACH: usize = 4;

/// A loop of the optimised IR.
struct Origin {
    position: Option<Position>,
    /// Whether that is known to be the position of its keyword.
    has_start: bool,
    statement: Statement,
    frame: Option<FrameId>,
    /// What its header's name says. `Scalar` may yet turn out to be unrolled.
    kind: Role,
    /// The positions of the branches that repeat or end it.
    tests: Vec<Position>,
    /// The same for the copies among which one entry of the source loop chooses.
    family: usize,
    /// How many of its kind the function has of one source loop in one inlined call.
    twins: usize,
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

fn origins(
    context: &Context,
    function: &Function,
    ControlFlow { graph, forest, .. }: &ControlFlow,
    loops: &Loops,
) -> Vec<Origin> {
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
            position: by_test
                .map_or(written.position, |latch| latch.position)
                .map(|at| context.with_file_id(at)),
            has_start: marked.is_some() || (by_test.is_some() && kind == Role::Scalar),
            statement,
            frame: marked
                .map(|latch| latch.loop_frame)
                .or(by_test.map(|latch| latch.frame))
                .unwrap_or(header.frame),
            kind,
            tests: latches
                .filter_map(|latch| latch.position)
                .chain(written.position)
                .map(|at| context.with_file_id(at))
                .collect(),
            family: 0,
            twins: 0,
        }
    };
    let mut origins: Vec<Origin> = forest.ids().zip(&loops.list).map(origin).collect();
    adopt(&mut origins, loops);
    // Copies stand together. A second one of a kind comes from unrolling or unswitching what is around them.
    let (mut families, mut twins) = (FxHashMap::default(), FxHashMap::default());
    for (at, origin) in origins.iter_mut().enumerate() {
        let (family, kinds) = families
            .entry((origin.position, origin.frame, loops.list[at].parent))
            .or_insert((at, Vec::new()));
        if kinds.contains(&origin.kind) || origin.position.is_none() {
            (*family, *kinds) = (at, Vec::new());
        }
        kinds.push(origin.kind);
        origin.family = *family;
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

        let describe = |id: LoopId| {
            let (cycle, own, origin) =
                (forest.cycle(id), &own_blocks[id], made_of[id].map(|from| &origins[from]));
            let family =
                origin.map_or(std::slice::from_ref(&id), |origin| &families[&origin.family]);
            let has_vector_copy = family.iter().any(|&other| {
                made_of[other].is_some_and(|from| origins[from].kind == Role::Vector)
            });
            let step = origin.and_then(|origin| self.step(id, own, origin));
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
            let ir_loop = made_of[id].map(|from| &ir_loops.list[from]);
            let body = match ir_loop.map(|written| written.body) {
                // A pass that leaves in its middle has done only some of its iterations.
                _ if cycle.irreducible || (step != Some(1) && exiting.count() > 1) => {
                    Iteration::Unknown
                }
                Some(Iteration::AfterTest(block)) => {
                    named(block).map_or(Iteration::Unknown, Iteration::AfterTest)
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
                is_merged: false,
                traced_to: None,
            };
            let headers = || family.iter().map(|&other| forest.cycle(other).header);
            let mut above =
                std::iter::successors(Some(cycle.header), |&node| dominators.immediate(node));
            let copy = MachineLoop {
                role,
                step: step.or(origin.is_none().then_some(1)),
                written_in: origin
                    .and_then(|origin| function.inline_stack(origin.frame).next())
                    .map(|frame| frame.subprogram.name.clone()),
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

    /// The duplication factors of the instructions of `blocks` that are `wanted`.
    fn factors(&self, blocks: &[Node], wanted: impl Fn(&Step, Position) -> bool) -> Vec<u32> {
        let steps =
            blocks.iter().flat_map(|&node| &self.body.steps[self.body.blocks[node].steps.clone()]);
        let steps = steps
            .filter(|step| self.context.position(step.location).is_some_and(|at| wanted(step, at)));
        steps.map(|step| discriminator::duplication(step.location.discriminator)).collect()
    }

    /// The source iterations in one pass.
    fn step(&self, id: LoopId, own: &[Node], origin: &Origin) -> Option<u32> {
        let options = self.context.options;
        let of_tests = self.factors(own, |_, at| origin.tests.contains(&at)).into_iter().max();
        let is_vector_access = |step: &Step, _| {
            let mix = self.context.target.mix(&self.context.listing.lines[step.lines.end - 1]);
            mix.vector_instructions > 0 && mix.bytes > 0
        };
        // Inner loops that were unrolled fully have larger factors than the loop's own code.
        let least = |factors: Vec<u32>| factors.into_iter().filter(|&factor| factor > 1).min();
        let factor = match origin.kind {
            Role::Remainder => return Some(1).filter(|_| origin.twins > 1 || of_tests <= Some(1)),
            _ if !options.has_duplication_factors => return None,
            Role::Scalar => {
                of_tests.or(least(self.factors(own, |_, _| true)).is_none().then_some(1))?
            }
            // An older vectoriser leaves its own factor out of the loop's test.
            _ => of_tests
                .filter(|&factor| factor > 1 && options.llvm_version >= 19)
                .or_else(|| least(self.factors(own, is_vector_access)))?,
        };
        let around = if factor == 1 || origin.twins == 1 {
            1
        } else {
            self.unrolled_around(id, origin, factor)?
        };
        let step = Some(factor / around).filter(|&step| {
            factor.is_multiple_of(around) && (step > 1 || origin.kind == Role::Scalar)
        })?;
        // The induction variable is a second witness, unless it counts passes.
        let stride = self.plan.inductions[id].map(|induction| induction.stride.amount);
        stride
            .is_none_or(|stride| {
                (-8..=1).contains(&stride) || stride.unsigned_abs().is_multiple_of(step.into())
            })
            .then_some(step)
    }

    /// Unrolling a loop around it has multiplied its factors too, and that of its guard. Twins also
    /// come from unswitching, which multiplies nothing.
    fn unrolled_around(&self, id: LoopId, origin: &Origin, factor: u32) -> Option<u32> {
        let ControlFlow { forest, dominators, .. } = self.control;
        let above = std::iter::successors(Some(forest.cycle(id).header), |&node| {
            dominators.immediate(node)
        });
        let outside = above
            .skip(1)
            .take(GUARD_REACH)
            .filter(|&node| forest.innermost(node) == forest.cycle(id).parent);
        let guards = self.factors(&Vec::from_iter(outside), |step, at| {
            matches!(step.control, Control::Branch(_)) && origin.tests.contains(&at)
        });
        let twins = origin.twins as u32;
        match () {
            () if guards.contains(&twins)
                || (guards.is_empty() && origin.kind == Role::Scalar && factor == twins) =>
            {
                Some(twins)
            }
            () => guards.into_iter().min(),
        }
    }
}
