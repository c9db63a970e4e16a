//! `llheat record`.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use clap::{Args, ValueEnum};
use llheat_perf::data::{Depth, Recording};
use llheat_report::text;

use crate::child;
use crate::failure::{self, Failure, Status};
use crate::tree::open::{self, Choice, Opened};

/// The most that the kernel copies of a stack.
const MAX_STACK_BYTES: u16 = 65528;
/// For each processor, of which the first that the user may lock is taken. perf's own size holds
/// eight samples with whole stacks.
const BUFFER_SIZES: [&str; 4] = ["16M", "8M", "4M", "1M"];
const COMPRESSION: [&str; 2] = ["--compression-level=1", "--buildid-mmap"];
const PATHS_IN_AN_ARGUMENT: usize = 30;
const DEFAULT_OUTPUT: &str = "perf.data";
const INSTALL_HELP: &str = "install it (linux-perf in Debian, linux-tools-generic in Ubuntu, perf in Fedora), or give --perf PATH";

#[derive(Args)]
#[command(after_help = "Example:\n  llheat record -- clang -O2 -c slow.c && llheat tree")]
pub struct Record {
    /// Where to write the profile
    #[arg(long, short, alias = "out", value_name = "FILE", default_value = DEFAULT_OUTPUT)]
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

pub fn run(arguments: &Record) -> Result<Status, Failure> {
    let Record { output, command, .. } = arguments;
    let name = command[0].to_string_lossy();
    if !is_program(Path::new(&command[0])) {
        return Err(Failure::new(
            format!("cannot run {name}"),
            "check its name, its permissions and PATH",
        ));
    }
    if output == Path::new("-") {
        return Err(Failure::usage(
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
        return Err(Failure::new(message, "see its message above"));
    }
    if !ended.success() {
        failure::warn(&format!("{name} failed ({ended})"));
    }
    let opened = open::perf_data(output, &Choice::default(), Depth::Leaf)?;
    perf.keep_binaries(&opened.recording);
    sum_up(output, &opened);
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

fn sum_up(output: &Path, opened: &Opened) {
    opened.warnings.iter().for_each(|warning| failure::warn(warning));
    let count: u64 = opened.recording.samples.iter().map(|samples| samples.count).sum();
    let path = output.to_string_lossy();
    let argument = shlex::try_quote(&path).ok().filter(|it| it != DEFAULT_OUTPUT);
    failure::progress(&format!(
        "wrote {} of {} to {path}; see the tree with `llheat tree{}`",
        text::counted(count as usize, "samples"),
        opened.event.name,
        argument.map(|it| format!(" {it}")).unwrap_or_default(),
    ));
}

struct Perf<'a> {
    path: &'a Path,
    /// Tells which flags this version has.
    usage: String,
    scratch: tempfile::TempDir,
}

impl<'a> Perf<'a> {
    fn find(path: &'a Path) -> Result<Self, Failure> {
        let missing =
            |why: &str| Failure::new(format!("cannot run {}: {why}", path.display()), INSTALL_HELP);
        let output = Command::new(path).args(["record", "-h"]).stdin(Stdio::null()).output();
        let output = output.map_err(|error| missing(&error.to_string()))?;
        let usage = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        // Some distributions have a script of this name, which looks for the kernel's own perf.
        if !usage.contains("--call-graph") {
            return Err(missing(usage.trim().lines().next().unwrap_or("it is not perf")));
        }
        let scratch = tempfile::tempdir().map_err(|error| {
            Failure::new(format!("cannot make a temporary folder: {error}"), "check $TMPDIR")
        })?;
        Ok(Self { path, usage, scratch })
    }

    fn record(&self, settings: &[String], output: &Path) -> Command {
        let mut command = Command::new(self.path);
        command.arg("record").args(settings).arg("-o").arg(output);
        command
    }

    /// The best that this perf, this machine and the user's rights allow, found by trying.
    fn settings(&self, arguments: &Record) -> Result<Vec<String>, Failure> {
        let mut base = vec![format!("--freq={}", arguments.frequency)];
        base.extend(match arguments.call_graph {
            CallGraph::Dwarf => Some(format!("--call-graph=dwarf,{}", arguments.stack_size)),
            CallGraph::Fp => Some("--call-graph=fp".into()),
            CallGraph::None => None,
        });
        // Watching for BPF programs delays perf's exit by a second. Without all build ids, a
        // library that only calls others would have none.
        let wanted = ["--no-bpf-event", "--buildid-all"];
        base.extend(wanted.into_iter().filter(|flag| self.usage.contains(flag)).map(String::from));

        let with = |base: &[String], more: String| [base, &[more]].concat();
        let cycles = with(&base, "--event=cycles".into());
        let mut settings = match &arguments.event[..] {
            [] if self.gives_samples(&cycles) => cycles,
            [] => with(&base, "--event=cpu-clock".into()),
            events => with(&base, format!("--event={}", events.join(","))),
        };
        self.try_out(&settings).map_err(refusal)?;
        let buffers = BUFFER_SIZES.map(|size| with(&settings, format!("--mmap-pages={size}")));
        settings = buffers.into_iter().find(|it| self.try_out(it).is_ok()).unwrap_or(settings);
        // perf collects no build ids from a compressed file, so the kernel has to give them.
        let compressed = [&settings[..], &COMPRESSION.map(String::from)].concat();
        if self.try_out(&compressed).is_ok() {
            settings = compressed;
        }
        Ok(settings)
    }

    /// Puts them into the build-id cache, so that the profile outlives a rebuild. A file that
    /// cannot be kept is named when it is missed.
    fn keep_binaries(&self, recording: &Recording) {
        let files = recording.files.values().iter().filter(|it| it.build_id.is_some());
        let paths = files
            .filter_map(|it| it.path.to_str())
            .filter(|it| it.starts_with('/') && !it.contains(','));
        for some in paths.collect::<Vec<_>>().chunks(PATHS_IN_AN_ARGUMENT) {
            _ = Command::new(self.path).args(["buildid-cache", "--add", &some.join(",")]).output();
        }
    }

    /// Some virtual machines offer a counter that never counts.
    fn gives_samples(&self, settings: &[String]) -> bool {
        let read = |path: PathBuf| open::perf_data(&path, &Choice::default(), Depth::Leaf);
        self.try_out(settings).is_ok_and(|path| read(path).is_ok_and(|it| !it.event.is_clock))
    }

    /// Records a command that does next to nothing. An error is what perf said.
    fn try_out(&self, settings: &[String]) -> Result<PathBuf, String> {
        let path = self.scratch.path().join(DEFAULT_OUTPUT);
        let mut command = self.record(settings, &path);
        command.args(["--no-buildid", "--no-buildid-cache", "--"]).arg(self.path).arg("version");
        let output = command.stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
        if output.status.success() {
            Ok(path)
        } else {
            Err(String::from_utf8_lossy(&output.stderr).into())
        }
    }
}

fn refusal(said: String) -> Failure {
    let signs = ["perf_event_paranoid", "ermission", "not permitted", "CAP_PERFMON"];
    if !signs.iter().any(|sign| said.contains(sign)) {
        let reason = said.split("Usage:").next().unwrap_or_default().trim();
        return Failure::new(
            format!("perf cannot record:\n{reason}"),
            "`perf list` shows the events that it has",
        );
    }
    let level = fs::read_to_string("/proc/sys/kernel/perf_event_paranoid");
    let help = match level.ok().and_then(|it| it.trim().parse::<i32>().ok()) {
        Some(level) if level > 2 => format!(
            "kernel.perf_event_paranoid is {level}; `sudo sysctl kernel.perf_event_paranoid=2` lets users profile their own programs"
        ),
        _ => "a container needs CAP_PERFMON (docker run --cap-add PERFMON), and an event of the kernel needs `sudo sysctl kernel.perf_event_paranoid=1`".into(),
    };
    Failure::new("the system does not permit perf to record", help)
}
