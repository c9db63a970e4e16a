//! `.profdata` files: a header, a summary, and a hash table of records by name.

mod read;
mod write;

pub use read::read;
pub use write::{oldest_llvm, write};

pub const MAGIC: &[u8] = b"\xFFlprofi\x81";

/// The versions that brought each part.
mod since {
    pub const OLDEST: u32 = 7;
    pub const HEAP_PROFILE: u32 = 8;
    pub const BUILD_IDS: u32 = 9;
    pub const TRACES: u32 = 10;
    pub const BITMAPS: u32 = 11;
    pub const VIRTUAL_TABLES: u32 = 12;
    pub const SHORT_HASHES: u32 = 13;
    pub const PACKED_BITMAPS: u32 = 14;
    pub const NEWEST: u32 = 14;
}

const NEWEST_LLVM: u32 = 22;

/// The version to write for this LLVM, which reads all older ones too. Version 14 adds only GPU data.
fn version_for(llvm: u32) -> u32 {
    match llvm {
        ..=14 => 7,
        15 => 8,
        16 => 9,
        17 => 10,
        18 => 11,
        19..=21 => 12,
        NEWEST_LLVM.. => 13,
    }
}
