//! Writes the report as one HTML page: rows as data, and a script that shows them.
//!
//! Each serialised type here has its twin in `script/types.d.ts`. An inner part of llheat, with no
//! stable API.

mod audit;
mod changes;
mod counts;
mod document;
mod limits;
mod notes;
mod passes;
mod samples;
mod values;

use std::io::{self, Write};

use serde::Serialize;

pub use audit::Audit;
pub use changes::Changes;
pub use counts::{Counts, ReadSource, Rows};
pub use notes::{Notes, Topic};
pub use passes::Passes;
pub use samples::{Assembly, Samples};

#[derive(Default, Serialize)]
pub struct Page {
    pub title: String,
    /// The paths that were read, as the user gave them.
    pub inputs: Vec<String>,
    pub baseline: Vec<String>,
    pub counts: Option<Counts>,
    pub passes: Option<Passes>,
    pub samples: Option<Samples>,
    pub assembly: Vec<Assembly>,
    pub changes: Vec<Changes>,
    pub audit: Option<Audit>,
    pub notes: Notes,
}

impl Page {
    pub fn is_empty(&self) -> bool {
        self.counts.is_none()
            && self.passes.is_none()
            && self.samples.is_none()
            && self.audit.is_none()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        document::write(&self.title, self, out)
    }
}
