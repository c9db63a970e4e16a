//! Builds a program from a few source files, with no build system.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use llheat_count::runtime::PROGRAMS;
use llheat_model::Diagnostic;
use rayon::prelude::*;

use crate::plan::Build;
use crate::{Clang, Compiler, Error, Language, Toolchain};

/// Keeps a file's name from being taken for an option or a response file.
fn as_argument(file: &Path) -> OsString {
    let is_special =
        file.as_os_str().as_encoded_bytes().first().is_some_and(|it| b"-@".contains(it));
    if is_special { Path::new(".").join(file).into() } else { file.into() }
}

/// Compiles at -O2 unless `flags` say otherwise, and links with libm and threads. The program is
/// named after the first file.
pub(crate) fn build(
    toolchain: &Toolchain,
    build: &Build,
    files: &[PathBuf],
    flags: &[String],
) -> Result<PathBuf, Diagnostic> {
    let Toolchain::Clang(clang) = toolchain else {
        return Err(Diagnostic::usage(
            "Rust is built by cargo",
            "leave out the files, and give --build 'cargo run --release'",
        ));
    };
    if let Some(file) = files.iter().find(|file| !file.is_file()) {
        return Err(Diagnostic::error(
            format!("{} is not a file", file.display()),
            "name source files, with the program's arguments after `--`; for a project use --build",
        ));
    }
    compile_and_link(clang, build, files, flags)?.ok_or_else(|| {
        let help = files.iter().find_map(|file| help_for_no_source(file));
        Diagnostic::error(
            "the build failed",
            help.unwrap_or("see the compiler's messages above; --cflags adds flags"),
        )
    })
}

/// The linker's complaint about such a file does not say what to do instead.
fn help_for_no_source(file: &Path) -> Option<&'static str> {
    let may_be_run = file.metadata().is_ok_and(|found| found.permissions().mode() & 0o111 != 0);
    match file.extension().and_then(|ending| ending.to_str()) {
        Some("rs") => Some("count Rust with `llheat cargo run`"),
        None | Some("out" | "sh") if may_be_run => Some(
            "llheat has to build what it counts: name the sources, or use `--build CMD -- PROGRAM`",
        ),
        _ => None,
    }
}

/// `None` if clang has reported an error.
fn compile_and_link(
    clang: &Clang,
    build: &Build,
    files: &[PathBuf],
    flags: &[String],
) -> Result<Option<PathBuf>, Error> {
    let has = |language| files.iter().any(|file| Language::of(file) == Some(language));
    let is_mixed = has(Language::C) && has(Language::Cxx);
    let run = |language: Language, inputs: Vec<OsString>, rest: Vec<OsString>| {
        let suits = |flag: &&String| {
            !is_mixed
                || !flag.starts_with("-std=")
                || flag.contains("++") == (language == Language::Cxx)
        };
        let mut arguments: Vec<OsString> =
            ["-O2", "-pthread", "-Qunused-arguments"].map(Into::into).into();
        if language == Language::Fortran {
            arguments.extend(["-module-dir".into(), build.scratch.clone().into()]);
        }
        arguments.extend(
            inputs.into_iter().chain(flags.iter().filter(suits).map(Into::into)).chain(rest),
        );
        let compiler = Compiler { clang: clang.clone(), language, task: build.task.clone() };
        compiler.run(&arguments).map(|status| status == 0)
    };
    let compile = |(at, file): (usize, &PathBuf)| {
        let Some(language) = Language::of(file) else { return Ok(Some(as_argument(file))) };
        let object = OsString::from(build.scratch.join(format!("{at}.o")));
        let rest = vec!["-c".into(), as_argument(file), "-o".into(), object.clone()];
        Ok(run(language, Vec::new(), rest)?.then_some(object))
    };
    // A Fortran file needs the modules of those before it.
    let together = if has(Language::Fortran) { files.len() } else { 1 };
    let objects: Result<Vec<_>, Error> =
        files.par_iter().enumerate().with_min_len(together).map(compile).collect();
    let Some(objects) = objects?.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };

    let first = files.first().map_or(Path::new("program"), |file| file);
    let source = first.canonicalize().map_err(Error::io(first))?.with_extension("");
    let program = build.scratch.join(PROGRAMS).join(source.strip_prefix("/").unwrap_or(&source));
    let parent = program.parent().unwrap_or(&build.scratch);
    fs::create_dir_all(parent).map_err(Error::io(parent))?;
    let linker = [Language::Fortran, Language::Cxx].into_iter().find(|&it| has(it));
    let mut rest = vec!["-lm".into(), "-o".into(), program.clone().into()];
    rest.extend((has(Language::Fortran) && has(Language::Cxx)).then(|| "-lstdc++".into()));
    Ok(run(linker.unwrap_or(Language::C), objects, rest)?.then_some(program))
}
