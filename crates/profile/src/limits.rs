//! Bounds on what a file may ask for. All other counts are held against the bytes that remain.

/// Of one compressed section, once inflated.
pub const MAX_INFLATED_BYTES: u64 = 2 << 30;

/// Of inlined calls in a sample profile, which are walked by recursion.
pub const MAX_INLINE_DEPTH: usize = 500;

/// How many records of a raw profile may share a counter, on average. Weak functions do.
pub const MAX_COUNTER_SHARING: usize = 64;

/// Of all of a sample profile's calling contexts, spelled out.
pub const MAX_CONTEXT_BYTES: usize = 2 << 30;

/// The indexed format has one byte for the number of values at a site.
pub const MAX_VALUES_AT_A_SITE: usize = 255;
