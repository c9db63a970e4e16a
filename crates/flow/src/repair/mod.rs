//! Turns counts that do not add up into the nearest ones that a real execution could give.
//!
//! The nearest conserved flow is a minimum-cost circulation, as in Levin, Newman and Haber,
//! "Complementing Missing and Inaccurate Profiling Using a Minimum Cost Circulation Algorithm"
//! (2008). That a cycle with flow must also be joined to the entry is from He, Mestre, Pupyrev,
//! Wang and Yu, "Profile Inference Revisited" (2022).

mod agenda;
mod arc;
#[cfg(test)]
mod checker;
mod islands;
mod network;
mod paths;
mod rough;
mod simplex;
#[cfg(test)]
mod tests;

use crate::Graph;
use crate::limits::MAX_REPAIR_STEPS_PER_COUNT;
use network::Network;
pub use rough::rough;
use simplex::Simplex;

/// A count, and what it costs to change it by one. A cost of 0 is taken as 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Observation {
    pub count: u64,
    pub up: u32,
    pub down: u32,
}

/// Whether flow can end at a node, after the node has been counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// It cannot, unless the node is in a cycle from which no exit or leak can be reached. A run
    /// that got there was stopped there, so such a node leaks for next to nothing.
    #[default]
    Never,
    Exit,
    /// It can, at this cost for each unit. A cost of 0 is taken as 1.
    Leak(u32),
}

/// What is known of a graph. `None` is an unknown count, which is kept as low as it can be without
/// changing the known ones more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observed {
    /// How often control came to the entry from outside.
    pub entries: Option<Observation>,
    pub nodes: Vec<Option<Observation>>,
    pub edges: Vec<Option<Observation>>,
    /// One for each node.
    pub endings: Vec<Ending>,
}

impl Observed {
    /// No counts, and an exit at each node that has no successor.
    pub fn unknown(graph: &Graph) -> Self {
        let ending = |node| match graph.outgoing(node) {
            [] => Ending::Exit,
            _ => Ending::Never,
        };
        Self {
            entries: None,
            nodes: vec![None; graph.node_count()],
            edges: vec![None; graph.edge_count()],
            endings: graph.nodes().map(ending).collect(),
        }
    }
}

/// A flow. Its counts are wide because sums of 64-bit counts can pass 64 bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flow {
    pub entries: u128,
    pub nodes: Vec<u128>,
    pub edges: Vec<u128>,
    /// For each node, the flow that exits or leaks there.
    pub ended: Vec<u128>,
    /// Whether the repair was given up. These are then the observed counts with their gaps filled
    /// in, and need not be conserved.
    pub is_rough: bool,
}

impl Flow {
    fn zero(graph: &Graph) -> Self {
        let nodes = vec![0; graph.node_count()];
        Self { ended: nodes.clone(), nodes, edges: vec![0; graph.edge_count()], ..Self::default() }
    }
}

/// Finds the conserved flow that costs least, and then joins any cycle with flow to the entry.
///
/// The joining follows cheap paths but need not cost least, a problem that contains that of the
/// Hamiltonian path. Nodes that the entry cannot reach get 0, whatever was observed.
/// Past [`MAX_REPAIR_STEPS_PER_COUNT`] the flow [is rough](Flow::is_rough).
///
/// # Panics
///
/// If a table's length does not match the graph.
pub fn solve(graph: &Graph, observed: &Observed) -> Flow {
    assert_eq!(observed.edges.len(), graph.edge_count(), "one observation for each edge");
    assert_eq!(observed.nodes.len(), graph.node_count(), "one observation for each node");
    assert_eq!(observed.endings.len(), graph.node_count(), "one ending for each node");
    if graph.node_count() == 0 {
        return Flow::default();
    }
    repair(graph, observed, MAX_REPAIR_STEPS_PER_COUNT).unwrap_or_else(|| rough(graph, observed))
}

fn repair(graph: &Graph, observed: &Observed, steps_per_count: u64) -> Option<Flow> {
    let mut network = Network::new(graph, observed);
    let mut simplex = Simplex::new(&network, steps_per_count);
    let counts = simplex.optimise(&network)?;
    let counts = islands::join(&mut network, &mut simplex, counts)?;
    Some(network.flow(graph, &counts))
}
