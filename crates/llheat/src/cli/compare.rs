//! `llheat compare`.

use std::path::{Path, PathBuf};

use clap::Args;
use llheat_diff::Comparison;
use llheat_driver::sides::{self, Side};
use llheat_driver::stoppable;
use llheat_driver::trial::Job;
use llheat_model::Diagnostic;
use llheat_query::compare::{DiffOptions, compare_sides};

use super::build_flags::BuildFlags;
use super::change_table::ChangeTable;
use crate::console::{Console, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Examples:
  llheat compare --old clang-19 --new clang-22 main.c util.c -- input.txt
  llheat compare --old ../llvm/before --new ../llvm/after --build 'cmake -B b -G Ninja && ninja -C b' -- lit b
  llheat compare --old llheat-compare/old --new 'clang -fno-vectorize' main.c
  llheat compare --old rustc --new 'rustc -Copt-level=2' --build 'cargo run --release'")]
pub struct Compare {
    /// A clang, an LLVM build folder, rustc or +TOOLCHAIN, with flags; or the recording of an earlier side
    #[arg(long, value_name = "COMPILER", allow_hyphen_values = true)]
    old: String,
    /// The same for the new side
    #[arg(long, value_name = "COMPILER", allow_hyphen_values = true)]
    new: String,
    #[command(flatten)]
    build: BuildFlags,
    /// The folder for the two recordings, old and new
    #[arg(long, value_name = "DIR", default_value = "llheat-compare")]
    out: PathBuf,
    /// Also run the plain builds in turns, and say whether their times differ
    #[arg(long)]
    time: bool,
    /// How often --time runs each side
    #[arg(long, value_name = "N", default_value = "7", requires = "time", value_parser = clap::value_parser!(u16).range(2..))]
    runs: u16,
    #[command(flatten)]
    changes: ChangeTable,
}

impl Compare {
    pub fn run(&self, clang: Option<&Path>, console: &mut Console) -> Outcome {
        let sides = [Side::parse(&self.old, clang)?, Side::parse(&self.new, clang)?];
        if self.time && sides.iter().any(|side| matches!(side, Side::Kept(_))) {
            return Err(Diagnostic::usage("--time has to run both sides", "name two compilers"));
        }
        let (selection, Console { diagnostics, progress, .. }) =
            (&self.changes.table.selection(), &mut *console);
        let options = DiffOptions {
            by: self.changes.by,
            measure: self.changes.measure.as_deref(),
            ..DiffOptions::new(selection)
        };
        options.check_for_recordings()?;
        let (compared, has_failed) = stoppable(|| {
            let job = Job::new(
                self.build.sources()?,
                self.build.arguments.clone(),
                &self.out,
                diagnostics,
            )?;
            let recorded = sides::record(&job, &sides, diagnostics, progress)?;
            let mut compared = compare_sides(&recorded.paths, &options, diagnostics)?;
            drop(recorded.locks);
            if let Some(suite) = compared.comparison.suite.as_mut().filter(|_| self.time) {
                let times = diagnostics.ok(sides::time(&job, &sides, self.runs.into(), progress));
                suite.time =
                    times.map(|times| (Comparison::of_seconds(&times).total, self.runs.into()));
            }
            Ok::<_, Diagnostic>((compared, recorded.has_failed))
        })?;
        let status = self.changes.print(compared, console)?;
        Ok(if has_failed { Status::FAILED } else { status })
    }
}
