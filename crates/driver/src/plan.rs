//! What to build, with which compiler and counters. Every command that builds starts from a plan.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use llheat_count::runtime::OUT_LINK;
use llheat_model::Diagnostic;
use tempfile::TempDir;

use crate::build_log::BuildLog;
use crate::collect::{Request, SideFile};
use crate::task::{self, Published, Task};
use crate::{Clang, Counters, Error, cache, wrappers};

pub struct Plan {
    pub clang: Clang,
    pub sources: Sources,
    pub counters: Option<Counters>,
    /// What each compilation also leaves. Where counters are added, remarks are still those of the
    /// plain code; times should be taken without counters.
    pub side_files: Option<SideFile>,
    /// Whether counted code has line tables, by which samples find their loops.
    pub keeps_line_tables: bool,
}

pub enum Sources {
    /// Of one program, with more flags for compiling and linking them.
    Files { files: Vec<PathBuf>, flags: Vec<String> },
    /// A shell command that builds the project in the current directory.
    Project(OsString),
}

/// A plan that is being carried out. Dropping it removes its scratch files.
pub(crate) struct Build {
    pub task: Task,
    /// Without symbolic links, since the runtime compares it with /proc/self/exe.
    pub scratch: PathBuf,
    /// The folder of a project's compiler wrappers.
    wrappers: Option<PathBuf>,
    published: Published,
    _scratch: TempDir,
}

const LOG: &str = "log";
const SIDE_FILES: &str = "side-files";

impl Plan {
    pub(crate) fn start(&self) -> Result<Build, Error> {
        let _scratch = cache::scratch()?;
        let scratch = _scratch.path().canonicalize().map_err(Error::io(_scratch.path()))?;
        // A project's programs outlive this run, and must find the later ones too.
        let (links, wrappers) = match self.sources {
            Sources::Files { .. } => (scratch.clone(), None),
            Sources::Project(_) => {
                let links = cache::folder("runs")?;
                let wrappers = wrappers::write(&self.clang, &links)?;
                (links, Some(wrappers))
            }
        };
        let project = fs::canonicalize(".").map_err(Error::io(Path::new(".")))?;
        let folder = scratch.join(SIDE_FILES);
        fs::create_dir(&folder).map_err(Error::io(&folder))?;
        let request = |kind| Request { kind, folder: folder.into(), project: project.into() };
        let task = Task {
            counters: self.counters,
            side_files: self.side_files.map(request),
            keeps_line_tables: self.keeps_line_tables,
            log: Some(scratch.join(LOG).into()),
            links: Some(links.clone().into()),
        };
        let published = task.publish(scratch.join("task.json"), links)?;
        Ok(Build { task, scratch, wrappers, published, _scratch })
    }
}

impl Build {
    /// A command that compiles through the wrappers.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        if self.task.side_files.is_some() || self.task.keeps_line_tables {
            // A compilation that a cache answers would leave no file, or have no lines.
            command.env("CCACHE_DISABLE", "1").env("SCCACHE_RECACHE", "1");
        }
        if let Some(folder) = &self.wrappers {
            wrappers::offer(folder, self.task.counters, &mut command);
            command.env(task::VARIABLE, &self.published.file);
        }
        command
    }

    /// Also returns what messages call it.
    pub fn shell(&self, script: &OsStr) -> (Command, String) {
        let mut command = self.command("/bin/sh");
        command.arg("-c").arg(script);
        (command, format!("`{}`", script.display()))
    }

    /// Makes what `command` runs record in `recording`, which is an absolute path.
    pub fn record_in(&self, recording: &Path, command: &mut Command) -> Result<(), Error> {
        command.env("LLHEAT_OUT", recording);
        self.published.link(OUT_LINK, recording)
    }

    pub fn log(&self) -> BuildLog {
        BuildLog::read(&self.scratch.join(LOG))
    }

    /// The folder in which they are collected, each named after its source.
    pub fn side_files(&self) -> PathBuf {
        self.scratch.join(SIDE_FILES)
    }
}

/// For a build that compiled nothing through the wrappers.
pub(crate) const NOTHING_COMPILED_HELP: &str = "the build may be up to date from before: clean it \
    first. It may also name its compiler by a full path, or remember one in CMakeCache.txt: have it \
    use $CC and $CXX";

pub(crate) fn build_failure(name: &str, ended: std::process::ExitStatus) -> Diagnostic {
    let help = "see its messages above; it is compiled by clang, also where it calls gcc or cc";
    Diagnostic::error(format!("the build {name} failed ({ended})"), help)
}
