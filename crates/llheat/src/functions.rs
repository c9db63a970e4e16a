//! `llheat functions`.

use std::cmp::Ordering;

use clap::{Args, ValueEnum};
use llheat_analysis::FunctionRow;
use llheat_analysis::thresholds::Thresholds;
use llheat_ir::Detail;
use llheat_report::Options;
use llheat_report::calls::hint_line;

use crate::arguments::{Inputs, Table};
use crate::calls::policy::{Cutoffs, Hints, Judged};
use crate::failure::{Failure, Status};
use crate::found::{Found, falling};

#[derive(Args)]
pub struct Functions {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The order of the rows
    #[arg(long, value_name = "KEY", default_value = "work")]
    pub sort: FunctionKey,
    #[command(flatten)]
    pub table: Table,
    #[command(flatten)]
    pub cutoffs: Cutoffs,
    #[command(flatten)]
    pub hints: Hints,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum FunctionKey {
    Work,
    Share,
    Entries,
    MaxCount,
    #[value(alias = "name")]
    Function,
    #[value(alias = "file", alias = "line", alias = "program")]
    Source,
}

pub fn run(arguments: &Functions) -> Result<Status, Failure> {
    if let Some(status) = crate::profiles::functions(arguments)? {
        return Ok(status);
    }
    let Functions { inputs, table: Table { format, selection }, sort, cutoffs, hints } = arguments;
    let (policy, shares, mut judged) = (cutoffs.policy(), hints.shares(), Judged::default());
    let found = Found::read(inputs, Detail::Blocks, selection, |program| {
        judged.add(program, Thresholds::of(program, policy));
        llheat_analysis::function_rows_by(program, policy, shares)
    });
    let Some(mut found) = found else { return Ok(Status::FAILED) };
    judged.tell(&mut found, selection);
    if found.rows.iter().any(|row| row.hint.is_some()) {
        found.head.push(hint_line(shares));
    }
    found.sort(|a, b| compare_functions(*sort, a, b).then(b.work.compare(a.work)));
    found.print(*format, selection.top, Options::default(), |_, _| Ok(()))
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
