//! Tables of any rows. One list of [`Columns`] gives their JSON, their CSV, the [`Sheet`] that
//! people read, and their sort keys. An inner part of llheat, with no stable API.

mod column;
mod lines;
mod markdown;
mod query;
mod records;
mod sheet;
mod terminal;
mod value;
mod writer;

pub use column::{Column, Columns, Measure};
pub use markdown::escape;
pub use query::{Condition, Query};
pub use sheet::{Sheet, Style};
pub use terminal::{BOLD, CHART, DIM, heat};
pub use value::{UNKNOWN, Value, falling};
pub use writer::{Beside, Format, Writer};
