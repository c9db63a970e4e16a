//! Chooses the edges of a function that get a counter.
//!
//! A function's entries and each loop's entries and iterations are counted directly, so that they
//! hold even after a kill. Every way out of a loop is known too, so that a disturbance in one loop
//! cannot spoil another. The rest comes from as few and as cold counters as will do.

use llheat_flow::{Edge, Node, spanning};
use llheat_ir::TerminatorKind;
use llheat_outline::{Control, Loops, Network, Part, guess};

use super::plan::{Crossing, Place, Planner};
use crate::map::Counters;

impl Planner<'_> {
    /// A guess at how often each block and each edge runs.
    fn heat(&self) -> (Vec<f64>, Vec<f64>) {
        let Control { graph, forest, .. } = self.control;
        let weights = guess::edge_weights(self.function, self.control, &self.survey.callees);
        let mut blocks = vec![0.0; graph.node_count()];
        let mut edges = vec![0.0; graph.edge_count()];
        blocks[Node::ENTRY] = 1.0;
        for node in graph.reverse_postorder() {
            if forest.headed_by(node).is_some() {
                blocks[node] = f64::min(blocks[node] * 16.0, 1e100);
            }
            let total: f64 = graph.outgoing(node).iter().map(|&edge| weights[edge]).sum();
            for &edge in graph.outgoing(node) {
                edges[edge] = blocks[node] * weights[edge] / total;
                let target = graph.target(edge);
                if forest.headed_by(target).is_none_or(|id| !forest.contains(id, node)) {
                    blocks[target] += edges[edge];
                }
            }
        }
        (blocks, edges)
    }

    /// The blocks that get a leak edge. Where a `ret` follows, its edge serves for both.
    fn leaks(&self, ends_in_tail_call: &[bool]) -> Vec<Node> {
        let has_own_edge = |&node: &Node| match self.function.blocks[node].terminator.kind {
            _ if self.never_runs[node] || ends_in_tail_call[node] => false,
            TerminatorKind::Return => self.leaky[node] && self.facts.is_handler,
            TerminatorKind::Resume => false,
            TerminatorKind::Unreachable => true,
            _ => self.leaky[node] || self.control.graph.outgoing(node).is_empty(),
        };
        self.control.graph.nodes().filter(has_own_edge).collect()
    }

    pub fn choose(&self, loops: &Loops, crossings: &[Crossing]) -> (Network, Counters) {
        let graph = &self.control.graph;
        let mut counters = Counters::default();
        let mut ends_in_tail_call = vec![false; graph.node_count()];
        let mut follows_tail_call = vec![false; graph.node_count()];
        for tail in &self.facts.tail_calls {
            ends_in_tail_call[tail.block] = true;
            tail.way_out.iter().for_each(|&node| follows_tail_call[node] = true);
            if self.leaky[tail.block] {
                counters.after_tail_call.extend(&tail.way_out);
            }
        }
        counters.after_tail_call.sort_unstable();
        counters.after_tail_call.dedup();
        counters.leaks = self.leaks(&ends_in_tail_call);
        let network = Network::new(self.function, graph, &counters.leaks);

        let (block_heat, edge_heat) = self.heat();
        let mut roles: Vec<Role> = (network.graph.edges().map(|edge| network.part(edge)))
            .map(|part| match part {
                Part::Block(Node::ENTRY) => Role::Counted,
                Part::Block(node) if self.never_runs[node] => Role::NeverTaken,
                Part::Block(node) if follows_tail_call[node] => Role::DERIVED,
                Part::Block(node)
                    if graph.incoming(node).iter().any(|&it| self.is_suspension(it)) =>
                {
                    Role::DERIVED
                }
                Part::Block(node) => Role::Open(block_heat[node]),
                Part::Branch(edge) if self.is_never_taken(edge) => Role::NeverTaken,
                Part::Branch(edge) => {
                    let (source, crossing) = (graph.source(edge), &crossings[edge]);
                    match crossing.place {
                        _ if !crossing.left.is_empty() || !crossing.entered.is_empty() => {
                            Role::Counted
                        }
                        _ if ends_in_tail_call[source] || follows_tail_call[source] => {
                            Role::DERIVED
                        }
                        Place::UnderPhi => Role::Open(block_heat[graph.target(edge)] * 1.5),
                        Place::NewBlock => Role::Open(edge_heat[edge] * 1.2),
                        Place::EndOfSource | Place::StartOfTarget => {
                            Role::Open(edge_heat[edge] * 1.01)
                        }
                    }
                }
                Part::Return(node) if counters.leaks.binary_search(&node).is_ok() => Role::Counted,
                Part::Enter | Part::Return(_) | Part::Leak(_) => Role::DERIVED,
            })
            .collect();

        let mut exits = vec![Vec::new(); loops.list.len()];
        for edge in graph.edges() {
            crossings[edge].left.iter().for_each(|&id| exits[id].push(edge));
        }
        for (written, exits) in loops.list.iter().zip(&mut exits) {
            roles[network.block(written.iteration_block())] = Role::Counted;
            let is_plain =
                |edge: Edge| crossings[edge].left.len() == 1 && crossings[edge].entered.is_empty();
            let plain = (0..exits.len()).filter(|&at| is_plain(exits[at]));
            if let Some(hottest) =
                plain.max_by(|&a, &b| edge_heat[exits[a]].total_cmp(&edge_heat[exits[b]]))
            {
                exits.swap(0, hottest);
                roles[network.branch(exits[0])] = Role::FromTrips;
            }
            counters.exits.push(exits.iter().map(|&edge| network.branch(edge)).collect());
        }

        let mut open: Vec<(f64, Edge)> = (network.graph.edges())
            .filter_map(
                |edge| if let Role::Open(cost) = roles[edge] { Some((cost, edge)) } else { None },
            )
            .collect();
        open.sort_by(|a, b| b.0.total_cmp(&a.0));
        let is_chord =
            spanning::counted_edges(&network.graph, open.into_iter().map(|(_, edge)| edge));
        for edge in network.graph.edges().filter(|&edge| is_chord[edge]) {
            match roles[edge] {
                Role::Counted | Role::Open(_) => counters.counted.push(edge),
                Role::NeverTaken => counters.never_taken.push(edge),
                Role::FromTrips => {}
            }
        }
        (network, counters)
    }
}

/// How an edge of the network comes to be known.
#[derive(Clone, Copy)]
enum Role {
    Counted,
    NeverTaken,
    /// It is the trips that its loop filed, less the loop's other exits.
    FromTrips,
    /// Counted or derived, as suits; with the cost of counting it.
    Open(f64),
}

impl Role {
    /// These edges form no cycle among themselves, so all of them are derived.
    const DERIVED: Role = Role::Open(f64::INFINITY);
}
