//! The steps that every table takes: read, choose, sort and print.

use std::cmp::Ordering;
use std::io::{self, Write};

use llheat_ir::Detail;
use llheat_model::Program;
use llheat_report::{Options, Report, Row};

use crate::arguments::{Format, Inputs, Selection};
use crate::failure::{self, Failure, Status};
use crate::inputs::Reader;
use crate::output::{self, to_stdout};
use crate::selection;

/// The rows that the user asked for, and what went wrong on the way to them.
pub struct Found<R> {
    pub programs: Vec<Program>,
    pub rows: Vec<R>,
    /// Lines above the rows, for people.
    pub head: Vec<String>,
    /// Fields next to `rows` in the JSON.
    pub beside: Vec<(&'static str, serde_json::Value)>,
    pub warnings: Vec<String>,
    pub reader: Reader,
}

impl<R: Row> Found<R> {
    /// `None` if nothing could be read, which has been reported.
    pub fn read(
        inputs: &Inputs,
        detail: Detail,
        selection: &Selection,
        rows_of: impl FnMut(&Program) -> Vec<R>,
    ) -> Option<Self> {
        Some(Self::read_any(inputs, detail, selection, rows_of))
            .filter(|it| !it.programs.is_empty())
    }

    pub fn read_any(
        inputs: &Inputs,
        detail: Detail,
        selection: &Selection,
        mut rows_of: impl FnMut(&Program) -> Vec<R>,
    ) -> Self {
        let mut reader = Reader::new();
        let read = reader.programs(inputs, detail);
        // Most inputs are one program, whose rows need not be copied.
        let mut rows = read.programs.first().map_or(Vec::new(), &mut rows_of);
        rows.extend(read.programs.iter().skip(1).flat_map(rows_of));
        let mut warnings = Vec::from_iter(read.warnings.all().iter().map(ToString::to_string));
        let head = Vec::from_iter(selection::hide_foreign(&mut rows, &read.programs, selection));
        warnings.extend(selection::filter(&mut rows, selection));
        Self { programs: read.programs, rows, head, beside: Vec::new(), warnings, reader }
    }

    /// Rows that tie come in source order.
    pub fn sort(&mut self, compare: impl Fn(&R, &R) -> Ordering) {
        self.rows
            .sort_by(|a, b| compare(a, b).then_with(|| a.site().order().cmp(&b.site().order())));
    }

    pub fn warn(&self) {
        self.warnings.iter().for_each(|warning| failure::warn(warning));
    }

    /// `more` may write below the table.
    pub fn print(
        mut self,
        format: Format,
        top: Option<usize>,
        options: Options,
        more: impl Fn(&Report<R>, &mut dyn Write) -> io::Result<()>,
    ) -> Result<Status, Failure> {
        self.warn();
        self.warnings.append(&mut self.reader.left_out);
        let report = Report {
            rows: &self.rows,
            top: format.top(top),
            head: &self.head,
            beside: &self.beside,
            warnings: &self.warnings,
            width: output::terminal_width(),
            options,
        };
        to_stdout(format == Format::Table, |out| {
            report.write(format.into(), out).and_then(|()| more(&report, out))
        })?;
        // The process is about to end, and freeing a large program takes a tenth of its time.
        std::mem::forget((self.programs, self.rows));
        Ok(self.reader.status)
    }
}

/// Falling, with what is not known last.
pub fn falling(a: Option<f64>, b: Option<f64>) -> Ordering {
    b.is_some().cmp(&a.is_some()).then(b.unwrap_or(0.0).total_cmp(&a.unwrap_or(0.0)))
}
