//! The columns of a basic block.

use std::cmp::Ordering;

use llheat_analysis::{BlockRow, Rate, Successor};
use llheat_model::{Quality, Site};
use llheat_table::{Column, Columns, Style, Value};

use crate::row::{quality, quality_reason};
use crate::{Options, Row, decimal, machine, site};

impl Row for BlockRow {
    const KIND: &'static str = "blocks";
    const CAPTION: &'static str =
        "A frequency is the runs of a block for each entry of its function.";
    const MACHINE_CAPTION: &'static str =
        "Counts are of machine blocks, which also end at each call that may not return.";

    fn columns<'a>(options @ Options { precision, edges, .. }: Options) -> Columns<'a, &'a Self> {
        let number = move |rate: Option<Rate>| decimal::number(rate?, precision);
        let edge = move |edge: &'a Successor| {
            Value::object([
                ("to", edge.block.as_str().into()),
                ("probability", number(edge.probability).into()),
                ("count", edge.count.into()),
            ])
        };
        let block = Column::new("block", |row: &Self| &*row.block).shown(82, Style::Text);
        Columns::new(site::names())
            .and([block])
            .and(site::position())
            .and([
                Column::order("source", Self::rank),
                Column::new("frequency", move |row: &Self| number(row.frequency))
                    .shown(30, Style::Number)
                    .cell(move |row| decimal::cell(row.frequency, precision))
                    .sorts_by("frequency", |a, b| decimal::compare(a.frequency, b.frequency)),
                // This also holds a frequency that is unbounded, or too large for a reader of JSON.
                Column::new("frequency_text", move |row: &Self| {
                    Some(decimal::plain(row.frequency?, precision))
                }),
                Column::new("unbounded", |row: &Self| {
                    row.frequency.is_some_and(Rate::is_unbounded)
                }),
                Column::new("count", |row: &Self| row.count).shown(20, Style::Number).sorts(),
                Column::new("depth", |row: &Self| row.depth),
                Column::new("work", |row: &Self| row.work.counted())
                    .sorts_by("work", |a, b| b.work.compare(a.work)),
                Column::new("share", |row: &Self| row.share).shown(10, Style::Share).sorts(),
                quality(80, |row: &Self| row.quality),
                Column::new("edges", move |row: &'a Self| {
                    Value::or_absent(edges.then(|| Value::list(row.successors.iter().map(edge))))
                })
                .shown(84, Style::Text)
                .cell(move |row| {
                    let edge = |edge: &Successor| {
                        format!("{} {}", edge.block, decimal::cell(edge.probability, precision))
                    };
                    row.successors.iter().filter(|_| edges).map(edge).collect::<Vec<_>>().join(", ")
                }),
                quality_reason(|row: &Self| row.quality),
            ])
            .and(machine::mix(options, |row: &Self| row.work.counted(), |row| row.mix))
    }

    fn site(&self) -> &Site {
        &self.site
    }

    /// Blocks come in the order of the IR, and keep it.
    fn rank(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }

    fn share(&self) -> Option<f64> {
        self.share
    }

    fn never_ran(&self) -> bool {
        self.count == Some(0) && self.quality == Quality::Exact
    }
}
