//! Gathers a function's [`VectorBlock`]s, for both readers.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::VectorBlock;

/// So many of a phi's incoming values are looked at.
pub(crate) const MOST_INCOMING: usize = 3;
/// So many branches on one value get its name. A loop's own test is used once.
pub(crate) const MOST_TESTS: usize = 4;
/// An unrolled loop adds to its index once for each copy of the body.
const MOST_ADDITIONS: usize = 64;

/// `V` is what the reader calls a value.
#[derive(Default)]
pub(crate) struct Vectors<V> {
    blocks: Vec<VectorBlock>,
    /// For each block that starts with a phi, that and its incoming values.
    first_phis: FxHashMap<u32, (V, SmallVec<[V; MOST_INCOMING]>)>,
    /// Each value that is another plus a constant.
    pub sums: FxHashMap<V, (V, i64)>,
}

impl<V: Copy + Eq + Hash> Vectors<V> {
    pub fn add_phi(&mut self, block: u32, phi: V, incoming: impl Iterator<Item = V>) {
        let entry = self.first_phis.entry(block);
        entry.or_insert_with(|| (phi, incoming.take(MOST_INCOMING).collect()));
    }

    /// Counts an instruction that works on so many lanes. Blocks come in order.
    pub fn tally(&mut self, block: u32, lanes: u16, is_unsigned_compare: bool) {
        if self.blocks.last().is_none_or(|last| last.block != block) {
            self.blocks.push(VectorBlock { block, ..VectorBlock::default() });
        }
        let Some(own) = self.blocks.last_mut() else { return };
        own.has_unsigned_compare |= is_unsigned_compare;
        match own.lanes.iter_mut().find(|(known, _)| *known == lanes) {
            Some((_, count)) => *count += 1,
            None => own.lanes.push((lanes, 1)),
        }
    }

    pub fn finish(mut self) -> Vec<VectorBlock> {
        let growth = |phi: V, next: V| {
            let sums = std::iter::successors(Some((next, 0i64)), |&(value, sum)| {
                let &(base, added) = self.sums.get(&value)?;
                Some((base, sum.checked_add(added)?))
            });
            sums.skip(1).take(MOST_ADDITIONS).find(|&(value, _)| value == phi)?.1.try_into().ok()
        };
        for own in &mut self.blocks {
            let phi = self.first_phis.get(&own.block);
            own.stride = phi.and_then(|(phi, from)| from.iter().find_map(|&it| growth(*phi, it)));
        }
        self.blocks
    }
}
