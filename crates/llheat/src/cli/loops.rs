//! `llheat loops`.

use std::path::PathBuf;

use clap::Args;
use llheat_ir::Detail;
use llheat_load::{Input, Kind};
use llheat_query::{Counts, samples_of};

use super::flags::{CountPaths, SampleFlags, never_freed};
use super::loop_table::LoopTable;
use crate::console::{Console, Outcome};

#[derive(Args)]
#[command(after_help = "Examples:
  llheat loops llheat-out --hide-system --format json
  llheat loops llheat-out perf.data --where innermost=true --where 'trips_max<=4'
  llheat loops llheat-out --summary")]
pub struct Loops {
    #[command(flatten)]
    inputs: CountPaths,
    /// Join the files of -fsave-optimization-record, and list the hot loops that were not vectorised
    #[arg(long, value_name = "PATH")]
    remarks: Vec<PathBuf>,
    #[command(flatten)]
    table: LoopTable,
    #[command(flatten)]
    samples: SampleFlags,
}

impl Loops {
    pub fn run(&self, console: &mut Console) -> Outcome {
        let diagnostics = &mut console.diagnostics;
        let inputs = self.inputs.open(&self.remarks, diagnostics);
        let is_profile = |input: &Input| {
            input.files.iter().any(|file| file.kind == Kind::PerfData) && !input.holds_counts()
        };
        let (profiles, others): (Vec<&Input>, Vec<_>) =
            inputs.without_remarks().partition(|input| is_profile(input));
        let read = |input: &&Input| samples_of(input, &self.samples.filter(), diagnostics);
        let samples = profiles.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        // Samples and SLP's remarks find a loop by the lines of its blocks.
        let detail =
            if samples.is_empty() && !inputs.has_remarks() { Detail::Blocks } else { Detail::Full };
        let inputs = &*never_freed(
            inputs.only(|input| others.iter().any(|&other| std::ptr::eq(other, input))),
        );
        let programs = match others.is_empty() && !samples.is_empty() {
            true => Vec::new(),
            false => inputs.programs(self.inputs.programs.into(), detail, diagnostics)?,
        };
        let counts = never_freed(Counts { inputs, programs, has_own_remarks: false, samples });
        self.table.print(counts, console)
    }
}
