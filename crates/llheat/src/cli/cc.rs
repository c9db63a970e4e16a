//! `llheat cc`, `llheat c++` and `llheat fc`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use llheat_driver::{Clang, Compiler, Counters, Language, Task, stoppable, take_value};
use llheat_model::Diagnostic;

use crate::console::{Outcome, Status};

#[derive(clap::Args)]
pub struct Compile {
    /// Anything that the compiler takes
    #[arg(value_name = "ARGS")]
    args: Vec<OsString>,
}

/// Where the command's name is, among the args that llheat was started with.
pub fn place_of_command(args: &[OsString]) -> usize {
    match args.get(1).map(|arg| arg.as_bytes()) {
        Some(b"--clang") => 3,
        Some(arg) if arg.starts_with(b"--clang=") => 2,
        _ => 1,
    }
}

/// Puts `--` after the command's name, so that all the rest is clang's: `--help`, and a `--` too.
pub fn shield(mut args: Vec<OsString>) -> Vec<OsString> {
    let command = place_of_command(&args);
    if args.get(command).is_some_and(|name| name == "cc" || name == "c++" || name == "fc") {
        args.insert(command + 1, "--".into());
    }
    args
}

fn counters_asked_for() -> Result<Counters, Diagnostic> {
    match std::env::var_os("LLHEAT_COUNT").unwrap_or_default() {
        level if level.is_empty() || level == "source" => Ok(Counters::Source),
        level if level == "machine" => Ok(Counters::Machine),
        level => Err(Diagnostic::usage(
            format!("LLHEAT_COUNT is {}", level.display()),
            "set it to source or machine",
        )),
    }
}

impl Compile {
    pub fn run(mut self, language: Language, clang: Option<&Path>) -> Outcome {
        let mut take = |flag| take_value(&mut self.args, flag).map(PathBuf::from);
        // Only the compiler wrappers give this flag.
        let task = match take("--llheat-run-folder") {
            Some(links) => Task::of_current_run(&links),
            None => Task::counting(counters_asked_for()?),
        };
        let clang = Clang::find(take("--clang").as_deref().or(clang))?;
        Ok(Status(stoppable(|| Compiler { clang, language, task }.run(&self.args))?))
    }
}
