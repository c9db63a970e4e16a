//! Builds what `llheat run` is to run: a few files, or a project.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use llheat_driver::{Clang, NOWHERE, RunFolder};

use super::Run;
use super::remarks::Collected;
use crate::child;
use llheat_model::{Diagnostic, Progress};

pub struct Built {
    pub folder: RunFolder,
    pub command: Command,
    /// What messages call the command.
    pub name: String,
}

pub fn build(
    arguments: &Run,
    clang: &Clang,
    remarks: Option<&Collected>,
    progress: &dyn Progress,
) -> Result<Built, Diagnostic> {
    let llheat = env::current_exe().unwrap_or_else(|_| PathBuf::from("llheat"));
    let folder = match arguments.build {
        Some(_) => RunFolder::for_project(clang, &llheat)?,
        None => RunFolder::temporary()?,
    };
    remarks.iter().try_for_each(|remarks| remarks.ask(&folder))?;
    match &arguments.build {
        Some(script) => project(script, &arguments.arguments, folder, progress),
        None => files(arguments, clang, folder),
    }
}

fn files(arguments: &Run, clang: &Clang, folder: RunFolder) -> Result<Built, Diagnostic> {
    let flags = split_flags(&arguments.cflags)?;
    if let Some(file) = arguments.files.iter().find(|file| !file.is_file()) {
        return Err(Diagnostic::error(
            format!("{} is not a file", file.display()),
            "name source files, with the program's arguments after `--`; for a project use --build",
        ));
    }
    let Some(program) = llheat_driver::build_files(clang, &folder, &arguments.files, &flags)?
    else {
        let help = arguments.files.iter().find_map(|file| help_for_no_source(file));
        let help = help.unwrap_or("see clang's messages above; --cflags adds flags");
        return Err(Diagnostic::error("the build failed", help));
    };
    let mut command = Command::new(&program);
    command.args(&arguments.arguments);
    let name = program.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(Built { folder, command, name })
}

fn split_flags(texts: &[String]) -> Result<Vec<String>, Diagnostic> {
    let split = |text: &String| {
        shlex::split(text).ok_or_else(|| {
            Diagnostic::usage(
                format!("--cflags has a quote that is never closed: {text}"),
                "quote flags as in a shell",
            )
        })
    };
    Ok(texts.iter().map(split).collect::<Result<Vec<_>, _>>()?.concat())
}

/// The linker's complaint about such a file does not say what to do instead.
fn help_for_no_source(file: &Path) -> Option<&'static str> {
    let may_be_run = file.metadata().is_ok_and(|found| found.permissions().mode() & 0o111 != 0);
    match file.extension().and_then(OsStr::to_str) {
        Some("rs") => Some("count Rust with `llheat cargo run`"),
        None | Some("out" | "sh") if may_be_run => Some(
            "llheat has to build what it counts: name the sources, or use `--build CMD -- PROGRAM`",
        ),
        _ => None,
    }
}

/// With no `words` to run afterwards, the build is the run.
fn project(
    script: &OsStr,
    words: &[OsString],
    folder: RunFolder,
    progress: &dyn Progress,
) -> Result<Built, Diagnostic> {
    let mut build = Command::new("/bin/sh");
    build.arg("-c").arg(script);
    let name = format!("`{}`", script.display());
    let [program, rest @ ..] = words else { return Ok(Built { folder, command: build, name }) };

    progress.note(&format!("building with {name}"));
    // Probes and generators that the build runs are not what the user asked about.
    folder.prepare(&mut build, Path::new(NOWHERE))?;
    let ended = child::wait_for(build.stdout(io::stderr()), &name)?;
    llheat_driver::check_not_stopped()?;
    if !ended.success() {
        let help = "see its messages above; it is compiled by clang, also where it calls gcc or cc";
        return Err(Diagnostic::error(format!("the build {name} failed ({ended})"), help));
    }
    let name = format!("`{}`", as_typed(words));
    progress.note(&format!("running {name}"));
    let mut command = Command::new(program);
    command.args(rest);
    Ok(Built { folder, command, name })
}

fn as_typed(words: &[OsString]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_else(|_| words.join(" "))
}
