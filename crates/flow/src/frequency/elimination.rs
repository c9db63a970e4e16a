//! Solves one strongly connected component by sparse Gaussian elimination.
//!
//! A pivot is the sum of the weights that lead away from its node, so nothing is subtracted:
//! Grassmann, Taksar and Heyman, "Regenerative Analysis and Steady State Distributions for Markov
//! Chains" (1985).
//!
//! Nodes with one predecessor go first. Their row joins the predecessor's, the shorter into the
//! longer, which disposes of any reducible graph in near-linear time however far its edges jump.
//! What remains goes in order of least work, after Markowitz, "The Elimination Form of the Inverse
//! and Its Application to Linear Programming" (1957).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use super::Magnitude;
use super::row::Row;
use crate::Node;
use crate::graph::index_type;
use crate::limits::{FREE_WEIGHTS, MAX_COPIES_PER_EDGE, MAX_WEIGHTS_PER_EDGE};

index_type!(
    /// A row, which passes from owner to owner as nodes are eliminated.
    RowId
);

#[derive(Clone)]
struct State {
    /// `None` once the node is eliminated.
    row: Option<RowId>,
    in_degree: u32,
    /// The newest of the node's `mentions`.
    last_mention: Option<u32>,
    /// Whether the node is in `changed`.
    changed: bool,
}

/// The equations of a component, with buffers that the next component uses again.
///
/// The unknown of a node is its *rate*: the flow along each unit of its outgoing weight.
#[derive(Default)]
pub(super) struct System {
    rows: Vec<Row>,
    /// The last node stands for the outside. It has rate 1, and the inflows for its weights.
    nodes: Vec<State>,
    /// A linked list for each node of the rows that have led to it, some of which no longer do.
    mentions: Vec<(RowId, Option<u32>)>,
    /// Nodes that were seen to have one predecessor.
    easy: Vec<Node>,
    /// Nodes whose work has changed since they were put in `hard`.
    changed: Vec<Node>,
    hard: BinaryHeap<Reverse<(u64, Node)>>,
    /// `(node, source, share)`: the node's rate holds that share of the source's.
    terms: Vec<(Node, Node, Magnitude)>,
    predecessors: Vec<(RowId, Magnitude)>,
    rates: Vec<Magnitude>,
}

impl System {
    /// Begins a component whose nodes are numbered from 0.
    pub fn reset(&mut self, count: usize) {
        self.rows.clear();
        self.rows.extend((0..=count).map(|at| Row::new(Node::new(at))));
        self.nodes.clear();
        self.nodes.extend((0..=count).map(|at| State {
            row: Some(RowId::new(at)),
            in_degree: 0,
            last_mention: None,
            changed: true,
        }));
        self.changed.clear();
        self.changed.extend((0..count).map(Node::new));
        self.hard.clear();
        self.mentions.clear();
        self.mentions.reserve(3 * count);
        self.terms.reserve(count);
    }

    pub fn add_edge(&mut self, source: Node, target: Node, weight: Magnitude) {
        self.add(RowId(source.0), target, weight);
    }

    pub fn add_inflow(&mut self, node: Node, flow: Magnitude) {
        self.add(RowId::new(self.rows.len() - 1), node, flow);
    }

    pub fn add_leaving(&mut self, node: Node, weight: Magnitude) {
        self.rows[node].leaving += weight;
    }

    /// Each node's rate, or `None` past the limits. The component must have a way in and a way out.
    pub fn solve(&mut self) -> Option<&[Magnitude]> {
        let (count, edges) = (self.nodes.len() - 1, self.mentions.len() as u64);
        let mut copies_left = MAX_COPIES_PER_EDGE * edges;
        let most_stored = FREE_WEIGHTS + MAX_WEIGHTS_PER_EDGE * edges;
        self.easy.clear();
        self.easy.extend((0..count).map(Node::new));
        for _ in 0..count {
            let (node, copies) = self.next_pivot();
            copies_left = copies_left.checked_sub(copies)?;
            if copies > 0 && self.mentions.len() as u64 + copies > most_stored {
                return None;
            }
            self.eliminate(node);
        }
        self.rates.clear();
        self.rates.resize(count, Magnitude::ZERO);
        self.rates.push(Magnitude::ONE);
        while let Some((node, source, share)) = self.terms.pop() {
            let term = self.rates[source] * share;
            self.rates[node] += term;
        }
        Some(&self.rates[..count])
    }

