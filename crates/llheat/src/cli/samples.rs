//! `llheat samples`.

use std::path::PathBuf;

use clap::Args;
use llheat_analysis::samples::{Converted, convert};
use llheat_load::{Input, Subject, is_stdio};
use llheat_model::text::{counted, percent};
use llheat_perf::data::Depth;

use super::flags::SampleFlags;
use crate::console::{Console, Outcome, Status};
use crate::guard::Product;
use crate::output;

#[derive(Args)]
#[command(after_help = "Example:
  clang -O2 -gline-tables-only -fdebug-info-for-profiling main.c
  llheat record -- ./a.out
  llheat samples -o main.prof
  clang -O2 -gline-tables-only -fdebug-info-for-profiling -fprofile-sample-use=main.prof main.c")]
pub struct Samples {
    /// A perf.data, a folder that holds one, or -
    #[arg(default_value = "perf.data")]
    path: PathBuf,
    /// Where to write the profile, or - for standard output
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Only this program or library, by name or path [default: all but the system's libraries]
    #[arg(long, value_name = "NAME")]
    binary: Vec<PathBuf>,
    #[command(flatten)]
    samples: SampleFlags,
}

impl Samples {
    pub fn run(&self, console: &mut Console) -> Outcome {
        Product::SampleProfile.check(&self.output, [&*self.path])?;
        let diagnostics = &mut console.diagnostics;
        let input = Input::open(&self.path, Subject::Perf, diagnostics)?;
        let mut data =
            input.perf_input()?.data(&self.samples.filter(), Depth::Stacks, diagnostics)?;
        let Converted { profile, share, has_discriminators } = convert(
            &data.recording,
            data.event.call_graph,
            &mut data.binaries,
            &self.binary,
            diagnostics,
        )?;
        output::to_file(&self.output, |out| out.write_all(profile.to_text().as_bytes()))?;
        let (functions, share) = (counted(profile.functions.len(), "functions"), percent(share));
        console.note(&format!(
            "wrote estimated counts of {functions}, which have {share} of the samples"
        ));
        if !is_stdio(&self.output) {
            // A build that numbers the blocks of a line differently would not find their counts.
            let flag = if has_discriminators { " -fdebug-info-for-profiling" } else { "" };
            console.note(&format!(
                "to use them, compile with{flag} -fprofile-sample-use={}",
                self.output.display()
            ));
        }
        Ok(Status::DONE)
    }
}
