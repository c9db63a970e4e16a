//! Minimum-cost circulation by the network simplex method, for convex costs.
//!
//! The arcs outside a spanning tree rest at a bend of their cost, and those in it carry what
//! conservation asks. A pivot goes from bend to bend, never unit by unit, so the size of the counts
//! does not matter. Control-flow graphs have deep trees with long cycles, hence [`Paths`].
//!
//! Flows are counts times the number of nodes, and each node keeps 1 for itself. No arc of a tree
//! is then at a bend, so every pivot lowers the cost and none can repeat. This has the effect of
//! the strongly feasible trees of Cunningham, "A Network Simplex Method" (1976).

use std::cmp::Reverse;

use super::agenda::{Agenda, Outcome};
use super::arc::{Arc, Direction, Step, Stretch};
use super::network::{Network, OUTSIDE};
use super::paths::Paths;
use crate::{Edge, Graph, Node, spanning};

pub(super) struct Simplex {
    /// The flow of an arc in the tree is only known to lie on the right stretch: `Paths` has the
    /// exact one.
    arcs: Vec<Arc>,
    off_tree: Vec<bool>,
    /// What a count of 1 is as a flow.
    unit: i128,
    /// More than any cycle can save, so that no flow stays below its floor.
    penalty: i128,
    steps_left: u64,
}

/// So many arcs are priced in a pass over the network in the time of one step.
const ARCS_PER_STEP: usize = 16;

/// An arc of the tree, in the direction away from the outside.
struct Branch {
    parent: Node,
    child: Node,
    step: Step,
}

impl Simplex {
    /// Starts with the least trusted arcs in the tree, where they take up what the others leave.
    pub fn new(network: &Network, steps_per_arc: u64) -> Self {
        let Network { arcs: graph, prices, .. } = network;
        let mut order: Vec<Edge> = graph.edges().collect();
        order.sort_by_key(|&arc| {
            (prices[arc].up.saturating_add(prices[arc].down), Reverse(prices[arc].ideal))
        });
        let unit = graph.node_count() as i128;
        let arcs = prices.iter().map(|price| {
            let ideal = i128::from(price.ideal) * unit;
            Arc { flow: ideal, floor: 0, ideal, up: price.up, down: price.down }
        });
        let dearest = prices.iter().map(|price| price.up.max(price.down)).max().unwrap_or(0);
        Self {
            arcs: arcs.collect(),
            off_tree: spanning::counted_edges(graph, order),
            unit,
            penalty: i128::from(dearest) * unit + 1,
            steps_left: steps_per_arc * graph.edge_count() as u64,
        }
    }

    /// Gives each arc's count, or `None` once the steps are used up. A later call, with floors
    /// raised, goes on from this one's tree.
    pub fn optimise(&mut self, network: &Network) -> Option<Vec<u128>> {
        let graph = &network.arcs;
        for (arc, price) in self.arcs.iter_mut().zip(&network.prices) {
            arc.floor = i128::from(price.floor) * self.unit;
            arc.ideal = i128::from(price.ideal) * self.unit;
            arc.flow = arc.flow.max(arc.floor);
        }
        let mut tree = self.tree(graph);
        self.balance(graph, &tree, 1);
        let mut paths = Paths::new(graph.node_count());
        for &Branch { parent, child, step } in &tree {
            paths.attach(parent, child, step, self.stretch(step));
        }
        let mut agenda = Agenda::new(graph.edge_count());
        loop {
            let gainful = self.gainful(graph, &tree);
            if gainful.is_empty() {
                break;
            }
            self.spend(graph.edge_count() / ARCS_PER_STEP)?;
            agenda.round(gainful, |arc| self.pivot(graph, &mut paths, arc))?;
            tree = self.tree(graph);
        }
        self.balance(graph, &tree, 0);
        Some(self.arcs.iter().map(|arc| (arc.flow / self.unit) as u128).collect())
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(steps as u64)?;
        Some(())
    }

    fn stretch(&self, step: Step) -> Stretch {
        self.arcs[step.arc].stretch(step.direction, self.penalty)
    }

