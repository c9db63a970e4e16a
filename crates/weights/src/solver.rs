//! Tries one way after another to get counts from a function's weights, the most exact first.

use llheat_flow::{Edge, Node};
use llheat_ir::Attributes;
use llheat_model::{Cause, Counts, Estimate, Imbalance, Loops, Reason};

use crate::balance;
use crate::encoding::{Bias, Observed, WeightEncoding};
use crate::equations::{Assume, Equations};
use crate::front_end_errors::FrontEndErrors;
use crate::inference::{self, Constraints, Inference};
use crate::inlined::{self, RepeatedWeights};
use crate::propagation::Solution;

pub struct Solver<'a> {
    pub equations: &'a Equations<'a>,
    pub inference: Inference<'a>,
    pub observed: Observed,
    pub encoding: WeightEncoding,
    pub repeated: &'a RepeatedWeights,
    pub loops: &'a Loops,
    /// The frequencies that follow from the weights as probabilities, solved on first use.
    pub estimate: &'a dyn Fn() -> Option<&'a Estimate>,
}

impl Solver<'_> {
    pub fn solve(&self) -> Solution {
        let mut found = self.first_consistent();
        if let Some(counts) = &mut found.counts
            && self.encoding.bias == Bias::PlusOne
        {
            let arms = self.front_end_errors().in_initialisers().into_iter();
            counts.mark_blocks_inferred(arms.map(|arm| (arm, Reason::FrontEnd)));
        }
        found
    }

    fn first_consistent(&self) -> Solution {
        let propagated = self.equations.propagate(&self.observed, Assume::NoUnwinding);
        if let Some(found) = self.solution_from(&self.observed, &propagated, Assume::NoUnwinding) {
            return found.inferred_if(!self.are_weights_unscaled(), Reason::Overflow);
        }
        let mut imbalances =
            balance::imbalances(self.equations, &self.observed, propagated.unreachable);
        let solved = self.without_front_end_errors(&imbalances);
        if let Some((found, cause)) = solved.or_else(|| self.without_other_errors()) {
            imbalances.iter_mut().for_each(|imbalance| imbalance.cause = cause);
            return Solution { imbalances, ..found };
        }
        self.blame_scaling(&mut imbalances);
        let is_scaled = imbalances.iter().all(|imbalance| imbalance.cause == Cause::Scaled);
        let reason = if is_scaled { Reason::Overflow } else { Reason::Unbalanced };
        Solution { imbalances, ..self.infer().inferred_if(true, reason) }
    }

    /// Whether no count has wrapped, and weights that are large enough to have been divided are
    /// shown not to have been. A divided count of 1 reads as 0 under one encoding, and as 1 under
    /// the other.
    fn are_weights_unscaled(&self) -> bool {
        let Observed { divisors, edges, has_wrapped, .. } = &self.observed;
        let is_pinned = |node: Node| {
            let outgoing = self.equations.graph.outgoing(node).iter();
            outgoing.filter(|&&edge| edges[edge].is_some_and(|count| count > 0)).count() > 1
        };
        let is_undivided = |&(node, divisor): &(Node, u64)| {
            divisor == 1 && self.encoding.is_established && is_pinned(node)
        };
        !has_wrapped && divisors.iter().all(is_undivided)
    }

    fn blame_scaling(&self, imbalances: &mut [Imbalance]) {
        let divisors = &self.observed.divisors;
        // Each weight lost less than its divisor, and the entry count may be off by twice that.
        let most_lost = |&(node, divisor): &(Node, u64)| {
            u128::from(divisor) * (self.equations.graph.outgoing(node).len() as u128 + 1)
        };
        let rounding: u128 = divisors.iter().map(most_lost).sum();
        let has_unknown_divisor = divisors.iter().any(|&(_, divisor)| divisor == 1);
        // Dividing only lowers a count, so it explains nothing unless the lower side was divided.
        let graph = self.equations.graph;
        let is_divided = graph.reached(divisors.iter().map(|&(node, _)| node), |edge| {
            graph.outgoing(graph.target(edge)).iter().all(|&it| self.observed.edges[it].is_none())
        });
        let is_lower_side_divided = |it: &Imbalance| {
            // The entry count may have been rescaled to suit divided weights.
            it.block.0 == 0
                || match it.inflow < it.outflow {
                    true => graph.predecessors(it.block).any(|from| is_divided[from]),
                    false => is_divided[it.block],
                }
        };
        let explained = imbalances.iter_mut().filter(|it| {
            it.amount() <= rounding || has_unknown_divisor && is_lower_side_divided(it)
        });
        explained.for_each(|imbalance| imbalance.cause = Cause::Scaled);
    }

    fn front_end_errors(&self) -> FrontEndErrors<'_> {
        let Equations { function, graph, .. } = self.equations;
        FrontEndErrors { function, graph, observed: &self.observed }
    }

    /// Tries without the weights that clang is known to get wrong.
    fn without_front_end_errors(&self, imbalances: &[Imbalance]) -> Option<(Solution, Cause)> {
        if self.encoding.is_optimised || self.encoding.is_sampled {
            return None;
        }
        let front_end_errors = self.front_end_errors();
        let mut edges = front_end_errors.guards(imbalances);
        let guards = edges.len();
        if self.encoding.bias == Bias::PlusOne {
            edges.extend(front_end_errors.miscounted(imbalances));
        }
        let found = self.attempt(&self.without(&edges)?, Assume::NoUnwinding)?;
        // Without block names, an error of the front end looks like what a pass may have done.
        let is_sure = edges.len() == guards
            || front_end_errors.has_names()
            || front_end_errors.function.attributes.contains(Attributes::OPT_NONE);
        let found = found.inferred_if(!self.are_weights_unscaled(), Reason::Overflow);
        Some((found.inferred_if(!is_sure, Reason::FrontEnd), Cause::FrontEnd))
    }

    /// The observed counts without those of `edges`. `None` if there are none to leave out.
    fn without(&self, edges: &[Edge]) -> Option<Observed> {
        let mut observed = (!edges.is_empty()).then(|| self.observed.clone())?;
        edges.iter().for_each(|&edge| observed.edges[edge] = None);
        Some(observed)
    }

    /// Tries without each of the things that are known to be wrong at times.
    fn without_other_errors(&self) -> Option<(Solution, Cause)> {
        let Self { equations: Equations { function, graph, .. }, observed, encoding, .. } = self;
        let without_entries = self.without_entry_count(observed);
        if without_entries.as_ref().is_some_and(|(_, cause)| *cause != Cause::Damage) {
            return without_entries;
        }
        let may_unwind =
            |edge: Edge| observed.edges[edge].is_none() && self.equations.is_unwinding(edge);
        if graph.edges().any(may_unwind)
            && let Some(found) = self.attempt(observed, Assume::Nothing)
        {
            return Some((found.inferred_if(true, Reason::NoReturn), Cause::Unwinding));
        }
        if encoding.is_optimised || encoding.is_sampled || !observed.divisors.is_empty() {
            return None;
        }
        let by_excess = || {
            self.without_branches(&inlined::by_excess(
                function,
                graph,
                observed,
                (self.estimate)()?,
                self.repeated,
            ))
        };
        let without_inlined =
            self.without_branches(&inlined::by_origin(function)).or_else(by_excess);
        without_inlined.map(|found| (found, Cause::Inlined)).or(without_entries)
    }

    /// Solves the function with the weights of `branches` taken as probabilities only.
    fn without_branches(&self, branches: &[Node]) -> Option<Solution> {
        let edges = branches.iter().flat_map(|&node| self.equations.graph.outgoing(node));
        let mut observed = self.without(&edges.copied().collect::<Vec<_>>())?;
        let mut found = self.attempt(&observed, Assume::NoUnwinding).or_else(|| {
            let (found, cause) = self.without_entry_count(&observed)?;
            (cause != Cause::Damage).then_some(found)
        })?;
        // The equations leave the inlined code undetermined. Its probabilities say more, if they
        // agree with the other counts.
        let solved = found.counts.as_mut()?;
        observed.entries = Some(solved.blocks[0]);
        let from_estimate = (self.estimate)()
            .and_then(|estimate| self.inference.spread_estimate(solved.blocks[0], estimate));
        if let Some(flow) = from_estimate
            .filter(|flow| self.inference.keeps_all(&observed, Assume::NoUnwinding, flow))
        {
            let Counts { blocks, edges, mut loops, .. } = self.counts(&flow);
            loops.iter_mut().zip(&solved.loops).for_each(|(new, old)| new.quality = old.quality);
            (solved.blocks, solved.edges, solved.loops) = (blocks, edges, loops);
        }
        Some(found)
    }

    fn without_entry_count(&self, observed: &Observed) -> Option<(Solution, Cause)> {
        let graph = self.equations.graph;
        if !self.encoding.may_rescale_entries() || !observed.divisors.is_empty() {
            return None;
        }
        let found =
            self.attempt(&Observed { entries: None, ..observed.clone() }, Assume::NoUnwinding)?;
        let is_plausible = self.could_be_rescaled(found.counts.as_ref()?);
        // A lone branch balances whatever its weights are, so it proves nothing.
        let has_weights =
            |&node: &Node| graph.outgoing(node).iter().any(|&edge| observed.edges[edge].is_some());
        let is_sure =
            is_plausible && graph.nodes().filter(has_weights).count() >= 2 && !observed.has_wrapped;
        let cause = if is_plausible { Cause::EntryRescaled } else { Cause::Damage };
        Some((found.inferred_if(!is_sure, Reason::Unbalanced), cause))
    }

    /// IR PGO scales the entry count by the error of LLVM's frequencies. Those are off by up to an
    /// eighth from rounding, by more where a loop nears 2^31 trips, and by any amount in an
    /// irreducible loop.
    fn could_be_rescaled(&self, counts: &Counts) -> bool {
        let (given, solved) = (self.observed.entries.unwrap_or(0), counts.blocks[0]);
        let largest = counts.blocks.iter().copied().max().unwrap_or(0);
        let is_near = given.abs_diff(solved) <= 1 + solved / 8 + (largest >> 30);
        given > 0 && (is_near || self.loops.list.iter().any(|written| written.irreducible))
    }

    /// The last resort: the nearest counts that conserve flow, or else the entry count times the
    /// estimated frequencies.
    fn infer(&self) -> Solution {
        let Self { equations, inference, observed, encoding, .. } = self;
        let as_counts = || {
            // Beside a loop of 2^32 trips, a rescaled entry count is mostly LLVM's error.
            let is_rescaled = encoding.may_rescale_entries() && !observed.divisors.is_empty();
            let entries = observed.entries.filter(|_| !is_rescaled);
            let (entries_are_firm, calls_may_not_return) =
                (!encoding.is_sampled, !encoding.is_sampled);
            let constraints =
                Constraints { assume: Assume::NoUnwinding, entries_are_firm, calls_may_not_return };
            inference.repair_counts(&Observed { entries, ..observed.clone() }, constraints)
        };
        let nearest = (!encoding.is_optimised).then(as_counts);
        let are_counts = nearest.as_ref().is_some_and(|flow| {
            encoding.is_sampled
                || observed.has_wrapped
                || inference::is_near(equations.graph, observed, flow)
        });
        let entries =
            equations.function.entry_count.filter(|&count| count > 0 || encoding.is_optimised);
        let from_estimate = entries
            .filter(|_| !are_counts)
            .and_then(|entries| inference.spread_estimate(entries, (self.estimate)()?));
        let is_from_estimate = from_estimate.is_some();
        let flow = from_estimate.or(nearest).unwrap_or_else(as_counts);
        Solution { is_from_estimate, ..Solution::of(self.counts(&flow)) }
    }
}
