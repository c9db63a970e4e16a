//! Writes the report as one HTML page: rows as data, and a script that shows them.
//!
//! Each serialised type here has its twin in `script/types.d.ts`. An inner part of llheat, with no
//! stable API.

mod audit;
mod changes;
mod counts;
mod document;
pub mod fill;
mod limits;
mod notes;
mod passes;
mod samples;
mod values;

use std::io::{self, Write};

use serde::Serialize;

use audit::Audit;
use changes::Changes;
use counts::Counts;
use notes::{Notes, Topic};
use passes::Passes;
use samples::{Assembly, Samples};

#[derive(Default, Serialize)]
pub struct Page {
    pub title: String,
    /// The paths that were read, as the user gave them.
    inputs: Vec<String>,
    baseline: Vec<String>,
    counts: Option<Counts>,
    passes: Option<Passes>,
    samples: Option<Samples>,
    assembly: Vec<Assembly>,
    changes: Vec<Changes>,
    audit: Option<Audit>,
    notes: Notes,
}

impl Page {
    fn is_empty(&self) -> bool {
        self.counts.is_none()
            && self.passes.is_none()
            && self.samples.is_none()
            && self.audit.is_none()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        document::write(&self.title, self, out)
    }
}
