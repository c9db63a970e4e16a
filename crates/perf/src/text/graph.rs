//! The call graph below one entry of a perf report.

use super::outline::{Branch, Entry};
use super::spelling;

/// The most by which a printed share is off.
pub const ROUNDING: f64 = 0.000_051;

/// A graph whose shares are of the whole.
pub struct Graph<'a> {
    pub entry: &'a Entry<'a>,
    pub shares: Vec<f64>,
    /// Of each branch's children together, and their count.
    pub below: Vec<(f64, u32)>,
    /// The same of the roots.
    pub top: (f64, u32),
}

impl<'a> Graph<'a> {
    /// `-g fractal` gives each share as a part of its parent's.
    pub fn new(entry: &'a Entry<'a>, is_fractal: bool) -> Self {
        let count = entry.graph.len();
        let mut graph =
            Self { entry, shares: Vec::new(), below: vec![(0.0, 0); count], top: (0.0, 0) };
        for branch in &entry.graph {
            let whole = branch.parent.map_or(graph.whole(), |parent| graph.shares[parent]);
            let share = branch.share.map_or(whole, |it| if is_fractal { it * whole } else { it });
            graph.shares.push(share);
            let sum = branch.parent.map_or(&mut graph.top, |parent| &mut graph.below[parent]);
            *sum = (sum.0 + share, sum.1 + 1);
        }
        graph
    }

    pub fn whole(&self) -> f64 {
        self.entry.total.or(self.entry.own).unwrap_or(1.0)
    }

    pub fn has_children_that_outweigh(&self) -> bool {
        let pairs =
            self.below.iter().zip(self.shares.iter().copied()).chain([(&self.top, self.whole())]);
        pairs
            .into_iter()
            .any(|(&(sum, count), share)| sum > share + ROUNDING * f64::from(count + 1))
    }

    /// What a branch's children leave of it.
    pub fn rest(&self, at: usize) -> f64 {
        rest(self.shares[at], self.below[at])
    }

    /// What the roots leave of the entry.
    pub fn rest_of_entry(&self) -> f64 {
        rest(self.whole(), self.top)
    }

    /// About the bytes that its stacks take. Each branch that keeps a share has one of its own.
    pub fn stack_bytes(&self) -> u64 {
        const FRAME_BYTES: u64 = 64;
        let frame = |name: &str| FRAME_BYTES + name.len() as u64;
        let mut paths: Vec<u64> = Vec::new();
        for branch in &self.entry.graph {
            let above = branch.parent.map_or(frame(self.entry.name), |parent| paths[parent]);
            paths.push(above + frame(branch.name));
        }
        let stacks = paths.into_iter().enumerate().filter(|&(at, _)| self.rest(at) > 0.0);
        stacks.fold(0, |sum, (_, bytes)| sum.saturating_add(bytes))
    }

    /// From a branch up to its root.
    pub fn path(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&at| self.entry.graph[at].parent)
    }

    pub fn branches(&self) -> impl Iterator<Item = (usize, &'a Branch<'a>)> + use<'a> {
        self.entry.graph.iter().enumerate()
    }

    /// The root below which the entry's callees are.
    pub fn own_root(&self) -> Option<usize> {
        self.branches().position(|(_, it)| it.parent.is_none() && self.is_entry(it))
    }

    pub fn is_entry(&self, branch: &Branch) -> bool {
        spelling(branch.name) == spelling(self.entry.name)
    }

    /// Whether the graph is the entry's callees, without the entry itself above them.
    pub fn lacks_root(&self, is_symbol_first: bool) -> bool {
        let Entry { own, total, .. } = *self.entry;
        is_symbol_first && own != total && (own == Some(0.0) || self.own_root().is_none())
    }
}

fn rest(share: f64, (below, count): (f64, u32)) -> f64 {
    Some(share - below).filter(|&rest| count == 0 || rest > 2.0 * ROUNDING).unwrap_or(0.0)
}
