//! `llheat record`.

mod perf;

use std::env;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use llheat_model::text;
use llheat_perf::data::MAX_STACK_BYTES;

use self::perf::Perf;
use crate::child;
use crate::console::{Console, Status};
use llheat_load::perf::PerfData;
use llheat_model::Diagnostic;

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

pub fn run(arguments: &Record, console: &mut Console) -> Result<Status, Diagnostic> {
    let Record { output, command, .. } = arguments;
    let name = command[0].to_string_lossy();
    if !is_program(Path::new(&command[0])) {
        return Err(Diagnostic::error(
            format!("cannot run {name}"),
            "check its name, its permissions and PATH",
        ));
    }
    if output == Path::new("-") {
        return Err(Diagnostic::usage(
            "the profile would mix with the command's output",
            "give -o FILE",
        ));
    }
    let perf = Perf::find(&arguments.perf)?;
    let settings = perf.settings(arguments)?;
    let changed_at = || output.metadata().and_then(|it| it.modified()).ok();
    let before = changed_at();

    // Ctrl-C ends the command, and perf still finishes the file.
    let ended = child::outlive(perf.record(&settings, output).arg("--").args(command), "perf")?;
    if changed_at() == before {
        let message = format!("perf did not write {} ({ended})", output.display());
        return Err(Diagnostic::error(message, "see its message above"));
    }
    if !ended.success() {
        console.diagnostics.warn(format!("{name} failed ({ended})"));
    }
    let opened = perf::read(output, &mut console.diagnostics)?;
    perf.keep_binaries(&opened.recording);
    sum_up(output, &opened, console);
    Ok(if ended.success() { Status::DONE } else { Status::FAILED })
}

fn is_program(name: &Path) -> bool {
    let runs = |path: &Path| {
        path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    };
    if name.components().count() > 1 {
        return runs(name);
    }
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| runs(&folder.join(name)))
}

fn sum_up(output: &Path, opened: &PerfData, console: &mut Console) {
    let count: u64 = opened.recording.samples.iter().map(|samples| samples.count).sum();
    let path = output.to_string_lossy();
    let argument = shlex::try_quote(&path).ok().filter(|it| it != DEFAULT_OUTPUT);
    console.note(&format!(
        "wrote {} of {} to {path}; see the tree with `llheat tree{}`",
        text::counted(count as usize, "samples"),
        opened.event.name,
        argument.map(|it| format!(" {it}")).unwrap_or_default(),
    ));
}
