//! Finds the real compiler.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsStr;
use std::fs::DirEntry;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, wrappers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

#[derive(Clone, Debug)]
pub struct Clang {
    pub path: PathBuf,
}

/// PATH without our compiler wrappers. A wrapper such as ccache would find them, and call us again.
pub(crate) fn real_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    env::split_paths(&path).filter(|folder| !wrappers::are_in(folder)).collect()
}

/// A command that does not see our compiler wrappers.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    if let Ok(path) = env::join_paths(real_path()) {
        command.env("PATH", path);
    }
    command
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

pub(crate) fn locate(name: &Path) -> Option<PathBuf> {
    let found = if name.components().count() > 1 {
        Some(name.to_path_buf()).filter(|path| is_program(path))
    } else {
        real_path().iter().map(|folder| folder.join(name)).find(|path| is_program(path))
    };
    std::path::absolute(found?).ok()
}

impl Clang {
    /// `named`, else `$LLHEAT_CLANG`, else `clang`, else the newest `clang-N`.
    pub fn find(named: Option<&Path>) -> Result<Self, Error> {
        let from_environment = env::var_os("LLHEAT_CLANG").filter(|name| !name.is_empty());
        match named.or(from_environment.as_ref().map(Path::new)) {
            Some(name) => locate(name)
                .map(|path| Self { path })
                .ok_or_else(|| Error::NoSuchCompiler(name.into())),
            None => (locate(Path::new("clang")).map(|path| Self { path }))
                .or_else(|| Self::versions().into_values().next_back())
                .ok_or(Error::NoClang),
        }
    }

    /// Each `clang-N` on PATH.
    pub(crate) fn versions() -> BTreeMap<u32, Self> {
        let numbered = |entry: DirEntry| {
            let version = entry.file_name().to_str()?.strip_prefix("clang-")?.parse().ok()?;
            Some((version, Self { path: locate(&entry.path())? }))
        };
        // Backwards, so that the first on PATH is the one that stays.
        let folders = real_path().into_iter().rev().filter_map(|folder| folder.read_dir().ok());
        let mut versions = BTreeMap::new();
        versions.extend(folders.flatten().flatten().filter_map(numbered));
        versions
    }

    /// Prefers the `clang++` beside `clang`, so that diagnostics bear the name that users expect.
    pub(crate) fn command(&self, language: Language) -> Command {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let is_cxx = name.contains("clang++");
        if is_cxx == (language == Language::Cxx) {
            return command(&self.path);
        }
        let (from, to, mode) = match language {
            Language::C => ("clang++", "clang", "--driver-mode=gcc"),
            Language::Cxx => ("clang", "clang++", "--driver-mode=g++"),
        };
        let sibling = self.path.with_file_name(name.replacen(from, to, 1));
        if sibling != self.path && is_program(&sibling) {
            return command(sibling);
        }
        let mut command = command(&self.path);
        command.arg(mode);
        command
    }
}
