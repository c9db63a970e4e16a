//! An event's `perf_event_attr`, which says what fields its records have.

use super::bytes::Bytes;
use super::model::{CallGraph, Event};

/// Bits of `sample_type`.
pub mod field {
    pub const IP: u64 = 1 << 0;
    pub const TID: u64 = 1 << 1;
    pub const TIME: u64 = 1 << 2;
    pub const ADDR: u64 = 1 << 3;
    pub const READ: u64 = 1 << 4;
    pub const CALLCHAIN: u64 = 1 << 5;
    pub const ID: u64 = 1 << 6;
    pub const CPU: u64 = 1 << 7;
    pub const PERIOD: u64 = 1 << 8;
    pub const STREAM_ID: u64 = 1 << 9;
    pub const RAW: u64 = 1 << 10;
    pub const BRANCH_STACK: u64 = 1 << 11;
    pub const REGS_USER: u64 = 1 << 12;
    pub const STACK_USER: u64 = 1 << 13;
    pub const IDENTIFIER: u64 = 1 << 16;
}

const HARDWARE: u32 = 0;
const SOFTWARE: u32 = 1;
const HARDWARE_NAMES: [&str; 6] =
    ["cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses"];
const SOFTWARE_NAMES: [&str; 4] = ["cpu-clock", "task-clock", "page-faults", "context-switches"];
/// The default of `kernel.perf_event_max_stack`.
const USUAL_MAX_CHAIN: u16 = 127;

#[derive(Clone, Debug)]
pub struct Attribute {
    /// perf's name for the event, where the file gives it.
    pub name: Option<String>,
    kind: u32,
    config: u64,
    /// The period of samples that carry none.
    pub period: u64,
    fields: u64,
    pub read_format: u64,
    pub is_inherited: bool,
    /// Whether records other than samples end in an id and a time.
    pub has_trailer: bool,
    pub branch_format: u64,
    pub user_registers: u64,
    stack_bytes: u32,
    pub max_chain: usize,
}

impl Attribute {
    pub fn parse(bytes: Bytes) -> Option<Self> {
        let flags = bytes.word(5)?;
        let is_frequency = flags & 1 << 10 != 0;
        // Older versions of the structure end before the later fields.
        let max_chain = bytes.at(108).and_then(|mut it| it.u16()).filter(|&it| it > 0);
        Some(Self {
            name: None,
            kind: bytes.word(0)? as u32,
            config: bytes.word(1)?,
            period: if is_frequency { 1 } else { bytes.word(2)?.max(1) },
            fields: bytes.word(3)?,
            read_format: bytes.word(4)?,
            is_inherited: flags & 1 << 1 != 0,
            has_trailer: flags & 1 << 18 != 0,
            branch_format: bytes.word(9).unwrap_or(0),
            user_registers: bytes.word(10).unwrap_or(0),
            stack_bytes: bytes.word(11).unwrap_or(0) as u32,
            max_chain: max_chain.unwrap_or(USUAL_MAX_CHAIN).into(),
        })
    }

    pub fn has(&self, field: u64) -> bool {
        self.fields & field != 0
    }

    /// How many of these one-word fields are present.
    pub fn count(&self, fields: u64) -> u64 {
        (self.fields & fields).count_ones().into()
    }

    pub fn call_graph(&self) -> CallGraph {
        match () {
            () if self.has(field::STACK_USER) && self.has(field::REGS_USER) => CallGraph::Dwarf,
            () if self.has(field::CALLCHAIN) => CallGraph::FramePointers,
            () => CallGraph::None,
        }
    }

    pub fn event(&self) -> Event {
        let names: &[&str] = match self.kind {
            HARDWARE => &HARDWARE_NAMES,
            SOFTWARE => &SOFTWARE_NAMES,
            _ => &[],
        };
        let usual = usize::try_from(self.config).ok().and_then(|at| names.get(at));
        let by_number = || format!("event {}:{:#x}", self.kind, self.config);
        Event {
            name: self.name.clone().or(usual.map(|&it| it.into())).unwrap_or_else(by_number),
            is_clock: self.kind == SOFTWARE
                && self.config < 2
                && (self.has(field::PERIOD) || self.period > 1),
            call_graph: self.call_graph(),
            stack_bytes: self.stack_bytes,
            has_branch_records: self.has(field::BRANCH_STACK),
        }
    }
}
