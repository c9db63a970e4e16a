//! `llheat loops`, `llheat functions` and `llheat check`.

use std::cmp::Ordering;

use llheat_hotness::{FunctionRow, LoopRow, Rate};
use llheat_ir::Detail;
use llheat_outline::{LoopCounts, Program};
use llheat_report::Options;

use crate::arguments::{
    Check, CheckKey, Format, FunctionKey, Functions, Inputs, LoopKey, LoopTable, Table,
};
use crate::failure::{self, Failure, Status};
use crate::found::Found;

pub fn loops(inputs: &Inputs, options: &LoopTable) -> Result<Status, Failure> {
    loops_with(inputs, options, Vec::new())
}

/// `warnings` are shown with those that the inputs give.
pub fn loops_with(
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

pub fn functions(arguments: &Functions) -> Result<Status, Failure> {
    let Functions { inputs, table: Table { format, selection }, sort } = arguments;
    let Some(mut found) =
        Found::read(inputs, Detail::Blocks, selection, llheat_hotness::function_rows)
    else {
        return Ok(Status::FAILED);
    };
    found.sort(|a, b| compare_functions(*sort, a, b).then(b.work.compare(a.work)));
    found.print(*format, selection.top, Options::default(), |_, _| Ok(()))
}

pub fn check(arguments: &Check) -> Result<Status, Failure> {
    let Check { inputs, table: Table { format, selection }, sort, tolerance } = arguments;
    let Some(mut found) =
        Found::read(inputs, Detail::Blocks, selection, llheat_hotness::check_rows)
    else {
        return Ok(Status::FAILED);
    };
    let has_counts = |program: &&Program| {
        program.units.iter().flat_map(|unit| &unit.functions).any(|it| it.counts.is_some())
    };
    for program in found.programs.iter().filter(|program| !has_counts(program)) {
        let help = "count it with `llheat run`, or compile it with -fprofile-instr-use=FILE";
        found.reader.fail(Failure::new(format!("{} has no profile data", program.name), help));
    }
    if !found.programs.iter().any(|program| has_counts(&program)) {
        return Ok(Status::FAILED);
    }
    found.sort(|a, b| match sort {
        CheckKey::Amount => (b.is_damage(), b.amount).cmp(&(a.is_damage(), a.amount)),
        CheckKey::Fraction => {
            b.is_damage().cmp(&a.is_damage()).then(b.fraction.total_cmp(&a.fraction))
        }
        CheckKey::Source => Ordering::Equal,
    });
    let damaged =
        found.rows.iter().filter(|row| row.is_damage() && row.fraction > *tolerance).count();
    let status = found.print(*format, selection.top, Options::default(), |_, _| Ok(()))?;
    if damaged == 0 {
        return Ok(status);
    }
    let blocks = if damaged == 1 { "1 block".into() } else { format!("{damaged} blocks") };
    failure::progress(&format!(
        "the profile is damaged at {blocks}, by more than the tolerance of {tolerance}"
    ));
    Ok(if status == Status::DONE { Status::GATE_TRIPPED } else { status })
}

/// Falling, with what is not known last.
pub fn falling(a: Option<f64>, b: Option<f64>) -> Ordering {
    b.is_some().cmp(&a.is_some()).then(b.unwrap_or(0.0).total_cmp(&a.unwrap_or(0.0)))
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

fn compare_functions(key: FunctionKey, a: &FunctionRow, b: &FunctionRow) -> Ordering {
    match key {
        FunctionKey::Work => Ordering::Equal,
        FunctionKey::Share => falling(a.share, b.share),
        FunctionKey::Entries => b.entries.cmp(&a.entries),
        FunctionKey::MaxCount => b.max_count.cmp(&a.max_count),
        FunctionKey::Function => a.site.function.cmp(&b.site.function),
        FunctionKey::Source => a.site.order().cmp(&b.site.order()),
    }
}
