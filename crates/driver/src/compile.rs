//! Runs one `-cc1` job in two steps, and puts counters into the IR between them.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output, Stdio};
use std::time::SystemTime;

use llheat_count::instrument::sources::Sources;
use llheat_count::instrument::{self, Options};

use crate::jobs::{CODE_ACTIONS, Job, Listing};
use crate::task::Stage;
use crate::waiting::{self, Waiting};
use crate::{Error, Task, clang, process};

pub const PREFIX_MAP: &str = "-fdebug-prefix-map=";

pub struct Compiled {
    pub status: ExitStatus,
    /// Why the job's output has no counters, although it succeeded.
    pub uncounted_because: Option<String>,
    pub warnings: Vec<String>,
}

impl Compiled {
    /// Passes on what a job said that adds no counters.
    pub fn showing(said: &Output) -> Self {
        Self { status: show(&said.stdout, said), uncounted_because: None, warnings: Vec::new() }
    }
}

pub struct Compilation<'a> {
    pub job: &'a Job,
    pub listing: &'a Listing,
    pub scratch: &'a Path,
    pub task: &'a Task,
}

impl Compilation<'_> {
    pub fn run(&self) -> Result<Compiled, Error> {
        let (stdin, started) = (self.copy_of_stdin()?, SystemTime::now());
        let run = |job: &Job| capture(job, stdin.as_deref());
        let done = |status, uncounted_because, warnings| {
            Ok(Compiled { status, uncounted_because, warnings })
        };

        // Started now, so that it loads LLVM while the front end works.
        let mut back_end = match &self.task.stage {
            Some(Stage::Before(pass)) => self.back_end_from(pass)?,
            _ => self.back_end(),
        };
        let waiting =
            (!self.wants_reports()).then(|| Waiting::start(&back_end, waiting::IR)).transpose()?;
        let ir_file = self.scratch.join("module.ll");
        let front = run(&self.front_end(&ir_file))?;
        if !front.status.success() {
            return Ok(Compiled::showing(&front));
        }
        let staged = match &self.task.stage {
            Some(Stage::Before(pass)) => {
                self.before(pass, &ir_file)?.map(|(ir, stage)| (ir, Some(stage)))
            }
            _ => Ok((fs::read(&ir_file).map_err(Error::io(&ir_file))?, None)),
        };
        let (ir, warnings) =
            match staged.and_then(|(ir, stage)| self.add_counters(ir, stage, started)) {
                Ok(counted) => counted,
                Err(why) => {
                    let plain = run(self.job)?;
                    return done(show(&plain.stdout, &plain), Some(why), Vec::new());
                }
            };
        if let Some(waiting) = waiting {
            let back = waiting.feed(&ir)?;
            if back.status.success() && back.stderr.is_empty() {
                let stdout = [&front.stdout[..], &back.stdout].concat();
                return done(show(&stdout, &front), None, warnings);
            }
        }

        // The back end has something to say. It would say it of our IR and without the source, so
        // a plain compilation says it instead.
        let plain = run(self.job)?;
        if !plain.status.success() {
            return Ok(Compiled::showing(&plain));
        }
        back_end.arguments.push("-w".into());
        let back = Waiting::start(&back_end, waiting::IR)?.feed(&ir)?;
        if back.status.success() {
            return done(show(&[front.stdout, back.stdout].concat(), &plain), None, warnings);
        }
        let complaint = String::from_utf8_lossy(&back.stderr);
        let why = format!(
            "clang refused the counted IR: {}",
            complaint.lines().next().unwrap_or("a crash")
        );
        let plain = run(self.job)?;
        done(show(&plain.stdout, &plain), Some(why), Vec::new())
    }

    /// If that is the source. It may be needed twice, and a pipe can be read only once.
    pub fn copy_of_stdin(&self) -> Result<Option<PathBuf>, Error> {
        if self.job.source() != "-" && self.job.source() != "/dev/stdin" {
            return Ok(None);
        }
        let copy = self.scratch.join("stdin");
        let file = File::create(&copy).map_err(Error::io(&copy))?;
        // Ctrl-C ends another program's wait for input, but would not end ours.
        let copied = process::output(clang::command("cat").stdin(Stdio::inherit()).stdout(file))?;
        if !copied.status.success() {
            let why = String::from_utf8_lossy(&copied.stderr);
            return Err(Error::io(&copy)(io::Error::other(why.trim())));
        }
        Ok(Some(copy))
    }

    pub fn has_debug_info(&self) -> bool {
        self.job.joined("-debug-info-kind=").is_some()
    }

    /// Whether the user asked what the optimiser does, which must be told of the plain code.
    pub fn wants_reports(&self) -> bool {
        let prefixes = ["-Rpass", "-opt-record-file", "-stack-usage-file"];
        prefixes.iter().any(|prefix| self.job.joined(prefix).is_some())
    }

    pub fn front_end(&self, ir: &Path) -> Job {
        let mut job = self.job.without(|argument| match argument {
            "-o" | "-opt-record-file" => 2,
            "-discard-value-names" | "-emit-llvm-uselists" => 1,
            "-gno-column-info" if !self.has_debug_info() => 1,
            _ if argument.starts_with(PREFIX_MAP) && !self.has_debug_info() => 1,
            _ if argument.starts_with("-fthin-link-bitcode=") => 1,
            _ => usize::from(CODE_ACTIONS.contains(&argument)),
        });
        job.arguments.extend(["-emit-llvm", "-disable-llvm-passes"].map(OsString::from));
        if !self.has_debug_info() {
            // Version 5 has the checksums of the sources.
            job.arguments.extend(
                ["-debug-info-kind=line-tables-only", "-dwarf-version=5"].map(OsString::from),
            );
        }
        job.arguments.extend(["-o".into(), ir.into()]);
        job
    }

    pub fn back_end(&self) -> Job {
        let mut job = self.job.without(|argument| match argument {
            "-x"
            | "-dependency-file"
            | "-MT"
            | "-header-include-file"
            | "-serialize-diagnostic-file"
            | "-opt-record-file"
            | "-stack-usage-file"
            | "-add-plugin"
            | "-mlink-bitcode-file"
            | "-mlink-builtin-bitcode" => 2,
            "-v" | "-H" | "-MP" | "-verify" | "-discard-value-names" => 1,
            _ => usize::from(
                argument.starts_with("-Rpass") || argument.starts_with("-fmodule-output"),
            ),
        });
        job.arguments.pop();
        job.arguments.extend(["-Wno-unknown-warning-option", "-x", "ir", "-"].map(OsString::from));
        job
    }

    /// Returns the counted IR and warnings, or why it cannot be counted.
    fn add_counters(
        &self,
        ir: Vec<u8>,
        stage: Option<instrument::Stage>,
        started: SystemTime,
    ) -> Result<(Vec<u8>, Vec<String>), String> {
        if instrument::has_counters(&ir) {
            return Ok((ir, Vec::new()));
        }
        let counted = instrument::instrument(&ir, &Options { stage, ..self.options(started) });
        let counted = counted.map_err(|error| format!("its IR could not be read: {error}"))?;
        let warn = |symbol| {
            format!(
                "the loops of {symbol} are not counted, since it may run before the C library starts"
            )
        };
        Ok((counted.text, counted.uncounted.iter().map(warn).collect()))
    }

    pub fn is_of_ir(&self) -> bool {
        self.job.values("-x").any(|language| language == "ir")
    }

    pub fn sources(&self, started: SystemTime) -> Sources {
        let flags = [
            "-isystem",
            "-internal-isystem",
            "-internal-externc-isystem",
            "-idirafter",
            "-cxx-isystem",
            "-c-isystem",
        ];
        let system = flags.iter().flat_map(|flag| self.job.values(flag));
        let maps = self
            .job
            .arguments
            .iter()
            .filter_map(|arg| arg.to_str()?.strip_prefix(PREFIX_MAP)?.split_once('='));
        Sources {
            directory: std::env::current_dir().unwrap_or_default(),
            system_directories: system.map(PathBuf::from).collect(),
            prefix_maps: maps.map(|(real, recorded)| (real.into(), recorded.into())).collect(),
            read_after: (!self.is_of_ir()).then_some(started),
            copy_root: self.task.copy_root.clone().map(Into::into),
            rust: None,
        }
    }

    pub fn options(&self, started: SystemTime) -> Options {
        let is_new = self.listing.major_version().is_none_or(|major| major >= 15);
        Options {
            triple: self.listing.triple.clone(),
            has_opaque_pointers: (is_new || self.job.has("-opaque-pointers"))
                && !self.job.has("-no-opaque-pointers"),
            sources: self.sources(started),
            keeps_debug_info: self.has_debug_info() || self.is_of_ir(),
            stage: None,
        }
    }
}

pub fn capture(job: &Job, stdin: Option<&Path>) -> Result<Output, Error> {
    let stdin = match stdin {
        Some(path) => File::open(path).map_err(Error::io(path))?.into(),
        None => Stdio::inherit(),
    };
    let mut command = clang::command(&job.program);
    // Huge pages spare clang a quarter of its page faults.
    let tunables = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304";
    command.env("GLIBC_TUNABLES", std::env::var_os("GLIBC_TUNABLES").unwrap_or(tunables.into()));
    process::output(command.args(&job.arguments).stdin(stdin))
}

/// A closed pipe is the reader's choice, and no failure of the compilation.
pub fn show(stdout: &[u8], diagnosed: &Output) -> ExitStatus {
    _ = io::stderr().write_all(&diagnosed.stderr);
    _ = io::stdout().write_all(stdout).and_then(|()| io::stdout().flush());
    diagnosed.status
}
