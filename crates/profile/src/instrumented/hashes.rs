//! The two rules for a front-end function's hash.
//!
//! Clang 22 clears a hash's top four bits when it counts, and when it reads an indexed file of
//! version 13. Earlier ones never do, and a raw file does not say which rule made it.

use super::Instrumented;
use crate::instrumented::Variant;

/// In an IR profile, marks a record that was counted after inlining.
pub const CONTEXT_BIT: u64 = 1 << 60;
const KEPT_BITS: u64 = CONTEXT_BIT - 1;

/// A front-end hash by the newer rule.
pub fn short_hash(hash: u64) -> u64 {
    hash & KEPT_BITS
}

/// Up to ten statements are spelled out, six bits to each. More are digested with MD5, and only
/// such a hash has top bits to lose.
fn is_digest(hash: u64) -> bool {
    const STATEMENT_CODES: std::ops::Range<u64> = 1..32;
    let mut codes = (0..64).step_by(6).map(|shift| hash >> shift).take_while(|&rest| rest != 0);
    // A small number is more likely made up, in a profile that was written by hand.
    hash > u32::MAX.into() && codes.any(|rest| !STATEMENT_CODES.contains(&(rest & 63)))
}

/// How many hashes seem to have lost their top bits. One whole digest in 16 looks so by chance.
pub fn count_shortened(profile: &Instrumented) -> usize {
    let hashes = || profile.records.iter().map(|record| record.hash);
    if profile.variant.contains(Variant::IR) || hashes().any(|hash| hash > KEPT_BITS) {
        return 0;
    }
    hashes().filter(|&hash| is_digest(hash)).count()
}
