//! Finds out what the user's perf can do, and runs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use llheat_perf::data::{Depth, Recording};

use super::{CallGraph, DEFAULT_OUTPUT, Record};
use llheat_load::perf::PerfData;
use llheat_load::{Input, Subject};
use llheat_model::Diagnostic;
use llheat_model::Diagnostics;

/// For each processor, of which the first that the user may lock is taken. perf's own size holds
/// eight samples with whole stacks.
const BUFFER_SIZES: [&str; 4] = ["16M", "8M", "4M", "1M"];
const COMPRESSION: [&str; 2] = ["--compression-level=1", "--buildid-mmap"];
const PATHS_IN_AN_ARGUMENT: usize = 30;
const INSTALL_HELP: &str = "install it (linux-perf in Debian, linux-tools-generic in Ubuntu, perf in Fedora), or give --perf PATH";

pub struct Perf<'a> {
    path: &'a Path,
    /// Tells which flags this version has.
    usage: String,
    scratch: tempfile::TempDir,
}

impl<'a> Perf<'a> {
    pub fn find(path: &'a Path) -> Result<Self, Diagnostic> {
        let missing = |why: &str| {
            Diagnostic::error(format!("cannot run {}: {why}", path.display()), INSTALL_HELP)
        };
        let output = Command::new(path).args(["record", "-h"]).stdin(Stdio::null()).output();
        let output = output.map_err(|error| missing(&error.to_string()))?;
        let usage = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        // Some distributions have a script of this name, which looks for the kernel's own perf.
        if !usage.contains("--call-graph") {
            return Err(missing(usage.trim().lines().next().unwrap_or("it is not perf")));
        }
        let scratch = tempfile::tempdir().map_err(|error| {
            Diagnostic::error(format!("cannot make a temporary folder: {error}"), "check $TMPDIR")
        })?;
        Ok(Self { path, usage, scratch })
    }

    pub fn record(&self, settings: &[String], output: &Path) -> Command {
        let mut command = Command::new(self.path);
        command.arg("record").args(settings).arg("-o").arg(output);
        command
    }

    /// The best that this perf, this machine and the user's rights allow, found by trying.
    pub fn settings(&self, arguments: &Record) -> Result<Vec<String>, Diagnostic> {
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
    pub fn keep_binaries(&self, recording: &Recording) {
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
        let read = |path: PathBuf| read(&path, &mut Diagnostics::default());
        self.try_out(settings).is_ok_and(|path| read(path).is_ok_and(|it| !it.event.is_clock))
    }

    /// ProfileRecords a command that does next to nothing. An error is what perf said.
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

pub fn read(path: &Path, diagnostics: &mut Diagnostics) -> Result<PerfData, Diagnostic> {
    Input::open(path, Subject::Perf, diagnostics)?.perf_input()?.data(
        &Default::default(),
        Depth::Leaf,
        diagnostics,
    )
}

fn refusal(said: String) -> Diagnostic {
    let signs = ["perf_event_paranoid", "ermission", "not permitted", "CAP_PERFMON"];
    if !signs.iter().any(|sign| said.contains(sign)) {
        let reason = said.split("Usage:").next().unwrap_or_default().trim();
        return Diagnostic::error(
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
    Diagnostic::error("the system does not permit perf to record", help)
}
