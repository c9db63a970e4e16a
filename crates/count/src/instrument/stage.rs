//! Describes the loops of IR that is on its way through the optimiser.

use std::collections::HashMap;

use llheat_flow::Node;
use llheat_ir::Function;
use llheat_model::stage::{Grounds, StagedLoop};
use llheat_model::{Body, ControlFlow, Loops};

pub struct Stage {
    pub pass: String,
    pub is_exact: bool,
    /// By symbol.
    pub beliefs: HashMap<String, Beliefs>,
}

/// What LLVM's analyses say of one function.
#[derive(Default)]
pub struct Beliefs {
    /// For each block, on any scale.
    pub frequencies: Vec<f64>,
    /// For each successor of each block in turn.
    pub probabilities: Vec<f64>,
    /// By the name of a loop's header.
    pub constant_trips: HashMap<String, u64>,
}

/// For each edge, its probability. `by_successor` is as in [`Beliefs::probabilities`].
pub fn edge_probabilities(
    function: &Function,
    control: &ControlFlow,
    by_successor: &[f64],
) -> Vec<f64> {
    let (graph, mut slots) = (&control.graph, by_successor.iter());
    let (mut probabilities, mut to) =
        (vec![0.0; graph.edge_count()], vec![0.0; graph.node_count()]);
    for node in graph.nodes() {
        function.blocks[node]
            .terminator
            .successors
            .iter()
            .zip(&mut slots)
            .for_each(|(&next, &part)| to[next as usize] = part);
        graph.outgoing(node).iter().for_each(|&edge| probabilities[edge] = to[graph.target(edge)]);
    }
    probabilities
}

impl Stage {
    pub(super) fn describe_loops(
        &self,
        function: &Function,
        control: &ControlFlow,
        loops: &mut Loops,
    ) {
        let (ControlFlow { graph, forest, .. }, none) = (control, Beliefs::default());
        let beliefs = self
            .beliefs
            .get(&*function.symbol)
            .filter(|it| it.frequencies.len() == function.blocks.len());
        let Beliefs { frequencies, probabilities, constant_trips } = beliefs.unwrap_or(&none);
        let (probabilities, mut entries) =
            (edge_probabilities(function, control, probabilities), vec![0.0; loops.list.len()]);
        loops.visit_arrivals(graph, |id, edge, is_entry| {
            let flow = frequencies.get(graph.source(edge).index()).filter(|_| is_entry);
            entries[id] += flow.map_or(0.0, |frequency| frequency * probabilities[edge]);
        });
        let mut has_weights = vec![false; loops.list.len()];
        for (node, id) in graph.nodes().filter_map(|node| Some((node, forest.innermost(node)?))) {
            let is_measured =
                function.blocks[node].terminator.weights.as_ref().is_some_and(|it| !it.expected);
            has_weights[id] |=
                is_measured && graph.successors(node).any(|next| !forest.contains(id, next));
        }
        for (id, written) in forest.ids().zip(&mut loops.list) {
            let header = &function.blocks[written.header];
            let latches =
                graph.predecessors(written.header).filter(|&from: &Node| forest.contains(id, from));
            let marked = latches
                .map(|from| &function.blocks[from].terminator)
                .find(|it| it.loop_start.is_some());
            let calls =
                function.inline_stack(marked.map_or(header.frame, |latch| latch.loop_frame));
            let grounds = if has_weights[id] && function.entry_count.is_some() {
                Grounds::Profile
            } else {
                Grounds::Guess
            };
            let estimate = (entries[id] > 0.0).then(|| {
                ((frequencies[written.header] / entries[id] * 100.0).round() / 100.0, grounds)
            });
            written.staged = Some(Box::new(StagedLoop {
                inlined: calls
                    .map(|it| (it.subprogram.name.clone(), it.call.map(|at| (at.file.0, at.line))))
                    .collect(),
                belief: constant_trips
                    .get(&*header.name)
                    .map(|&trip| (trip as f64, Grounds::Constant))
                    .or(estimate),
            }));
            // LLVM's trip count is the runs of the header.
            written.body = Body::Header;
        }
    }
}
