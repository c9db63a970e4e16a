//! The map of a module: its functions, and what each of its counters counts.
//!
//! It travels inside the object file, and the runtime copies it into the recording.

mod stored;

use std::io::Read;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use llheat_flow::{Edge, Node};
use llheat_ir::{Function, Name};
use llheat_outline::{Loops, SourcePath};

/// Far above the 4 MB that all of SQLite takes, and low enough to refuse a damaged file quickly.
const MOST_BYTES: u64 = 1 << 30;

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

/// Edges here are those of the function's [`Network`](llheat_outline::Network).
#[derive(Debug, Default)]
pub struct Counters {
    pub leaks: Vec<Node>,
    pub first_word: usize,
    /// One for each word from `first_word` on.
    pub counted: Vec<Edge>,
    pub never_taken: Vec<Edge>,
    /// Blocks on the way from a tail call to the `ret`, counted as if the call had returned.
    pub after_tail_call: Vec<Node>,
    /// The trip record of the first loop; the others follow.
    pub first_record: usize,
    /// For each loop, the edges that file a trip. If the first has no counter, it is the rest of
    /// the trips filed.
    pub exits: Vec<Vec<Edge>>,
}

impl Map {
    pub fn encode(&self) -> Vec<u8> {
        let write = || -> std::io::Result<Vec<u8>> {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
            std::io::Write::write_all(
                &mut encoder,
                &serde_json::to_vec(&stored::Map::from(self))?,
            )?;
            encoder.finish()
        };
        write().expect("plain data can be written to memory")
    }

    /// Every index in the result is in range.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let mut json = Vec::new();
        let mut decoder = GzDecoder::new(bytes).take(MOST_BYTES);
        decoder.read_to_end(&mut json).map_err(|error| error.to_string())?;
        let map: stored::Map = serde_json::from_slice(&json).map_err(|error| error.to_string())?;
        map.restore().ok_or_else(|| "it refers to a block or counter that it lacks".into())
    }
}
