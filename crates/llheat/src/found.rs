//! The steps that every table takes: read, choose, sort and print.

use std::cmp::Ordering;
use std::io::{self, BufWriter, Write};

use llheat_ir::Detail;
use llheat_outline::Program;
use llheat_report::{Options, Report, Row};

use crate::arguments::{Format, Inputs, Selection};
use crate::failure::{self, Failure, Status};
use crate::inputs::Reader;
use crate::selection;

const TOP_IN_A_TABLE: usize = 20;

/// The rows that the user asked for, and what went wrong on the way to them.
pub struct Found<R> {
    pub programs: Vec<Program>,
    pub rows: Vec<R>,
    pub warnings: Vec<String>,
    pub reader: Reader,
}

impl<R: Row> Found<R> {
    /// `None` if nothing could be read, which has been reported.
    pub fn read(
        inputs: &Inputs,
        detail: Detail,
        selection: &Selection,
        rows_of: fn(&Program) -> Vec<R>,
    ) -> Option<Self> {
        let mut reader = Reader::new();
        let read = reader.programs(inputs, detail);
        let mut rows: Vec<R> = read.programs.iter().flat_map(rows_of).collect();
        let mut warnings = read.warnings;
        warnings.extend(selection::filter(&mut rows, selection));
        (!read.programs.is_empty()).then_some(Self {
            programs: read.programs,
            rows,
            warnings,
            reader,
        })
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
            top: top.or((format == Format::Table).then_some(TOP_IN_A_TABLE)),
            warnings: &self.warnings,
            width: terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into()),
            options,
        };
        let written = match format {
            Format::Table => llheat_report::Format::Table,
            Format::Json => llheat_report::Format::Json,
            Format::Csv => llheat_report::Format::Csv,
            Format::Markdown => llheat_report::Format::Markdown,
        };
        to_stdout(format == Format::Table, |out| {
            report.write(written, out).and_then(|()| more(&report, out))
        })?;
        // The process is about to end, and freeing a large program takes a tenth of its time.
        std::mem::forget((self.programs, self.rows));
        Ok(self.reader.status)
    }
}

/// Colours are dropped where they are not wanted. A closed pipe is the reader's choice.
pub fn to_stdout(
    has_colours: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let stream: Box<dyn Write> = if has_colours {
        Box::new(anstream::stdout().lock())
    } else {
        Box::new(io::stdout().lock())
    };
    let mut out = BufWriter::with_capacity(1 << 16, stream);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::new(
            format!("cannot write the table: {error}"),
            "check where the output goes",
        )),
        _ => Ok(()),
    }
}
