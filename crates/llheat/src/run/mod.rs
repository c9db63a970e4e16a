//! `llheat run`: build with counters, run, and print the loop table.

mod build;
mod gaps;
mod remarks;

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::{ArgGroup, Args};
use llheat_count::recording;
use llheat_driver::Clang;

use crate::cli::flags::{CountPaths, never_freed};
use crate::cli::loop_table::LoopTable;
use crate::console::{Console, Status};
use crate::counts::Counts;
use crate::interrupts::stoppable;
use crate::{child, output, page};
use build::Built;
use llheat_ir::Detail;
use llheat_model::Diagnostic;
use llheat_table::Format;
use remarks::Collected;

#[derive(Args)]
#[command(group = ArgGroup::new("source").required(true).args(["files", "build"]))]
pub struct Run {
    /// Sources of one program, built at -O2 with libm and threads
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// More flags for compiling and linking the files, split as a shell would
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, conflicts_with = "build")]
    pub cflags: Vec<String>,
    /// A shell command that builds the project; it gets CC, CXX and stand-ins on PATH
    #[arg(long, value_name = "CMD")]
    pub build: Option<OsString>,
    /// The folder for the recording [default: $LLHEAT_OUT, else llheat-out]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Add to the recording, instead of starting afresh
    #[arg(long)]
    pub add: bool,
    /// Also compile without counters, and list the hot loops and calls that LLVM left alone, and why
    #[arg(long)]
    pub remarks: bool,
    /// Also write the page of `llheat report`
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub table: LoopTable,
    /// The program's arguments; with --build, the command to run
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
}

/// A run that has left counts.
struct Recorded {
    status: Status,
    remarks: Option<PathBuf>,
    warnings: Vec<String>,
    /// Keeps other runs from starting afresh before the table is printed.
    _lock: Option<File>,
}

pub fn run(
    arguments: &Run,
    clang: Option<&Path>,
    console: &mut Console,
) -> Result<Status, Diagnostic> {
    let clang = Clang::find(clang)?;
    let out = arguments.out.clone().unwrap_or_else(llheat_load::default_recording);
    let is_new = !out.exists();
    let recorded = stoppable(|| {
        record(arguments, &clang, &out, console).inspect_err(|_| {
            remarks::remove_if_empty(&out);
            if is_new {
                // It stays if anything has been put there.
                _ = fs::remove_dir(&out);
            }
        })
    })?;
    console.diagnostics.warn_all(recorded.warnings);
    show(arguments, out, recorded.remarks.as_slice(), console)?;
    Ok(recorded.status)
}

fn record(
    arguments: &Run,
    clang: &Clang,
    out: &Path,
    console: &mut Console,
) -> Result<Recorded, Diagnostic> {
    let absolute =
        fs::create_dir_all(out).and_then(|()| std::path::absolute(out)).map_err(|error| {
            Diagnostic::error(
                format!("cannot record in {}: {error}", out.display()),
                "name another folder with --out",
            )
        })?;
    let collected = arguments.remarks.then(|| Collected::new(&absolute)).transpose()?;
    let Built { folder, mut command, name } =
        build::build(arguments, clang, collected.as_ref(), &console.progress)?;

    // Only now, so that a build that fails leaves the last recording as it was.
    let (_lock, is_shared) = join_recording(out, arguments.add)?;
    if !arguments.add && !is_shared {
        remarks::clear(out, collected.as_ref());
    }
    let before = recording::last_run(out);
    folder.prepare(&mut command, &absolute)?;
    if arguments.table.table.format != Format::Table {
        command.stdout(io::stderr());
    }
    llheat_driver::check_not_stopped()?;
    let ended = child::outlive(&mut command, &name)?;

    let log = folder.log();
    let mut warnings = gaps::missing_code(&log);
    warnings.extend((is_shared && !arguments.add).then(|| {
        format!(
            "another run was recording in {}, so this one added to it (--out keeps runs apart)",
            out.display()
        )
    }));
    warnings.extend((!ended.success()).then(|| format!("{name} failed ({ended})")));
    // Another run's programs may be just about to fill their files.
    let lost_counts = gaps::lost_counts(out).filter(|_| !is_shared);
    if recording::last_run(out) == before {
        console.diagnostics.warn_all(warnings);
        return Err(gaps::nothing_recorded(&log, &name, lost_counts));
    }
    let status = if ended.success() { Status::DONE } else { Status::FAILED };
    warnings.extend(lost_counts);
    let remarks = collected.filter(|_| log.side_files > 0).map(Collected::keep);
    if arguments.remarks && remarks.is_none() {
        warnings
            .push("nothing was compiled, so there are no remarks; clean the build first".into());
    }
    Ok(Recorded { status, remarks, warnings, _lock })
}

fn show(
    arguments: &Run,
    out: PathBuf,
    remarks: &[PathBuf],
    console: &mut Console,
) -> Result<(), Diagnostic> {
    let detail = match (&arguments.html, remarks) {
        (Some(_), _) => Detail::Full,
        (None, [_, ..]) => Detail::Calls,
        (None, []) => Detail::Blocks,
    };
    let inputs = CountPaths { paths: vec![out.clone()], ..CountPaths::default() }
        .open(remarks, &mut console.diagnostics);
    let counts =
        never_freed(Counts::read(inputs, Default::default(), detail, &mut console.diagnostics)?);
    counts.has_own_remarks = !remarks.is_empty();
    arguments.table.print(counts, console)?;
    if counts.has_own_remarks {
        console.note(&format!(
            "the remarks are kept: see `llheat calls {0} --remarks {0}`",
            out.display()
        ));
    }
    if let Some(file) = &arguments.html {
        let page = page::of_counts(counts, &out, &mut console.diagnostics);
        output::to_file(file, |out| page.write(out))?;
        console.note(&format!("wrote {}", file.display()));
    }
    Ok(())
}

/// Starts afresh unless told to add, or unless that would take counts from a run that is still
/// going. Returns a lock that tells later runs of this one, and whether there was such a run.
fn join_recording(out: &Path, adds: bool) -> Result<(Option<File>, bool), Diagnostic> {
    // Where folders cannot be locked, every run takes itself to be alone.
    let folder = File::open(out).ok();
    let is_shared =
        matches!(folder.as_ref().map(File::try_lock), Some(Err(TryLockError::WouldBlock)));
    if !adds && !is_shared {
        recording::clear(out)?;
    }
    _ = folder.as_ref().map(File::lock_shared);
    Ok((folder, is_shared))
}
