//! The part of a call tree that is shown.

use llheat_perf::{Profile, Tree};

/// How much of a tree to show. The heaviest nodes come first.
#[derive(Clone, Copy)]
pub struct Extent {
    pub least_share: f64,
    /// Of lines for people, and of nodes for programs.
    pub most: Option<usize>,
    /// Whether people see one line for a run of calls that only pass their time on.
    pub shortens_chains: bool,
}

/// Some nodes of a tree, of which only the first `shown` count.
#[derive(Clone, Copy)]
pub struct Nodes<'a> {
    pub profile: &'a Profile,
    pub tree: &'a Tree,
    pub shown: usize,
    pub places: &'a [usize],
}

impl<'a> Nodes<'a> {
    pub fn visible(self) -> &'a [usize] {
        &self.places[..self.places.partition_point(|&place| place < self.shown)]
    }

    pub fn below(self, place: usize) -> Self {
        Self { places: &self.tree.nodes[place].children, ..self }
    }
}
