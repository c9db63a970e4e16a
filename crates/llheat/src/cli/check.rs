//! `llheat check`: where a profile loses flow, and how much of it did not apply.

use std::path::PathBuf;

use clap::Args;
use llheat_analysis::{CheckRow, check_rows};
use llheat_ir::Detail;
use llheat_load::{Inputs, Subject};
use llheat_model::text::counted;
use llheat_model::{Diagnostic, MatchStats, MismatchKind, Program};
use llheat_report::{Table, check, match_stats};
use llheat_weights::{Definition, ProfileRecords};

use super::flags::{CountPaths, TableFlags, fraction, sort_keys};
use crate::console::{Console, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Example:\n  opt -passes=my-pass before.ll | llheat check -")]
pub struct Check {
    #[command(flatten)]
    inputs: CountPaths,
    /// The profile that the IR was compiled with, to tell how much of it applied
    #[arg(long, value_name = "P")]
    profile: Vec<PathBuf>,
    /// The damage allowed at a block, over its function's largest count, and the share of a
    /// profile that may be lost: 0.01 or 1%
    #[arg(long, value_name = "FRACTION", default_value = "0", value_parser = fraction)]
    tolerance: f64,
    /// The order of the rows; damage comes first
    #[arg(long, value_name = "KEY", default_value = "amount", value_parser = sort_keys::<CheckRow>())]
    sort: String,
    #[command(flatten)]
    table: TableFlags,
}

impl Check {
    pub fn run(&self, console: &mut Console) -> Outcome {
        let (diagnostics, tolerance) = (&mut console.diagnostics, self.tolerance);
        let inputs = self.inputs.open(&[], diagnostics);
        let counts = self.inputs.read(inputs, Detail::Blocks, diagnostics)?;
        for program in counts.programs.iter().filter(|program| !program.has_counts()) {
            let help = "count it with `llheat run`, or compile it with -fprofile-instr-use=FILE";
            diagnostics
                .push(Diagnostic::error(format!("{} has no profile data", program.name), help));
        }
        if !counts.programs.iter().any(Program::has_counts) {
            return Ok(Status::FAILED);
        }
        let rows = counts.rows(check_rows);
        let mut table = Table::new(&rows);
        table.select(&self.table.selection(), &counts.programs, diagnostics);
        table.filter(&self.table.query())?;
        table.sort(Some(&self.sort));
        table.rows.sort_by_key(|row| !row.is_damage());

        let profiles = Inputs::open(&self.profile, Subject::Profiles, diagnostics);
        let summed = (!self.profile.is_empty())
            .then(|| profiles.profile(&[], None, diagnostics, &console.progress));
        let summed = summed.and_then(|summed| diagnostics.ok(summed));
        let account = account(
            &counts.programs,
            &summed.as_ref().map(|summed| ProfileRecords::new(&summed.profile)).unwrap_or_default(),
        );
        table
            .head
            .extend(check::verdict(&table.rows).into_iter().chain(match_stats::lines(&account)));
        table.beside.push(("applied", match_stats::to_json(&account)));
        self.table.print_as_it_is(&table, console)?;

        let damaged =
            table.rows.iter().filter(|row| row.is_damage() && row.fraction > tolerance).count();
        let stale = account.iter().filter(|(_, stats)| is_stale(stats, tolerance)).count();
        for (count, fault, things) in
            [(damaged, "is damaged at", "blocks"), (stale, "did not apply to", "programs")]
        {
            if count > 0 {
                console.note(&format!(
                    "the profile {fault} {}, by more than the tolerance of {tolerance}",
                    counted(count, things)
                ));
            }
        }
        Ok(if damaged + stale > 0 { Status::GATE_TRIPPED } else { Status::DONE })
    }
}

fn is_stale(fit: &MatchStats, tolerance: f64) -> bool {
    let has_mismatch = fit.count(MismatchKind::Mismatched) > 0;
    fit.lost().is_some_and(|lost| lost > tolerance || (tolerance == 0.0 && has_mismatch))
}

/// For each program whose counts came from a profile.
fn account(programs: &[Program], records: &ProfileRecords) -> Vec<(String, MatchStats)> {
    let imported = programs.iter().filter_map(|program| {
        Some((program.name.clone(), program.profile_use.as_ref()?.match_stats.clone()))
    });
    let is_from_ir = |program: &&Program| {
        program.profile_use.is_none() && program.units.iter().any(|unit| unit.summary.is_some())
    };
    let from_ir: Vec<&Program> = programs.iter().filter(is_from_ir).collect();
    let functions = from_ir.iter().map(|program| {
        let units = program
            .units
            .iter()
            .map(|unit| (unit.source_name.as_deref().unwrap_or_default(), &unit.functions));
        units
            .flat_map(|(source, all)| all.iter().map(move |profile| (source, &profile.function)))
            .collect()
    });
    let fits = records.match_stats(&functions.collect::<Vec<Vec<Definition>>>());
    imported.chain(from_ir.iter().map(|program| program.name.clone()).zip(fits)).collect()
}