    /// How many weights the node's elimination would copy; `None` if it is gone.
    fn work(&self, node: Node) -> Option<u64> {
        let State { row, in_degree, .. } = self.nodes[node];
        row.map(|row| u64::from(in_degree - 1) * (self.rows[row].len() as u64 + 1))
    }

    /// With its work.
    fn next_pivot(&mut self) -> (Node, u64) {
        while let Some(node) = self.easy.pop() {
            if self.work(node) == Some(0) {
                return (node, 0);
            }
        }
        while let Some(node) = self.changed.pop() {
            self.nodes[node].changed = false;
            self.hard.extend(self.work(node).map(|work| Reverse((work, node))));
        }
        loop {
            let Reverse((work, node)) = self.hard.pop().expect("every live node is queued");
            if self.work(node) == Some(work) {
                return (node, work);
            }
        }
    }

    fn eliminate(&mut self, node: Node) {
        let own = self.nodes[node].row.take().expect("a node is eliminated once");
        let total = self.rows[own].total() * self.rows[own].scale;
        let mut next = self.nodes[node].last_mention;
        while let Some(at) = next {
            let (row, earlier) = self.mentions[at as usize];
            next = earlier;
            if let Some(weight) = self.rows[row].take(node) {
                let (source, share) = (self.rows[row].owner, weight / total);
                self.terms.push((node, source, share));
                self.predecessors.push((row, share));
                self.note_change(source);
            }
        }

        let (last, share) = self.predecessors.pop().expect("the outside reaches every node");
        if !self.predecessors.is_empty() {
            let row = self.detach(own);
            while let Some((into, share)) = self.predecessors.pop() {
                self.add_row(into, &row, share);
            }
            self.rows[own] = row;
        }

        // The last predecessor needs no copy: it can have the row itself.
        let heir = self.rows[last].owner;
        self.rows[own].owner = heir;
        self.rows[own].scale = self.rows[own].scale * share;
        if self.rows[own].take(heir).is_some() {
            self.lose_predecessor(heir);
        }
        let is_longer = self.rows[own].len() > self.rows[last].len();
        let (long, short) = if is_longer { (own, last) } else { (last, own) };
        self.nodes[heir].row = Some(long);
        let short = self.detach(short);
        self.add_row(long, &short, Magnitude::ONE);
        short.weights().for_each(|(target, _)| self.lose_predecessor(target));
    }

    fn detach(&mut self, row: RowId) -> Row {
        mem::replace(&mut self.rows[row], Row::new(Node::ENTRY))
    }

    fn add_row(&mut self, into: RowId, row: &Row, share: Magnitude) {
        let factor = share * row.scale / self.rows[into].scale;
        self.rows[into].leaving += row.leaving * factor;
        row.weights().for_each(|(target, weight)| self.add(into, target, weight * factor));
    }

    fn add(&mut self, row: RowId, target: Node, weight: Magnitude) {
        // A self-loop adds the same to both sides of its node's equation, so it is left out.
        if weight.is_zero() || target == self.rows[row].owner {
            return;
        }
        if self.rows[row].add(target, weight) {
            let state = &mut self.nodes[target];
            state.in_degree += 1;
            self.mentions.push((row, state.last_mention.replace(self.mentions.len() as u32)));
            self.note_change(target);
        }
    }

    fn lose_predecessor(&mut self, node: Node) {
        self.nodes[node].in_degree -= 1;
        if self.nodes[node].in_degree == 1 {
            self.easy.push(node);
        }
        self.note_change(node);
    }

    fn note_change(&mut self, node: Node) {
        if !mem::replace(&mut self.nodes[node].changed, true) {
            self.changed.push(node);
        }
    }
}
