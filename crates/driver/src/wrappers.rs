//! The compiler wrappers: scripts that take the compilers' names on PATH, and call llheat.

use std::env;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use xxhash_rust::xxh3::xxh3_64;

use crate::clang::real_path;
use crate::{Clang, Counters, Error, cache};

/// A file of this name marks a folder of wrappers.
const MARK: &str = ".llheat-stand-ins";

pub fn are_in(folder: &Path) -> bool {
    folder.join(MARK).exists()
}

/// Each `clang-N` stands for itself, and all other names for `clang`.
/// CMake remembers their paths, so the folder is the same whenever this project is built with
/// this compiler.
pub fn write(clang: &Clang, links: &Path) -> Result<PathBuf, Error> {
    let project = env::current_dir().map_err(Error::io(Path::new(".")))?;
    let pair = project.join(clang.path.strip_prefix("/").unwrap_or(&clang.path));
    let folder =
        cache::folder(&format!("projects/{:016x}/bin", xxh3_64(pair.as_os_str().as_bytes())))?;
    fill(&folder, links, clang, false).map(|()| folder)
}

/// Every name stands for `clang`, and make and ninja go on after a failure.
pub fn write_for_copy(clang: &Clang, links: &Path, folder: PathBuf) -> Result<PathBuf, Error> {
    std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
    fill(&folder, links, clang, true)?;
    for (name, flag) in [("make", "-k"), ("gmake", "-k"), ("ninja", "-k0")] {
        let Some(real) = crate::clang::locate(name.as_ref()) else { continue };
        let script =
            [b"#!/bin/sh\nexec ", &quoted(&real)[..], format!(" {flag} \"$@\"\n").as_bytes()]
                .concat();
        cache::write(&folder.join(name), &script, 0o755)?;
    }
    Ok(folder)
}

fn fill(folder: &Path, links: &Path, clang: &Clang, is_for_copy: bool) -> Result<(), Error> {
    let numbered = Clang::versions().into_iter();
    let numbered = numbered.map(|(n, own)| (n, if is_for_copy { clang.clone() } else { own }));
    for counters in [Counters::Source, Counters::Machine] {
        let file = folder.join(counters_file(counters));
        cache::write(&file, format!("{counters:?}").as_bytes(), 0o644)?;
    }
    cache::write(&folder.join(MARK), b"", 0o644)?;

    let pairs = [("cc", "c++"), ("gcc", "g++"), ("clang", "clang++")];
    let usual = pairs.map(|(c, cxx)| (c.to_owned(), cxx.to_owned(), clang.clone()));
    let numbered = numbered.map(|(n, clang)| (format!("clang-{n}"), format!("clang++-{n}"), clang));
    for (c, cxx, clang) in usual.into_iter().chain(numbered) {
        for (name, command) in [(c, "cc"), (cxx, "c++")] {
            cache::write(&folder.join(name), &script(links, &own_path(), command, &clang), 0o755)?;
        }
    }
    // Without a flang, a build keeps the Fortran compiler that it has.
    let numbered =
        Clang::numbered("flang-").into_iter().map(|(n, flang)| (format!("flang-{n}"), flang));
    let usual = clang.flang().into_iter().flat_map(|path| {
        ["flang", "gfortran", "f95"].map(|name| (name.to_owned(), Clang { path: path.clone() }))
    });
    for (name, flang) in usual.chain(numbered) {
        let compiler = if is_for_copy { clang } else { &flang };
        cache::write(&folder.join(name), &script(links, &own_path(), "fc", compiler), 0o755)?;
    }
    Ok(())
}

pub fn own_path() -> PathBuf {
    env::current_exe().unwrap_or_else(|_| "llheat".into())
}

/// A compiler cache that is told of this file keeps each kind of counters apart, and from plain code.
fn counters_file(counters: Counters) -> String {
    format!(".counters-{counters:?}")
}

/// Makes them the compilers of `command`.
pub fn offer(folder: &Path, counters: Option<Counters>, command: &mut Command) {
    command.env("CC", folder.join("clang")).env("CXX", folder.join("clang++"));
    command.envs(Some(folder.join("flang")).filter(|it| it.exists()).map(|flang| ("FC", flang)));
    for variable in ["CCACHE_EXTRAFILES", "SCCACHE_EXTRAFILES"] {
        let users = env::var_os(variable).filter(|files| !files.is_empty());
        let files = users.iter().flat_map(env::split_paths).chain([folder.join("clang")]);
        let files = files.chain(counters.map(|counters| folder.join(counters_file(counters))));
        command.envs(env::join_paths(files).map(|files| (variable, files)));
    }
    let path = env::join_paths([folder.to_path_buf()].into_iter().chain(real_path()));
    command.envs(path.map(|path| ("PATH", path)));
}

/// It needs nothing from the environment, which a test runner may have cleared.
fn script(links: &Path, llheat: &Path, command: &str, clang: &Clang) -> Vec<u8> {
    let dates = [llheat, &clang.path].map(|path| path.metadata().and_then(|it| it.modified()).ok());
    let stamp = xxh3_64(format!("{dates:?}").as_bytes());
    let comment = format!("{stamp:016x} changes with llheat and clang, so that ccache notices.");
    [
        format!("#!/bin/sh\n# {comment}\nexec ").into_bytes(),
        quoted(llheat),
        format!(" {command} --llheat-run-folder ").into_bytes(),
        quoted(links),
        b" --clang ".into(),
        quoted(&clang.path),
        b" \"$@\"\n".into(),
    ]
    .concat()
}

/// As one word of a shell script.
fn quoted(path: &Path) -> Vec<u8> {
    let parts: Vec<_> = path.as_os_str().as_bytes().split(|&byte| byte == b'\'').collect();
    [b"'", &parts.join(&b"'\\''"[..])[..], b"'"].concat()
}
