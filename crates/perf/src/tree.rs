//! A profile as a tree, from callers to callees or the other way round.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::{FunctionId, Profile, Stacks, Weight};

pub struct Node {
    pub function: FunctionId,
    pub total: Weight,
    /// In a tree of callers, the part of the total in which its root was running.
    pub own: Weight,
    /// Places among the tree's nodes, rising.
    pub children: SmallVec<[usize; 2]>,
}

/// The nodes come heaviest first, and after their parents. So the first few are a tree too.
pub struct Tree {
    pub nodes: Vec<Node>,
    pub roots: Vec<usize>,
}

impl Profile {
    pub fn top_down(&self) -> Tree {
        let own: Vec<Weight> = self.stacks.ids().map(|stack| self.weight(stack)).collect();
        Tree::new(&self.stacks, sum_upwards(&self.stacks, own.clone()), own)
    }

    /// Its roots are the functions that were running, or else those that `is_root` picks. Of a
    /// recursive root, the outermost call counts.
    pub fn callers(&self, is_root: Option<&[bool]>) -> Tree {
        let mut paths = Stacks::default();
        let (mut ends, mut own_ends) = (Vec::new(), Vec::new());
        self.for_each(|frames, weight| {
            let root = match is_root {
                Some(is_root) => frames.iter().position(|frame| is_root[frame.index()]),
                None => frames.len().checked_sub(1),
            };
            let Some(root) = root else { return };
            let Some(end) = paths.add(frames[..=root].iter().rev().copied()) else {
                return;
            };
            ends.resize(paths.count(), Weight::default());
            own_ends.resize(paths.count(), Weight::default());
            ends[end.index()] += weight;
            if frames.last() == Some(&frames[root]) {
                own_ends[end.index()] += weight;
            }
        });
        Tree::new(&paths, sum_upwards(&paths, ends), sum_upwards(&paths, own_ends))
    }
}

fn sum_upwards(paths: &Stacks<FunctionId>, mut weights: Vec<Weight>) -> Vec<Weight> {
    for path in paths.ids().rev() {
        let weight = weights[path.index()];
        paths.caller(path).into_iter().for_each(|parent| weights[parent.index()] += weight);
    }
    weights
}

impl Tree {
    fn new(paths: &Stacks<FunctionId>, totals: Vec<Weight>, own: Vec<Weight>) -> Self {
        let mut order: Vec<_> = paths.ids().collect();
        // The sort is stable, so a parent stays ahead of a child of the same weight.
        order.sort_by_key(|path| Reverse(totals[path.index()].period));
        let mut tree = Self { nodes: Vec::with_capacity(order.len()), roots: Vec::new() };
        let mut places = vec![0; order.len()];
        for (place, path) in order.into_iter().enumerate() {
            places[path.index()] = place;
            match paths.caller(path) {
                Some(parent) => tree.nodes[places[parent.index()]].children.push(place),
                None => tree.roots.push(place),
            }
            let (total, own) = (totals[path.index()], own[path.index()]);
            tree.nodes.push(Node {
                function: paths.leaf(path),
                total,
                own,
                children: SmallVec::new(),
            });
        }
        tree
    }
}
