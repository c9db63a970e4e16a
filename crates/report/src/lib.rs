//! Writes rows as tables, JSON, CSV and Markdown. It parses nothing.
//!
//! An inner part of llheat, with no stable API.

pub mod annotate;
mod blocks;
pub mod calls;
mod check;
mod column;
mod decimal;
pub mod diff;
pub mod drawing;
pub mod fits;
mod functions;
pub mod graph;
mod histogram;
pub mod loops;
pub mod machine;
mod markdown;
pub mod passes;
pub mod profile;
mod sheet;
mod site;
pub mod source;
mod terminal;
pub mod text;
pub mod tree;

use std::io::{self, Write};

use llheat_analysis::Site;
use serde::Serialize;
use serde_json::Value;

pub use column::Column;
pub use decimal::number as rate_as_number;
pub use drawing::drawing;
pub use histogram::write_histograms;
pub use sheet::Sheet;
pub use source::write_source;
pub use text::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
    Csv,
    Markdown,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Decimal places of frequencies. `None` is 6 for people, and all that are known for programs.
    pub precision: Option<u8>,
    /// Whether blocks list their successors.
    pub edges: bool,
}

/// A kind of row, and how each format shows it.
pub trait Row: Sized + Sync {
    /// The JSON's `kind`.
    const KIND: &'static str;
    /// What to call several rows.
    const PLURAL: &'static str = Self::KIND;
    /// What a reader must know to read the numbers rightly.
    const CAPTION: &'static str;
    /// What the shares are of.
    const WHOLE: &'static str = "work";
    /// The CSV's columns: paths into the record, such as `trips.min`.
    const FIELDS: &'static [&'static str];

    fn site(&self) -> &Site;
    /// Its fraction of its program's work, if that is known.
    fn share(&self) -> Option<f64>;
    /// Whether its count is 0, and exact.
    fn never_ran(&self) -> bool {
        false
    }
    /// For JSON and CSV. Its fields are fixed, because scripts read them.
    fn record(&self, options: Options) -> impl Serialize;
    /// For people. The program, the source position and the function are added after these.
    fn columns(rows: &[Self], options: Options) -> Vec<Column>;
}

pub struct Report<'a, R> {
    /// In the order to show them.
    pub rows: &'a [R],
    /// How many of them to show.
    pub top: Option<usize>,
    /// Lines between the title and the rows, for people.
    pub head: &'a [String],
    /// Fields next to `rows` in the JSON.
    pub beside: &'a [(&'static str, Value)],
    pub warnings: &'a [String],
    /// Of the terminal, if there is one.
    pub width: Option<usize>,
    pub options: Options,
}

impl<R: Row> Report<'_, R> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let (rows, options) = (self.shown(), self.options);
        let record = |row| R::record(row, options);
        match format {
            Format::Table => self.sheet().write_table(self.width, out),
            Format::Json => {
                machine::write_json_rows(R::KIND, rows, record, self.beside, self.warnings, out)
            }
            Format::Csv => machine::write_csv_rows(R::FIELDS, rows, record, out),
            Format::Markdown => self.sheet().write_markdown(self.warnings, out),
        }
    }

    pub fn shown(&self) -> &[R] {
        &self.rows[..self.top.map_or(self.rows.len(), |top| top.min(self.rows.len()))]
    }

    /// The one program that all rows are of, if there is only one.
    fn program(&self) -> Option<&str> {
        let first = &self.rows.first()?.site().program;
        self.rows.iter().all(|row| row.site().program == *first).then_some(first)
    }

    fn title(&self) -> String {
        let mut programs: Vec<_> = self.rows.iter().map(|row| &row.site().program).collect();
        programs.dedup();
        programs.sort_unstable();
        programs.dedup();
        let rows = text::counted(self.rows.len(), R::PLURAL);
        match programs[..] {
            [] => rows,
            [program] => format!("{rows} in {program}"),
            _ => format!("{rows} in {} programs", programs.len()),
        }
    }

    fn sheet(&self) -> Sheet<'_> {
        let mut columns = R::columns(self.shown(), self.options);
        columns.extend(site::columns(self.shown(), self.program().is_none()));
        Sheet {
            title: self.title(),
            caption: R::CAPTION,
            head: self.head,
            columns,
            shares: self.shown().iter().map(Row::share).collect(),
            rest: self.rest(),
        }
    }

    /// One line for the rows that are not shown.
    fn rest(&self) -> Option<String> {
        let rest = Some(&self.rows[self.shown().len()..]).filter(|rest| !rest.is_empty())?;
        let more = text::counted(rest.len(), &format!("more {}", R::PLURAL));
        if rest.iter().all(Row::never_ran) {
            return Some(format!("and {more}, which never ran"));
        }
        let share: Option<f64> = rest.iter().map(Row::share).sum();
        let share = share.filter(|_| self.program().is_some());
        let share =
            share.map(|share| format!(", with {} of the {}", text::percent(share), R::WHOLE));
        Some(format!("and {more}{}", share.unwrap_or_default()))
    }
}
