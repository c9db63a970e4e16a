//! `llheat loops`.

use std::cmp::Ordering;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use llheat_analysis::calls::remarks::{RemarkedLoop, Vectorising};
use llheat_analysis::thresholds::{Policy, Thresholds};
use llheat_analysis::{LoopRow, Rate};
use llheat_ir::Detail;
use llheat_model::{LoopCounts, Program};
use llheat_report::Options;
use llheat_report::calls::not_vectorised_sheet;

use crate::arguments::{Format, Inputs, Table};
use crate::calls;
use crate::calls::remarks::{self, Origin};
use crate::failure::{Failure, Status};
use crate::found::{Found, falling};

#[derive(Args)]
pub struct Loops {
    #[command(flatten)]
    pub inputs: Inputs,
    /// Join the YAML of -fsave-optimization-record, and list the hot loops that were not vectorised
    #[arg(long, value_name = "PATH")]
    pub remarks: Vec<PathBuf>,
    #[command(flatten)]
    pub table: LoopTable,
}

#[derive(Args)]
#[command(next_help_heading = "Table")]
pub struct LoopTable {
    #[command(flatten)]
    pub table: Table,
    /// The order of the rows
    #[arg(long, value_name = "KEY", default_value = "work")]
    pub sort: LoopKey,
    /// Give one row for all instances of a template's loop
    #[arg(long)]
    pub group_templates: bool,
    /// Draw each row's trip histogram in full, below the table
    #[arg(long)]
    pub histograms: bool,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum LoopKey {
    Work,
    TotalWork,
    Share,
    Entries,
    Iterations,
    HeaderCount,
    Unfinished,
    Min,
    #[value(alias = "trips")]
    Mean,
    Max,
    Depth,
    #[value(alias = "name")]
    Function,
    #[value(alias = "file", alias = "line", alias = "program")]
    Source,
}

pub fn run(arguments: &Loops) -> Result<Status, Failure> {
    show_with_remarks(
        &arguments.inputs,
        &arguments.table,
        (&arguments.remarks, Origin::Given),
        Vec::new(),
    )
}

/// `warnings` are shown with those that the inputs give.
pub fn show(
    inputs: &Inputs,
    options: &LoopTable,
    warnings: Vec<String>,
) -> Result<Status, Failure> {
    let Table { format, selection } = &options.table;
    let Some(mut found) =
        Found::read(inputs, Detail::Blocks, selection, llheat_analysis::loop_rows)
    else {
        return Ok(Status::FAILED);
    };
    found.warnings.extend(warnings);
    if options.group_templates {
        found.rows = llheat_analysis::group_templates(found.rows);
    }
    found.sort(|a, b| options.compare(a, b));
    found.print(*format, selection.top, Options::default(), |report, out| {
        options.write_histograms(report.shown(), out)
    })
}

/// The same, with what `paths` say of vectorising, if there are any.
pub fn show_with_remarks(
    inputs: &Inputs,
    options: &LoopTable,
    (paths, origin): (&[PathBuf], Origin),
    warnings: Vec<String>,
) -> Result<Status, Failure> {
    if paths.is_empty() {
        return show(inputs, options, warnings);
    }
    let Table { format, selection } = &options.table;
    let rows_of = |program: &Program| judged_rows(program, options.group_templates);
    let Some(mut found) = Found::read(inputs, Detail::Blocks, &remarks::EVERYTHING, rows_of) else {
        return Ok(Status::FAILED);
    };
    let joined = remarks::join(paths, Vectorising::new(&mut found.rows), &mut found.reader);
    joined.tell(&mut found, origin);
    remarks::choose(&mut found, selection);
    found.warnings.extend(warnings);
    found.sort(|a, b| options.compare(&a.row, &b.row));
    found.print(*format, selection.top, Options::default(), |report, out| {
        let shown: Vec<_> = report.shown().iter().map(|it| it.row.clone()).collect();
        options.write_histograms(&shown, out)?;
        let missed: Vec<_> = report.rows.iter().filter(|it| it.is_missed()).cloned().collect();
        let sheet = not_vectorised_sheet(&missed, calls::view(*format, selection.top));
        calls::write_below(sheet, *format, out)
    })
}

fn judged_rows(program: &Program, groups_templates: bool) -> Vec<RemarkedLoop> {
    let mut rows = llheat_analysis::loop_rows(program);
    if groups_templates {
        rows = llheat_analysis::group_templates(rows);
    }
    let thresholds = Thresholds::of(program, Policy::default());
    rows.into_iter().map(|row| RemarkedLoop::new(row, thresholds.as_ref())).collect()
}

impl LoopTable {
    fn compare(&self, a: &LoopRow, b: &LoopRow) -> Ordering {
        compare_loops(self.sort, a, b).then(b.work.compare(a.work))
    }

    fn write_histograms(&self, rows: &[LoopRow], out: &mut dyn Write) -> io::Result<()> {
        match self.table.format {
            Format::Table if self.histograms => llheat_report::write_histograms(rows, out),
            _ => Ok(()),
        }
    }
}

/// Numbers fall and names rise.
fn compare_loops(key: LoopKey, a: &LoopRow, b: &LoopRow) -> Ordering {
    let by_count = |count: fn(&LoopCounts) -> Option<u64>| {
        b.counts.as_ref().and_then(count).cmp(&a.counts.as_ref().and_then(count))
    };
    match key {
        LoopKey::Work => Ordering::Equal,
        LoopKey::TotalWork => b.total_work.compare(a.total_work),
        LoopKey::Share => falling(a.share, b.share),
        LoopKey::Entries => by_count(|counts| Some(counts.entries)),
        LoopKey::Iterations => by_count(|counts| counts.iterations),
        LoopKey::HeaderCount => by_count(|counts| Some(counts.header_count)),
        LoopKey::Unfinished => by_count(|counts| counts.unfinished),
        LoopKey::Min => b.range().0.cmp(&a.range().0),
        LoopKey::Mean => falling(a.mean_trip().map(Rate::log10), b.mean_trip().map(Rate::log10)),
        LoopKey::Max => b.range().1.cmp(&a.range().1),
        LoopKey::Depth => b.depth.cmp(&a.depth),
        LoopKey::Function => a.site.function.cmp(&b.site.function),
        LoopKey::Source => (a.site.order(), a.depth).cmp(&(b.site.order(), b.depth)),
    }
}
