//! Works out all of a function's counts from its counters.

use llheat_flow::{Edge, Graph, Node, conservation};
use llheat_model::machine::{MachineCode, Tracking};
use llheat_model::{Body, Cause, ControlFlow, Counts, Imbalance, Network, Part, Quality, Reason};

use rayon::prelude::*;

use crate::map::{CountOf, Map, MappedFunction};
use crate::trip_record;

pub struct Solution {
    /// These are marked exact. The caller lowers their quality if the run was disturbed.
    pub counts: Counts,
    /// Whether what entered each block left it.
    pub is_consistent: bool,
    /// Whether some call in it did not return, or returned twice.
    pub has_abnormal_exit: bool,
}

/// Whether any of the function's words, among its module's, has counted something.
pub fn has_run(mapped: &MappedFunction, words: &[u64]) -> bool {
    let counters = &mapped.counters;
    let records = mapped.loops.list.len() * trip_record::WORDS;
    let own = words.iter().skip(counters.first_word).take(counters.word_count());
    own.chain(words.iter().skip(counters.first_record).take(records)).any(|&word| word != 0)
}

fn clamp(count: i128) -> u64 {
    count.clamp(0, u64::MAX.into()) as u64
}

/// Solves callers before the functions whose entries follow from their calls.
pub fn solve_module(map: &Map, words: &[u64]) -> Vec<Solution> {
    let count = map.functions.len();
    let (mut waiting, mut entries) = (vec![0usize; count], vec![0u64; count]);
    map.functions
        .iter()
        .flat_map(|mapped| &mapped.counters.call_counts)
        .for_each(|call| waiting[call.callee] += 1);
    let mut solutions: Vec<Option<Solution>> =
        std::iter::repeat_with(|| None).take(count).collect();
    let mut ready: Vec<usize> = (0..count).filter(|&at| waiting[at] == 0).collect();
    while !ready.is_empty() {
        let solved: Vec<_> = ready
            .par_drain(..)
            .map(|at| (at, solve(&map.functions[at], words, Some(entries[at]))))
            .collect();
        for (at, solution) in solved {
            let MappedFunction { function, counters, .. } = &map.functions[at];
            let graph = std::cell::LazyCell::new(|| ControlFlow::graph_of(function));
            for call in &counters.call_counts {
                let count = match call.count {
                    CountOf::Start(block) => solution.counts.blocks[block as usize],
                    CountOf::End(block) => graph
                        .outgoing(Node(block))
                        .iter()
                        .fold(0u64, |sum, &edge| sum.saturating_add(solution.counts.edges[edge])),
                    CountOf::Word(word) => words[counters.call_word(word)],
                };
                entries[call.callee] = entries[call.callee].saturating_add(count);
                waiting[call.callee] -= 1;
                ready.extend((waiting[call.callee] == 0).then_some(call.callee));
            }
            solutions[at] = Some(solution);
        }
    }
    // Only a damaged map has a cycle.
    solutions
        .into_iter()
        .zip(&map.functions)
        .map(|(solution, mapped)| solution.unwrap_or_else(|| solve(mapped, words, None)))
        .collect()
}

fn solve(mapped: &MappedFunction, words: &[u64], calls: Option<u64>) -> Solution {
    let MappedFunction { function, loops, counters, machine } = mapped;
    let graph = ControlFlow::graph_of(function);
    let network = Network::new(function, &graph, &counters.abnormal_exits);
    let stored = |id: usize| &words[counters.first_record + id * trip_record::WORDS..];
    let copies = machine.as_ref().map_or(&[][..], |code| &code.loops);
    let machine_records: Vec<_> =
        (0..copies.len()).map(|id| trip_record::of_machine_loop(stored(id))).collect();
    let record = |id: usize| machine_records.get(id).map_or(stored(id), |(record, _)| record);

    let mut flows: Vec<Option<i128>> = vec![None; network.graph.edge_count()];
    flows[network.block(Node::ENTRY)] =
        calls.filter(|_| counters.has_derived_entries).map(i128::from);
    counters.never_taken.iter().for_each(|&edge| flows[edge] = Some(0));
    for (&edge, &word) in counters.counted.iter().zip(&words[counters.first_word..]) {
        flows[edge] = Some(word.into());
    }
    for ((copy, written), &(_, passes)) in copies.iter().zip(&loops.list).zip(&machine_records) {
        if copy.tracking != Tracking::None {
            flows[network.block(written.header)] = Some(passes.into());
        }
    }
    for (id, exits) in counters.exits.iter().enumerate() {
        if let [first, others @ ..] = &exits[..]
            && flows[*first].is_none()
        {
            let ends =
                trip_record::finished(record(id)) + i128::from(record(id)[trip_record::INHERITED]);
            flows[*first] =
                Some(ends - others.iter().filter_map(|&edge| flows[edge]).sum::<i128>());
        }
    }
    let mut surplus = conservation::propagate(&network.graph, network.outside, &mut flows);
    surplus[network.outside] = 0;

    let mut is_consistent = surplus.iter().all(|&left| left == 0);
    let mut has_abnormal_exit = false;
    for edge in network.graph.edges() {
        match (network.part(edge), flows[edge]) {
            (_, None) => is_consistent = false,
            (Part::AbnormalExit(_), Some(flow)) => has_abnormal_exit |= flow != 0,
            (_, Some(flow)) => is_consistent &= flow >= 0,
        }
    }
    let count = |edge: Edge| clamp(flows[edge].unwrap_or(0));
    let mut counts = Counts {
        blocks: graph.nodes().map(|block| count(network.block(block))).collect(),
        edges: graph.edges().map(|edge| count(network.branch(edge))).collect(),
        ..Counts::default()
    };
    machine.iter().for_each(|code| share_exceptions(code, &graph, &mut counts));
    counts.loops = loops.counts(&graph, &counts.blocks, &counts.edges);
    for (id, loop_counts) in counts.loops.iter_mut().enumerate() {
        let tracking = copies.get(id).map(|copy| copy.tracking);
        if tracking == Some(Tracking::None) {
            continue;
        }
        loop_counts.entries = loop_counts.entries.saturating_add(record(id)[trip_record::REJOINED]);
        let unfinished = i128::from(loop_counts.entries) - trip_record::finished(record(id));
        is_consistent &= unfinished >= 0;
        loop_counts.unfinished = Some(clamp(unfinished));
        loop_counts.trips = (tracking.is_some() || loop_counts.iterations.is_some())
            .then(|| trip_record::trips(record(id)));
        // Its entries are derived, so after a kill only those that left a trace are sure.
        if tracking == Some(Tracking::Plain) && unfinished != 0 {
            let open = u64::from(stored(id)[0] != 0);
            (loop_counts.entries, loop_counts.unfinished) =
                (clamp(trip_record::finished(record(id))).saturating_add(open), Some(open));
            is_consistent = false;
        }
    }
    Solution { counts, is_consistent, has_abnormal_exit }
}

