//! The columns of a function.

use std::cmp::Ordering;

use llheat_analysis::{FunctionRow, Hint};
use llheat_model::{Quality, Site};
use llheat_table::{Column, Columns, Style};

use crate::row::{hotness_name, quality, quality_reason};
use crate::{Options, Row, machine, site};

impl Row for FunctionRow {
    const KIND: &'static str = "functions";
    const CAPTION: &'static str = "Counts are of functions as written, before inlining.";

    fn columns<'a>(options: Options) -> Columns<'a, &'a Self> {
        Columns::new(site::columns())
            .and([
                Column::new("entries", |row: &Self| row.entries)
                    .shown(20, Style::Number)
                    .sorts()
                    .measures("entries"),
                Column::new("max_count", |row: &Self| row.max_count)
                    .shown_as(30, "max count", Style::Number)
                    .sorts(),
                Column::new("hotness", |row: &Self| hotness_name(row.hotness))
                    .shown(50, Style::Text),
                Column::new("loops", |row: &Self| row.loops).shown(40, Style::Number),
                Column::new("work", |row: &Self| row.work.counted())
                    .sorts_by("work", |a, b| b.work.compare(a.work))
                    .measures(machine::work_unit(options)),
                Column::new("share", |row: &Self| row.share).shown(10, Style::Share).sorts(),
                site::system(),
                quality(80, |row: &Self| row.quality),
                Column::new("entry_share", |row: &Self| row.entry_share),
                Column::new("hint", |row: &Self| row.hint.map(Hint::name))
                    .shown(60, Style::Text)
                    .cell(|row| {
                        row.hint.filter(|&hint| hint != Hint::Neither).map_or("", Hint::name).into()
                    }),
                quality_reason(|row: &Self| row.quality),
            ])
            .and(machine::mix(options, |row: &Self| row.work.counted(), |row| row.mix))
    }

    fn site(&self) -> &Site {
        &self.site
    }

    fn rank(&self, other: &Self) -> Ordering {
        other.work.compare(self.work).then_with(|| self.site.order().cmp(&other.site.order()))
    }

    fn share(&self) -> Option<f64> {
        self.share
    }

    fn never_ran(&self) -> bool {
        self.max_count == Some(0) && self.quality == Quality::Exact
    }
}
