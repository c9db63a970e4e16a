//! How a row of `check` is shown.

use llheat_analysis::{CheckRow, Site};
use serde::Serialize;

use crate::column::{Column, Kind};
use crate::{Options, Row, site, text};

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    site: site::Record<'a>,
    block: &'a str,
    inflow: u128,
    outflow: u128,
    amount: u128,
    fraction: f64,
    cause: &'static str,
    callee: Option<&'a str>,
    legitimate: bool,
}

impl Row for CheckRow {
    const KIND: &'static str = "check";
    const PLURAL: &'static str = "unbalanced blocks";
    const CAPTION: &'static str =
        "What enters a block should leave it; a cause other than damage is legitimate.";
    const FIELDS: &'static [&'static str] = &[
        "program",
        "function",
        "symbol",
        "block",
        "file",
        "line",
        "inflow",
        "outflow",
        "amount",
        "fraction",
        "cause",
        "callee",
        "legitimate",
    ];

    fn site(&self) -> &Site {
        &self.site
    }

    fn share(&self) -> Option<f64> {
        None
    }

    fn record(&self, _: Options) -> impl Serialize {
        Record {
            site: site::record(&self.site),
            block: &self.block,
            inflow: self.inflow,
            outflow: self.outflow,
            amount: self.amount,
            fraction: self.fraction,
            cause: self.cause.name(),
            callee: self.callee.as_deref(),
            legitimate: !self.is_damage(),
        }
    }

    fn columns(rows: &[Self], _: Options) -> Vec<Column> {
        vec![
            Column::new("amount", Kind::Number, rows, |row| text::number(row.amount)),
            Column::new("fraction", Kind::Number, rows, |row| text::percent(row.fraction)),
            Column::new("in", Kind::Number, rows, |row| text::number(row.inflow)),
            Column::new("out", Kind::Number, rows, |row| text::number(row.outflow)),
            Column::new("cause", Kind::Caveat, rows, |row| match &row.callee {
                Some(callee) => format!("{} ({})", row.cause.name(), text::fit(callee, 30)),
                None => row.cause.name().into(),
            }),
            Column::new("block", Kind::Text, rows, |row| row.block.clone()),
        ]
    }
}
