//! What a file may ask of us. Every other count is held against the bits that are left.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::error::{BitOffset, ErrorKind, Result};

/// LLVM's own limit, in bits.
pub(super) const MAX_FIELD_WIDTH: u64 = 32;

/// Literal fields take no room in a record, but do take time. LLVM uses about a dozen at most.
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

/// How many bytes of shared data a file may have copied or searched, for each of its own.
pub(crate) const MAX_EXPANSION: usize = 1024;

/// A few bits can refer to a long name or list, again and again. This keeps the total linear.
pub(super) struct Budget(AtomicUsize);

impl Budget {
    pub fn new(module_bytes: usize) -> Self {
        Self(AtomicUsize::new(module_bytes.saturating_mul(MAX_EXPANSION)))
    }

    #[inline]
    pub fn spend(&self, bytes: usize, at: BitOffset) -> Result<()> {
        // Small sums are linear anyway, and not worth the traffic between cores.
        let take = |left: usize| left.checked_sub(bytes);
        if bytes <= 256 || self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok() {
            return Ok(());
        }
        let message = format!("the module unfolds to more than {MAX_EXPANSION} times its size");
        Err(at.error(ErrorKind::Unsupported, message))
    }
}
