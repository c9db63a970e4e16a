//! The expected visits of each node per entry, given the odds of every branch.
//!
//! These are the solution of a linear system, as in Ramamoorthy, "Discrete Markov Analysis of
//! Computer Programs" (1965). Flow is passed forwards from one strongly connected component to the
//! next, so only cycles need elimination.

mod elimination;
mod magnitude;
mod row;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use crate::components::Components;
use crate::{Graph, Node};
use elimination::System;
pub use magnitude::Magnitude;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Frequency {
    /// Zero for a node that is never reached, and for no other.
    Finite(Magnitude),
    /// The node is reached, and lies in a cycle with no way out.
    Unbounded,
}

impl Frequency {
    pub fn finite(self) -> Option<Magnitude> {
        match self {
            Self::Finite(visits) => Some(visits),
            Self::Unbounded => None,
        }
    }
}

/// Gives each node's frequency, or `None` if that takes more than the [`limits`](crate::limits).
///
/// `weights` has a weight for each edge, read by [`Magnitude::from_f64`]. A probability is a weight
/// over its node's total, and at a node whose total is zero control leaves the graph.
///
/// # Panics
///
/// If `weights` does not match the graph.
pub fn solve(graph: &Graph, weights: &[f64]) -> Option<Vec<Frequency>> {
    let count = graph.node_count();
    assert_eq!(weights.len(), graph.edge_count(), "one weight for each edge");
    if count == 0 {
        return Some(Vec::new());
    }
    let (graph, weights) = possible_edges(graph, weights);
    let order = graph.reverse_postorder();
    let components = Components::new(&graph).cyclic(&order);
    let mut places = vec![None; count];
    for (component, members) in components.iter().enumerate() {
        for (at, &node) in members.iter().enumerate() {
            places[node] = Some((component as u32, Node::new(at)));
        }
    }

    let mut solver = Solver {
        graph: &graph,
        weights: &weights,
        places: &places,
        inflow: vec![Magnitude::ZERO; count],
        frequencies: vec![Frequency::Finite(Magnitude::ZERO); count],
    };
    solver.inflow[Node::ENTRY] = Magnitude::ONE;
    let mut system = System::default();
    // A component's first node in this order comes after some node of each component that leads
    // to it, so all its inflow is known by then.
    for node in order {
        match places[node] {
            None => solver.solve_single(node),
            Some(_) if solver.frequencies[node] != Frequency::Finite(Magnitude::ZERO) => {}
            Some((id, _)) => solver.solve_component(id, &components[id as usize], &mut system)?,
        }
    }
    Some(solver.frequencies)
}

/// An edge that is never taken neither reaches a node nor opens a cycle.
fn possible_edges<'a>(graph: &'a Graph, weights: &'a [f64]) -> (Cow<'a, Graph>, Cow<'a, [f64]>) {
    if weights.iter().all(|&weight| weight > 0.0) {
        return (Cow::Borrowed(graph), Cow::Borrowed(weights));
    }
    let possible = graph.edges().filter(|&edge| weights[edge] > 0.0);
    let (ends, weights) =
        possible.map(|edge| ((graph.source(edge), graph.target(edge)), weights[edge])).unzip();
    (Cow::Owned(Graph::new(graph.node_count(), ends)), Cow::Owned(weights))
}

struct Solver<'a> {
    graph: &'a Graph,
    weights: &'a [f64],
    /// For a node in a component of two or more, that component and the node's number in it.
    places: &'a [Option<(u32, Node)>],
    /// What comes to each node from the components that are solved.
    inflow: Vec<Magnitude>,
    frequencies: Vec<Frequency>,
}

impl<'a> Solver<'a> {
    fn branches(&self, node: Node) -> impl Iterator<Item = (Node, Magnitude)> + use<'a> {
        let (graph, weights) = (self.graph, self.weights);
        let edges = graph.outgoing(node).iter();
        edges.map(move |&edge| (graph.target(edge), Magnitude::from_f64(weights[edge])))
    }

    fn leaving(&self, node: Node) -> Magnitude {
        if self.graph.outgoing(node).is_empty() { Magnitude::ONE } else { Magnitude::ZERO }
    }

    fn solve_single(&mut self, node: Node) {
        let onward = self.branches(node).filter(|&(target, _)| target != node);
        let away = onward.fold(self.leaving(node), |sum, (_, weight)| sum + weight);
        if away.is_zero() {
            self.frequencies[node] = Frequency::Unbounded;
        } else {
            self.pass_on(node, self.inflow[node] / away);
        }
    }

    fn solve_component(&mut self, id: u32, members: &[Node], system: &mut System) -> Option<()> {
        system.reset(members.len());
        let mut has_way_out = false;
        for (at, &node) in members.iter().enumerate() {
            let source = Node::new(at);
            let mut away = Magnitude::ZERO;
            for (target, weight) in self.branches(node) {
                match self.places[target] {
                    Some((other, target)) if other == id => system.add_edge(source, target, weight),
                    _ => away += weight,
                }
            }
            system.add_inflow(source, self.inflow[node]);
            system.add_leaving(source, away);
            has_way_out |= !away.is_zero();
        }
        if has_way_out {
            members.iter().zip(system.solve()?).for_each(|(&node, &rate)| self.pass_on(node, rate));
        } else {
            members.iter().for_each(|&node| self.frequencies[node] = Frequency::Unbounded);
        }
        Some(())
    }

    /// `rate` is the flow along each unit of the node's outgoing weight.
    fn pass_on(&mut self, node: Node, rate: Magnitude) {
        let mut total = self.leaving(node);
        for (target, weight) in self.branches(node) {
            self.inflow[target] += rate * weight;
            total += weight;
        }
        self.frequencies[node] = Frequency::Finite(rate * total);
    }
}
