//! What LLVM did with a loop, by its machine copies or its remarks, and why a hot one runs little vector code.

use std::fmt;

use llheat_model::machine::Role;
use llheat_model::text::number;

use crate::machine::{LoopCopy, MachineLoops};
use crate::{Hotness, LoopRow, Rate};

/// A loop with less of the work or the time is not worth a word, unless LLVM's thresholds say so.
const HOT_SHARE: f64 = 0.01;
const LOW_VECTOR_SHARE: f64 = 0.5;

/// Each is `None` where it is not known, or the copies of the loop differ.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Optimised {
    /// 1 if it was not vectorised.
    pub vector_width: Option<u32>,
    pub interleave: Option<u32>,
    /// Of its scalar code.
    pub unroll: Option<Unroll>,
    /// Whether it has vector code that is not the loop vectoriser's.
    pub slp: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    By(u32),
    Full,
}

pub enum WhyScalar<'a> {
    /// With LLVM's reason, if there are remarks.
    NoVectorCopy(Option<&'a str>),
    /// The function that its busiest copy was inlined into has none.
    ScalarIn(&'a str),
    ShortTrips {
        step: u32,
    },
    Overlap {
        failed: u64,
        entries: u64,
    },
    OtherCheck,
}

impl WhyScalar<'_> {
    pub fn has_vector_copy(&self) -> bool {
        !matches!(self, Self::NoVectorCopy(_))
    }
}

impl fmt::Display for WhyScalar<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::NoVectorCopy(Some(reason)) => out.write_str(reason),
            Self::NoVectorCopy(None) => {
                out.write_str("LLVM made no vector copy; --remarks gives its reason")
            }
            Self::ScalarIn(function) => write!(out, "LLVM left its copy in {function} scalar"),
            Self::ShortTrips { step } => {
                write!(out, "its trips are shorter than the step of {step}")
            }
            Self::Overlap { failed, entries } => write!(
                out,
                "the overlap check failed in {} of {} entries",
                number(failed),
                number(entries)
            ),
            Self::OtherCheck => {
                out.write_str("a check before the vector copy chose the scalar one")
            }
        }
    }
}

impl MachineLoops {
    fn optimised(&self) -> Optimised {
        let is_known = self.copies.iter().all(|copy| copy.has_other_vectors.is_some());
        let is_vectorisers = |copy: &&LoopCopy| copy.role.is_vector() || copy.width.is_some();
        let main = self
            .copies
            .iter()
            .filter(is_vectorisers)
            .max_by_key(|copy| (copy.role == Role::Vector, copy.instructions));
        let scalar = || self.copies.iter().filter(|copy| !is_vectorisers(copy));
        Optimised {
            vector_width: main.map_or(is_known.then_some(1), |copy| copy.width),
            interleave: main
                .map_or(is_known.then_some(1), |copy| copy.step?.checked_div(copy.width?)),
            unroll: scalar().try_fold(1, |most, copy| Some(copy.step?.max(most))).map(Unroll::By),
            slp: is_known.then(|| scalar().any(|copy| copy.has_other_vectors == Some(true))),
        }
    }

    /// `None` if LLVM made no vector copy.
    fn why_bypassed(&self, entries: u64) -> Option<WhyScalar<'_>> {
        let (vector, scalar): (Vec<&LoopCopy>, Vec<_>) =
            self.copies.iter().partition(|copy| copy.role.is_vector());
        let busiest =
            scalar.iter().max_by_key(|copy| copy.instructions).filter(|_| !vector.is_empty())?;
        let steps =
            || vector.iter().filter(|copy| copy.function == busiest.function).map(|copy| copy.step);
        let Some(longest) = steps().max() else {
            return Some(WhyScalar::ScalarIn(&busiest.function));
        };
        let failed: u64 = vector.iter().map(|copy| copy.overlaps).sum();
        let iterations: u64 = scalar.iter().filter_map(|copy| copy.iterations).sum();
        let is_shorter = |step: &u32| iterations < entries.saturating_mul((*step).into());
        // An entry that got as far as the check is at least one step long.
        let shortest = steps().flatten().min().unwrap_or(1);
        Some(
            match (
                failed,
                steps().flatten().filter(is_shorter).min().or(longest.filter(is_shorter)),
            ) {
                (1.., None) => WhyScalar::Overlap { failed, entries },
                (1.., _) if failed.saturating_mul(2 * u64::from(shortest)) >= iterations => {
                    WhyScalar::Overlap { failed, entries }
                }
                (_, Some(step)) => WhyScalar::ShortTrips { step },
                (_, None) => WhyScalar::OtherCheck,
            },
        )
    }
}

impl LoopRow {
    /// The copies are what runs, so remarks only fill in.
    pub fn optimised(&self) -> Optimised {
        let made = self.machine.as_ref().map(MachineLoops::optimised).unwrap_or_default();
        let said = self.remarks.as_ref().map(|remarks| remarks.optimised).unwrap_or_default();
        Optimised {
            vector_width: made.vector_width.or(said.vector_width),
            interleave: made.interleave.or(said.interleave),
            unroll: made.unroll.or(said.unroll),
            slp: made.slp.or(said.slp),
        }
    }

    /// For a hot innermost loop of which most iterations run scalar.
    pub fn why_scalar(&self) -> Option<WhyScalar<'_>> {
        let mut shares = self.share.into_iter().chain(self.time.as_ref().map(|time| time.share));
        let is_hot = self.hotness() == Some(Hotness::Hot) || shares.any(|share| share >= HOT_SHARE);
        let counts = self.counts.as_ref().filter(|_| is_hot && self.is_innermost)?;
        let decision = self.remarks.as_ref().and_then(|remarks| remarks.decision.as_ref());
        let reason = decision
            .filter(|it| it.outcome != crate::calls::remarks::Outcome::Yes)
            .and_then(|it| it.reason.as_deref());
        let Optimised { vector_width, interleave, slp, .. } = self.optimised();
        let Some(machine) = &self.machine else {
            let step = vector_width
                .filter(|&width| width > 1)
                .zip(interleave)
                .map(|(width, count)| width * count);
            let longest =
                self.range().1.map(|max| max as f64).or(self.mean_trip().map(Rate::to_f64));
            let step = step.filter(|&step| longest.is_some_and(|trip| trip < step.into()));
            return step
                .map(|step| WhyScalar::ShortTrips { step })
                .or(reason.map(|reason| WhyScalar::NoVectorCopy(Some(reason))));
        };
        machine.vector_share().filter(|&share| share < LOW_VECTOR_SHARE)?;
        machine
            .why_bypassed(counts.entries)
            .or((slp != Some(true)).then_some(WhyScalar::NoVectorCopy(reason)))
    }
}
