//! The scripts that take the compilers' names on PATH, and call llheat.

use std::env;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use xxhash_rust::xxh3::xxh3_64;

use crate::clang::real_path;
use crate::{Clang, Error, cache};

/// In the run folder.
const FOLDER: &str = "bin";
/// A file of this name marks a folder of stand-ins.
const MARK: &str = ".llheat-stand-ins";

pub fn are_in(folder: &Path) -> bool {
    folder.join(MARK).exists()
}

/// Each `clang-N` stands for itself, and all other names for `clang`.
pub fn write(run_folder: &Path, clang: &Clang, llheat: &Path) -> Result<(), Error> {
    let folder = run_folder.join(FOLDER);
    fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
    cache::write(&folder.join(MARK), b"", 0o644)?;

    let pairs = [("cc", "c++"), ("gcc", "g++"), ("clang", "clang++")];
    let usual = pairs.map(|(c, cxx)| (c.to_owned(), cxx.to_owned(), clang.clone()));
    let numbered = Clang::versions().into_iter();
    let numbered = numbered.map(|(n, clang)| (format!("clang-{n}"), format!("clang++-{n}"), clang));
    for (c, cxx, clang) in usual.into_iter().chain(numbered) {
        for (name, command) in [(c, "cc"), (cxx, "c++")] {
            cache::write(&folder.join(name), &script(run_folder, llheat, command, &clang), 0o755)?;
        }
    }
    Ok(())
}

/// Makes them the compilers of `command`.
pub fn offer(run_folder: &Path, command: &mut Command) {
    let folder = run_folder.join(FOLDER);
    command.env("CC", folder.join("clang")).env("CXX", folder.join("clang++"));
    // The build may call another folder's stand-ins, whose objects must not mix with ours in a cache.
    for variable in ["CCACHE_EXTRAFILES", "SCCACHE_EXTRAFILES"] {
        let users = env::var_os(variable).filter(|files| !files.is_empty());
        let files = users.iter().flat_map(env::split_paths).chain([folder.join("clang")]);
        command.envs(env::join_paths(files).map(|files| (variable, files)));
    }
    let path = env::join_paths([folder].into_iter().chain(real_path()));
    command.envs(path.map(|path| ("PATH", path)));
}

/// It needs nothing from the environment, which a test runner may have cleared.
fn script(run_folder: &Path, llheat: &Path, command: &str, clang: &Clang) -> Vec<u8> {
    let dates = [llheat, &clang.path].map(|path| path.metadata().and_then(|it| it.modified()).ok());
    let stamp = xxh3_64(format!("{dates:?}").as_bytes());
    let comment = format!("{stamp:016x} changes with llheat and clang, so that ccache notices.");
    [
        format!("#!/bin/sh\n# {comment}\nexec ").into_bytes(),
        quoted(llheat),
        format!(" {command} --llheat-run-folder ").into_bytes(),
        quoted(run_folder),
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
