//! Runs one `-cc1` job in two steps, and puts counters into the IR between them.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output, Stdio};

use llheat_count::instrument::{self, Options};

use crate::jobs::{CODE_ACTIONS, Job, Listing};
use crate::{Error, clang};

pub struct Compiled {
    pub status: ExitStatus,
    /// Why the job's output has no counters, although it succeeded.
    pub uncounted_because: Option<String>,
    pub warnings: Vec<String>,
}

pub struct Compilation<'a> {
    pub job: &'a Job,
    pub listing: &'a Listing,
    pub scratch: &'a Path,
}

impl Compilation<'_> {
    pub fn run(&self) -> Result<Compiled, Error> {
        // The source may be needed twice, and a pipe can be read only once.
        let reads_stdin = self.job.source() == "-" || self.job.source() == "/dev/stdin";
        let stdin = reads_stdin.then(|| self.scratch.join("stdin"));
        if let Some(copy) = &stdin {
            let copied =
                File::create(copy).and_then(|mut file| io::copy(&mut io::stdin(), &mut file));
            copied.map_err(Error::io(copy))?;
        }
        let run = |job: &Job| capture(job, stdin.as_deref());
        let done = |status, uncounted_because, warnings| {
            Ok(Compiled { status, uncounted_because, warnings })
        };

        let ir = self.scratch.join("module.ll");
        let front = run(&self.front_end(&ir))?;
        if !front.status.success() {
            return done(show(&front.stdout, &front), None, Vec::new());
        }
        let warnings = match self.add_counters(&ir)? {
            Ok(warnings) => warnings,
            Err(why) => {
                let plain = run(self.job)?;
                return done(show(&plain.stdout, &plain), Some(why), Vec::new());
            }
        };
        let mut back_end = self.back_end(&ir);
        if !self.wants_reports() {
            let back = run(&back_end)?;
            if back.status.success() && back.stderr.is_empty() {
                let stdout = [&front.stdout[..], &back.stdout].concat();
                return done(show(&stdout, &front), None, warnings);
            }
        }

        // The back end has something to say. It would say it of our IR and without the source, so
        // a plain compilation says it instead.
        let plain = run(self.job)?;
        if !plain.status.success() {
            return done(show(&plain.stdout, &plain), None, Vec::new());
        }
        back_end.arguments.push("-w".into());
        let back = run(&back_end)?;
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

    fn has_debug_info(&self) -> bool {
        self.job.joined("-debug-info-kind=").is_some()
    }

    /// Whether the user asked what the optimiser does, which must be told of the plain code.
    fn wants_reports(&self) -> bool {
        let prefixes = ["-Rpass", "-opt-record-file", "-stack-usage-file"];
        prefixes.iter().any(|prefix| self.job.joined(prefix).is_some())
    }

    fn front_end(&self, ir: &Path) -> Job {
        let mut job = self.job.without(|argument| match argument {
            "-o" | "-opt-record-file" => 2,
            "-discard-value-names" | "-emit-llvm-uselists" => 1,
            "-gno-column-info" if !self.has_debug_info() => 1,
            _ if argument.starts_with("-fthin-link-bitcode=") => 1,
            _ => usize::from(CODE_ACTIONS.contains(&argument)),
        });
        job.arguments.extend(["-emit-llvm", "-disable-llvm-passes"].map(OsString::from));
        if !self.has_debug_info() {
            job.arguments.extend(
                ["-debug-info-kind=line-tables-only", "-dwarf-version=4"].map(OsString::from),
            );
        }
        job.arguments.extend(["-o".into(), ir.into()]);
        job
    }

    fn back_end(&self, ir: &Path) -> Job {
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
        job.arguments.extend(["-Wno-unknown-warning-option", "-x", "ir"].map(OsString::from));
        job.arguments.push(ir.into());
        job
    }

    /// The inner error says why the IR could not be counted.
    fn add_counters(&self, ir: &Path) -> Result<Result<Vec<String>, String>, Error> {
        let text = fs::read(ir).map_err(Error::io(ir))?;
        if instrument::has_counters(&text) {
            return Ok(Ok(Vec::new()));
        }
        let counted = match instrument::instrument(&text, &self.options()) {
            Ok(counted) => counted,
            Err(error) => return Ok(Err(format!("its IR could not be read: {error}"))),
        };
        fs::write(ir, counted.text).map_err(Error::io(ir))?;
        let warn = |symbol| {
            format!(
                "the loops of {symbol} are not counted, since it may run before the C library starts"
            )
        };
        Ok(Ok(counted.uncounted.iter().map(warn).collect()))
    }

    fn options(&self) -> Options {
        let flags = [
            "-isystem",
            "-internal-isystem",
            "-internal-externc-isystem",
            "-idirafter",
            "-cxx-isystem",
            "-c-isystem",
        ];
        let system = flags.iter().flat_map(|flag| self.job.values(flag));
        let is_new = self.listing.major_version().is_none_or(|major| major >= 15);
        Options {
            triple: self.listing.triple.clone(),
            has_opaque_pointers: (is_new || self.job.has("-opaque-pointers"))
                && !self.job.has("-no-opaque-pointers"),
            directory: std::env::current_dir().unwrap_or_default(),
            system_directories: system.map(PathBuf::from).collect(),
            keeps_debug_info: self.has_debug_info()
                || self.job.values("-x").any(|language| language == "ir"),
        }
    }
}

fn capture(job: &Job, stdin: Option<&Path>) -> Result<Output, Error> {
    let stdin = match stdin {
        Some(path) => File::open(path).map_err(Error::io(path))?.into(),
        None => Stdio::inherit(),
    };
    let output = clang::command(&job.program).args(&job.arguments).stdin(stdin).output();
    output.map_err(Error::spawn(&job.program))
}

/// A closed pipe is the reader's choice, and no failure of the compilation.
fn show(stdout: &[u8], diagnosed: &Output) -> ExitStatus {
    _ = io::stderr().write_all(&diagnosed.stderr);
    _ = io::stdout().write_all(stdout).and_then(|()| io::stdout().flush());
    diagnosed.status
}
