//! Has each compilation of a build write one more file, into a folder of the caller's.
//!
//! The flags go to the `-cc1` job and not to the driver, so that a command with several sources
//! still gives one file for each, and a build that looks at its command lines sees nothing.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use serde::{Deserialize, Serialize};

use crate::jobs::{Job, Listing};
use crate::remarks::Remarks;
use crate::{Error, clang, process};

/// The first clang that can be told where to put its trace.
const NAMES_ITS_TRACE: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SideFile {
    /// `-ftime-trace`, without the events of fewer microseconds than `granularity`.
    Trace { granularity: u32 },
    /// The tables of `-ftime-report`.
    TimeReport,
    /// The YAML of `-fsave-optimization-record`.
    Remarks,
    /// Those remarks that say why a call was not inlined or a loop not vectorised, where machine
    /// counting gives them without another compilation.
    Refusals,
}

/// Which file each compilation is to leave, and where.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Request {
    pub kind: SideFile,
    pub folder: OsString,
    /// Files are named by their source's path from here.
    pub project: OsString,
}

impl Request {
    pub fn covers(&self, job: &Job) -> bool {
        match self.kind {
            SideFile::Remarks => job.makes_code() || job.is_link(),
            SideFile::Refusals => {
                job.makes_code() && job.has("-emit-obj") && !job.has("-opt-record-file")
            }
            SideFile::Trace { .. } if is_lto_by_lld(job) => true,
            _ => job.is_clang_proper() && !job.has("-E") && !job.has("-Eonly"),
        }
    }

    /// Runs `job` with the flags that it needs. `run` does that for a job with its output as it is.
    /// Returns whether there is a file now: a job that fails leaves none.
    pub fn fulfil(
        &self,
        job: &Job,
        listing: &Listing,
        scratch: &Path,
        run: impl Fn(&Job) -> Result<ExitStatus, Error>,
    ) -> Result<(ExitStatus, bool), Error> {
        // Flang writes no traces.
        if job.is_flang() && matches!(self.kind, SideFile::Trace { .. }) {
            return Self { kind: SideFile::TimeReport, ..self.clone() }
                .fulfil(job, listing, scratch, run);
        }
        let draft = scratch.join("side.json");
        let (status, written) = match self.kind {
            // Standard input can be read only once, and a counted compilation keeps a copy of it.
            SideFile::Remarks if job.source() == "-" => {
                (run(&with(job, &["-opt-record-file".as_ref(), draft.as_ref()]))?, draft)
            }
            SideFile::Remarks => {
                let twins = &Path::new(&self.folder).with_file_name("plain-bitcode");
                let remarks = Remarks { job, listing, scratch, twins };
                let (files, status) = (remarks.make()?, run(job)?);
                if status.success() {
                    remarks.keep_twin()?;
                    files
                        .iter()
                        .try_for_each(|file| self.keep(file, job))
                        .map_err(Error::io(self.folder.as_ref()))?;
                }
                return Ok((status, status.success() && !files.is_empty()));
            }
            SideFile::Refusals => {
                // LLVM tries it on every remark, and `inline|loop-vectorize` would add 2% to the build.
                let passes = ["-opt-record-passes", "[lr]i[nz]e$", "-opt-record-file"];
                (
                    run(&with(job, &[&passes.map(OsStr::new)[..], &[draft.as_ref()]].concat()))?,
                    draft,
                )
            }
            SideFile::TimeReport => (run_with_report(job, &draft)?, draft),
            SideFile::Trace { granularity } => {
                run_with_trace(job, listing, granularity, draft, run)?
            }
        };
        let is_there = status.success() && written.is_file();
        if is_there {
            self.keep(&written, job).map_err(Error::io(self.folder.as_ref()))?;
        }
        if written.starts_with(scratch) {
            _ = fs::remove_file(&written);
        }
        Ok((status, is_there))
    }

    /// A source that is compiled again gets a number: `a.c.json`, `a.c.2.json`.
    fn keep(&self, written: &Path, job: &Job) -> io::Result<()> {
        let subject = if job.is_link() { job.output().unwrap_or_default() } else { job.source() };
        let subject = fs::canonicalize(subject).unwrap_or_else(|_| "stdin".into());
        let below = subject.strip_prefix(&self.project).unwrap_or(&subject).components();
        let below: PathBuf = below.filter(|part| matches!(part, Component::Normal(_))).collect();
        let stem = Path::new(&self.folder).join(below);
        fs::create_dir_all(stem.parent().unwrap_or(self.folder.as_ref()))?;
        let extension = match self.kind {
            SideFile::Trace { .. } => "json",
            SideFile::TimeReport => "txt",
            SideFile::Remarks if job.is_link() => "ld.opt.yaml",
            SideFile::Remarks | SideFile::Refusals => "opt.yaml",
        };
        let mut number = 1u64;
        loop {
            let mut name = stem.clone().into_os_string();
            name.push(match number {
                1 => format!(".{extension}"),
                _ => format!(".{number}.{extension}"),
            });
            match File::create_new(&name) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                file => {
                    let copied = io::copy(&mut File::open(written)?, &mut file?);
                    return copied.map(drop).inspect_err(|_| _ = fs::remove_file(&name));
                }
            }
        }
    }
}

