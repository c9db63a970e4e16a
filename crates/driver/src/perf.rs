//! Finds out what the user's perf can do, and runs it.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::{fs, io};

use llheat_model::{DRAFT_PREFIX, Diagnostic, Diagnostics};

use crate::Error;
use crate::process::{self, OnInterrupt, run_user_command};

pub struct Options<'a> {
    /// Samples a second.
    pub frequency: u32,
    /// With none, cycles or else the clock.
    pub events: &'a [String],
    pub call_graph: CallGraph,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallGraph {
    Dwarf { stack_bytes: u16 },
    FramePointers,
    None,
}

/// For each processor, of which the first that the user may lock is taken. perf's own size holds
/// eight samples with whole stacks.
const BUFFER_SIZES: [&str; 4] = ["16M", "8M", "4M", "1M"];
const COMPRESSION: [&str; 2] = ["--compression-level=1", "--buildid-mmap"];
/// The statuses of a shell that could not start a command.
const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;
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
        let output =
            process::output(Command::new(path).args(["record", "-h"]).stdin(Stdio::null()));
        let output = output.map_err(|error| match error {
            Error::Spawn { source, .. } => missing(&source.to_string()),
            other => other.into(),
        })?;
        let usage = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        // Some distributions have a script of this name, which looks for the kernel's own perf.
        if !usage.contains("--call-graph") {
            return Err(missing(usage.trim().lines().next().unwrap_or("it is not perf")));
        }
        let scratch = crate::scratch()?;
        Ok(Self { path, usage, scratch })
    }

    fn command(&self, settings: &[String], output: &Path) -> Command {
        let mut command = Command::new(self.path);
        command.arg("record").args(settings).arg("-o").arg(output);
        command
    }

    /// Ctrl-C ends `command`, and perf still finishes the file. Some virtual machines offer a counter
    /// that never counts, so `has_cycles` is shown a trial's file.
    pub fn record(
        &self,
        options: &Options,
        has_cycles: impl Fn(&Path) -> bool,
        command: &[OsString],
        output: &Path,
    ) -> Result<ExitStatus, Diagnostic> {
        let program = Path::new(&command[0]);
        if crate::clang::locate(program).is_none() {
            let help = "check its name, its permissions and PATH";
            return Err(Diagnostic::error(format!("cannot run {}", program.display()), help));
        }
        let settings = self.settings(options, has_cycles)?;
        let failed = |source| Error::Write { path: output.into(), source };
        let target =
            output.canonicalize().or_else(|_| std::path::absolute(output)).map_err(failed)?;
        if target.exists() && !target.is_file() {
            return Err(failed(io::Error::other("it is not a plain file")).into());
        }
        // Beside the output, since the profile may be too large for a temporary folder.
        let drafts = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .tempdir_in(target.parent().unwrap_or(&target));
        let drafts = drafts.map_err(|error| failed(error.kind().into()))?;
        let mut draft = drafts.path().join("perf.data");
        let mut perf = self.command(&settings, &draft);
        let ended = run_user_command(perf.arg("--").args(command), "perf", OnInterrupt::Continue)?;
        if matches!(ended.code(), Some(NOT_EXECUTABLE | NOT_FOUND)) && target.exists() {
            let message = format!("{} could not start a program ({ended})", program.display());
            return Err(Diagnostic::error(
                message,
                format!("see its message above; {} is as it was", output.display()),
            ));
        }
        if !draft.metadata().is_ok_and(|written| written.len() > 0) {
            let message = format!("perf did not write {} ({ended})", output.display());
            return Err(Diagnostic::error(message, "see its message above"));
        }
        if matches!(options.call_graph, CallGraph::Dwarf { .. }) {
            draft = without_environment(&draft).map_err(|error| {
                Diagnostic::error(&error, "record again, or with --call-graph fp")
                    .about(output.display())
            })?;
        }
        if ended.signal().is_some_and(|signal| signal != signal_hook::consts::SIGINT) {
            let file = fs::OpenOptions::new().append(true).open(&draft);
            file.and_then(|mut file| file.write_all(llheat_perf::data::KILLED_MARK))
                .map_err(failed)?;
        }
        // perf's tools look for the last profile under this name.
        let mut last = target.clone().into_os_string();
        last.push(".old");
        let is_profile = || {
            let mut head = [0; 16];
            fs::File::open(&last).and_then(|mut file| file.read_exact(&mut head)).is_ok()
                && llheat_perf::data::is_perf_data(&head)
        };
        if target.exists() && (!Path::new(&last).exists() || is_profile()) {
            _ = fs::remove_file(&last);
            _ = fs::hard_link(&target, &last);
        }
        fs::rename(draft, target).map_err(failed)?;
        Ok(ended)
    }

    /// A command that runs `command` and samples the clock into `output`, with call stacks if it may.
    pub(crate) fn around(
        &self,
        command: &Command,
        output: &Path,
        diagnostics: &mut Diagnostics,
    ) -> Result<Command, Diagnostic> {
        const FREQUENCY: u32 = 1999;
        const STACK_BYTES: u16 = 32 << 10;
        let events = &["cpu-clock".to_owned()];
        let settings = |call_graph| {
            self.settings(&Options { frequency: FREQUENCY, events, call_graph }, |_| false)
        };
        let settings =
            settings(CallGraph::Dwarf { stack_bytes: STACK_BYTES }).or_else(|refusal| {
                let settings = settings(CallGraph::None)?;
                diagnostics.warn(format!(
                    "there are no totals, since perf may not take call stacks; {}",
                    refusal.help
                ));
                Ok::<_, Diagnostic>(settings)
            })?;
        let mut perf = self.command(&settings, output);
        perf.args(["--quiet", "--no-buildid-cache", "--"])
            .arg(command.get_program())
            .args(command.get_args());
        perf.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Ok(perf)
    }

    /// The best that this perf, this machine and the user's rights allow, found by trying.
    fn settings(
        &self,
        options: &Options,
        has_cycles: impl Fn(&Path) -> bool,
    ) -> Result<Vec<String>, Diagnostic> {
        let mut base = vec![format!("--freq={}", options.frequency)];
        base.extend(match options.call_graph {
            CallGraph::Dwarf { stack_bytes } => Some(format!("--call-graph=dwarf,{stack_bytes}")),
            CallGraph::FramePointers => Some("--call-graph=fp".into()),
            CallGraph::None => None,
        });
        // Watching for BPF programs delays perf's exit by a second. Without all build ids, a
        // library that only calls others would have none.
        let wanted = ["--no-bpf-event", "--buildid-all"];
        base.extend(wanted.into_iter().filter(|flag| self.usage.contains(flag)).map(String::from));

        let with = |base: &[String], more: String| [base, &[more]].concat();
        let cycles = with(&base, "--event=cycles".into());
        let mut settings = match options.events {
            [] if self.try_out(&cycles).is_ok_and(|path| has_cycles(&path)) => cycles,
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
    pub fn keep_binaries<'p>(&self, binaries: impl Iterator<Item = &'p Path>) {
        let paths = binaries
            .filter_map(Path::to_str)
            .filter(|path| path.starts_with('/') && !path.contains(','));
        for some in paths.collect::<Vec<_>>().chunks(PATHS_IN_AN_ARGUMENT) {
            _ = process::output(Command::new(self.path).args([
                "buildid-cache",
                "--add",
                &some.join(","),
            ]));
        }
    }

    /// Records a command that does next to nothing. An error is what perf said.
    fn try_out(&self, settings: &[String]) -> Result<PathBuf, String> {
        let path = self.scratch.path().join("perf.data");
        let mut command = self.command(settings, &path);
        command.args(["--no-buildid", "--no-buildid-cache", "--"]).arg(self.path).arg("version");
        let output =
            process::output(command.stdin(Stdio::null())).map_err(|error| error.to_string())?;
        if output.status.success() {
            Ok(path)
        } else {
            Err(String::from_utf8_lossy(&output.stderr).into())
        }
    }
}

/// Returns the path of the copy, which only its owner may read, as with perf's own files.
fn without_environment(recorded: &Path) -> Result<PathBuf, llheat_perf::data::Error> {
    let copy = recorded.with_extension("redacted");
    let file = fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(&copy)?;
    llheat_perf::data::redact(&mut fs::File::open(recorded)?, &mut io::BufWriter::new(file))?;
    Ok(copy)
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
