//! What a perf.data holds, with samples that are alike summed.

use std::path::PathBuf;

use crate::{Id, Interner, StackId, Stacks};

#[derive(Debug, Default)]
pub struct PerfData {
    pub events: Vec<Event>,
    pub threads: Interner<Thread>,
    pub files: Interner<MappedFile>,
    pub locations: Interner<Location>,
    pub stacks: Stacks<Id<Location>>,
    /// Those of one event, thread and stack are one entry.
    pub samples: Vec<Samples>,
    /// Records that the kernel dropped because perf did not keep up.
    pub lost: u64,
    /// A symbol of the kernel, and the address that it had.
    pub kernel_anchor: Option<(String, u64)>,
    /// Whether it holds a processor trace, such as Intel PT.
    pub has_trace: bool,
    /// Whether the user parts of its call chains come in records of their own.
    pub has_deferred_chains: bool,
    /// Code that was loaded into the kernel, such as BPF programs, with its addresses.
    pub kernel_symbols: Vec<(std::ops::Range<u64>, String)>,
    /// What is cut off or damaged, and where.
    pub damage: Vec<String>,
    /// The time of the last record, in nanoseconds since the machine started.
    pub end_time: u64,
    /// Likewise, when each process began that did so while it was recorded.
    pub start_times: rustc_hash::FxHashMap<u32, u64>,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    /// Whether its periods are nanoseconds.
    pub is_clock: bool,
    pub call_graph: CallGraph,
    /// How much of the stack each sample copies.
    pub stack_bytes: u32,
    pub has_branch_records: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallGraph {
    None,
    FramePointers,
    Dwarf,
}

/// A thread that changes its name is two of these.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    pub pid: u32,
    pub tid: u32,
    pub name: String,
    /// The name of its process's main thread.
    pub process: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MappedFile {
    pub path: PathBuf,
    pub build_id: Option<Vec<u8>>,
    pub kind: FileKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileKind {
    /// A program, a library or `[vdso]`.
    Binary,
    /// The kernel with its modules. Offsets are addresses.
    Kernel,
    /// Code that the process with this id made as it ran. Offsets are addresses.
    Generated(u32),
    /// No mapping holds the address. Offsets are addresses.
    Unknown,
}

/// In a caller, the offset is that of the last byte of its call instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: Id<MappedFile>,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Samples {
    /// An index into the recording's events.
    pub event: usize,
    pub thread: Id<Thread>,
    pub stack: StackId<Id<Location>>,
    pub end: StackEnd,
    pub count: u64,
    /// The sum of their periods.
    pub period: u64,
}

/// Why a stack has no further callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StackEnd {
    /// There are none, or none were asked for.
    Whole,
    /// The chain of frame pointers ended, which it also does in code that keeps none.
    LastFramePointer,
    /// perf kept only so much of the stack.
    TooDeep,
    /// A binary or its unwind table is missing.
    NoUnwindTable,
}

impl PerfData {
    /// The instruction that was running.
    pub fn leaf(&self, samples: &Samples) -> Location {
        self.locations[self.stacks.leaf(samples.stack)]
    }

    /// Innermost first.
    pub fn chain(&self, samples: &Samples) -> impl Iterator<Item = Location> {
        self.stacks.frames(samples.stack).map(|location| self.locations[location])
    }
}
