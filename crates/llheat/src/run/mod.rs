//! `llheat run`: build with counters, run, and print the loop table.

mod remarks;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use clap::{ArgGroup, Args};
use llheat_count::recording;
use llheat_driver::{BuildLog, Clang, NOWHERE, RunFolder};

use crate::arguments::{Format, Inputs};
use crate::calls::remarks::Origin;
use crate::failure::{self, Failure, Status};
use crate::loops::{self, LoopTable};
use crate::{calls, child, inputs, report};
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

pub fn run(arguments: &Run, clang: Option<&Path>) -> Result<Status, Failure> {
    let flags = split_flags(&arguments.cflags)?;
    let clang = Clang::find(clang)?;
    let out = arguments.out.clone().unwrap_or_else(inputs::default_recording);
    let absolute =
        fs::create_dir_all(&out).and_then(|()| std::path::absolute(&out)).map_err(|error| {
            Failure::new(
                format!("cannot record in {}: {error}", out.display()),
                "name another folder with --out",
            )
        })?;
    let collected = arguments.remarks.then(|| Collected::new(&absolute)).transpose()?;
    let (folder, mut command, name) = match &arguments.build {
        None => build_files(arguments, &clang, &flags, collected.as_ref())?,
        Some(script) => build_project(arguments, &clang, script, collected.as_ref())?,
    };

    // Only now, so that a build that fails leaves the last recording as it was.
    let (_in_use, is_shared) = join_recording(&out, arguments.add)?;
    if !arguments.add && !is_shared {
        remarks::clear(&out, collected.as_ref());
    }
    let before = recording::last_run(&out);
    folder.prepare(&mut command, &absolute)?;
    if arguments.table.table.format != Format::Table {
        command.stdout(io::stderr());
    }
    let ended = child::outlive(&mut command, &name)?;

    let log = folder.log();
    let mut warnings = missing_code(&log);
    warnings.extend((is_shared && !arguments.add).then(|| {
        format!(
            "another run was recording in {}, so this one added to it (--out keeps runs apart)",
            out.display()
        )
    }));
    warnings.extend((!ended.success()).then(|| format!("{name} failed ({ended})")));
    if recording::last_run(&out) == before {
        warnings.iter().for_each(|warning| failure::warn(warning));
        return Err(nothing_recorded(&log, &name));
    }
    let remarks = collected.filter(|_| log.side_files > 0).map(Collected::keep);
    if arguments.remarks && remarks.is_none() {
        warnings
            .push("nothing was compiled, so there are no remarks; clean the build first".into());
    }
    let status = show(arguments, out, remarks.as_slice(), warnings)?;
    Ok(if ended.success() { status } else { Status::FAILED })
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

fn split_flags(texts: &[String]) -> Result<Vec<String>, Failure> {
    let split = |text: &String| {
        shlex::split(text).ok_or_else(|| {
            Failure::usage(
                format!("--cflags has a quote that is never closed: {text}"),
                "quote flags as in a shell",
            )
        })
    };
    Ok(texts.iter().map(split).collect::<Result<Vec<_>, _>>()?.concat())
}

/// The command to run, and what to call it.
type Built = (RunFolder, Command, String);

fn build_files(
    arguments: &Run,
    clang: &Clang,
    flags: &[String],
    remarks: Option<&Collected>,
) -> Result<Built, Failure> {
    if let Some(file) = arguments.files.iter().find(|file| !file.is_file()) {
        return Err(Failure::new(
            format!("{} is not a file", file.display()),
            "name source files, with the program's arguments after `--`; for a project use --build",
        ));
    }
    let folder = RunFolder::temporary()?;
    remarks.iter().try_for_each(|remarks| remarks.ask(&folder))?;
    let Some(program) = llheat_driver::build_files(clang, &folder, &arguments.files, flags)? else {
        return Err(Failure::new(
            "the build failed",
            "see clang's messages above; --cflags adds flags",
        ));
    };
    let mut command = Command::new(&program);
    command.args(&arguments.arguments);
    Ok((folder, command, program.file_name().unwrap_or_default().to_string_lossy().into()))
}

/// With nothing else to run, the build is the run.
fn build_project(
    arguments: &Run,
    clang: &Clang,
    script: &OsStr,
    remarks: Option<&Collected>,
) -> Result<Built, Failure> {
    let llheat = env::current_exe().unwrap_or_else(|_| PathBuf::from("llheat"));
    let folder = RunFolder::for_project(clang, &llheat)?;
    remarks.iter().try_for_each(|remarks| remarks.ask(&folder))?;
    let mut build = Command::new("/bin/sh");
    build.arg("-c").arg(script);
    let name = format!("`{}`", script.display());
    let [program, rest @ ..] = &arguments.arguments[..] else { return Ok((folder, build, name)) };

    failure::progress(&format!("building with {name}"));
    // Probes and generators that the build runs are not what the user asked about.
    folder.prepare(&mut build, Path::new(NOWHERE))?;
    let ended = child::wait_for(build.stdout(Stdio::from(io::stderr())), &name)?;
    if !ended.success() {
        let help = "see its messages above; it is compiled by clang, also where it calls gcc or cc";
        return Err(Failure::new(format!("the build {name} failed ({ended})"), help));
    }
    let words: Vec<_> = arguments.arguments.iter().map(|word| word.to_string_lossy()).collect();
    let name = format!("`{}`", words.join(" "));
    failure::progress(&format!("running {name}"));
    let mut command = Command::new(program);
    command.args(rest);
    Ok((folder, command, name))
}

/// A build's own output may be long or hidden, so the table says what it lacks.
fn missing_code(log: &BuildLog) -> Vec<String> {
    let some_of = |files: &BTreeSet<String>| {
        let first = files.first()?;
        Some(if files.len() == 1 {
            first.clone()
        } else {
            format!("{first} and {} more", files.len() - 1)
        })
    };
    let objects = some_of(&log.plain_objects).map(|objects| {
        format!(
            "objects without counters were linked ({objects}), so their loops are missing; \
             if they are from an earlier build, clean it first"
        )
    });
    let sources = some_of(&log.uncounted_files).map(|sources| {
        format!("sources were compiled without counters ({sources}); the build's output says why")
    });
    sources.into_iter().chain(objects).collect()
}

fn nothing_recorded(log: &BuildLog, name: &str) -> Failure {
    match log.counted_files {
        0 => Failure::new(
            "nothing was compiled with counters, and no counted program ran",
            "the build may be up to date from before: clean it first. It may also name its compiler \
             by a full path, or remember one in CMakeCache.txt: have it use $CC and $CXX",
        ),
        files => Failure::new(
            format!(
                "{files} of the build's files were compiled with counters, but no counted program ran"
            ),
            format!(
                "check that {name} runs what was just built, and not an installed copy, and that it can write the recording"
            ),
        ),
    }
}
