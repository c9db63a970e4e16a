//! Works out how many source iterations one pass of a machine loop runs.
//!
//! A discriminator says how many times the code at a position was repeated. The IR and the
//! induction variable are further witnesses.

use llheat_flow::{LoopId, Node};
use llheat_ir::{Position, discriminator};
use llheat_model::ControlFlow;
use llheat_model::machine::Role;

use super::blocks::Step;
use super::copies::Finder;
use super::origins::Origin;
use super::target::Control;

/// How many dominators above a loop are searched for its guard.
const GUARD_REACH: usize = 4;

impl Finder<'_> {
    /// For a loop that no name leads from to the IR.
    pub fn step_without_origin(&self, own: &[Node]) -> Option<u32> {
        self.factors(own, |_, _| true).into_iter().all(|factor| factor == 1).then_some(1)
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
    pub fn step(&self, id: LoopId, own: &[Node], origin: &Origin) -> Option<u32> {
        let options = self.context.options;
        if origin.kind.is_vector() && (origin.stride.is_some() || origin.lanes == Some(0)) {
            return origin.stride;
        }
        let of_tests = self.factors(own, |_, at| origin.tests.contains(&at)).into_iter().max();
        let is_vector_access = |step: &Step, _| {
            let mix = self.context.target.mix(&self.context.listing.lines[step.lines.end - 1]);
            mix.vector_instructions > 0 && mix.bytes > 0
        };
        // Inner loops that were unrolled fully have larger factors than the loop's own code.
        let least = |factors: Vec<u32>| factors.into_iter().filter(|&factor| factor > 1).min();
        let factor = match origin.kind {
            Role::Remainder => return Some(1).filter(|_| origin.twins > 1 || of_tests <= Some(1)),
            // Unrolling a loop around it numbers its test too.
            Role::Scalar if !options.has_duplication_factors => {
                origin.named_step.filter(|&step| step == 1 || origin.twins == 1)?
            }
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
