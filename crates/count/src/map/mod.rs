//! The map of a module: its functions, and what each of its counters counts.
//!
//! It travels inside the object file, and the runtime copies it into the recording.

mod restore;
mod stored;

use llheat_flow::{Edge, Node};
use llheat_ir::{Function, Name};
use llheat_model::{Loops, SourcePath};

use crate::gzip;

#[derive(Debug, Default)]
pub struct Map {
    pub files: Vec<SourcePath>,
    pub functions: Vec<MappedFunction>,
    /// Counters come first, and from this word on the loops' trip records.
    pub first_record: usize,
    pub words: usize,
    /// Functions that this module may have made signal handlers.
    pub handlers: Vec<Name>,
    /// Whether it calls `swapcontext` or the like.
    pub switches_stacks: bool,
}

#[derive(Debug)]
pub struct MappedFunction {
    pub function: Function,
    pub loops: Loops,
    pub counters: Counters,
}

/// What a function's counters count. Edges are those of its [`Network`](llheat_model::Network).
#[derive(Debug, Default)]
pub struct Counters {
    /// The blocks that have an abnormal-exit edge, in order.
    pub abnormal_exits: Vec<Node>,
    pub first_word: usize,
    /// The edges that have a counter, one for each word from `first_word` on.
    pub counted: Vec<Edge>,
    pub never_taken: Vec<Edge>,
    /// Blocks on the way from a tail call to the `ret`, counted as if the call had returned.
    pub after_tail_call: Vec<Node>,
    /// The trip record of the first loop; the others follow.
    pub first_record: usize,
    /// For each loop, the exit edges that record a trip count. If the first has no counter, its
    /// count is the recorded trips minus the other exits.
    pub exits: Vec<Vec<Edge>>,
}

impl Map {
    pub fn encode(&self) -> Vec<u8> {
        gzip::compress_json(&stored::Map::from(self))
    }

    /// Every index in the result is in range.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let map: stored::Map = gzip::decompress_json(bytes)?;
        map.restore().ok_or_else(|| "it refers to a block or counter that it lacks".into())
    }

    pub fn block_count(&self) -> usize {
        self.functions.iter().map(|mapped| mapped.function.blocks.len()).sum()
    }
}
