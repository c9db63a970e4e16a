//! Where the parts of a module stand in its text, as byte offsets.

use std::ops::Range;

/// The lists run parallel to those of the [`Module`](crate::Module).
#[derive(Debug, Default)]
pub struct Layout {
    pub functions: Vec<FunctionText>,
    pub declarations: Vec<Range<usize>>,
    /// Each group's number, and what stands between its braces.
    pub attribute_groups: Vec<(u32, Range<usize>)>,
}

#[derive(Debug, Default)]
pub struct FunctionText {
    /// From `define` to just past the opening brace.
    pub header: Range<usize>,
    pub closing_brace: usize,
    pub blocks: Vec<BlockText>,
}

#[derive(Debug, Default)]
pub struct BlockText {
    /// The first instruction, past the label.
    pub start: usize,
    pub calls: Vec<Range<usize>>,
    pub terminator: Range<usize>,
    /// For each successor, its `%name` in the terminator.
    pub successors: Vec<Range<usize>>,
}
