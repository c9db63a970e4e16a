//! `llheat cc` and `llheat c++`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use llheat_driver::{Clang, Compiler, Language, RunFolder, take_value};

use crate::console::Status;
use crate::interrupts::stoppable;
use llheat_model::Diagnostic;

/// Where the command's name is, among the words that llheat was started with.
pub fn place_of_command(words: &[OsString]) -> usize {
    match words.get(1).map(|word| word.as_bytes()) {
        Some(b"--clang") => 3,
        Some(word) if word.starts_with(b"--clang=") => 2,
        _ => 1,
    }
}

/// Puts `--` after the command's name, so that all the rest is clang's: `--help`, and a `--` too.
pub fn shield(mut words: Vec<OsString>) -> Vec<OsString> {
    let command = place_of_command(&words);
    if words.get(command).is_some_and(|name| name == "cc" || name == "c++") {
        words.insert(command + 1, "--".into());
    }
    words
}

pub fn run(
    mut words: Vec<OsString>,
    language: Language,
    clang: Option<&Path>,
) -> Result<Status, Diagnostic> {
    let mut take = |flag| take_value(&mut words, flag).map(PathBuf::from);
    let run_folder = take("--llheat-run-folder").map(RunFolder::of_current_run);
    let clang = Clang::find(take("--clang").as_deref().or(clang))?;
    Ok(Status(stoppable(|| Compiler { clang, language, run_folder }.run(&words))?))
}
