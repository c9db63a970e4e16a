//! One row of the sparse system: the weights that lead from a node to other nodes.
//!
//! A long row must cost no more to change than a short one, so it is scaled by one common factor,
//! and its total is kept in a tree of partial sums, from which a weight goes without subtraction.

use rustc_hash::FxHashMap;

use super::Magnitude;
use crate::Node;

/// Rows up to this length are searched and summed directly.
const SHORT: usize = 8;

pub(super) struct Row {
    pub owner: Node,
    /// The factor by which `leaving` and all the weights are still to be multiplied.
    pub scale: Magnitude,
    /// The weight of going out of the component.
    pub leaving: Magnitude,
    /// A weight that was taken out stays for a while as a zero, so that positions hold.
    slots: Vec<(Node, Magnitude)>,
    live: u32,
    long: Option<Box<Long>>,
}

#[derive(Default)]
struct Long {
    positions: FxHashMap<Node, u32>,
    /// For slot `i`, its weight and the sums of slots `2i + 1` and `2i + 2`; `None` if out of date.
    sums: Vec<Option<Magnitude>>,
}

impl Long {
    fn outdate(&mut self, mut at: usize) {
        self.sums[at] = None;
        while at > 0 && self.sums[(at - 1) / 2].take().is_some() {
            at = (at - 1) / 2;
        }
    }

    fn total(&mut self, slots: &[(Node, Magnitude)]) -> Magnitude {
        let mut at = 0;
        loop {
            let sum_at = |at: usize| self.sums.get(at).copied().unwrap_or(Some(Magnitude::ZERO));
            match (sum_at(2 * at + 1), sum_at(2 * at + 2)) {
                (None, _) => at = 2 * at + 1,
                (_, None) => at = 2 * at + 2,
                (Some(left), Some(right)) => {
                    let sum = slots[at].1 + left + right;
                    self.sums[at] = Some(sum);
                    if at == 0 {
                        return sum;
                    }
                    at = (at - 1) / 2;
                }
            }
        }
    }
}

impl Row {
    pub fn new(owner: Node) -> Self {
        let (scale, leaving) = (Magnitude::ONE, Magnitude::ZERO);
        Self { owner, scale, leaving, slots: Vec::new(), live: 0, long: None }
    }

    pub fn len(&self) -> usize {
        self.live as usize
    }

    /// The targets and their unscaled weights.
    pub fn weights(&self) -> impl Iterator<Item = (Node, Magnitude)> + '_ {
        self.slots.iter().copied().filter(|(_, weight)| !weight.is_zero())
    }

    /// Unscaled, and with `leaving`.
    pub fn total(&mut self) -> Magnitude {
        match &mut self.long {
            Some(long) => long.total(&self.slots) + self.leaving,
            None => self.slots.iter().fold(self.leaving, |sum, slot| sum + slot.1),
        }
    }

    /// Adds a positive unscaled weight, and says whether the target is new to the row. A target
    /// that was taken out must not come back.
    pub fn add(&mut self, target: Node, weight: Magnitude) -> bool {
        if let Some(at) = self.position(target) {
            self.set(at, self.slots[at].1 + weight);
            return false;
        }
        self.slots.push((target, weight));
        self.live += 1;
        self.index_new_slots();
        true
    }

    /// Takes a target out, and returns its scaled weight.
    pub fn take(&mut self, target: Node) -> Option<Magnitude> {
        let at = self.position(target).filter(|&at| !self.slots[at].1.is_zero())?;
        let weight = self.slots[at].1;
        self.set(at, Magnitude::ZERO);
        self.live -= 1;
        // A row can be copied many times over, so it must not be mostly zeros.
        if self.slots.len() > SHORT.max(4 * self.len()) {
            self.slots.retain(|(_, weight)| !weight.is_zero());
            self.long = None;
            self.index_new_slots();
        }
        Some(weight * self.scale)
    }

    fn index_new_slots(&mut self) {
        if self.slots.len() > SHORT {
            let long = self.long.get_or_insert_default();
            for at in long.sums.len()..self.slots.len() {
                long.positions.insert(self.slots[at].0, at as u32);
                long.sums.push(None);
                long.outdate(at);
            }
        }
    }

    fn position(&self, target: Node) -> Option<usize> {
        match &self.long {
            Some(long) => long.positions.get(&target).map(|&at| at as usize),
            None => self.slots.iter().position(|slot| slot.0 == target),
        }
    }

    fn set(&mut self, at: usize, weight: Magnitude) {
        self.slots[at].1 = weight;
        if let Some(long) = &mut self.long {
            long.outdate(at);
        }
    }
}
