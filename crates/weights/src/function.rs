//! Recovers the counts of one function, taken by itself.

use llheat_flow::repair::Flow;
use llheat_flow::{Edge, Node};
use llheat_ir::{Callees, Function, Traits};
use llheat_outline::{Cause, Control, Counted, Counts, Estimate, Imbalance, Loops, Quality, guess};

use crate::balance;
use crate::equations::{Assume, Equations, Propagated};
use crate::inlined::{self, Twins};
use crate::mend::{self, Trust};
use crate::reading::{Encoding, Observed, Reading};
use crate::slips::Slips;

pub fn recover(function: Function, reading: Reading, twins: &Twins, callees: &Callees) -> Counted {
    let control = Control::new(&function);
    let loops = Loops::new(&function, &control);
    let estimate = || {
        let mut odds = guess::edge_weights(&function, &control, callees);
        reading.apply_odds(&function, &control.graph, &mut odds);
        Estimate::new(&control.graph, &loops, &odds)
    };
    let mut found = Found::default();
    match function.entry_count {
        None => found.estimate = Some(estimate()),
        Some(0) if function.blocks.iter().all(|block| block.terminator.weights.is_none()) => {
            let (blocks, edges) =
                (vec![0; function.blocks.len()], vec![0; control.graph.edge_count()]);
            let loops = loops.tally(&control.graph, &blocks, &edges);
            found.counts = Some(Counts { blocks, edges, loops, ..Counts::default() });
        }
        Some(_) => {
            let equations = Equations::new(&function, &control.graph);
            let observed = reading.observe(&function, &control.graph);
            let solver = Solver { equations, observed, reading, twins, loops: &loops };
            found = solver.solve(&estimate);
            found.counts.iter_mut().for_each(|counts| solver.doubt_initialisers(counts));
        }
    }
    let Found { mut counts, estimate, imbalances } = found;
    let is_changed = reading.is_optimised || reading.is_simplified;
    if reading.is_sampled || (is_changed && !function.traits.contains(Traits::OPT_NONE)) {
        counts.iter_mut().for_each(Counts::mark_inferred);
    }
    Counted { function, loops, counts, estimate, imbalances }
}

#[derive(Default)]
struct Found {
    counts: Option<Counts>,
    estimate: Option<Estimate>,
    imbalances: Vec<Imbalance>,
}

struct Solver<'a> {
    equations: Equations<'a>,
    observed: Observed,
    reading: Reading,
    twins: &'a Twins,
    loops: &'a Loops,
}

