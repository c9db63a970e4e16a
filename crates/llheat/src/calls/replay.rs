//! `llheat calls --emit-replay`.

use std::path::{Path, PathBuf};

use clap::Args;
use llheat_analysis::calls::replay;
use llheat_report::text::{counted, number};
use serde_json::json;

use super::Sites;
use crate::arguments::fraction;
use crate::failure::{self, Failure};
use crate::output;

const USUAL_GROWTH: f64 = 0.1;
/// In instructions. A tenth of a small program would not pay for one call.
const LEAST_USUAL_BUDGET: u64 = 2000;

#[derive(Args)]
pub struct Replay {
    /// Write the advice for the chosen rows as a file for -mllvm -cgscc-inline-replay=FILE
    #[arg(long, value_name = "FILE")]
    pub emit_replay: Option<PathBuf>,
    /// How much its inlining may add to the program's IR [default: 10%, but 2,000 instructions or more]
    #[arg(long, value_name = "SHARE", value_parser = fraction, requires = "emit_replay", alias = "budget")]
    pub growth_budget: Option<f64>,
}

impl Replay {
    pub fn takes_stdout(&self) -> bool {
        self.emit_replay.as_deref() == Some(Path::new("-"))
    }

    pub fn write(&self, sites: &mut Sites) -> Result<(), Failure> {
        let Some(path) = &self.emit_replay else { return Ok(()) };
        let size = size_of_one_program(sites)?;
        let part = |share: f64| (share * size as f64) as u64;
        let budget = self.growth_budget.map_or(part(USUAL_GROWTH).max(LEAST_USUAL_BUDGET), part);
        let found = &mut sites.found;
        let replay::Replay { lines, inlined, kept, over_budget, unnamed, growth } =
            replay::plan(&found.rows, budget);
        if unnamed > 0 {
            let calls = counted(unnamed, "calls");
            let message = format!(
                "the replay file cannot name {calls}, for want of a source position or a plain name"
            );
            if lines.is_empty() && over_budget == 0 {
                return Err(Failure::new(message, "emit the IR with -g or -gline-tables-only"));
            }
            found.warnings.push(message);
        }
        output::to_file(path, |out| lines.iter().try_for_each(|line| writeln!(out, "{line}")))?;
        failure::progress(&format!(
            "replay file: {} to inline, {} to keep, {} over budget; growth of {} instructions, of {} allowed",
            counted(inlined, "calls"),
            number(kept as u64),
            number(over_budget as u64),
            number(growth),
            number(budget),
        ));
        let flag = format!(
            "-mllvm -cgscc-inline-replay={}",
            if self.takes_stdout() { Path::new("FILE") } else { path }.display()
        );
        failure::progress(&format!("compile with -O2 -gline-tables-only {flag}"));
        let summary = json!({"inline": inlined, "keep": kept, "over_budget": over_budget, "growth": growth, "budget": budget});
        found.beside.push(("replay", summary));
        Ok(())
    }
}

/// LLVM knows calls by name only, so the advice for two programs would mix.
fn size_of_one_program(Sites { found, sizes }: &Sites) -> Result<u64, Failure> {
    let Some(program) = found.rows.first().map(|row| &row.site.program) else { return Ok(0) };
    if let Some(other) = found.rows.iter().find(|row| row.site.program != *program) {
        return Err(Failure::usage(
            format!(
                "a replay file is for one program, and here are {program} and {}",
                other.site.program
            ),
            "choose one with --program",
        ));
    }
    if found.rows.iter().all(|row| row.hotness.is_none()) {
        return Err(Failure::new(
            format!("{program} has no profile, so there is no advice to replay"),
            "count it with `llheat run`, or compile it with -fprofile-instr-use=FILE",
        ));
    }
    Ok(sizes.iter().find(|(name, _)| **name == **program).map_or(0, |&(_, size)| size))
}
