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

use crate::arguments::{Format, Inputs};
use crate::calls::remarks::Origin;
use crate::failure::{self, Failure, Status};
use crate::interrupts::stoppable;
use crate::loops::{self, LoopTable};
use crate::{calls, child, inputs, report};
use build::Built;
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
    #[arg(long, alias = "append")]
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

pub fn run(arguments: &Run, clang: Option<&Path>) -> Result<Status, Failure> {
    let clang = Clang::find(clang)?;
    let out = arguments.out.clone().unwrap_or_else(inputs::default_recording);
    let is_new = !out.exists();
    let recorded = stoppable(|| {
        record(arguments, &clang, &out).inspect_err(|_| {
            remarks::remove_if_empty(&out);
            if is_new {
                // It stays if anything has been put there.
                _ = fs::remove_dir(&out);
            }
        })
    })?;
    let status = show(arguments, out, recorded.remarks.as_slice(), recorded.warnings)?;
    Ok(status.max(recorded.status))
}

fn record(arguments: &Run, clang: &Clang, out: &Path) -> Result<Recorded, Failure> {
    let absolute =
        fs::create_dir_all(out).and_then(|()| std::path::absolute(out)).map_err(|error| {
            Failure::new(
                format!("cannot record in {}: {error}", out.display()),
                "name another folder with --out",
            )
        })?;
    let collected = arguments.remarks.then(|| Collected::new(&absolute)).transpose()?;
    let Built { folder, mut command, name } = build::build(arguments, clang, collected.as_ref())?;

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
        warnings.iter().for_each(|warning| failure::warn(warning));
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
    warnings: Vec<String>,
) -> Result<Status, Failure> {
    let inputs = Inputs { paths: vec![out], ..Inputs::default() };
    let status = loops::show_with_remarks(
        &inputs,
        &arguments.table,
        (remarks, Origin::Collected),
        warnings,
    )?;
    let table = &arguments.table.table;
    if !remarks.is_empty() {
        if matches!(table.format, Format::Table | Format::Markdown) {
            calls::show_missed(&inputs, table, remarks)?;
        }
        let out = inputs.paths[0].display();
        failure::progress(&format!(
            "the remarks are kept: see `llheat calls {out} --remarks {out}`"
        ));
    }
    match &arguments.html {
        Some(file) => Ok(status.max(report::write_page(&inputs.paths, file)?)),
        None => Ok(status),
    }
}

/// Starts afresh unless told to add, or unless that would take counts from a run that is still
/// going. Returns a lock that tells later runs of this one, and whether there was such a run.
fn join_recording(out: &Path, adds: bool) -> Result<(Option<File>, bool), Failure> {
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
