//! `llheat record`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use llheat_driver::perf::{self, Perf};
use llheat_load::perf::ChosenSamples;
use llheat_load::{Input, Subject, is_stdio};
use llheat_model::text::counted;
use llheat_model::{Diagnostic, Diagnostics};
use llheat_perf::data::{Depth, MAX_STACK_BYTES};

use crate::console::{Console, Outcome, Status};
use crate::guard::Product;

const DEFAULT_OUTPUT: &str = "perf.data";

#[derive(Args)]
#[command(after_help = "Example:\n  llheat record -- clang -O2 -c slow.c && llheat tree")]
pub struct Record {
    /// Where to write the profile
    #[arg(long, short, value_name = "FILE", default_value = DEFAULT_OUTPUT)]
    output: PathBuf,
    /// Samples a second, of each running thread
    #[arg(long, short = 'F', value_name = "N", default_value_t = 999, value_parser = clap::value_parser!(u32).range(1..))]
    frequency: u32,
    /// What to sample, as `perf list` names it [default: cycles, else cpu-clock]
    #[arg(long, short, value_name = "NAME")]
    event: Vec<String>,
    /// How to find callers
    #[arg(long, value_name = "HOW", default_value = "dwarf")]
    call_graph: CallGraph,
    /// How much of the stack each sample keeps
    #[arg(long, value_name = "BYTES", default_value_t = MAX_STACK_BYTES, value_parser = clap::value_parser!(u16).range(8..=i64::from(MAX_STACK_BYTES)))]
    stack_size: u16,
    /// The perf to run
    #[arg(long, value_name = "PATH", default_value = "perf")]
    perf: PathBuf,
    /// The command, which is followed into all processes that it starts
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum CallGraph {
    /// From a copy of the stack: works with any build, and makes large files
    Dwarf,
    /// By frame pointers: needs -fno-omit-frame-pointer throughout
    Fp,
    /// Not at all: enough for `annotate`, `samples` and `tree --flat`
    None,
}

impl Record {
    pub fn run(&self, console: &mut Console) -> Outcome {
        let Self { output, command, .. } = self;
        if is_stdio(output) {
            return Err(Diagnostic::usage(
                "the profile would mix with the command's output",
                "give -o FILE",
            ));
        }
        Product::PerfData.check(output, [])?;
        let call_graph = match self.call_graph {
            CallGraph::Dwarf => perf::CallGraph::Dwarf { stack_bytes: self.stack_size },
            CallGraph::Fp => perf::CallGraph::FramePointers,
            CallGraph::None => perf::CallGraph::None,
        };
        let options = perf::Options { frequency: self.frequency, events: &self.event, call_graph };
        llheat_driver::stoppable(|| {
            let perf = Perf::find(&self.perf)?;
            let has_cycles = |path: &Path| {
                read(path, &mut Diagnostics::default()).is_ok_and(|data| !data.event.is_clock)
            };
            let ended = perf.record(&options, has_cycles, command, output)?;
            if !ended.success() {
                console.diagnostics.warn(format!("{} failed ({ended})", command[0].display()));
            }
            let data = read(output, &mut console.diagnostics)?;
            let files = data.recording.files.values().filter(|file| file.build_id.is_some());
            perf.keep_binaries(files.map(|file| &*file.path));

            let count: u64 = data.recording.samples.iter().map(|samples| samples.count).sum();
            let path = output.to_string_lossy();
            let argument = shlex::try_quote(&path).ok().filter(|path| path != DEFAULT_OUTPUT);
            console.note(&format!(
                "wrote {} of {} to {path}; see the tree with `llheat tree{}`",
                counted(count as usize, "samples"),
                data.event.name,
                argument.map(|path| format!(" {path}")).unwrap_or_default(),
            ));
            Ok(Status::of_run(!ended.success()))
        })
    }
}

fn read(path: &Path, diagnostics: &mut Diagnostics) -> Result<ChosenSamples, Diagnostic> {
    let input = Input::open(path, Subject::Perf, diagnostics)?;
    input.perf_input()?.data(&Default::default(), Depth::Leaf, diagnostics)
}
