//! Chooses the edges that need a counter, after Knuth and Stevenson, "Optimal Measurement Points
//! for Program Frequency Counts" (1973): those of a spanning forest follow from the others.

use crate::sets::Sets;
use crate::{Edge, Graph};

/// Says for each edge whether it must be counted.
///
/// `dearest_first` lists the edges that may go without a counter, those that it would cost most
/// to count first. An edge that is not listed is always counted.
pub fn counted_edges(graph: &Graph, dearest_first: impl IntoIterator<Item = Edge>) -> Vec<bool> {
    let mut counted = vec![true; graph.edge_count()];
    let mut sets = Sets::new(graph.node_count());
    for edge in dearest_first {
        let (source, target) = (sets.find(graph.source(edge)), sets.find(graph.target(edge)));
        if source != target {
            sets.absorb(source.max(target), source.min(target));
            counted[edge] = false;
        }
    }
    counted
}
