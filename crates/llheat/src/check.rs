//! `llheat check`: where a profile loses flow, and how much of it did not apply.

use std::cmp::Ordering;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use llheat_analysis::CheckRow;
use llheat_ir::Detail;
use llheat_model::{Cause, MatchStats, MismatchKind, Program};
use llheat_report::{Options, fits, text};
use llheat_weights::{Definition, ProfileRecords};

use crate::arguments::{Inputs, Table, fraction};
use crate::failure::{self, Failure, Status};
use crate::found::Found;
use crate::profiles;

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The profile that the IR was compiled with, to tell how much of it applied
    #[arg(long, value_name = "P")]
    pub profile: Vec<PathBuf>,
    /// The damage allowed at a block, over its function's largest count, and the share of a
    /// profile that may be lost: 0.01 or 1%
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
    let Check { inputs, table: Table { format, selection }, sort, tolerance, profile } = arguments;
    let Some(mut found) =
        Found::read(inputs, Detail::Blocks, selection, llheat_analysis::check_rows)
    else {
        return Ok(Status::FAILED);
    };
    for program in found.programs.iter().filter(|program| !has_counts(program)) {
        let help = "count it with `llheat run`, or compile it with -fprofile-instr-use=FILE";
        found.reader.fail(Failure::new(format!("{} has no profile data", program.name), help));
    }
    if !found.programs.iter().any(has_counts) {
        return Ok(Status::FAILED);
    }
    found.sort(|a, b| b.is_damage().cmp(&a.is_damage()).then(compare(*sort, a, b)));
    let damaged =
        found.rows.iter().filter(|row| row.is_damage() && row.fraction > *tolerance).count();
    let summed =
        if profile.is_empty() { None } else { profiles::read(profile, &mut found.reader)? };
    let records = summed.as_ref().map(|it| ProfileRecords::new(&it.profile)).unwrap_or_default();
    let account = account(&found.programs, &records);
    found.head.extend(verdict(&found.rows));
    found.head.extend(fits::lines(&account));
    found.beside.push(("applied", serde_json::json!(fits::records(&account))));
    let status = found.print(*format, selection.top, Options::default(), |_, _| Ok(()))?;

    let stale = account.iter().filter(|(_, fit)| is_stale(fit, *tolerance)).count();
    let faults = [
        (damaged, format!("is damaged at {}", text::counted(damaged, "blocks"))),
        (stale, format!("did not apply to {}", text::counted(stale, "programs"))),
    ];
    for (_, fault) in faults.iter().filter(|(count, _)| *count > 0) {
        failure::progress(&format!(
            "the profile {fault}, by more than the tolerance of {tolerance}"
        ));
    }
    Ok(if status == Status::DONE && damaged + stale > 0 { Status::GATE_TRIPPED } else { status })
}

fn has_counts(program: &Program) -> bool {
    program.units.iter().flat_map(|unit| &unit.functions).any(|it| it.counts.is_some())
}

fn compare(key: CheckKey, a: &CheckRow, b: &CheckRow) -> Ordering {
    match key {
        CheckKey::Amount => b.amount.cmp(&a.amount),
        CheckKey::Fraction => b.fraction.total_cmp(&a.fraction),
        CheckKey::Source => Ordering::Equal,
    }
}

/// A sound profile has rows too, which look like a fault until one knows their causes.
fn verdict(rows: &[CheckRow]) -> Option<String> {
    let count = |cause: Cause| rows.iter().filter(|row| row.cause == cause).count();
    let damage = match count(Cause::Damage) {
        0 => "No damage.".into(),
        blocks => format!("Damage at {}.", text::counted(blocks, "blocks")),
    };
    let undecided = match count(Cause::NoWeights) {
        0 => String::new(),
        blocks => format!(
            " The compiler gave no weights to the branch of {}, so the way out is unknown there; nothing is lost.",
            text::counted(blocks, "blocks")
        ),
    };
    (!rows.is_empty()).then(|| damage + &undecided)
}

fn is_stale(fit: &MatchStats, tolerance: f64) -> bool {
    let has_mismatch = fit.count(MismatchKind::Mismatched) > 0;
    fit.lost().is_some_and(|lost| lost > tolerance || (tolerance == 0.0 && has_mismatch))
}

/// For each program whose counts came from a profile.
fn account(programs: &[Program], records: &ProfileRecords) -> Vec<(String, MatchStats)> {
    let imported = programs
        .iter()
        .filter_map(|it| Some((it.name.clone(), it.profile_use.as_ref()?.match_stats.clone())));
    let is_from_ir = |it: &&Program| {
        it.profile_use.is_none() && it.units.iter().any(|unit| unit.summary.is_some())
    };
    let from_ir: Vec<&Program> = programs.iter().filter(is_from_ir).collect();
    let functions = from_ir.iter().map(|program| {
        let units = program
            .units
            .iter()
            .map(|unit| (unit.source_name.as_deref().unwrap_or_default(), &unit.functions));
        units.flat_map(|(source, all)| all.iter().map(move |it| (source, &it.function))).collect()
    });
    let fits = records.match_stats(&functions.collect::<Vec<Vec<Definition>>>());
    imported.chain(from_ir.iter().map(|program| program.name.clone()).zip(fits)).collect()
}
