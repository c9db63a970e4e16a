//! How a loop's row is shown.

use llheat_hotness::{LoopRow, Site};
use llheat_outline::Statement;
use serde::Serialize;

use crate::column::{Column, Kind};
use crate::{Row, histogram, site, text};

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    site: site::Record<'a>,
    column: Option<u32>,
    header: &'a str,
    statement: Option<&'static str>,
    depth: u32,
    irreducible: bool,
    entries: u64,
    iterations: Option<u64>,
    header_count: u64,
    backedges: u64,
    unfinished: Option<u64>,
    trips: Trips,
    work: u128,
    total_work: u128,
    share: f64,
    instances: usize,
    system: bool,
    quality: &'static str,
}

#[derive(Serialize)]
struct Trips {
    min: Option<u64>,
    mean: Option<f64>,
    max: Option<u64>,
    histogram: Option<Vec<Bucket>>,
}

#[derive(Serialize)]
struct Bucket {
    min: u64,
    max: u64,
    count: u64,
}

fn range(row: &LoopRow) -> (Option<u64>, Option<u64>) {
    row.counts.trips.as_ref().and_then(|trips| trips.range).unzip()
}

fn notes(row: &LoopRow) -> String {
    let unfinished = row.counts.unfinished.filter(|&count| count > 0);
    let notes = [
        unfinished.map(|count| format!("{} unfinished", text::number(count))),
        row.irreducible.then(|| "irreducible".into()),
        (row.instances > 1).then(|| format!("{} instances", row.instances)),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

impl Row for LoopRow {
    const KIND: &'static str = "loops";
    const CAPTION: &'static str =
        "Counts are of loops as written, before inlining, unrolling and vectorising.";
    const FIELDS: &'static [&'static str] = &[
        "program",
        "function",
        "symbol",
        "file",
        "line",
        "column",
        "header",
        "statement",
        "depth",
        "irreducible",
        "entries",
        "iterations",
        "header_count",
        "backedges",
        "unfinished",
        "trips.min",
        "trips.mean",
        "trips.max",
        "trips.histogram",
        "work",
        "total_work",
        "share",
        "instances",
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
        let counts = &self.counts;
        let (min, max) = range(self);
        let histogram = counts.trips.as_ref().map(|trips| {
            let buckets = trips.histogram.iter();
            buckets.map(|it| Bucket { min: it.from, max: it.to, count: it.entries }).collect()
        });
        Record {
            site: site::record(&self.site),
            column: self.site.column,
            header: &self.header,
            statement: match self.statement {
                Statement::For => Some("for"),
                Statement::While => Some("while"),
                Statement::Do => Some("do"),
                Statement::Other => None,
            },
            depth: self.depth,
            irreducible: self.irreducible,
            entries: counts.entries,
            iterations: counts.iterations,
            header_count: counts.header_count,
            backedges: counts.backedges,
            unfinished: counts.unfinished,
            trips: Trips { min, mean: counts.mean_trip(), max, histogram },
            work: self.work,
            total_work: self.total_work,
            share: self.share,
            instances: self.instances,
            system: self.site.is_system,
            quality: counts.quality.name(),
        }
    }

    fn columns(rows: &[Self]) -> Vec<Column> {
        let number =
            |title, cell: fn(&Self) -> String| Column::new(title, Kind::Number, rows, cell);
        vec![
            Column::new("share", Kind::Share, rows, |row| text::percent(row.share)),
            number("entries", |row| text::number(row.counts.entries)),
            number("iterations", |row| text::optional(row.counts.iterations)),
            number("min", |row| text::optional(range(row).0)),
            number("mean", |row| text::mean(row.counts.mean_trip())),
            number("max", |row| text::optional(range(row).1)),
            Column::new("trips", Kind::Chart, rows, |row| {
                row.counts
                    .trips
                    .as_ref()
                    .map(|it| histogram::sparkline(&it.histogram))
                    .unwrap_or_default()
            }),
            Column::quality(rows, |row| row.counts.quality),
            Column::new("notes", Kind::Caveat, rows, notes),
            number("depth", |row| row.depth.to_string()),
        ]
    }
}