    /// Parents come before their children.
    fn tree(&self, graph: &Graph) -> Vec<Branch> {
        let mut tree = Vec::with_capacity(graph.node_count());
        let mut work = vec![(OUTSIDE, None)];
        while let Some((parent, way_in)) = work.pop() {
            let mut visit = |arc: Edge, child: Node, direction: Direction| {
                if !self.off_tree[arc] && Some(arc) != way_in {
                    tree.push(Branch { parent, child, step: Step { arc, direction } });
                    work.push((child, Some(arc)));
                }
            };
            for &arc in graph.outgoing(parent) {
                visit(arc, graph.target(arc), Direction::Along);
            }
            for &arc in graph.incoming(parent) {
                visit(arc, graph.source(arc), Direction::Against);
            }
        }
        tree
    }

    /// Sets the flows in the tree so that every node but the outside keeps `demand` for itself.
    fn balance(&mut self, graph: &Graph, tree: &[Branch], demand: i128) {
        let mut lack = vec![demand; graph.node_count()];
        for arc in graph.edges() {
            lack[graph.source(arc)] += self.arcs[arc].flow;
            lack[graph.target(arc)] -= self.arcs[arc].flow;
        }
        for &Branch { parent, child, step } in tree.iter().rev() {
            let amount = lack[child];
            self.arcs[step.arc].flow += step.direction.signed(amount);
            lack[parent] += amount;
        }
    }

    /// The arcs whose cycle through the tree lowers the cost, each with that cycle's slope.
    fn gainful(&self, graph: &Graph, tree: &[Branch]) -> Vec<(i128, Edge)> {
        let mut potentials = vec![0; graph.node_count()];
        for &Branch { parent, child, step } in tree {
            potentials[child] = potentials[parent] + self.stretch(step).slope;
        }
        let gain = |arc: Edge| {
            let back = potentials[graph.source(arc)] - potentials[graph.target(arc)];
            self.downhill(arc, back).map(|(slope, _)| (slope, arc))
        };
        graph.edges().filter(|&arc| self.off_tree[arc]).filter_map(gain).collect()
    }

    /// The slope and direction in which the arc's cycle lowers the cost, if there is one. `back`
    /// is the slope of the tree's path from the arc's target to its source.
    fn downhill(&self, arc: Edge, back: i128) -> Option<(i128, Direction)> {
        [Direction::Along, Direction::Against].into_iter().find_map(|direction| {
            let slope = self.stretch(Step { arc, direction }).slope + direction.signed(back);
            (slope < 0).then_some((slope, direction))
        })
    }

    /// Pushes flow round the arc's cycle for as long as that lowers the cost. The arc at whose
    /// bend it stops is the one that stays out of the tree.
    fn pivot(&mut self, graph: &Graph, paths: &mut Paths, arc: Edge) -> Option<Outcome> {
        if !self.off_tree[arc] {
            return Some(Outcome::InTree);
        }
        self.spend(1)?;
        let (source, target) = (graph.source(arc), graph.target(arc));
        paths.select(target, source);
        let Some((_, direction)) = self.downhill(arc, paths.stretch().slope) else {
            return Some(Outcome::StaysOut);
        };
        if direction == Direction::Against {
            paths.reverse();
        }
        let entering = Step { arc, direction };
        loop {
            let (own, path) = (self.stretch(entering), paths.stretch());
            if own.slope + path.slope >= 0 {
                return Some(Outcome::StaysOut);
            }
            self.spend(1)?;
            let amount = own.ahead.min(path.ahead);
            self.arcs[arc].flow += direction.signed(amount);
            paths.push(amount);
            if amount == own.ahead {
                continue;
            }
            let tight = paths.tightest();
            let before = self.stretch(tight);
            self.arcs[tight.arc].flow += tight.direction.signed(before.ahead);
            let beyond = self.stretch(tight);
            if own.slope + path.slope - before.slope + beyond.slope >= 0 {
                paths.exchange(entering, self.stretch(entering));
                (self.off_tree[arc], self.off_tree[tight.arc]) = (false, true);
                return Some(Outcome::Replaced(tight.arc));
            }
            paths.reprice(tight, beyond);
            // Off the bend, so that the flow tells which stretch the arc is on.
            self.arcs[tight.arc].flow += tight.direction.signed(1);
        }
    }
}
