//! Three algorithms here are slower than linear on some graphs. These limits keep them linear.
//!
//! They count steps and not time, so that one input always gives one result.

/// Each level of irreducible cycles takes a pass over the level around it.
pub const MAX_IRREDUCIBLE_DEPTH: u32 = 256;

/// How many weights the frequency solver may copy, for each edge of a cycle. Reducible graphs need
/// no copies, and 700 nodes that all lead to each other stay below this.
pub const MAX_COPIES_PER_EDGE: u64 = 256;

/// How many weights it may store, for each edge. Small cycles may store [`FREE_WEIGHTS`] more.
pub(crate) const MAX_WEIGHTS_PER_EDGE: u64 = 16;
pub(crate) const FREE_WEIGHTS: u64 = 1 << 16;

/// How many steps a repair may take, for each count that it has to find. A step tries one cycle,
/// or pushes flow round it once. Structured code with wholly random counts takes up to 15.
pub const MAX_REPAIR_STEPS_PER_COUNT: u64 = 32;
