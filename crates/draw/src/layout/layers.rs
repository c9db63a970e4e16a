//! Rewrites the graph so that every link joins one row to the next.
//!
//! A long edge needs a waypoint in each row that it passes, which can be quadratic. So the edges
//! to one node share a trunk, and the trunks that a budget cannot pay for go by the margin.

use std::collections::BTreeMap;
use std::iter::repeat_n;
use std::ops::Range;

use crate::Drawing;

/// A rising trunk's links count this many times, which keeps it beside its own loop.
const LOOP_WEIGHT: usize = 2;
/// A trunk of more edges goes by the margin. Inside the rows, an interpreter's common exit would
/// pull a block out of every case toward itself.
const MAX_JOINS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Block,
    Waypoint,
    /// Where a rising trunk turns round. It is there only so that its crossings are counted.
    Turn,
}

/// A place in a row.
pub struct Slot {
    pub kind: Kind,
    pub rank: usize,
    pub above: Vec<usize>,
    pub below: Vec<usize>,
    /// Its centre, once it is placed.
    pub x: f64,
}

/// The long edges that fall to one node, or all those that rise to it.
pub struct Trunk {
    pub target: usize,
    pub rises: bool,
    /// The furthest first.
    pub edges: Vec<usize>,
    /// The rows that it passes.
    pub ranks: Range<usize>,
    /// Its top waypoint, which the others follow in `slots`. `None` if it goes by the margin.
    pub first: Option<usize>,
    /// Its x in the margin, once it is placed.
    pub lane: f64,
}

impl Trunk {
    /// Whether it is joined and left by level runs, and not by curves.
    pub fn is_square(&self) -> bool {
        self.rises || self.first.is_none()
    }
}

pub struct Layers {
    /// The nodes come first, with their own indices.
    pub slots: Vec<Slot>,
    /// Each from left to right.
    pub rows: Vec<Vec<usize>>,
    pub trunks: Vec<Trunk>,
    /// The edges that go down just one row.
    pub short: Vec<usize>,
}

impl Layers {
    pub fn new(drawing: &Drawing, ranks: &[usize], mut budget: usize) -> Self {
        let rows = vec![Vec::new(); ranks.iter().max().map_or(1, |last| last + 2)];
        let mut layers = Self { slots: Vec::new(), rows, trunks: Vec::new(), short: Vec::new() };
        for &rank in ranks {
            layers.add(Kind::Block, rank);
        }
        let mut bundles = BTreeMap::<_, Vec<_>>::new();
        for (index, edge) in drawing.edges.iter().enumerate() {
            let (from, to) = (ranks[edge.from], ranks[edge.to]);
            if to == from + 1 {
                layers.link(edge.from, edge.to);
                layers.short.push(index);
            } else {
                bundles.entry((edge.to, to <= from)).or_default().push(index);
            }
        }
        let source = |edge: usize| ranks[drawing.edges[edge].from];
        let trunks = bundles.into_iter().map(|((target, rises), mut edges)| {
            let end = ranks[target];
            edges.sort_by_key(|&edge| std::cmp::Reverse(source(edge).abs_diff(end)));
            let start = source(edges[0]) + 1;
            Trunk {
                target,
                rises,
                edges,
                ranks: start.min(end)..start.max(end),
                first: None,
                lane: 0.0,
            }
        });
        let mut trunks: Vec<_> = trunks.collect();
        trunks.sort_by_key(|trunk| trunk.ranks.len());
        for trunk in trunks.iter_mut().filter(|trunk| trunk.edges.len() <= MAX_JOINS) {
            let Some(left) = budget.checked_sub(trunk.ranks.len()) else { break };
            budget = left;
            trunk.first = Some(layers.thread(drawing, trunk));
        }
        Self { trunks, ..layers }
    }

    /// Where `trunk` passes a row.
    pub fn trunk_x(&self, trunk: &Trunk, rank: usize) -> f64 {
        trunk.first.map_or(trunk.lane, |first| self.slots[first + rank - trunk.ranks.start].x)
    }

    pub fn drop_turns(&mut self) {
        let is_turn: Vec<_> = self.slots.iter().map(|slot| slot.kind == Kind::Turn).collect();
        let links = self.slots.iter_mut().flat_map(|slot| [&mut slot.above, &mut slot.below]);
        for list in links.chain(&mut self.rows) {
            list.retain(|&slot| !is_turn[slot]);
        }
    }

    /// Adds the waypoints of `trunk`, and returns the first.
    fn thread(&mut self, drawing: &Drawing, trunk: &Trunk) -> usize {
        let first = self.slots.len();
        let waypoint = |rank: usize| first + rank - trunk.ranks.start;
        for rank in trunk.ranks.clone() {
            let slot = self.add(Kind::Waypoint, rank);
            if slot > first {
                self.link_times(slot - 1, slot, if trunk.rises { LOOP_WEIGHT } else { 1 });
            }
        }
        let sources = trunk.edges.iter().map(|&edge| drawing.edges[edge].from);
        if !trunk.rises {
            sources.for_each(|source| self.link(source, waypoint(self.slots[source].rank + 1)));
            self.link(waypoint(trunk.ranks.end - 1), trunk.target);
            return first;
        }
        let mut turn = self.add(Kind::Turn, trunk.ranks.start - 1);
        self.link_times(turn, trunk.target, LOOP_WEIGHT);
        self.link_times(turn, first, LOOP_WEIGHT);
        for source in sources {
            let rank = self.slots[source].rank;
            if self.slots[turn].rank != rank + 1 {
                turn = self.add(Kind::Turn, rank + 1);
                self.link_times(waypoint(rank), turn, LOOP_WEIGHT);
            }
            self.link_times(source, turn, LOOP_WEIGHT);
        }
        first
    }

    fn add(&mut self, kind: Kind, rank: usize) -> usize {
        self.rows[rank].push(self.slots.len());
        self.slots.push(Slot { kind, rank, above: Vec::new(), below: Vec::new(), x: 0.0 });
        self.slots.len() - 1
    }

    fn link(&mut self, upper: usize, lower: usize) {
        self.link_times(upper, lower, 1);
    }

    fn link_times(&mut self, upper: usize, lower: usize, times: usize) {
        self.slots[upper].below.extend(repeat_n(lower, times));
        self.slots[lower].above.extend(repeat_n(upper, times));
    }

    /// Each slot's index in its row.
    pub fn positions(&self) -> Vec<usize> {
        let mut positions = vec![0; self.slots.len()];
        self.rows.iter().for_each(|row| number(row, &mut positions));
        positions
    }
}

pub fn number(row: &[usize], positions: &mut [usize]) {
    for (position, &slot) in row.iter().enumerate() {
        positions[slot] = position;
    }
}