/// Only the sum of the exceptional edges into a block is counted. It goes to those whose calls did not return.
fn share_exceptions(code: &MachineCode, graph: &Graph, counts: &mut Counts) {
    let is_exceptional =
        |edge: Edge| code.blocks[graph.source(edge)].exceptional.contains(&graph.target(edge).0);
    let edges: Vec<Edge> = graph.edges().filter(|&edge| is_exceptional(edge)).collect();
    let mut arrived = vec![0u64; if edges.is_empty() { 0 } else { graph.node_count() }];
    for &edge in &edges {
        arrived[graph.target(edge)] =
            arrived[graph.target(edge)].saturating_add(std::mem::take(&mut counts.edges[edge]));
    }
    for edge in edges {
        let source = graph.source(edge);
        let lost = graph
            .outgoing(source)
            .iter()
            .fold(counts.blocks[source], |left, &other| left.saturating_sub(counts.edges[other]));
        counts.edges[edge] = lost.min(arrived[graph.target(edge)]);
        arrived[graph.target(edge)] -= counts.edges[edge];
    }
}

/// Marks a function that may have stopped between two counters. What was counted directly is
/// still a lower bound; what was derived may be off by one for each time that it stopped.
pub fn mark_interrupted(
    mapped: &MappedFunction,
    counts: &mut Counts,
    reason: Reason,
    loops_too: bool,
) {
    let mut is_counted = vec![false; counts.blocks.len()];
    for edge in &mapped.counters.counted {
        // A block's edge has the block's number.
        if let Some(is_counted) = is_counted.get_mut(edge.index()) {
            *is_counted = true;
        }
    }
    let may_be_too_high = mapped.counters.has_derived_entries && counts.blocks[0] > 0;
    counts.quality =
        if may_be_too_high { Quality::Inferred(reason) } else { Quality::LowerBound(reason) };
    let derived = (0..is_counted.len()).filter(|&block| !is_counted[block]);
    counts.inferred_blocks = derived.map(|block| (Node::new(block), reason)).collect();
    if !loops_too {
        return;
    }
    for (loop_counts, written) in counts.loops.iter_mut().zip(&mapped.loops.list) {
        let doubt = loop_counts.unfinished.unwrap_or(0);
        loop_counts.quality = Quality::LowerBound(reason);
        if let Body::AfterTest(body) = written.body {
            let at_least = if body > written.header { counts.blocks[body] } else { 0 };
            loop_counts.header_count = loop_counts.header_count.saturating_sub(doubt).max(at_least);
        }
        let at_least = loop_counts.header_count.saturating_sub(loop_counts.entries);
        loop_counts.backedges = loop_counts.backedges.saturating_sub(doubt).max(at_least);
    }
}

/// The blocks that began more or less often than they went on to another.
pub fn imbalances(
    mapped: &MappedFunction,
    counts: &Counts,
    has_abnormal_exit: bool,
) -> Vec<Imbalance> {
    if !has_abnormal_exit && counts.quality == Quality::Exact {
        return Vec::new();
    }
    let graph = ControlFlow::graph_of(&mapped.function);
    let imbalance = |block: Node| {
        let inflow = u128::from(counts.blocks[block]);
        let outflow =
            graph.outgoing(block).iter().map(|&edge| u128::from(counts.edges[edge])).sum();
        if inflow == outflow {
            return None;
        }
        let cause =
            match (mapped.counters.abnormal_exits.binary_search(&block).is_ok(), counts.quality) {
                (true, _) if inflow > outflow => Cause::NoReturn,
                (true, _) => Cause::ReturnsTwice,
                (false, _) if graph.outgoing(block).is_empty() => return None,
                (false, Quality::Inferred(Reason::Unbalanced)) => Cause::Damage,
                (false, quality) if quality != Quality::Exact => Cause::Interrupted,
                (false, _) => Cause::Damage,
            };
        Some(Imbalance { block, inflow, outflow, cause, callee: None })
    };
    graph.nodes().filter_map(imbalance).collect()
}
