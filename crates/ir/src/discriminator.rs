//! The numbers that LLVM packs into a discriminator under `-fdebug-info-for-profiling`.

/// What tells the blocks of one line apart.
pub fn base(discriminator: u32) -> u32 {
    first_number(discriminator).0
}

/// How many times unrolling and vectorising repeated the code.
pub fn duplication(discriminator: u32) -> u32 {
    first_number(first_number(discriminator).1).0.max(1)
}

/// A number and the bits after it. Zero takes one bit, up to 31 takes 7, and more takes 14.
fn first_number(bits: u32) -> (u32, u32) {
    let low = bits >> 1 & 0x1f;
    match (bits & 1, bits & 0x40) {
        (1, _) => (0, bits >> 1),
        (_, 0) => (low, bits >> 7),
        _ => (bits >> 2 & 0xfe0 | low, bits >> 14),
    }
}
