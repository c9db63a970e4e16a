//! `llheat diff`.

use std::path::PathBuf;

use clap::Args;
use llheat_load::perf::SampleFilter;
use llheat_load::programs;
use llheat_model::Diagnostic;
use llheat_query::compare::{DiffOptions, compare, open_side};

use super::change_table::ChangeTable;
use super::flags::folder;
use crate::console::{Console, Outcome};

#[derive(Args)]
#[command(
    override_usage = "llheat diff [OPTIONS] OLD NEW\n       llheat diff [OPTIONS] --old PATH... --new PATH...",
    after_help = "Examples:
  llheat diff before-out after-out --by function
  llheat diff old.data new.data
  llheat diff --old base-*.log --new branch-*.log --fail-above 5 --format markdown

--program, --function and --file choose among the names of both sides together.
Markdown has 100 rows unless --top says otherwise."
)]
pub struct Diff {
    /// A recording, IR, timing reports or traces, or a perf profile; or alone, the folder of a comparison
    #[arg(value_name = "OLD", required_unless_present = "old")]
    before: Option<PathBuf>,
    /// One of the same kind
    #[arg(value_name = "NEW")]
    after: Option<PathBuf>,
    /// Several runs of the old side, each a file or a folder
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "new", conflicts_with = "before")]
    old: Vec<PathBuf>,
    /// Those of the new side
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "old", conflicts_with = "before")]
    new: Vec<PathBuf>,
    /// Take each entry of a folder as a run, instead of summing them
    #[arg(long)]
    runs: bool,
    /// Of timings: only the time in this pass: its name, else a part of it or a pattern
    #[arg(long, value_name = "NAME")]
    pass: Vec<String>,
    /// In a folder of IR, take each subfolder as a program
    #[arg(long)]
    suite: bool,
    /// Of perf profiles: which event [default: the first that has samples]
    #[arg(long, short, value_name = "NAME")]
    event: Option<String>,
    /// Of perf profiles: look for binaries and debug files below this folder
    #[arg(long, value_name = "DIR", value_parser = folder())]
    symfs: Option<PathBuf>,
    #[command(flatten)]
    changes: ChangeTable,
}

impl Diff {
    pub fn run(&self, console: &mut Console) -> Outcome {
        let (diagnostics, selection) = (&mut console.diagnostics, &self.changes.table.selection());
        let [old, new] = match (&self.before, &self.after) {
            (Some(folder), None) => llheat_count::recording::sides_in(folder)
                .ok_or_else(|| {
                    Diagnostic::usage(
                        "NEW is missing",
                        "name two inputs, or a folder that `llheat compare` wrote",
                    )
                })?
                .map(|side| vec![side]),
            (before, after) => [(before, &self.old), (after, &self.new)]
                .map(|(one, more)| [one.as_slice(), more].concat()),
        };
        let sides =
            [open_side(&old, self.runs, diagnostics)?, open_side(&new, self.runs, diagnostics)?];
        let (event, symfs, comm) =
            (self.event.clone(), self.symfs.clone(), selection.program.clone());
        let options = DiffOptions {
            by: self.changes.by,
            measure: self.changes.measure.as_deref(),
            selection,
            passes: &self.pass,
            programs: programs::Options { is_suite: self.suite, all_builds: false },
            samples: SampleFilter { event, symfs, comm, ..SampleFilter::default() },
        };
        let compared = compare(&sides, &options, diagnostics, &console.progress)?;
        self.changes.print(compared, console)
    }
}
