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
    Fortran,
}

impl Language {
    /// `None` for a file that goes straight to the linker.
    pub(crate) fn of(file: &Path) -> Option<Self> {
        let fortran = ["f", "for", "ftn", "f77", "f90", "f95", "f03", "f08", "f18"];
        match file.extension()?.to_str()? {
            "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "CPP" | "ii" => Some(Self::Cxx),
            "c" | "i" | "s" | "S" | "ll" | "bc" => Some(Self::C),
            ending => {
                fortran.iter().any(|it| it.eq_ignore_ascii_case(ending)).then_some(Self::Fortran)
            }
        }
    }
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
        Self::numbered("clang-")
    }

    pub(crate) fn numbered(start: &str) -> BTreeMap<u32, Self> {
        let numbered = |entry: DirEntry| {
            let version = entry.file_name().to_str()?.strip_prefix(start)?.parse().ok()?;
            Some((version, Self { path: locate(&entry.path())? }))
        };
        // Backwards, so that the first on PATH is the one that stays.
        let folders = real_path().into_iter().rev().filter_map(|folder| folder.read_dir().ok());
        let mut versions = BTreeMap::new();
        versions.extend(folders.flatten().flatten().filter_map(numbered));
        versions
    }

    /// The driver of `language` that lies beside this one, and has its version.
    fn sibling(&self, language: Language) -> Option<PathBuf> {
        let name = self.path.file_name()?.to_string_lossy();
        let own =
            ["clang++", "clang", "flang-new", "flang"].into_iter().find(|it| name.contains(it))?;
        let wanted = match language {
            Language::C => "clang",
            Language::Cxx => "clang++",
            Language::Fortran if own == "flang-new" => own,
            Language::Fortran => "flang",
        };
        Some(self.path.with_file_name(name.replacen(own, wanted, 1))).filter(|it| is_program(it))
    }

    fn is_flang(&self) -> bool {
        self.path.file_name().is_some_and(|name| name.to_string_lossy().contains("flang"))
    }

    /// This one if it is a flang, else `$LLHEAT_FLANG`, else the one beside it, else any on PATH.
    pub(crate) fn flang(&self) -> Option<PathBuf> {
        let named = env::var_os("LLHEAT_FLANG").filter(|name| !name.is_empty() && !self.is_flang());
        match named {
            Some(name) => locate(name.as_ref()),
            None => (self.sibling(Language::Fortran).or_else(|| locate("flang".as_ref())))
                .or_else(|| Self::numbered("flang-").into_values().next_back().map(|it| it.path)),
        }
    }

    /// Prefers the `clang++` beside `clang`, so that diagnostics bear the name that users expect.
    pub(crate) fn command(&self, language: Language) -> Command {
        if language == Language::Fortran {
            return command(self.flang().unwrap_or("flang".into()));
        }
        if let Some(sibling) = self.sibling(language) {
            return command(sibling);
        }
        if let Some(clang) =
            self.is_flang().then(|| Self::find(None).ok()).flatten().filter(|it| !it.is_flang())
        {
            return clang.command(language);
        }
        let is_cxx =
            self.path.file_name().is_some_and(|it| it.to_string_lossy().contains("clang++"));
        let mut command = command(&self.path);
        if is_cxx != (language == Language::Cxx) {
            command.arg(if is_cxx { "--driver-mode=gcc" } else { "--driver-mode=g++" });
        }
        command
    }
}
