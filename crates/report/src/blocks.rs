//! How a block's row is shown.

use llheat_analysis::{BlockRow, Rate, Site, Successor};
use llheat_model::Quality;
use serde::Serialize;

use crate::column::{Column, Kind};
use crate::{Options, Row, decimal, site, text};

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    site: site::Record<'a>,
    block: &'a str,
    frequency: Option<f64>,
    /// Also for a frequency that is unbounded, or too large for a JSON reader.
    frequency_text: Option<String>,
    unbounded: bool,
    count: Option<u64>,
    depth: u32,
    work: Option<u128>,
    share: Option<f64>,
    quality: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    edges: Option<Vec<EdgeRecord<'a>>>,
}

#[derive(Serialize)]
struct EdgeRecord<'a> {
    to: &'a str,
    probability: Option<f64>,
    count: Option<u64>,
}

pub fn rate(rate: Option<Rate>, options: Options) -> String {
    rate.map_or(text::UNKNOWN.into(), |rate| decimal::plain(rate, options.precision))
}

impl Row for BlockRow {
    const KIND: &'static str = "blocks";
    const CAPTION: &'static str =
        "A frequency is the runs of a block for each entry of its function.";
    const FIELDS: &'static [&'static str] = &[
        "program",
        "function",
        "symbol",
        "block",
        "file",
        "line",
        "frequency",
        "frequency_text",
        "unbounded",
        "count",
        "depth",
        "work",
        "share",
        "quality",
        "edges",
    ];

    fn site(&self) -> &Site {
        &self.site
    }

    fn share(&self) -> Option<f64> {
        self.share
    }

    fn never_ran(&self) -> bool {
        self.count == Some(0) && self.quality == Quality::Exact
    }

    fn record(&self, options: Options) -> impl Serialize {
        let number = |rate: Option<Rate>| decimal::number(rate?, options.precision);
        let edges = self.successors.iter();
        let edges = edges.map(|it| EdgeRecord {
            to: &it.block,
            probability: number(it.probability),
            count: it.count,
        });
        Record {
            site: site::record(&self.site),
            block: &self.block,
            frequency: number(self.frequency),
            frequency_text: self.frequency.map(|it| decimal::plain(it, options.precision)),
            unbounded: self.frequency.is_some_and(Rate::is_unbounded),
            count: self.count,
            depth: self.depth,
            work: self.work.counted(),
            share: self.share,
            quality: self.quality.name(),
            edges: options.edges.then(|| edges.collect()),
        }
    }

    fn columns(rows: &[Self], options: Options) -> Vec<Column> {
        let edge = |it: &Successor| format!("{} {}", it.block, rate(it.probability, options));
        vec![
            Column::new("share", Kind::Share, rows, |row| text::share(row.share)),
            Column::new("count", Kind::Number, rows, |row| text::optional(row.count)),
            Column::new("frequency", Kind::Number, rows, |row| rate(row.frequency, options)),
            Column::quality(rows, |row| row.quality),
            Column::new("block", Kind::Text, rows, |row| row.block.clone()),
            Column::new("edges", Kind::Text, rows, |row| {
                row.successors
                    .iter()
                    .filter(|_| options.edges)
                    .map(edge)
                    .collect::<Vec<_>>()
                    .join(", ")
            }),
        ]
    }
}
