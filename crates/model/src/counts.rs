//! What one function did, and how far the numbers can be trusted.

use crate::{Node, Quality, Reason, Trips};

/// The counts of one function's blocks, edges and loops.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    pub quality: Quality,
    /// How often each block began. The first is how often the function was entered.
    pub blocks: Vec<u64>,
    /// How often each edge of [`ControlFlow::graph_of`](crate::ControlFlow::graph_of) was taken.
    pub edges: Vec<u64>,
    /// Blocks whose counts are inferred although the function's are better. Sorted.
    pub inferred_blocks: Vec<(Node, Reason)>,
    pub loops: Vec<LoopCounts>,
}

/// The counts of one loop. docs/tables.md defines the fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoopCounts {
    pub quality: Quality,
    pub entries: u64,
    pub iterations: Option<u64>,
    pub header_count: u64,
    pub backedges: u64,
    pub unfinished: Option<u64>,
    pub trips: Option<Trips>,
}

impl Counts {
    /// Lowers the quality of the function and of all its loops to `quality`, where it is better.
    pub fn degrade(&mut self, quality: Quality) {
        self.quality = self.quality.max(quality);
        self.loops.iter_mut().for_each(|counts| counts.quality = counts.quality.max(quality));
    }

    /// The quality of one block's count.
    pub fn block_quality(&self, block: Node) -> Quality {
        match self.inferred_blocks.binary_search_by_key(&block, |&(block, _)| block) {
            Ok(at) => self.quality.max(Quality::Inferred(self.inferred_blocks[at].1)),
            Err(_) => self.quality,
        }
    }

    /// Adds the counts of another copy of the function, which must have the same blocks.
    pub fn add(&mut self, other: &Counts) {
        let ours = self.blocks.iter_mut().chain(&mut self.edges);
        for (ours, theirs) in ours.zip(other.blocks.iter().chain(&other.edges)) {
            *ours = ours.saturating_add(*theirs);
        }
        self.loops.iter_mut().zip(&other.loops).for_each(|(ours, theirs)| ours.add(theirs));
        self.quality = self.quality.max(other.quality);
        self.mark_blocks_inferred(other.inferred_blocks.iter().copied());
    }

    /// Marks single blocks as inferred, and leaves the quality of the function as it is.
    pub fn mark_blocks_inferred(&mut self, blocks: impl IntoIterator<Item = (Node, Reason)>) {
        self.inferred_blocks.extend(blocks);
        self.inferred_blocks.sort_unstable();
        self.inferred_blocks.dedup_by_key(|&mut (block, _)| block);
    }
}

impl LoopCounts {
    /// Adds the counts of another copy. What is unknown on either side is unknown in the sum.
    pub fn add(&mut self, other: &LoopCounts) {
        let sum = |ours: Option<u64>, theirs: Option<u64>| Some(ours?.saturating_add(theirs?));
        self.quality = self.quality.max(other.quality);
        self.entries = self.entries.saturating_add(other.entries);
        self.iterations = sum(self.iterations, other.iterations);
        self.header_count = self.header_count.saturating_add(other.header_count);
        self.backedges = self.backedges.saturating_add(other.backedges);
        self.unfinished = sum(self.unfinished, other.unfinished);
        match (&mut self.trips, &other.trips) {
            (Some(ours), Some(theirs)) => ours.add(theirs),
            _ => self.trips = None,
        }
    }
}