impl Solver<'_> {
    fn solve(&self, estimate: &dyn Fn() -> Estimate) -> Found {
        let propagated = self.equations.propagate(&self.observed, Assume::NoUnwinding);
        if let Some(mut found) = self.close(&self.observed, &propagated, Assume::NoUnwinding) {
            if !self.is_unscaled() || self.observed.has_wrapped {
                found.counts.iter_mut().for_each(Counts::mark_inferred);
            }
            return found;
        }
        let mut imbalances =
            balance::imbalances(&self.equations, &self.observed, propagated.stranded);
        let closed = self.close_without_slips(&imbalances);
        if let Some((found, cause)) = closed.or_else(|| self.close_another_way(estimate)) {
            imbalances.iter_mut().for_each(|imbalance| imbalance.cause = cause);
            return Found { imbalances, ..found };
        }
        // Each weight lost less than its divisor, and the entry count may be off by twice that.
        let divisors = self.observed.divisors.iter();
        let rounding: u128 = divisors
            .map(|&(node, by)| {
                u128::from(by) * (self.equations.graph.outgoing(node).len() as u128 + 1)
            })
            .sum();
        let has_unknown_divisor = self.observed.divisors.iter().any(|&(_, divisor)| divisor == 1);
        for imbalance in
            imbalances.iter_mut().filter(|it| has_unknown_divisor || it.amount() <= rounding)
        {
            imbalance.cause = Cause::Scaled;
        }

        let (flow, estimate) = self.mend(estimate);
        let mut counts = self.counts(&flow);
        counts.mark_inferred();
        Found { counts: Some(counts), estimate, imbalances }
    }

    /// Whether weights that are large enough to have been divided are shown not to have been.
    /// A divided count of 1 reads as 0 under one encoding, and as 1 under the other.
    fn is_unscaled(&self) -> bool {
        let Observed { divisors, edges, .. } = &self.observed;
        let is_pinned = |node: Node| {
            let outgoing = self.equations.graph.outgoing(node).iter();
            outgoing.filter(|&&edge| edges[edge].is_some_and(|count| count > 0)).count() > 1
        };
        divisors
            .iter()
            .all(|&(node, divisor)| divisor == 1 && self.reading.is_established && is_pinned(node))
    }

    /// The counts, if some execution has all that was observed.
    fn close(&self, observed: &Observed, propagated: &Propagated, assume: Assume) -> Option<Found> {
        let Equations { graph, network, .. } = &self.equations;
        if propagated.error() != 0 {
            return None;
        }
        if propagated.is_complete() {
            let count = |edge: Edge| propagated.flows[edge].unwrap_or(0) as u128;
            let nodes = graph.nodes().map(|node| count(network.block(node))).collect();
            let edges = graph.edges().map(|edge| count(network.branch(edge))).collect();
            let counts = self.counts(&Flow { nodes, edges, ..Flow::default() });
            return Some(Found { counts: Some(counts), ..Found::default() });
        }

        let trust = Trust { assume, entries_are_firm: true, calls_may_leak: false };
        let flow = mend::from_counts(&self.equations, observed, trust);
        if !mend::keeps_all(&self.equations, observed, assume, &flow) {
            return None;
        }
        let mut counts = self.counts(&flow);
        let is_open = self.equations.open_edges(&propagated.flows);
        counts.inferred_blocks =
            graph.nodes().filter(|&node| is_open[network.block(node)]).collect();
        for (tally, written) in counts.loops.iter_mut().zip(&self.loops.list) {
            if is_open[network.block(written.header)]
                || is_open[network.block(written.iteration_block())]
            {
                tally.quality = Quality::Inferred;
            }
        }
        self.loops.visit_arrivals(graph, |id, edge, is_entry| {
            if is_entry && is_open[network.branch(edge)] {
                counts.loops[id].quality = Quality::Inferred;
            }
        });
        // The hottest block is the entry or a header.
        if is_open[network.block(Node::ENTRY)]
            || counts.loops.iter().any(|tally| tally.quality != Quality::Exact)
        {
            counts.quality = Quality::Inferred;
        }
        let is_undecided = |&node: &Node| {
            graph.outgoing(node).iter().filter(|&&edge| is_open[network.branch(edge)]).count() > 1
                && flow.nodes[node] > 0
        };
        let undecided = |block: Node| Imbalance {
            block,
            inflow: flow.nodes[block],
            outflow: 0,
            cause: Cause::NoWeights,
            callee: None,
        };
        let imbalances = graph.nodes().filter(is_undecided).map(undecided).collect();
        Some(Found { counts: Some(counts), estimate: None, imbalances })
    }

    fn slips(&self) -> Slips<'_> {
        let Equations { function, graph, .. } = self.equations;
        Slips { function, graph, observed: &self.observed }
    }

    fn doubt_initialisers(&self, counts: &mut Counts) {
        if self.reading.encoding == Encoding::PlusOne {
            counts.mark_blocks_inferred(&self.slips().in_initialisers());
        }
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
        let mut observed = Some(&self.observed).filter(|_| !edges.is_empty())?.clone();
        edges.iter().for_each(|&edge| observed.edges[edge] = None);
        let mut found = self.attempt(&observed, Assume::NoUnwinding)?;
        // By its shape alone, a slip cannot be told from what a pass may have done.
        let is_sure = edges.len() == guards
            || slips.has_names()
            || slips.function.traits.contains(Traits::OPT_NONE);
        if !is_sure || !self.is_unscaled() || observed.has_wrapped {
            found.counts.iter_mut().for_each(Counts::mark_inferred);
        }
        Some((found, Cause::FrontEnd))
    }

    /// Tries without each of the things that are known to be wrong at times.
    fn close_another_way(&self, estimate: &dyn Fn() -> Estimate) -> Option<(Found, Cause)> {
        let Equations { function, graph, .. } = &self.equations;
        let without_entries = self.close_without_entries(&self.observed);
        if without_entries.as_ref().is_some_and(|(_, cause)| *cause != Cause::Damage) {
            return without_entries;
        }
        let may_unwind =
            |edge: Edge| self.observed.edges[edge].is_none() && self.equations.is_unwinding(edge);
        if graph.edges().any(may_unwind)
            && let Some(mut found) = self.attempt(&self.observed, Assume::Nothing)
        {
            found.counts.iter_mut().for_each(Counts::mark_inferred);
            return Some((found, Cause::Unwinding));
        }
        if self.reading.is_optimised
            || self.reading.is_sampled
            || !self.observed.divisors.is_empty()
        {
            return None;
        }
        let odds = estimate();
        let without_inlined =
            self.close_without(&inlined::by_origin(function), &odds).or_else(|| {
                self.close_without(
                    &inlined::by_excess(function, graph, &self.observed, &odds, self.twins),
                    &odds,
                )
            });
        without_inlined.map(|found| (found, Cause::Inlined)).or(without_entries)
    }

    fn attempt(&self, observed: &Observed, assume: Assume) -> Option<Found> {
        self.close(observed, &self.equations.propagate(observed, assume), assume)
    }

    /// Takes the weights of `branches` as mere odds.
    fn close_without(&self, branches: &[Node], odds: &Estimate) -> Option<Found> {
        let graph = self.equations.graph;
        let mut observed = Some(self.observed.clone()).filter(|_| !branches.is_empty())?;
        branches
            .iter()
            .flat_map(|&node| graph.outgoing(node))
            .for_each(|&edge| observed.edges[edge] = None);
        let mut found = self.attempt(&observed, Assume::NoUnwinding).or_else(|| {
            self.close_without_entries(&observed)
                .filter(|(_, cause)| *cause != Cause::Damage)
                .map(|(found, _)| found)
        })?;
        // The equations leave the inlined code open. The odds say more of it, if they fit the rest.
        let closed = found.counts.as_mut()?;
        observed.entries = Some(closed.blocks[0]);
        let by_odds = mend::from_odds(graph, closed.blocks[0], odds);
        if let Some(flow) = by_odds
            .filter(|it| mend::keeps_all(&self.equations, &observed, Assume::NoUnwinding, it))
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
        let mut found =
            self.attempt(&Observed { entries: None, ..observed.clone() }, Assume::NoUnwinding)?;
        let counts = found.counts.as_mut()?;
        let is_plausible = self.could_be_rescaled(counts);
        // The weights of a lone branch close whatever they are.
        let has_weights =
            |&node: &Node| graph.outgoing(node).iter().any(|&edge| observed.edges[edge].is_some());
        if !is_plausible
            || graph.nodes().filter(has_weights).count() < 2
            || self.observed.has_wrapped
        {
            counts.mark_inferred();
        }
        Some((found, if is_plausible { Cause::EntryRescaled } else { Cause::Damage }))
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

    fn mend(&self, estimate: &dyn Fn() -> Estimate) -> (Flow, Option<Estimate>) {
        let Self { equations, observed, reading, .. } = self;
        let as_counts = || {
            // Beside a loop of 2^32 trips, a rescaled entry count is mostly LLVM's error.
            let is_rescaled = reading.may_rescale_entries() && !observed.divisors.is_empty();
            let observed =
                Observed { entries: observed.entries.filter(|_| !is_rescaled), ..observed.clone() };
            let (entries_are_firm, calls_may_leak) = (!reading.is_sampled, !reading.is_sampled);
            mend::from_counts(
                equations,
                &observed,
                Trust { assume: Assume::NoUnwinding, entries_are_firm, calls_may_leak },
            )
        };
        let near = (!reading.is_optimised).then(as_counts);
        let are_counts = reading.is_sampled || observed.has_wrapped;
        let near = match near {
            Some(flow) if are_counts || mend::is_near(equations.graph, observed, &flow) => {
                return (flow, None);
            }
            other => other,
        };
        let estimate = estimate();
        let entries =
            equations.function.entry_count.filter(|&entries| entries > 0 || reading.is_optimised);
        match entries.and_then(|entries| mend::from_odds(equations.graph, entries, &estimate)) {
            Some(flow) => (flow, Some(estimate)),
            None => (near.unwrap_or_else(as_counts), None),
        }
    }

    /// A count past 64 bits stops at the largest, and makes the function inferred.
    fn counts(&self, flow: &Flow) -> Counts {
        let narrow = |wide: &[u128]| -> Vec<u64> {
            wide.iter().map(|&it| it.try_into().unwrap_or(u64::MAX)).collect()
        };
        let (blocks, edges) = (narrow(&flow.nodes), narrow(&flow.edges));
        let loops = self.loops.tally(self.equations.graph, &blocks, &edges);
        let mut counts = Counts { blocks, edges, loops, ..Counts::default() };
        if counts.blocks.contains(&u64::MAX) {
            counts.mark_inferred();
        }
        counts
    }
}
