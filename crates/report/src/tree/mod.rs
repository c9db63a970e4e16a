//! How perf profiles are shown.

mod columns;
mod flame;
mod folded;
mod head;
mod lines;
mod nodes;
mod pprof;
mod report;

pub use columns::sort_keys;
pub use flame::write_flame_graph;
pub use folded::write_folded;
pub use nodes::Extent;
pub use pprof::write_pprof;
pub use report::{Direction, TreeReport};
