//! Finds the loop of the optimised IR that each machine loop was made of, and what the optimiser did to it.
//!
//! The comments in the assembly name IR blocks.

use llheat_flow::{LoopId, Node};
use llheat_ir::Function;
use llheat_model::machine::{MachineLoop, Role};
use llheat_model::{Body as Iteration, ControlFlow, Loop, Loops, Statement};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::blocks::Body;
use super::origins::Optimised;
use super::plan::Plan;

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
        let ir = Optimised::new(self.context, function);
        let Optimised { origins, by_name, .. } = &ir;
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
            // The back end may give a nest one header, which then sees the iterations of both.
            let is_merged = own.iter().any(|&node| {
                let from = by_name.get(self.body.blocks[node].ir_name).copied().flatten();
                from.filter(|from| !kept.contains(from))
                    .zip(origin)
                    .is_some_and(|(from, origin)| origins[from].position != origin.position)
            });
            let body = match is_merged {
                true => Iteration::Unknown,
                false => self.iteration(id, own, step, made_of[id], &ir),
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

    /// Where the iterations of the loop `id` begin. It has the blocks `own`, and is `made_of` a loop of `ir`.
    fn iteration(
        &self,
        id: LoopId,
        own: &[Node],
        step: Option<u32>,
        made_of: Option<LoopId>,
        ir: &Optimised,
    ) -> Iteration {
        let (
            ControlFlow { graph, forest, .. },
            Optimised { function, loops: ir_loops, origins, by_name },
        ) = (self.control, ir);
        let (cycle, origin) = (forest.cycle(id), made_of.map(|from| &origins[from]));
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
        let ir_loop = made_of.map(|from| &ir_loops.list[from]);
        let starts_outside = made_of.is_some_and(|from| {
            let top = by_name.get(self.body.blocks[cycle.header].ir_name);
            let around = |&top| std::iter::successors(top, |&it: &LoopId| ir_loops.list[it].parent);
            top.is_some_and(|top| around(top).all(|it| it != from))
        });
        let labelled = own.iter().filter(|&&node| self.body.blocks[node].offset == 0);
        // Tail merging may have led a guard into the loop's own test. The IR's header still begins each iteration.
        let past_merged_test = ir_loop
            .filter(|written| !written.irreducible && step == Some(1))
            .filter(|_| labelled.count() == 2 || starts_outside)
            .and_then(|written| named(written.header))
            .filter(|&top| cycle.irreducible || top != cycle.header);
        match origin.map(|origin| origin.body) {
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
        }
    }

    fn has_vector_code(&self, blocks: &[Node]) -> bool {
        let steps =
            blocks.iter().flat_map(|&node| &self.body.steps[self.body.blocks[node].steps.clone()]);
        steps
            .flat_map(|step| step.instructions(&self.context.listing.lines))
            .any(|line| self.context.target.mix(line).vector_instructions > 0)
    }
}
