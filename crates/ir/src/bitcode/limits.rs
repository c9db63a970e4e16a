//! What a file may ask of us. Every other count is held against the bits that are left, or
//! against the file's [budget](crate::budget).

/// LLVM's own limit, in bits.
pub(super) const MAX_FIELD_WIDTH: u64 = 32;

/// LLVM uses about a dozen at most.
pub(super) const MAX_ABBREVIATION_FIELDS: u64 = 64;

/// Of a record that we keep whole, such as a `switch`.
pub(super) const MAX_OPERANDS: usize = 1 << 24;

/// Of the producer's name, which goes into messages.
pub(super) const MAX_PRODUCER_BYTES: usize = 100;

/// Java's class files share the magic of universal binaries, and have 45 or more in this place.
pub(crate) const MAX_ARCHITECTURES: u32 = 32;

/// Members can share a name, and each gets a copy. No path is longer.
pub(crate) const MAX_MEMBER_NAME_BYTES: usize = 4096;

/// How often the search for sound members in a damaged archive may be misled.
pub(crate) const MAX_FALSE_HEADERS: usize = 4096;
