//! The columns of a function of an LLVM profile.

mod overview;

use std::cmp::Ordering;

use llheat_analysis::profile::ProfileRow;
use llheat_model::{Quality, Site};
use llheat_table::{Column, Columns, Style, Value};
pub use overview::{beside, head};

use crate::row::{quality, quality_reason};
use crate::{Options, Row, site};

impl Row for ProfileRow {
    const KIND: &'static str = "functions";
    const CAPTION: &'static str = "Shares are of the profile's counts, not of instructions.";
    const WHOLE: &'static str = "counts";

    /// The fields that only code could fill are null, so that one script reads both kinds of row.
    fn columns<'a>(_: Options) -> Columns<'a, &'a Self> {
        Columns::new(site::columns()).and([
            Column::new("entries", |row: &Self| row.entries).shown(20, Style::Number).sorts(),
            Column::new("max_count", |row: &Self| row.max_count)
                .shown_as(30, "max count", Style::Number)
                .sorts(),
            Column::new("hotness", |row: &Self| row.hotness.name()).shown(50, Style::Text),
            Column::new("loops", |_| Value::Null),
            Column::new("work", |_| Value::Null),
            Column::new("share", |row: &Self| row.share).shown(10, Style::Share).sorts(),
            Column::new("system", |_| Value::Null),
            quality(80, |row: &Self| row.quality),
            Column::new("name", |row: &Self| &*row.name),
            // It is text, since few readers of JSON keep 64 bits.
            Column::new("hash", |row: &Self| row.hash.map(|hash| format!("{hash:#018x}"))),
            Column::new("counters", |row: &Self| row.counters),
            Column::new("total", |row: &Self| row.total).shown(40, Style::Number),
            quality_reason(|row: &Self| row.quality),
        ])
    }

    fn site(&self) -> &Site {
        &self.site
    }

    /// A profile does not know instructions, so these are llvm-profdata's orders: by the largest
    /// counter, and for samples by the total.
    fn rank(&self, other: &Self) -> Ordering {
        let heat = |row: &Self| {
            let max_count = row.max_count.map(u128::from);
            if matches!(row.quality, Quality::Inferred(_)) {
                (row.total, max_count)
            } else {
                (max_count, row.total)
            }
        };
        heat(other).cmp(&heat(self)).then_with(|| self.site.order().cmp(&other.site.order()))
    }

    fn share(&self) -> Option<f64> {
        self.share
    }
}
