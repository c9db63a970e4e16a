//! What to build, with which compiler and counters. Every command that builds starts from a plan.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use llheat_count::runtime::OUT_LINK;
use llheat_model::{Diagnostic, Progress};
use tempfile::TempDir;

use crate::build_log::BuildLog;
use crate::collect::{Request, SideFile};
use crate::rust::{self, Rustc, Workspace};
use crate::task::{self, Published, Stage, Task};
use crate::tree_copy::TreeCopy;
use crate::{Clang, Counters, Error, cache, wrappers};

#[derive(Clone)]
pub struct Plan {
    pub toolchain: Toolchain,
    /// Given to each compilation and link, after the build's own.
    pub flags: Vec<String>,
    pub sources: Sources,
    pub counters: Option<Counters>,
    /// Where in the optimiser's pipeline source counters go, if not before it.
    pub stage: Option<Stage>,
    /// What each compilation also leaves. Where counters are added, remarks are still those of the
    /// plain code; times should be taken without counters.
    pub side_files: Option<SideFile>,
    /// Whether counted code has line tables, by which samples find their loops.
    pub keeps_line_tables: bool,
}

#[derive(Clone)]
pub enum Toolchain {
    Clang(Clang),
    Rust(Rustc),
}

#[derive(Clone, Hash)]
pub enum Sources {
    /// Of one program, with more flags for compiling and linking them.
    Files { files: Vec<PathBuf>, flags: Vec<String> },
    /// A shell command that builds the project in the current directory.
    Project(OsString),
    /// What follows `cargo` in a command that builds and runs.
    Cargo(Vec<OsString>),
}

/// A plan that is being carried out. Dropping it removes its scratch files.
pub(crate) struct Build<'a> {
    pub task: Task,
    /// Without symbolic links, since the runtime compares it with /proc/self/exe.
    pub scratch: PathBuf,
    pub workspace: Option<Workspace>,
    copy: Option<&'a TreeCopy>,
    toolchain: &'a Toolchain,
    /// The folder of a project's compiler wrappers.
    wrappers: Option<PathBuf>,
    published: Published,
    _scratch: TempDir,
}

const LOG: &str = "log";
const SIDE_FILES: &str = "side-files";

impl Plan {
    /// For a plain build.
    pub fn new(toolchain: Toolchain, sources: Sources) -> Self {
        let (flags, counters, stage, side_files, keeps_line_tables) = Default::default();
        Self { toolchain, flags, sources, counters, stage, side_files, keeps_line_tables }
    }

    /// With a `copy`, commands run in that.
    pub(crate) fn start<'a>(
        &'a self,
        copy: Option<&'a TreeCopy>,
        progress: &dyn Progress,
    ) -> Result<Build<'a>, Error> {
        let _scratch = cache::scratch()?;
        let scratch = _scratch.path().canonicalize().map_err(Error::io(_scratch.path()))?;
        let links = match (&self.sources, copy) {
            (Sources::Files { .. }, _) => scratch.clone(),
            (_, Some(copy)) => copy.links.clone(),
            // A project's programs outlive this run, and must find the later ones too.
            (_, None) => cache::folder("runs")?,
        };
        let copied_sources = copy.filter(|_| !matches!(self.sources, Sources::Files { .. }));
        let project = fs::canonicalize(copied_sources.map_or(".".as_ref(), |copy| &*copy.path));
        let project = project.map_err(Error::io(Path::new(".")))?;
        let folder = scratch.join(SIDE_FILES);
        fs::create_dir(&folder).map_err(Error::io(&folder))?;
        let request =
            |kind| Request { kind, folder: folder.into(), project: project.clone().into() };
        let task = Task {
            counters: self.counters,
            flags: self.flags.clone(),
            stage: self.stage.clone(),
            side_files: self.side_files.map(request),
            keeps_line_tables: self.keeps_line_tables,
            log: Some(scratch.join(LOG).into()),
            links: Some(links.clone().into()),
            copy_root: copied_sources.map(|copy| copy.root.clone().into()),
        };
        let (mut workspace, own_wrappers) = (None, links.join("bin"));
        let wrappers = match (&self.toolchain, &self.sources, copy) {
            (_, Sources::Files { .. }, _) => None,
            (_, Sources::Cargo(args), _) => {
                workspace = Some(Workspace::open(args, &task, progress)?);
                None
            }
            (Toolchain::Rust(_), ..) => {
                Some(rust::write_wrappers(&own_wrappers, &project, &task).map(|()| own_wrappers)?)
            }
            (Toolchain::Clang(clang), _, Some(_)) => {
                Some(wrappers::write_for_copy(clang, &links, own_wrappers)?)
            }
            (Toolchain::Clang(clang), _, None) => Some(wrappers::write(clang, &links)?),
        };
        let published = task.publish(scratch.join("task.json"), links)?;
        Ok(Build {
            task,
            scratch,
            workspace,
            copy,
            toolchain: &self.toolchain,
            wrappers,
            published,
            _scratch,
        })
    }
}

impl Build<'_> {
    /// A command that compiles through the wrappers.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &[impl AsRef<OsStr>]) -> Command {
        let redirect = |word: &OsStr| self.copy.map_or(word.into(), |copy| copy.redirect(word));
        let mut command = Command::new(redirect(program.as_ref()));
        command.args(arguments.iter().map(|word| redirect(word.as_ref())));
        let Task { side_files, keeps_line_tables, stage, .. } = &self.task;
        if side_files.is_some() || *keeps_line_tables || stage.is_some() || self.copy.is_some() {
            // A compilation that a cache answers would not be done as it is asked for.
            command.env("CCACHE_DISABLE", "1").env("SCCACHE_RECACHE", "1");
        }
        if let Some(copy) = self.copy {
            command.current_dir(&copy.path).env("PWD", &copy.path);
        }
        match (&self.wrappers, self.toolchain) {
            (None, _) => {}
            (Some(folder), Toolchain::Rust(rustc)) => rustc.offer(folder, &mut command),
            (Some(folder), Toolchain::Clang(_)) => {
                wrappers::offer(folder, self.task.counters, &mut command);
                command.env(task::VARIABLE, &self.published.file);
            }
        }
        command
    }

    /// Also returns what messages call it.
    pub fn shell(&self, script: &OsStr) -> (Command, String) {
        (self.command("/bin/sh", &["-c".as_ref(), script]), format!("`{}`", script.display()))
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
