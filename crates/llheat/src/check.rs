//! `llheat check`.

use std::cmp::Ordering;

use clap::{Args, ValueEnum};
use llheat_ir::Detail;
use llheat_outline::Program;
use llheat_report::Options;

use crate::arguments::{Inputs, Table, fraction};
use crate::failure::{self, Failure, Status};
use crate::found::Found;

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The damage allowed at a block, over its function's largest count: 0.01 or 1%
    #[arg(long, value_name = "FRACTION", default_value = "0", value_parser = fraction)]
    pub tolerance: f64,
    /// The order of the rows; damage comes first
    #[arg(long, value_name = "KEY", default_value = "amount")]
    pub sort: CheckKey,
    #[command(flatten)]
    pub table: Table,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CheckKey {
    Amount,
    Fraction,
    #[value(alias = "file", alias = "line", alias = "program")]
    Source,
}

pub fn run(arguments: &Check) -> Result<Status, Failure> {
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
