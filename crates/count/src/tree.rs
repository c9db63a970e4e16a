//! Chooses the edges of a flow network that get a counter: those outside a spanning tree of the hottest.

use llheat_flow::frequency::{self, Frequency};
use llheat_flow::{Edge, Graph, Node, spanning};
use llheat_model::{ControlFlow, Network};

/// The chance that a loop is abandoned at its header. Without it, all of an endless loop's blocks
/// would be equally hot.
const ABANDONED: f64 = 1.0 / 1024.0;
/// Keeps the frequency of a deep nest below the cost of [`Role::DERIVED`].
const MAX_FREQUENCY: f64 = 1e100;

/// A guess at how often each block and each edge runs.
pub struct Frequencies {
    pub blocks: Vec<f64>,
    pub edges: Vec<f64>,
}

impl Frequencies {
    /// `weights` has the relative weight of each edge among those of its block.
    pub fn new(ControlFlow { graph, forest, .. }: &ControlFlow, weights: &[f64]) -> Self {
        let total = |node| graph.outgoing(node).iter().map(|&edge| weights[edge]).sum::<f64>();
        let totals: Vec<f64> = graph.nodes().map(total).collect();
        let outside = Node::new(graph.node_count());
        let branches =
            graph.edges().map(|edge| ((graph.source(edge), graph.target(edge)), weights[edge]));
        let headers = forest.ids().map(|id| forest.cycle(id).header);
        let ways_out = headers.map(|node| ((node, outside), totals[node] * ABANDONED));
        let (ends, all_weights): (Vec<_>, Vec<_>) = branches.chain(ways_out).unzip();
        let frequencies = |frequency: Frequency| {
            frequency.finite().map_or(MAX_FREQUENCY, |finite| finite.to_f64().min(MAX_FREQUENCY))
        };
        // Any guess gives exact counts, so a graph that is too dense to solve needs none.
        let blocks = frequency::solve(&Graph::new(outside.index() + 1, ends), &all_weights)
            .map_or(vec![1.0; outside.index()], |solved| {
                solved.into_iter().map(frequencies).collect()
            });
        let edge = |edge| blocks[graph.source(edge)] * weights[edge] / totals[graph.source(edge)];
        // `min` also replaces the NaN of a branch whose weights are all 0.
        Frequencies { edges: graph.edges().map(|id| edge(id).min(MAX_FREQUENCY)).collect(), blocks }
    }
}

/// The edges outside the maximum spanning tree: those that get a counter, and those known to be 0.
pub fn chords(network: &Network, roles: &[Role]) -> (Vec<Edge>, Vec<Edge>) {
    let cost = |edge| if let Role::Open(cost) = roles[edge] { Some((cost, edge)) } else { None };
    let mut open: Vec<(f64, Edge)> = network.graph.edges().filter_map(cost).collect();
    open.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_chord = spanning::counted_edges(&network.graph, open.into_iter().map(|(_, edge)| edge));
    (network.graph.edges())
        .filter(|&edge| is_chord[edge] && !matches!(roles[edge], Role::FromElsewhere))
        .partition(|&edge| !matches!(roles[edge], Role::NeverTaken))
}

/// How an edge of the network comes to be known.
#[derive(Clone, Copy)]
pub enum Role {
    Counted,
    NeverTaken,
    /// Its count is its loop's recorded trips minus the loop's other exits, or that of the calls.
    FromElsewhere,
    /// The spanning tree decides whether it is counted. The number is the cost of counting it.
    Open(f64),
}

impl Role {
    /// These edges form no cycle among themselves, so all of them are derived.
    pub const DERIVED: Role = Role::Open(f64::INFINITY);
}
