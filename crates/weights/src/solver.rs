//! Tries one way after another to get counts from a function's weights, the most exact first.

use llheat_flow::{Edge, Node};
use llheat_ir::Traits;
use llheat_model::{Cause, Counts, Estimate, Imbalance, Loops, Reason};

use crate::balance;
use crate::closing::Found;
use crate::equations::{Assume, Equations};
use crate::inlined::{self, Twins};
use crate::mend::{self, Mender, Trust};
use crate::reading::{Encoding, Observed, Reading};
use crate::slips::Slips;

pub struct Solver<'a> {
    pub equations: &'a Equations<'a>,
    pub mender: Mender<'a>,
    pub observed: Observed,
    pub reading: Reading,
    pub twins: &'a Twins,
    pub loops: &'a Loops,
    /// The frequencies that the weights give as odds. They are solved when first asked for.
    pub odds: &'a dyn Fn() -> Option<&'a Estimate>,
}

impl Solver<'_> {
    pub fn solve(&self) -> Found {
        let mut found = self.first_that_fits();
        if let Some(counts) = &mut found.counts
            && self.reading.encoding == Encoding::PlusOne
        {
            let arms = self.slips().in_initialisers().into_iter();
            counts.mark_blocks_inferred(arms.map(|arm| (arm, Reason::FrontEnd)));
        }
        found
    }

    fn first_that_fits(&self) -> Found {
        let propagated = self.equations.propagate(&self.observed, Assume::NoUnwinding);
        if let Some(found) = self.close(&self.observed, &propagated, Assume::NoUnwinding) {
            return found.inferred_if(!self.are_weights_whole(), Reason::Overflow);
        }
        let mut imbalances =
            balance::imbalances(self.equations, &self.observed, propagated.stranded);
        let closed = self.close_without_slips(&imbalances);
        if let Some((found, cause)) = closed.or_else(|| self.close_another_way()) {
            imbalances.iter_mut().for_each(|imbalance| imbalance.cause = cause);
            return Found { imbalances, ..found };
        }
        self.blame_scaling(&mut imbalances);
        let is_scaled = imbalances.iter().all(|imbalance| imbalance.cause == Cause::Scaled);
        let reason = if is_scaled { Reason::Overflow } else { Reason::Unbalanced };
        Found { imbalances, ..self.mend().inferred_if(true, reason) }
    }

    /// Whether no count has wrapped, and weights that are large enough to have been divided are
    /// shown not to have been. A divided count of 1 reads as 0 under one encoding, and as 1 under
    /// the other.
    fn are_weights_whole(&self) -> bool {
        let Observed { divisors, edges, has_wrapped, .. } = &self.observed;
        let is_pinned = |node: Node| {
            let outgoing = self.equations.graph.outgoing(node).iter();
            outgoing.filter(|&&edge| edges[edge].is_some_and(|count| count > 0)).count() > 1
        };
        let is_undivided = |&(node, divisor): &(Node, u64)| {
            divisor == 1 && self.reading.is_established && is_pinned(node)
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
        let explained =
            imbalances.iter_mut().filter(|it| has_unknown_divisor || it.amount() <= rounding);
        explained.for_each(|imbalance| imbalance.cause = Cause::Scaled);
    }

    fn slips(&self) -> Slips<'_> {
        let Equations { function, graph, .. } = self.equations;
        Slips { function, graph, observed: &self.observed }
    }

    /// Tries without the weights that clang is known to get wrong.
    fn close_without_slips(&self, imbalances: &[Imbalance]) -> Option<(Found, Cause)> {
        if self.reading.is_optimised || self.reading.is_sampled {
            return None;
        }
        let slips = self.slips();
        let mut edges = slips.guards(imbalances);
        let guards = edges.len();
        if self.reading.encoding == Encoding::PlusOne {
            edges.extend(slips.miscounted(imbalances));
        }
        let found = self.attempt(&self.without(&edges)?, Assume::NoUnwinding)?;
        // By its shape alone, a slip cannot be told from what a pass may have done.
        let is_sure = edges.len() == guards
            || slips.has_names()
            || slips.function.traits.contains(Traits::OPT_NONE);
        let found = found.inferred_if(!self.are_weights_whole(), Reason::Overflow);
        Some((found.inferred_if(!is_sure, Reason::FrontEnd), Cause::FrontEnd))
    }

    /// `None` if there is nothing to leave out.
    fn without(&self, edges: &[Edge]) -> Option<Observed> {
        let mut observed = (!edges.is_empty()).then(|| self.observed.clone())?;
        edges.iter().for_each(|&edge| observed.edges[edge] = None);
        Some(observed)
    }

    /// Tries without each of the things that are known to be wrong at times.
    fn close_another_way(&self) -> Option<(Found, Cause)> {
        let Self { equations: Equations { function, graph, .. }, observed, reading, .. } = self;
        let without_entries = self.close_without_entries(observed);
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
        if reading.is_optimised || reading.is_sampled || !observed.divisors.is_empty() {
            return None;
        }
        let by_excess = || {
            self.close_without(&inlined::by_excess(
                function,
                graph,
                observed,
                (self.odds)()?,
                self.twins,
            ))
        };
        let without_inlined = self.close_without(&inlined::by_origin(function)).or_else(by_excess);
        without_inlined.map(|found| (found, Cause::Inlined)).or(without_entries)
    }

    /// Takes the weights of `branches` as mere odds.
    fn close_without(&self, branches: &[Node]) -> Option<Found> {
        let edges = branches.iter().flat_map(|&node| self.equations.graph.outgoing(node));
        let mut observed = self.without(&edges.copied().collect::<Vec<_>>())?;
        let mut found = self.attempt(&observed, Assume::NoUnwinding).or_else(|| {
            let (found, cause) = self.close_without_entries(&observed)?;
            (cause != Cause::Damage).then_some(found)
        })?;
        // The equations leave the inlined code open. The odds say more of it, if they fit the rest.
        let closed = found.counts.as_mut()?;
        observed.entries = Some(closed.blocks[0]);
        let by_odds = (self.odds)().and_then(|odds| self.mender.by_odds(closed.blocks[0], odds));
        if let Some(flow) =
            by_odds.filter(|it| self.mender.keeps_all(&observed, Assume::NoUnwinding, it))
        {
            let Counts { blocks, edges, mut loops, .. } = self.counts(&flow);
            loops.iter_mut().zip(&closed.loops).for_each(|(new, old)| new.quality = old.quality);
            (closed.blocks, closed.edges, closed.loops) = (blocks, edges, loops);
        }
        Some(found)
    }

    fn close_without_entries(&self, observed: &Observed) -> Option<(Found, Cause)> {
        let graph = self.equations.graph;
        if !self.reading.may_rescale_entries() || !observed.divisors.is_empty() {
            return None;
        }
        let found =
            self.attempt(&Observed { entries: None, ..observed.clone() }, Assume::NoUnwinding)?;
        let is_plausible = self.could_be_rescaled(found.counts.as_ref()?);
        // The weights of a lone branch close whatever they are.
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

    /// The last resort: the nearest counts that add up, or else those that the odds give.
    fn mend(&self) -> Found {
        let Self { equations, mender, observed, reading, .. } = self;
        let as_counts = || {
            // Beside a loop of 2^32 trips, a rescaled entry count is mostly LLVM's error.
            let is_rescaled = reading.may_rescale_entries() && !observed.divisors.is_empty();
            let entries = observed.entries.filter(|_| !is_rescaled);
            let (entries_are_firm, calls_may_leak) = (!reading.is_sampled, !reading.is_sampled);
            let trust = Trust { assume: Assume::NoUnwinding, entries_are_firm, calls_may_leak };
            mender.by_counts(&Observed { entries, ..observed.clone() }, trust)
        };
        let nearest = (!reading.is_optimised).then(as_counts);
        let are_counts = nearest.as_ref().is_some_and(|flow| {
            reading.is_sampled
                || observed.has_wrapped
                || mend::is_near(equations.graph, observed, flow)
        });
        let entries = equations.function.entry_count.filter(|&it| it > 0 || reading.is_optimised);
        let by_odds =
            entries.filter(|_| !are_counts).and_then(|it| mender.by_odds(it, (self.odds)()?));
        let is_from_odds = by_odds.is_some();
        let flow = by_odds.or(nearest).unwrap_or_else(as_counts);
        Found { is_from_odds, ..Found::of(self.counts(&flow)) }
    }
}
