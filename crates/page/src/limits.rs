//! What keeps a page small enough to attach and quick to open. The page names each limit it meets.

/// Rows of one table. A browser's tallest element holds about 500,000.
pub const TABLE_ROWS: usize = 200_000;

/// Bytes of source text in all.
pub const SOURCE_BYTES: usize = 8 << 20;
/// A longer file gives only the stretches around code that ran.
pub const WHOLE_FILE_LINES: usize = 5000;
pub const LINE_COLUMNS: usize = 400;

/// Functions whose graphs are drawn.
pub const GRAPHS: usize = 200;
/// A function is drawn with at most so many blocks, at each level of detail.
pub const GRAPH_BLOCKS: [usize; 2] = [40, 200];

/// The files, and the functions, that are listed for each pass.
pub const PLACES_OF_A_PASS: usize = 10;
/// Rows of a view of timings: files, functions, headers or templates.
pub const TIMED_ROWS: usize = 5000;

/// Changes that have both sides' assembly, and about how many instructions of each side.
pub const CHANGES_WITH_ASSEMBLY: usize = 50;
pub const INSTRUCTIONS_A_SIDE: usize = 300;

/// Of a flame graph.
pub const FRAMES: usize = 100_000;

/// Functions whose instructions are listed.
pub const ASSEMBLY_FUNCTIONS: usize = 40;
/// A longer function gives only the stretches around its samples.
pub const WHOLE_FUNCTION_INSTRUCTIONS: usize = 3000;
