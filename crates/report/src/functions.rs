//! How a function's row is shown.

use llheat_analysis::{FunctionRow, Hint, Site};
use llheat_model::Quality;
use serde::Serialize;

use crate::calls::hotness_name;
use crate::column::{Column, Kind};
use crate::{Options, Row, site, text};

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    site: site::Record<'a>,
    entries: Option<u64>,
    max_count: Option<u64>,
    hotness: &'static str,
    loops: usize,
    work: Option<u128>,
    share: Option<f64>,
    system: bool,
    quality: &'static str,
    entry_share: Option<f64>,
    hint: Option<&'static str>,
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
        "entry_share",
        "hint",
    ];

    fn site(&self) -> &Site {
        &self.site
    }

    fn share(&self) -> Option<f64> {
        self.share
    }

    fn never_ran(&self) -> bool {
        self.max_count == Some(0) && self.quality == Quality::Exact
    }

    fn record(&self, _: Options) -> impl Serialize {
        Record {
            site: site::record(&self.site),
            entries: self.entries,
            max_count: self.max_count,
            hotness: hotness_name(self.hotness),
            loops: self.loops,
            work: self.work.counted(),
            share: self.share,
            system: self.site.is_system,
            quality: self.quality.name(),
            entry_share: self.entry_share,
            hint: self.hint.map(Hint::name),
        }
    }

    fn columns(rows: &[Self], _: Options) -> Vec<Column> {
        vec![
            Column::new("share", Kind::Share, rows, |row| text::share(row.share)),
            Column::new("entries", Kind::Number, rows, |row| text::optional(row.entries)),
            Column::new("max count", Kind::Number, rows, |row| text::optional(row.max_count)),
            Column::new("loops", Kind::Number, rows, |row| row.loops.to_string()),
            Column::new("hotness", Kind::Text, rows, |row| hotness_name(row.hotness).into()),
            Column::new("hint", Kind::Text, rows, |row| {
                row.hint.filter(|&hint| hint != Hint::Neither).map_or("", Hint::name).into()
            }),
            Column::quality(rows, |row| row.quality),
        ]
    }
}
