//! Writes the report as one HTML page: rows as data, and a script that shows them.
//!
//! Each serialised type here has its twin in `script/types.d.ts`. An inner part of llheat, with no
//! stable API.

mod counts;
mod document;
mod limits;
mod notes;
mod values;

use std::io::{self, Write};

use serde::Serialize;

pub use counts::{Counts, SourceText};
pub use notes::{Notes, Topic};

#[derive(Default, Serialize)]
pub struct Page {
    pub title: String,
    /// The paths that were read, as the user gave them.
    pub inputs: Vec<String>,
    pub counts: Option<Counts>,
    pub notes: Notes,
}

impl Page {
    pub fn is_empty(&self) -> bool {
        self.counts.is_none()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        document::write(&self.title, self, out)
    }
}
