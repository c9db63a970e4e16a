//! Block frequencies that follow from branch probabilities.

use llheat_flow::Graph;
use llheat_flow::frequency::{self, Frequency, Magnitude};

use crate::{Body, Loops};

/// A function's block frequencies and mean trip counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// Runs of each block for each entry of the function.
    pub blocks: Vec<Frequency>,
    /// The probability of taking each edge from its source.
    pub probabilities: Vec<f64>,
    /// Each loop's mean trip. `None` if it is never entered, or its iterations are not known.
    pub trips: Vec<Option<Frequency>>,
}

impl Estimate {
    /// `weights` has a relative weight for each edge. `None` if the graph is too tangled to solve.
    pub fn new(graph: &Graph, loops: &Loops, weights: &[f64]) -> Option<Self> {
        let blocks = frequency::solve(graph, weights)?;
        let mut probabilities = vec![0.0; graph.edge_count()];
        for node in graph.nodes() {
            let total: f64 = graph.outgoing(node).iter().map(|&edge| weights[edge]).sum();
            for &edge in graph.outgoing(node).iter().filter(|_| total > 0.0) {
                probabilities[edge] = weights[edge] / total;
            }
        }

        // `None` for a loop within an endless one, which has no number of entries.
        let mut entries = vec![Some(Magnitude::ZERO); loops.list.len()];
        loops.visit_arrivals(graph, |id, edge, is_entry| {
            if is_entry {
                let flow = blocks[graph.source(edge)]
                    .finite()
                    .map(|frequency| frequency * Magnitude::from_f64(probabilities[edge]));
                entries[id] = entries[id].zip(flow).map(|(sum, flow)| sum + flow);
            }
        });
        let trips = loops.list.iter().zip(&entries).enumerate().map(|(id, (written, own))| {
            let own = own.filter(|entries| !entries.is_zero())?;
            if let Some(inner) = loops.opening_loop(llheat_flow::LoopId::new(id)) {
                return Some(
                    entries[inner].map_or(Frequency::Unbounded, |it| Frequency::Finite(it / own)),
                );
            }
            match blocks[written.iteration_block()] {
                Frequency::Unbounded => Some(Frequency::Unbounded),
                Frequency::Finite(_) if written.body == Body::Unknown => None,
                Frequency::Finite(iterations) => Some(Frequency::Finite(iterations / own)),
            }
        });
        Some(Self { trips: trips.collect(), blocks, probabilities })
    }
}
