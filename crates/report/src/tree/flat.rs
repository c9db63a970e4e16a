//! The list of functions.

use std::io::{self, Write};

use llheat_perf::{FlatRow, Weight};

use super::records::{self, Record};
use super::{TreeReport, label};
use crate::column::{Column, Kind};
use crate::{Format, Sheet, machine, text};

impl TreeReport<'_> {
    /// Shows the first `shown` rows.
    pub fn write_flat(
        &self,
        rows: &[FlatRow],
        shown: usize,
        format: Format,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (rows, rest) = rows.split_at(shown.min(rows.len()));
        let records = rows.iter().map(|&row| Record::of_row(self.profile, row));
        match format {
            Format::Json => {
                let beside = records::beside(self.profile, self.beside);
                machine::write_json("tree", records, &beside, self.warnings, out)
            }
            Format::Csv => machine::write_csv(records::FLAT_FIELDS, records, out),
            _ => self.write_sheet(self.flat_sheet(rows, rest), format, out),
        }
    }

    fn flat_sheet(&self, rows: &[FlatRow], rest: &[FlatRow]) -> Sheet<'static> {
        let profile = self.profile;
        let share = |weight: Option<Weight>| weight.map(|it| profile.share(it.period));
        let function = |row: &FlatRow| &profile.functions[row.function];
        let total = |row: &FlatRow| {
            format!(
                "{}{}",
                if row.is_lower_bound && row.total.is_some() { "≥" } else { "" },
                text::share(share(row.total))
            )
        };
        let samples =
            |row: &FlatRow| row.own.filter(|_| profile.counts_samples).map(|it| it.samples);
        let binary = |row: &FlatRow| function(row).binary.as_deref().unwrap_or("").into();
        let rest_share: Option<f64> = rest.iter().map(|row| share(row.own)).sum();
        let rest_share = rest_share.map(|it| format!(", with {} self", text::percent(it)));
        let more = text::counted(rest.len(), "more functions");
        Sheet {
            caption: "Total is with callees, and counts a recursive function once.",
            columns: vec![
                Column::new("self", Kind::Share, rows, |row| text::share(share(row.own))),
                Column::new("total", Kind::Number, rows, total),
                Column::new("samples", Kind::Number, rows, |row| text::optional(samples(row))),
                Column::new("binary", Kind::Text, rows, binary),
                Column::new("function", Kind::Text, rows, |row| label(function(row))),
            ],
            shares: rows.iter().map(|row| share(row.own)).collect(),
            rest: (!rest.is_empty())
                .then(|| format!("and {more}{}", rest_share.unwrap_or_default())),
            ..Sheet::default()
        }
    }
}
