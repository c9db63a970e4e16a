//! The binary forms of sample profiles: a table of names, and functions that refer to it by index.
//! The extended form keeps them in sections, each of which may be compressed.

mod functions;
mod read;
mod write;

pub use read::read;
pub use write::write;

pub const PLAIN_MAGIC: u64 = u64::from_be_bytes(*b"SPROF42\xFF");
pub const COMPACT_MAGIC: u64 = u64::from_be_bytes(*b"SPROF42\x02");
pub const EXTENDED_MAGIC: u64 = u64::from_be_bytes(*b"SPROF42\x04");
const VERSION: u64 = 103;

/// A section's kind, flags, offset and size.
const TABLE_ENTRY_BYTES: usize = 32;

mod section {
    pub const SUMMARY: u64 = 1;
    pub const NAMES: u64 = 2;
    pub const SYMBOL_LIST: u64 = 3;
    pub const OFFSETS: u64 = 4;
    pub const METADATA: u64 = 5;
    pub const CONTEXTS: u64 = 6;
    pub const FUNCTIONS: u64 = 32;
}

/// The upper half of a section's flags means something else for each kind of section.
mod flag {
    pub const COMPRESSED: u64 = 1;

    pub const PARTIAL: u64 = 1 << 32;
    pub const FULL_CONTEXTS: u64 = 1 << 33;
    pub const FLOW_SENSITIVE: u64 = 1 << 34;
    pub const PREINLINED: u64 = 1 << 36;
    pub const VIRTUAL_TABLES: u64 = 1 << 37;

    pub const HASHED_NAMES: u64 = 1 << 32;
    pub const FIXED_HASHES: u64 = 1 << 33;
    pub const UNIQUE_SUFFIXES: u64 = 1 << 34;

    pub const ORDERED_OFFSETS: u64 = 1 << 32;

    pub const CHECKSUMS: u64 = 1 << 32;
    pub const ATTRIBUTES: u64 = 1 << 33;
}
