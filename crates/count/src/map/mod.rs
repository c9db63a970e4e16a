//! The map of a module: its functions, and what each of its counters counts.
//!
//! It travels inside the object file, and the runtime copies it into the recording.

mod restore;
mod stored;

use std::sync::Arc;

use llheat_flow::{Edge, Node};
use llheat_ir::{Function, Name};
use llheat_model::machine::MachineCode;
use llheat_model::{Loops, SourcePath};
use serde::{Deserialize, Serialize};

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
    pub is_machine: bool,
    pub is_rust: bool,
    pub stage: Option<llheat_model::stage::Stage>,
    pub link: crate::link::Link,
    /// The map that a link adds has this. Machine counts cannot follow a switch of stacks either.
    pub uncounted: Uncounted,
}

/// What the inputs of a link that have no counters may do to the counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Uncounted {
    /// Inline functions of which the linker may have taken their copy.
    pub copies: Vec<Name>,
    pub switches_stacks: bool,
}

#[derive(Debug)]
pub struct MappedFunction {
    pub function: Function,
    pub loops: Loops,
    pub counters: Counters,
    pub machine: Option<Arc<MachineCode>>,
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
    /// Whether its entries are the sum of the module's `call_counts` for it.
    pub has_derived_entries: bool,
    pub call_counts: Vec<CallCount>,
    /// Whether its counts may wait in a caller's registers, so that a kill can lose all of them.
    pub is_promotable: bool,
    /// Whether a signal handler that runs it can make the interrupted code lose counts.
    pub is_interruptible: bool,
    /// Whether the module's calls are sure to run this copy of an inline function.
    pub is_own_copy: bool,
}

/// A call of a function whose entries are derived.
#[derive(Debug)]
pub struct CallCount {
    /// Its place among the module's functions.
    pub callee: usize,
    pub count: CountOf,
    /// The block, and the call's place in it. It is not stored.
    pub place: (Node, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CountOf {
    /// How often this block began.
    Start(u32),
    /// How often it went on to another.
    End(u32),
    /// A counter of its own, among those that follow the edges'.
    Word(u32),
}

impl Counters {
    pub fn word_count(&self) -> usize {
        let words = self
            .call_counts
            .iter()
            .map(|call| if let CountOf::Word(word) = call.count { word as usize + 1 } else { 0 });
        self.counted.len() + words.max().unwrap_or(0)
    }

    pub fn call_word(&self, word: u32) -> usize {
        self.first_word + self.counted.len() + word as usize
    }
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
