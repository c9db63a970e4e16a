//! How the functions of an LLVM profile are shown.

mod overview;

use llheat_analysis::{Hotness, Site};
use llheat_model::Quality;
pub use overview::{Overview, beside, head};
use serde::Serialize;

use crate::column::{Column, Kind};
use crate::{Options, Row, site, text};

pub struct ProfileRow {
    pub site: Site,
    /// As the profile has it, with the file of a local function.
    pub name: String,
    /// Of its control flow.
    pub hash: Option<u64>,
    pub entries: Option<u64>,
    pub max_count: Option<u64>,
    /// The sum of its counters, or its total samples.
    pub total: Option<u128>,
    /// How many counters, or lines with samples, it has.
    pub counters: usize,
    /// Of the sum of all counts.
    pub share: Option<f64>,
    pub hotness: Hotness,
    pub quality: Quality,
}

/// Has every field of a counted function's record, so that one script reads both.
#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    site: site::Record<'a>,
    entries: Option<u64>,
    max_count: Option<u64>,
    hotness: &'static str,
    loops: (),
    work: (),
    share: Option<f64>,
    system: (),
    quality: &'static str,
    name: &'a str,
    /// As text, since few readers of JSON keep 64 bits.
    hash: Option<String>,
    counters: usize,
    total: Option<u128>,
}

impl Row for ProfileRow {
    const KIND: &'static str = "functions";
    const CAPTION: &'static str = "Shares are of the profile's counts, not of instructions.";
    const WHOLE: &'static str = "counts";
    const FIELDS: &'static [&'static str] = &[
        "program",
        "function",
        "symbol",
        "file",
        "line",
        "entries",
        "max_count",
        "hotness",
        "loops",
        "work",
        "share",
        "system",
        "quality",
        "name",
        "hash",
        "counters",
        "total",
    ];

    fn site(&self) -> &Site {
        &self.site
    }

    fn share(&self) -> Option<f64> {
        self.share
    }

    fn record(&self, _: Options) -> impl Serialize {
        Record {
            site: site::record(&self.site),
            entries: self.entries,
            max_count: self.max_count,
            hotness: self.hotness.name(),
            loops: (),
            work: (),
            share: self.share,
            system: (),
            quality: self.quality.name(),
            name: &self.name,
            hash: self.hash.map(|hash| format!("{hash:#018x}")),
            counters: self.counters,
            total: self.total,
        }
    }

    fn columns(rows: &[Self], _: Options) -> Vec<Column> {
        vec![
            Column::new("share", Kind::Share, rows, |row| text::share(row.share)),
            Column::new("entries", Kind::Number, rows, |row| text::optional(row.entries)),
            Column::new("max count", Kind::Number, rows, |row| text::optional(row.max_count)),
            Column::new("total", Kind::Number, rows, |row| {
                row.total.map_or(text::UNKNOWN.into(), text::number)
            }),
            Column::new("hotness", Kind::Text, rows, |row| row.hotness.name().into()),
            Column::quality(rows, |row| row.quality),
        ]
    }
}
