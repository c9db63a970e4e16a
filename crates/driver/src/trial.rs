//! One build and run in a copy of the user's tree, with the output kept.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Seek};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use llheat_count::runtime::NOWHERE;
use llheat_model::{Diagnostic, Diagnostics, Progress};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::build_log::BuildLog;
use crate::counted::as_typed;
use crate::plan::Build;
use crate::process::{self, OnInterrupt, run_user_command};
use crate::{Error, Plan, Sources, TreeCopy, cache, loose_files};

const MOST_INPUT_BYTES: u64 = 4 << 30;
/// So much of the end of an output is shown after a failure.
const SHOWN_LINES: usize = 30;

/// What is built and run. Each trial of it gets the same standard input.
pub struct Job {
    pub sources: Sources,
    /// The program's arguments. For a project, the command to run; with none, the build is the run.
    pub arguments: Vec<OsString>,
    /// The folder of llheat's results, which is not copied.
    pub out: PathBuf,
    input: tempfile::TempDir,
    pub(crate) input_bytes: u64,
}

/// A plan that has been built.
pub struct Trial<'a> {
    pub(crate) build: Build<'a>,
    job: &'a Job,
    /// `None` unless it was built of loose files.
    program: Option<PathBuf>,
    /// How the build of a project failed. What it did make can still be run.
    pub failure: Option<Diagnostic>,
    /// Whether others run beside it, and nothing is shown unless it fails.
    is_quiet: bool,
}

pub struct Ran {
    pub status: ExitStatus,
    pub time: Duration,
    /// The file with its stdout.
    pub output: PathBuf,
}

impl Job {
    /// A terminal cannot be read twice, and stands for no input.
    pub fn new(
        sources: Sources,
        arguments: Vec<OsString>,
        out: &Path,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Error> {
        let (input, stdin) = (cache::scratch()?, io::stdin());
        let path = input.path().join("input");
        let mut file = File::create(&path).map_err(Error::io(&path))?;
        // What started us may hold a pipe open that it never means to write to.
        let wait = Timespec { tv_sec: 1, tv_nsec: 0 };
        let is_ready = || {
            poll(&mut [PollFd::from_borrowed_fd(stdin.as_fd(), PollFlags::IN)], Some(&wait))
                != Ok(0)
        };
        if stdin.is_terminal() {
        } else if !is_ready() {
            diagnostics
                .warn("nothing came on standard input within a second, so the program gets none");
        } else if io::copy(&mut stdin.lock().take(MOST_INPUT_BYTES), &mut file)
            .map_err(Error::io(&path))?
            == MOST_INPUT_BYTES
        {
            return Err(Error::LongInput(MOST_INPUT_BYTES >> 30));
        }
        let input_bytes = file.metadata().map_err(Error::io(&path))?.len();
        Ok(Self { sources, arguments, out: out.into(), input, input_bytes })
    }

    pub fn is_project(&self) -> bool {
        matches!(self.sources, Sources::Project(_))
    }

    /// Whether the run is the build itself.
    pub fn is_build_alone(&self) -> bool {
        self.is_project() && self.arguments.is_empty()
    }

    pub fn new_copy(&self) -> Result<TreeCopy, Error> {
        TreeCopy::new(self.is_project(), &self.out, &self.arguments)
    }

    /// Renews `copy`, and builds in it. A quiet trial may run on any thread.
    pub fn build<'a>(
        &'a self,
        plan: &'a Plan,
        copy: &'a TreeCopy,
        is_quiet: bool,
        progress: &dyn Progress,
    ) -> Result<Trial<'a>, Diagnostic> {
        copy.renew()?;
        let build = plan.start(Some(copy), progress)?;
        let mut trial = Trial { build, job: self, program: None, failure: None, is_quiet };
        match &self.sources {
            Sources::Files { files, flags } => {
                trial.program =
                    Some(loose_files::build(&plan.toolchain, &trial.build, files, flags)?)
            }
            Sources::Project(script) if !self.is_build_alone() => {
                let (mut shell, name) = trial.build.shell(script);
                // Probes and generators that the build runs are not what the user asked about.
                shell.env("LLVM_PROFILE_FILE", NOWHERE).stdin(Stdio::null());
                let Ran { status, output, .. } =
                    trial.finish(shell, &name, NOWHERE.as_ref(), !is_quiet)?;
                if !status.success() {
                    show_end(&output);
                    trial.failure = Some(crate::plan::build_failure(&name, status));
                }
            }
            _ => {}
        }
        Ok(trial)
    }
}

impl Trial<'_> {
    /// What messages call the run.
    pub fn name(&self) -> String {
        match (&self.program, &self.job.sources) {
            (Some(program), _) => program.file_name().unwrap_or_default().to_string_lossy().into(),
            (_, Sources::Project(script)) if self.job.is_build_alone() => {
                format!("`{}`", script.display())
            }
            _ => format!("`{}`", as_typed(&self.job.arguments)),
        }
    }

    /// `recording` is an absolute path.
    pub fn run(&self, recording: &Path) -> Result<Ran, Error> {
        let mut command = match (&self.program, &self.job.sources, &self.job.arguments[..]) {
            (Some(program), _, arguments) => self.build.command(program, arguments),
            (_, _, [program, rest @ ..]) => self.build.command(program, rest),
            (_, Sources::Project(script), []) => self.build.shell(script).0,
            _ => unreachable!("files have a program, and cargo is run as a project"),
        };
        let input = self.job.input.path().join("input");
        command
            .env_remove("LLVM_PROFILE_FILE")
            .stdin(File::open(&input).map_err(Error::io(&input))?);
        self.finish(command, &self.name(), recording, false)
    }

    fn finish(
        &self,
        mut command: Command,
        name: &str,
        recording: &Path,
        shows_output: bool,
    ) -> Result<Ran, Error> {
        self.build.record_in(recording, &mut command)?;
        let output = self.build.scratch.join("output");
        let file = File::create(&output).map_err(Error::io(&output))?;
        if self.is_quiet {
            command.stderr(file.try_clone().map_err(Error::io(&output))?);
        }
        command.stdout(if shows_output { Stdio::from(io::stderr()) } else { file.into() });
        let started = Instant::now();
        let status = match self.is_quiet {
            true => process::status(&mut command)?,
            false => run_user_command(&mut command, name, OnInterrupt::Stop)?,
        };
        Ok(Ran { status, time: started.elapsed(), output })
    }

    pub fn log(&self) -> BuildLog {
        self.build.log()
    }
}

/// Writes the last lines of a file of text to stderr.
pub fn show_end(output: &Path) {
    let mut end = Vec::new();
    if let Ok(mut file) = fs::File::open(output) {
        _ = file.seek(io::SeekFrom::End(-(16 << 10)));
        _ = file.read_to_end(&mut end);
    }
    let text = String::from_utf8_lossy(&end);
    let lines: Vec<&str> = text.lines().filter(|_| !text.contains('\0')).collect();
    lines[lines.len().saturating_sub(SHOWN_LINES)..]
        .iter()
        .for_each(|line| eprintln!("{}", llheat_model::text::printable(line)));
}
