//! How a loop's row is shown.

use llheat_analysis::{IrInstructions, LoopRow, Rate, Site};
use llheat_model::{Quality, Statement};
use serde::Serialize;

use crate::column::{Column, Kind};
use crate::{Options, Row, decimal, histogram, site, text};

const NOTED_NAME_WIDTH: usize = 20;

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    site: site::Record<'a>,
    column: Option<u32>,
    header: &'a str,
    statement: Option<&'static str>,
    depth: u32,
    irreducible: bool,
    merged: bool,
    within: Option<&'a str>,
    entries: Option<u64>,
    iterations: Option<u64>,
    header_count: Option<u64>,
    backedges: Option<u64>,
    unfinished: Option<u64>,
    trips: Trips,
    work: Option<u128>,
    total_work: Option<u128>,
    share: Option<f64>,
    frequency: Option<f64>,
    unbounded: bool,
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

pub fn keyword(statement: Statement) -> Option<&'static str> {
    match statement {
        Statement::For => Some("for"),
        Statement::While => Some("while"),
        Statement::Do => Some("do"),
        Statement::Other => None,
    }
}

/// What is unusual about a loop, in a word or two each. A name is cut to `name_width`.
pub fn notes(row: &LoopRow, name_width: usize) -> Vec<String> {
    let unfinished =
        row.counts.as_ref().and_then(|counts| counts.unfinished).filter(|&count| count > 0);
    let within = row.within.as_ref().and_then(|name| name.rsplit("::").next());
    let notes = [
        unfinished.map(|count| format!("{} unfinished", text::number(count))),
        row.irreducible.then(|| "irreducible".into()),
        row.is_merged.then(|| "merged".into()),
        within.map(|name| format!("in {}", text::fit(name, name_width))),
        (row.instances > 1).then(|| format!("{} instances", row.instances)),
    ];
    notes.into_iter().flatten().collect()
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
        "frequency",
        "unbounded",
        "instances",
        "system",
        "quality",
        "merged",
        "within",
    ];

    fn site(&self) -> &Site {
        &self.site
    }

    fn share(&self) -> Option<f64> {
        self.share
    }

    fn never_ran(&self) -> bool {
        self.total_work == IrInstructions::NONE && self.quality() == Quality::Exact
    }

    fn record(&self, _: Options) -> impl Serialize {
        let counts = self.counts.as_ref();
        let (min, max) = self.range();
        let histogram = self.trips().map(|trips| {
            let buckets = trips.histogram.iter();
            buckets.map(|it| Bucket { min: it.from, max: it.to, count: it.entries }).collect()
        });
        Record {
            site: site::record(&self.site),
            column: self.site.column,
            header: &self.header,
            statement: keyword(self.statement),
            depth: self.depth,
            irreducible: self.irreducible,
            merged: self.is_merged,
            within: self.within.as_deref(),
            entries: counts.map(|counts| counts.entries),
            iterations: counts.and_then(|counts| counts.iterations),
            header_count: counts.map(|counts| counts.header_count),
            backedges: counts.map(|counts| counts.backedges),
            unfinished: counts.and_then(|counts| counts.unfinished),
            trips: Trips {
                min,
                mean: self.mean_trip().and_then(|it| decimal::number(it, None)),
                max,
                histogram,
            },
            work: self.work.counted(),
            total_work: self.total_work.counted(),
            share: self.share,
            frequency: self.frequency.and_then(|it| decimal::number(it, None)),
            unbounded: self.frequency.is_some_and(Rate::is_unbounded),
            instances: self.instances,
            system: self.site.is_system,
            quality: self.quality().name(),
        }
    }

    fn columns(rows: &[Self], _: Options) -> Vec<Column> {
        let number =
            |title, cell: fn(&Self) -> String| Column::new(title, Kind::Number, rows, cell);
        vec![
            Column::new("share", Kind::Share, rows, |row| text::share(row.share)),
            number("entries", |row| text::optional(row.counts.as_ref().map(|it| it.entries))),
            number("iterations", |row| {
                text::optional(row.counts.as_ref().and_then(|it| it.iterations))
            }),
            number("header runs", |row| match &row.counts {
                Some(counts) if counts.iterations.is_none() => text::number(counts.header_count),
                _ => String::new(),
            }),
            number("frequency", |row| {
                let estimated = row.frequency.filter(|_| row.counts.is_none());
                estimated.map(|it| decimal::plain(it, None)).unwrap_or_default()
            }),
            number("min", |row| text::optional(row.range().0)),
            number("mean", |row| text::mean(row.mean_trip())),
            number("max", |row| text::optional(row.range().1)),
            Column::new("trips", Kind::Chart, rows, |row| {
                row.trips().map(|it| histogram::sparkline(&it.histogram)).unwrap_or_default()
            }),
            Column::quality(rows, LoopRow::quality),
            Column::new("notes", Kind::Caveat, rows, |row| notes(row, NOTED_NAME_WIDTH).join(", ")),
            number("depth", |row| row.depth.to_string()),
        ]
    }
}
