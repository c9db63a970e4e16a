//! `llheat cc` and `llheat c++`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use llheat_driver::{Clang, Compiler, Language};

use crate::failure::{Failure, Status};

/// Puts `--` after the command's name, so that all the rest is clang's: `--help`, and a `--` too.
pub fn shield(mut words: Vec<OsString>) -> Vec<OsString> {
    let command = match words.get(1).map(|word| word.as_bytes()) {
        Some(b"--clang") => 3,
        Some(word) if word.starts_with(b"--clang=") => 2,
        _ => 1,
    };
    if words.get(command).is_some_and(|name| name == "cc" || name == "c++") {
        words.insert(command + 1, "--".into());
    }
    words
}

/// Takes our `flag VALUE` or `flag=VALUE` out of clang's words.
fn take(words: &mut Vec<OsString>, flag: &str) -> Option<PathBuf> {
    let joined = |word: &OsString| {
        Some(word.as_bytes().strip_prefix(flag.as_bytes())?.strip_prefix(b"=")?.to_vec())
    };
    let at = words.iter().position(|word| word == flag || joined(word).is_some())?;
    match joined(&words.remove(at)) {
        Some(value) => Some(OsStr::from_bytes(&value).into()),
        None => (at < words.len()).then(|| words.remove(at).into()),
    }
}

pub fn run(
    mut words: Vec<OsString>,
    language: Language,
    clang: Option<&Path>,
) -> Result<Status, Failure> {
    let run_folder = take(&mut words, "--llheat-run-folder");
    let clang = Clang::find(take(&mut words, "--clang").as_deref().or(clang))?;
    Ok(Status(Compiler { clang, language, run_folder }.run(&words)?))
}