/// After `-cc1`, since a job's last argument is its source.
fn with(job: &Job, flags: &[&OsStr]) -> Job {
    let mut job = job.clone();
    let place = usize::from(job.is_clang_proper());
    job.arguments.splice(place..place, flags.iter().map(OsString::from));
    job
}

fn joined(flag: &str, path: &Path) -> OsString {
    OsString::from_iter([flag.as_ref(), path.as_os_str()])
}

/// Such a link runs passes. Only an lld that can be told where to put its trace will do.
fn is_lto_by_lld(job: &Job) -> bool {
    let takes_a_path = || {
        let help = process::output(clang::command(&job.program).arg("--help"));
        help.is_ok_and(|help| String::from_utf8_lossy(&help.stdout).contains("--time-trace=<"))
    };
    job.is_link()
        && job.joined("-plugin-opt=").is_some()
        && job.joined("--time-trace").is_none()
        && takes_a_path()
}

/// Returns where the trace is. One that the user asked for stays as it is, and is copied.
fn run_with_trace(
    job: &Job,
    listing: &Listing,
    granularity: u32,
    draft: PathBuf,
    run: impl Fn(&Job) -> Result<ExitStatus, Error>,
) -> Result<(ExitStatus, PathBuf), Error> {
    if job.is_link() {
        let granularity = OsString::from(format!("--time-trace-granularity={granularity}"));
        return Ok((run(&with(job, &[&joined("--time-trace=", &draft), &granularity]))?, draft));
    }
    let output = job.output().map(Path::new);
    if let Some(own) = job.joined("-ftime-trace=") {
        return Ok((run(job)?, own.into()));
    }
    if job.has("-ftime-trace") {
        return Ok((run(job)?, output.map_or(draft, |output| output.with_extension("json"))));
    }
    let job = with(job, &[format!("-ftime-trace-granularity={granularity}").as_ref()]);
    if listing.major_version().is_none_or(|major| major >= NAMES_ITS_TRACE) {
        return Ok((run(&with(&job, &[&joined("-ftime-trace=", &draft)]))?, draft));
    }
    // The trace would go beside the output, over any file of the user's with that name.
    let detour = draft.with_extension("out");
    let job = job.without(|argument| if argument == "-o" { 2 } else { 0 });
    let status = run(&with(&job, &["-ftime-trace".as_ref(), "-o".as_ref(), detour.as_ref()]))?;
    if let Some(output) = output.filter(|_| status.success() && detour.exists()) {
        deliver(&detour, output).map_err(Error::io(output))?;
    }
    Ok((status, draft))
}

fn deliver(made: &Path, output: &Path) -> io::Result<()> {
    let bytes = fs::read(made)?;
    fs::remove_file(made)?;
    if output == Path::new("-") {
        return io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush());
    }
    // Clang replaces a file, and so spares its other hard links.
    if output.symlink_metadata().is_ok_and(|old| old.is_file()) {
        fs::remove_file(output)?;
    }
    fs::write(output, bytes)
}

/// The tables come on stderr, between the diagnostics.
fn run_with_report(job: &Job, draft: &Path) -> Result<ExitStatus, Error> {
    let mut command = clang::command(&job.program);
    command.args(with(job, &["-ftime-report".as_ref()]).arguments);
    let output = process::output(command.stdin(Stdio::inherit()).stdout(Stdio::inherit()))?;
    let (tables, diagnostics) = split_off_tables(&output.stderr);
    let is_users = job.joined("-ftime-report").is_some();
    // Flang prints empty lines around its tables.
    if is_users || !diagnostics.trim_ascii().is_empty() {
        _ = io::stderr().write_all(if is_users { &output.stderr } else { &diagnostics });
    }
    if !tables.is_empty() {
        fs::write(draft, tables).map_err(Error::io(draft))?;
    }
    Ok(output.status)
}

/// A table has a rule, a title, a rule, perhaps two more lines, and the names of its columns. It
/// ends with its total and an empty line.
fn split_off_tables(stderr: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let lines: Vec<&[u8]> = stderr.split_inclusive(|&byte| byte == b'\n').collect();
    let (mut tables, mut others) = (Vec::new(), Vec::new());
    let mut rest = &lines[..];
    while let Some(first) = rest.first() {
        let is_table = first.starts_with(b"===---")
            && rest
                .iter()
                .take(6)
                .any(|line| line.ends_with(b"- Name ---\n") || line.ends_with(b"-Name----\n"));
        let end = is_table.then(|| rest.iter().position(|line| line.ends_with(b"  Total\n")));
        let (side, length) = match end.flatten() {
            Some(total) => (&mut tables, rest.len().min(total + 2)),
            None => (&mut others, 1),
        };
        side.extend(rest[..length].concat());
        rest = &rest[length..];
    }
    (tables, others)
}
