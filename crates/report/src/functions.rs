//! How a function's row is shown.

use llheat_hotness::{FunctionRow, Site};
use serde::Serialize;

use crate::column::{Column, Kind};
use crate::{Row, site, text};

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    site: site::Record<'a>,
    entries: u64,
    max_count: u64,
    hotness: &'static str,
    loops: usize,
    work: u128,
    share: f64,
    system: bool,
    quality: &'static str,
}

impl Row for FunctionRow {
    const KIND: &'static str = "functions";
    const CAPTION: &'static str = "Counts are of functions as written, before inlining.";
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
    ];

    fn site(&self) -> &Site {
        &self.site
    }

    fn share(&self) -> Option<f64> {
        Some(self.share)
    }

    fn record(&self) -> impl Serialize {
        Record {
            site: site::record(&self.site),
            entries: self.entries,
            max_count: self.max_count,
            hotness: self.hotness.name(),
            loops: self.loops,
            work: self.work,
            share: self.share,
            system: self.site.is_system,
            quality: self.quality.name(),
        }
    }

    fn columns(rows: &[Self]) -> Vec<Column> {
        vec![
            Column::new("share", Kind::Share, rows, |row| text::percent(row.share)),
            Column::new("entries", Kind::Number, rows, |row| text::number(row.entries)),
            Column::new("max count", Kind::Number, rows, |row| text::number(row.max_count)),
            Column::new("loops", Kind::Number, rows, |row| row.loops.to_string()),
            Column::new("hotness", Kind::Text, rows, |row| row.hotness.name().into()),
            Column::quality(rows, |row| row.quality),
        ]
    }
}
