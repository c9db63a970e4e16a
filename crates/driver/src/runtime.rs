//! Compiles the runtime for a link, once for each compiler and target.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use llheat_count::runtime;
use xxhash_rust::xxh3::Xxh3;

use crate::jobs::{Job, Listing};
use crate::{Clang, Error, Language, cache, process};

const FILE_ENDING: &str = "-llheat-runtime.o";

/// Whether `link` makes an executable or a shared library that does not have the runtime yet.
/// Libtool copies it from one link's command line into the next.
pub fn is_needed(listing: &Listing, link: &Job) -> bool {
    runtime::supports(&listing.triple)
        && !["-r", "--relocatable", "-Ur", "-i"].iter().any(|flag| link.has(flag))
        && !link.arguments.iter().any(|it| it.as_bytes().ends_with(FILE_ENDING.as_bytes()))
}

/// The path of the runtime's object file.
pub fn object(
    clang: &Clang,
    listing: &Listing,
    link: &Job,
    run_folder: Option<&Path>,
) -> Result<PathBuf, Error> {
    let mut target = vec![OsString::from(format!("--target={}", listing.triple))];
    target.extend(
        link.joined("--sysroot=").into_iter().flat_map(|root| ["--sysroot".into(), root.into()]),
    );
    let mut compiler = clang.command(Language::C);
    compiler.args(target);
    compiled_by(compiler, &listing.version, &listing.triple, run_folder)
}

/// The same from any C compiler. `version` tells it from others of its path.
pub fn compiled_by(
    mut compiler: Command,
    version: &str,
    triple: &str,
    run_folder: Option<&Path>,
) -> Result<PathBuf, Error> {
    compiler
        .args(runtime::FLAGS)
        .args(triple.starts_with("aarch64").then_some("-mno-outline-atomics"));
    let mut key = Xxh3::new();
    runtime::SOURCES
        .iter()
        .map(|(_, text)| *text)
        .chain([version])
        .for_each(|text| key.update(text.as_bytes()));
    compiler.get_args().for_each(|flag| key.update(flag.as_bytes()));
    let name = format!("{:016x}{FILE_ENDING}", key.digest());

    let plain = cache::folder("runtime")?.join(&name);
    if !plain.exists() {
        cache::write(&plain, &compile(compiler.arg("-c"), runtime::SOURCES)?, 0o644)?;
    }
    let Some(folder) = run_folder else { return Ok(plain) };
    let mut bytes = fs::read(&plain).map_err(Error::io(&plain))?;
    if !runtime::set_run_folder(&mut bytes, folder.as_os_str().as_bytes()) {
        return Err(Error::LongPath(folder.into()));
    }
    cache::write(&folder.join(&name), &bytes, 0o644)?;
    Ok(folder.join(name))
}

/// Returns what `compiler` makes of the first of `sources`, which are names and texts.
pub fn compile(compiler: &mut Command, sources: &[(&str, &str)]) -> Result<Vec<u8>, Error> {
    let scratch = cache::scratch()?;
    for &(name, text) in sources {
        fs::write(scratch.path().join(name), text).map_err(Error::io(scratch.path()))?;
    }
    let output =
        process::output(compiler.args([sources[0].0, "-o", "made"]).current_dir(&scratch))?;
    if !output.status.success() {
        return Err(Error::Runtime(String::from_utf8_lossy(&output.stderr).trim_end().into()));
    }
    fs::read(scratch.path().join("made")).map_err(Error::io(scratch.path()))
}
