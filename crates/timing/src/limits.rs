//! Bounds that keep time and memory in proportion to an input. No compiler gets near them.

/// In bytes, of one event of a trace. The name of a template can have megabytes.
pub const LONGEST_EVENT: usize = 64 << 20;

/// In bytes, of a pass or a source, whose name is repeated for many rows.
pub const LONGEST_NAME: usize = 4096;

/// In bytes, of the function in the name of a single run.
pub const LONGEST_SYMBOL: usize = 64 << 10;

/// In letters, of a table's title, which goes before its rows' names if it is unknown.
pub const LONGEST_TITLE: usize = 200;

/// Of a chain of includes, only the last headers are listed: so many, in so many bytes.
pub const LONGEST_CHAIN: usize = 256;
pub const MOST_CHAIN_BYTES: usize = 32 << 10;

/// Of one file. After each, the next trace is sought in what has been parsed already.
pub const MOST_DAMAGED_TRACES: usize = 100;

/// Events that have begun and not ended, on one thread. Clang itself stops at 200 includes.
pub const MOST_OPEN_EVENTS: usize = 1 << 16;

/// Of events within events. The time in deeper ones is that of the event around them.
pub const MOST_EVENT_DEPTH: usize = 100_000;

/// Of headers within headers. The time in deeper ones is that of the header around them.
pub const MOST_INCLUDE_DEPTH: usize = 1000;

/// Its first `most` bytes, or all.
pub fn cut(name: &[u8], most: usize) -> &[u8] {
    &name[..name.len().min(most)]
}
