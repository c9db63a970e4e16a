//! `llheat loops`.

use std::cmp::Ordering;

use clap::{Args, ValueEnum};
use llheat_hotness::{LoopRow, Rate};
use llheat_ir::Detail;
use llheat_outline::LoopCounts;
use llheat_report::Options;

use crate::arguments::{Format, Inputs, Table};
use crate::failure::{Failure, Status};
use crate::found::{Found, falling};

#[derive(Args)]
pub struct Loops {
    #[command(flatten)]
    pub inputs: Inputs,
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
    show(&arguments.inputs, &arguments.table, Vec::new())
}

/// `warnings` are shown with those that the inputs give.
pub fn show(
    inputs: &Inputs,
    options: &LoopTable,
    warnings: Vec<String>,
) -> Result<Status, Failure> {
    let Table { format, selection } = &options.table;
    let Some(mut found) = Found::read(inputs, Detail::Blocks, selection, llheat_hotness::loop_rows)
    else {
        return Ok(Status::FAILED);
    };
    found.warnings.extend(warnings);
    if options.group_templates {
        found.rows = llheat_hotness::group_templates(found.rows);
    }
    found.sort(|a, b| compare_loops(options.sort, a, b).then(b.work.compare(a.work)));
    found.print(*format, selection.top, Options::default(), |report, out| match format {
        Format::Table if options.histograms => llheat_report::write_histograms(report.shown(), out),
        _ => Ok(()),
    })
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
