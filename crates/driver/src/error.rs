//! What can go wrong before a compiler has had its say.

use std::io;
use std::path::{Path, PathBuf};

use llheat_model::Diagnostic;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no clang on PATH")]
    NoClang,
    #[error("there is no flang on PATH")]
    NoFlang,
    #[error("the compiler {} was not found", .0.display())]
    NoSuchCompiler(PathBuf),
    #[error("{} does not behave like clang", .0.display())]
    NotClang(PathBuf),
    #[error("cannot run {}: {source}", program.display())]
    Spawn { program: PathBuf, source: io::Error },
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("cannot run {name}: {source}")]
    UserCommand { name: String, source: io::Error },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot write in {}: {source}", path.display())]
    Directory { path: PathBuf, source: io::Error },
    #[error("the C compiler cannot compile the counting runtime:\n{0}")]
    Runtime(String),
    #[error("{} is too long a path for llheat's own files", .0.display())]
    LongPath(PathBuf),
    #[error("{} has no compile_commands.json", .0.display())]
    NoDatabase(PathBuf),
    #[error("{} is not a compilation database: {what}", path.display())]
    Database { path: PathBuf, what: String },
    #[error("{}: the build's {what}", path.display())]
    TooLarge { path: PathBuf, what: String },
    #[error("cannot apply the profile to {source_name}:\n{why}")]
    Rerun { source_name: String, why: String },
    #[error("cargo finds no workspace: {0}")]
    NoWorkspace(String),
    #[error("standard input has over {0} GB, and is kept so that each run gets the same")]
    LongInput(u64),
    #[error("there is no opt {version} beside {} or on PATH", clang.display())]
    NoOpt { clang: PathBuf, version: u32 },
    #[error("{} is older than clang 18, and cannot show its pipeline", .0.display())]
    OldClang(PathBuf),
    #[error("{} has no shared LLVM library, through which llheat compiles counted Rust", .0.display())]
    NoLibrary(PathBuf),
    #[error("{what}: {why}")]
    Tool { what: String, why: String },
    #[error("the build would write in {}, outside the copy of the current folder", .0.display())]
    OutsideCopy(PathBuf),
    #[error("stopped by a signal")]
    Stopped,
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self::error(&error, error.help())
    }
}

impl Error {
    pub fn help(&self) -> &'static str {
        match self {
            Self::NoClang | Self::NoSuchCompiler(_) | Self::NotClang(_) => {
                "install clang 13 or later, or name it with --clang PATH or LLHEAT_CLANG"
            }
            Self::NoFlang => "install it (Debian: flang-22), or name it with LLHEAT_FLANG",
            Self::Spawn { .. } => "check that it exists and may be run",
            Self::Io { source, .. } if source.kind() == io::ErrorKind::NotFound => "check the path",
            Self::UserCommand { .. } => {
                "give the program and each argument as separate words; for a shell command use sh -c '...'"
            }
            Self::Io { .. } | Self::Write { .. } => {
                "check the path, its permissions and the space on the disk"
            }
            Self::Directory { .. } => {
                "check its permissions and the space on the disk, or name another folder with --out"
            }
            Self::Runtime(_) => {
                "install the C library's headers for this target (Debian: libc6-dev)"
            }
            Self::NoDatabase(_) | Self::Database { .. } => {
                "configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, or build with `bear -- make`"
            }
            Self::TooLarge { .. } => {
                "if the build is not damaged, copy the entries that you need into a compile_commands.json in another folder"
            }
            Self::LongInput(_) => "give the program a file to read",
            Self::NoOpt { .. } => {
                "install it (Debian: llvm-N, for clang-N), or build it with `ninja opt`"
            }
            Self::OldClang(_) => "name a newer one with --clang",
            Self::NoLibrary(_) => "use a toolchain from rustup, or one built with llvm.link-shared",
            Self::Tool { .. } => {
                "if a plain build works, this is a fault of llheat's; please report it"
            }
            Self::OutsideCopy(_) => {
                "start llheat in a folder that holds both the sources and the build"
            }
            Self::Stopped => "run it again",
            Self::Rerun { .. } => {
                "its sources, generated ones too, and its compiler must be there as they were for the build"
            }
            Self::NoWorkspace(_) => "run it in a Rust project, or give --manifest-path",
            Self::LongPath(_) => "set XDG_CACHE_HOME and TMPDIR to shorter ones",
        }
    }

    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        |source| Self::Io { path: path.into(), source }
    }

    pub(crate) fn directory(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        |source| Self::Directory { path: path.into(), source }
    }

    pub(crate) fn spawn(program: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        |source| Self::Spawn { program: program.into(), source }
    }
}
