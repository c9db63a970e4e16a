//! The one place that chooses between the formats.

use std::io::{self, Write};

use llheat_model::text::counted;

use crate::{Columns, Query, Sheet, lines, markdown, terminal};

const SCHEMA: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
    Csv,
    Markdown,
    Lines,
}

impl Format {
    /// How many rows to show, given the user's `--top`.
    pub fn top(self, asked: Option<usize>) -> usize {
        const TOP_IN_A_TABLE: usize = 20;
        asked.unwrap_or(if self == Self::Table { TOP_IN_A_TABLE } else { usize::MAX })
    }

    pub fn is_for_people(self) -> bool {
        matches!(self, Self::Table | Self::Markdown)
    }
}

/// The fields next to `rows` in JSON.
pub type Beside = Vec<(&'static str, serde_json::Value)>;

/// Writes one result: its records for programs, or one or more sheets for people.
pub struct Writer<'a> {
    pub format: Format,
    /// Of the terminal, if there is one.
    pub width: Option<usize>,
    pub query: &'a Query,
    /// For output that is read without stderr.
    warnings: &'a [String],
    out: &'a mut dyn Write,
    is_started: bool,
}

impl<'a> Writer<'a> {
    pub fn new(
        format: Format,
        width: Option<usize>,
        query: &'a Query,
        warnings: &'a [String],
        out: &'a mut dyn Write,
    ) -> Self {
        Self { format, width, query, warnings, out, is_started: false }
    }

    /// Keeps the rows that the user asked for. An error has a [`llheat_model::Diagnostic`] within.
    pub fn filter<R: Copy>(&self, columns: &Columns<R>, rows: &mut Vec<R>) -> io::Result<()> {
        columns.filter(self.query, rows).map_err(io::Error::other)
    }

    /// Writes `rows` for programs. People get what `show` writes, unless they chose the columns.
    pub fn table<R: Copy + Sync>(
        &mut self,
        kind: &str,
        columns: &Columns<R>,
        rows: &[R],
        beside: impl FnOnce() -> Beside,
        show: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let chosen = |rows| columns.chosen_sheet(self.query, rows).map_err(io::Error::other);
        match self.format {
            Format::Table | Format::Markdown if self.query.columns.is_empty() => show(self),
            Format::Table | Format::Markdown => {
                self.sheet(chosen(rows)?.titled(counted(rows.len(), "rows"), ""))
            }
            Format::Lines => lines::write(columns, rows, &chosen(rows)?, self.out),
            Format::Csv => columns.write_csv(rows, self.out),
            Format::Json => {
                write!(self.out, "{{\"schema\": {SCHEMA}, \"kind\": \"{kind}\", \"rows\": [")?;
                columns.write_json(rows, self.out)?;
                write!(self.out, "\n], ")?;
                beside()
                    .iter()
                    .try_for_each(|(name, value)| write!(self.out, "\"{name}\": {value}, "))?;
                writeln!(self.out, "\"warnings\": {}}}", serde_json::json!(self.warnings))
            }
        }
    }

    /// Below what has been written. JSON and CSV hold one table, and leave this out.
    pub fn sheet(&mut self, sheet: Sheet) -> io::Result<()> {
        let width = self.width;
        match self.format {
            Format::Table => terminal::write(sheet, width, self.section()?),
            Format::Markdown => markdown::write(&sheet, self.section()?),
            Format::Json | Format::Csv | Format::Lines => Ok(()),
        }
    }

    /// The stream, for text that is no sheet. A blank line parts it from what came before.
    pub fn section(&mut self) -> io::Result<&mut dyn Write> {
        if std::mem::replace(&mut self.is_started, true) {
            writeln!(self.out)?;
        }
        Ok(self.out)
    }

    /// Markdown ends in the warnings. On a terminal they have been seen already.
    pub fn finish(self) -> io::Result<()> {
        let mut warnings = self.warnings.iter().filter(|_| self.format == Format::Markdown);
        warnings.try_for_each(|warning| {
            writeln!(self.out, "\n> Warning: {}", markdown::escape(warning))
        })
    }
}
