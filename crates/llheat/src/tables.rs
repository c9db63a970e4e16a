//! `llheat loops` and `llheat functions`.

use std::cmp::Ordering;
use std::io::{self, BufWriter, Write};

use llheat_hotness::{FunctionRow, LoopRow};
use llheat_outline::Program;
use llheat_report::{Report, Row};

use crate::arguments::{Format, FunctionKey, Functions, Inputs, LoopKey, LoopTable, Table};
use crate::failure::{self, Failure, Status};
use crate::inputs::Reader;
use crate::selection;

const TOP_IN_A_TABLE: usize = 20;

pub fn loops(inputs: &Inputs, options: &LoopTable) -> Result<Status, Failure> {
    loops_with(inputs, options, Vec::new())
}

/// `warnings` are shown with those that the inputs give.
pub fn loops_with(
    inputs: &Inputs,
    options: &LoopTable,
    warnings: Vec<String>,
) -> Result<Status, Failure> {
    let Some(mut found) = Found::read(inputs, &options.table, llheat_hotness::loop_rows) else {
        return Ok(Status::FAILED);
    };
    found.warnings.extend(warnings);
    if options.group_templates {
        found.rows = llheat_hotness::group_templates(found.rows);
    }
    found.sort(|a, b| compare_loops(options.sort, a, b).then(b.work.cmp(&a.work)));
    found.print(&options.table, |report, out| match options.table.format {
        Format::Table if options.histograms => llheat_report::write_histograms(report.shown(), out),
        _ => Ok(()),
    })
}

pub fn functions(arguments: &Functions) -> Result<Status, Failure> {
    let Functions { inputs, table, sort } = arguments;
    let Some(mut found) = Found::read(inputs, table, llheat_hotness::function_rows) else {
        return Ok(Status::FAILED);
    };
    found.sort(|a, b| compare_functions(*sort, a, b).then(b.work.cmp(&a.work)));
    found.print(table, |_, _| Ok(()))
}

/// Numbers fall and names rise. What is not known comes last.
fn compare_loops(key: LoopKey, a: &LoopRow, b: &LoopRow) -> Ordering {
    let range = |row: &LoopRow| row.counts.trips.as_ref().and_then(|trips| trips.range).unzip();
    let mean = |row: &LoopRow| row.counts.mean_trip().unwrap_or(-1.0);
    match key {
        LoopKey::Work => Ordering::Equal,
        LoopKey::TotalWork => b.total_work.cmp(&a.total_work),
        LoopKey::Share => b.share.total_cmp(&a.share),
        LoopKey::Entries => b.counts.entries.cmp(&a.counts.entries),
        LoopKey::Iterations => b.counts.iterations.cmp(&a.counts.iterations),
        LoopKey::HeaderCount => b.counts.header_count.cmp(&a.counts.header_count),
        LoopKey::Unfinished => b.counts.unfinished.cmp(&a.counts.unfinished),
        LoopKey::Min => range(b).0.cmp(&range(a).0),
        LoopKey::Mean => mean(b).total_cmp(&mean(a)),
        LoopKey::Max => range(b).1.cmp(&range(a).1),
        LoopKey::Depth => b.depth.cmp(&a.depth),
        LoopKey::Function => a.site.function.cmp(&b.site.function),
        LoopKey::Source => (a.site.order(), a.depth).cmp(&(b.site.order(), b.depth)),
    }
}

fn compare_functions(key: FunctionKey, a: &FunctionRow, b: &FunctionRow) -> Ordering {
    match key {
        FunctionKey::Work => Ordering::Equal,
        FunctionKey::Share => b.share.total_cmp(&a.share),
        FunctionKey::Entries => b.entries.cmp(&a.entries),
        FunctionKey::MaxCount => b.max_count.cmp(&a.max_count),
        FunctionKey::Function => a.site.function.cmp(&b.site.function),
        FunctionKey::Source => a.site.order().cmp(&b.site.order()),
    }
}

/// The rows that the user asked for, and what went wrong on the way to them.
struct Found<R> {
    rows: Vec<R>,
    warnings: Vec<String>,
    reader: Reader,
}

impl<R: Row> Found<R> {
    /// `None` if nothing could be read, which has been reported.
    fn read(inputs: &Inputs, table: &Table, rows_of: fn(&Program) -> Vec<R>) -> Option<Self> {
        let mut reader = Reader::new();
        let read = reader.programs(inputs);
        let mut rows: Vec<R> = read.programs.iter().flat_map(rows_of).collect();
        let mut warnings = read.warnings;
        warnings.extend(selection::filter(&mut rows, table));
        (!read.programs.is_empty()).then_some(Self { rows, warnings, reader })
    }

    fn sort(&mut self, compare: impl Fn(&R, &R) -> Ordering) {
        self.rows
            .sort_by(|a, b| compare(a, b).then_with(|| a.site().order().cmp(&b.site().order())));
    }

    fn print(
        mut self,
        table: &Table,
        more: impl Fn(&Report<R>, &mut dyn Write) -> io::Result<()>,
    ) -> Result<Status, Failure> {
        self.warnings.iter().for_each(|warning| failure::warn(warning));
        self.warnings.append(&mut self.reader.left_out);
        let report = Report {
            rows: &self.rows,
            top: table.top.or((table.format == Format::Table).then_some(TOP_IN_A_TABLE)),
            warnings: &self.warnings,
            width: terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into()),
        };
        let (format, stream): (_, Box<dyn Write>) = match table.format {
            Format::Table => (llheat_report::Format::Table, Box::new(anstream::stdout().lock())),
            Format::Json => (llheat_report::Format::Json, Box::new(io::stdout().lock())),
            Format::Csv => (llheat_report::Format::Csv, Box::new(io::stdout().lock())),
            Format::Markdown => (llheat_report::Format::Markdown, Box::new(io::stdout().lock())),
        };
        let mut out = BufWriter::with_capacity(1 << 16, stream);
        match report
            .write(format, &mut out)
            .and_then(|()| more(&report, &mut out))
            .and_then(|()| out.flush())
        {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::new(
                format!("cannot write the table: {error}"),
                "check where the output goes",
            )),
            _ => Ok(self.reader.status),
        }
    }
}
