//! `llheat calls --emit-replay`.

use std::path::{Path, PathBuf};

use clap::Args;
use llheat_analysis::calls::{CallRow, replay};
use llheat_load::is_stdio;
use llheat_model::Diagnostic;
use llheat_model::text::{counted, number};
use llheat_query::Calls;
use llheat_report::Table;
use serde_json::json;

use super::flags::fraction;
use crate::console::Console;
use crate::guard::Product;
use crate::output;

const USUAL_GROWTH: f64 = 0.1;
/// In instructions. A tenth of a small program would not pay for one call.
const LEAST_USUAL_BUDGET: u64 = 2000;

#[derive(Args)]
pub struct Replay {
    /// Write the advice for the chosen rows as a file for -mllvm -cgscc-inline-replay=FILE
    #[arg(long, value_name = "FILE")]
    emit_replay: Option<PathBuf>,
    /// How much its inlining may add to the program's IR [default: 10%, but 2,000 instructions or more]
    #[arg(long, value_name = "SHARE", value_parser = fraction, requires = "emit_replay")]
    growth_budget: Option<f64>,
}

impl Replay {
    pub fn is_asked(&self) -> bool {
        self.emit_replay.is_some()
    }

    pub fn check_output(&self, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
        self.emit_replay
            .iter()
            .try_for_each(|path| Product::Replay.check(path, inputs.iter().map(PathBuf::as_path)))
    }

    pub fn takes_stdout(&self) -> bool {
        self.emit_replay.as_deref().is_some_and(is_stdio)
    }

    /// `table` has the chosen ones of `all` calls, and gets a summary beside its rows.
    pub fn write(
        &self,
        table: &mut Table<CallRow>,
        all: &Calls,
        console: &mut Console,
    ) -> Result<(), Diagnostic> {
        let Some(path) = &self.emit_replay else { return Ok(()) };
        let size = size_of_one_program(&table.rows, all)?;
        let part = |share: f64| (share * size as f64) as u64;
        let budget = self.growth_budget.map_or(part(USUAL_GROWTH).max(LEAST_USUAL_BUDGET), part);
        let rows: Vec<CallRow> = table.rows.iter().copied().cloned().collect();
        let replay::Replay { lines, inlined, kept, over_budget, unnamed, growth } =
            replay::plan(&rows, budget);
        if unnamed > 0 {
            let calls = counted(unnamed, "calls");
            let message = format!(
                "the replay file cannot name {calls}, for want of a source position or a plain name"
            );
            if lines.is_empty() && over_budget == 0 {
                return Err(Diagnostic::error(
                    message,
                    "emit the IR with -g or -gline-tables-only",
                ));
            }
            console.diagnostics.warn(message);
        }
        output::to_file(path, |out| lines.iter().try_for_each(|line| writeln!(out, "{line}")))?;
        console.note(&format!(
            "replay file: {} to inline, {} to keep, {} over budget; growth of {} instructions, of {} allowed",
            counted(inlined, "calls"),
            number(kept as u64),
            number(over_budget as u64),
            number(growth),
            number(budget),
        ));
        let path = if self.takes_stdout() { Path::new("FILE") } else { path }.display();
        console.note(&format!(
            "compile with -O2 -gline-tables-only -mllvm -cgscc-inline-replay={path}"
        ));
        let summary = json!({"inline": inlined, "keep": kept, "over_budget": over_budget, "growth": growth, "budget": budget});
        table.beside.push(("replay", summary));
        Ok(())
    }
}

/// LLVM knows calls by name only, so the advice for two programs would mix.
fn size_of_one_program(rows: &[&CallRow], all: &Calls) -> Result<u64, Diagnostic> {
    let Some(program) = rows.first().map(|row| &*row.site.program) else { return Ok(0) };
    if let Some(other) = rows.iter().map(|row| &*row.site.program).find(|&other| other != program) {
        let message =
            format!("a replay file is for one program, and here are {program} and {other}");
        return Err(Diagnostic::usage(message, "choose one with --program"));
    }
    if rows.iter().all(|row| row.hotness.is_none()) {
        return Err(Diagnostic::error(
            format!("{program} has no profile, so there is no advice to replay"),
            "count it with `llheat run`, or compile it with -fprofile-instr-use=FILE",
        ));
    }
    Ok(all.thresholds.iter().position(|&(name, _)| name == program).map_or(0, |at| all.sizes[at]))
}
