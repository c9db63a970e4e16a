//! The folder that ties a build to `llheat run`: stand-ins for the compilers, a log of what they
//! did, and a link to the recording.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use llheat_count::runtime::OUT_LINK;
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::collect::{Request, SideFile};
use crate::{BuildLog, Clang, Error, cache, stand_ins};

/// A file of this name marks a run folder whose stand-ins add no counters.
const PLAIN_MARK: &str = "plain";
/// With a process number after it, the file of that run's `Request`.
const REQUEST: &str = "request";
/// Names that file, whether it exists or not, and so tells a stand-in which run it is called in.
const REQUEST_VARIABLE: &str = "LLHEAT_REQUEST";

pub struct RunFolder {
    path: PathBuf,
    /// Held so that it is removed at the end. A project's folder stays, as CMake remembers it.
    temporary: Option<TempDir>,
}

pub(crate) fn is_plain(folder: &Path) -> bool {
    folder.join(PLAIN_MARK).exists()
}

/// The request of the run that this process belongs to. A build may have cleared its environment.
pub(crate) fn request(folder: &Path) -> Option<Request> {
    let named = env::var_os(REQUEST_VARIABLE).map(PathBuf::from);
    let named = named.filter(|file| file.parent() == Some(folder));
    let file = named.or_else(|| of_live_runs(folder, REQUEST).pop())?;
    Request::from_bytes(&fs::read(file).ok()?)
}

/// The files `stem.PROCESS` of the runs that are still going. Those of killed runs are removed.
fn of_live_runs(folder: &Path, stem: &str) -> Vec<PathBuf> {
    let is_live = |path: &PathBuf| {
        let is_wanted = path.file_stem().is_some_and(|found| found == stem);
        let Some(process) = path.extension().filter(|_| is_wanted) else { return false };
        let is_live = Path::new("/proc").join(process).exists();
        if !is_live {
            _ = fs::remove_file(path);
        }
        is_live
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(is_live).collect()
}

impl RunFolder {
    /// The folder that a stand-in from `own` works for. CMake and configure remember the stand-ins
    /// of their first run, which may have been of the other kind or started in another directory.
    pub fn of_current_run(own: PathBuf) -> PathBuf {
        let request = env::var_os(REQUEST_VARIABLE).map(PathBuf::from);
        let current = request.as_deref().and_then(Path::parent);
        current.filter(|folder| folder.is_dir()).map_or(own, Path::to_path_buf)
    }

    pub fn temporary() -> Result<Self, Error> {
        let folder = cache::scratch()?;
        // The runtime compares it with /proc/self/exe, which has no symbolic links.
        let path = folder.path().canonicalize().map_err(Error::io(folder.path()))?;
        Self { path, temporary: Some(folder) }.with_empty_log()
    }

    /// The same folder whenever the project in the current directory is built with `clang`.
    /// `llheat` is the program that the stand-ins call.
    pub fn for_project(clang: &Clang, llheat: &Path) -> Result<Self, Error> {
        Self::with_stand_ins("projects", clang, llheat)
    }

    /// Likewise, with stand-ins that add no counters. Unless told to `collect`, they are just clang.
    pub fn for_plain_project(clang: &Clang, llheat: &Path) -> Result<Self, Error> {
        let folder = Self::with_stand_ins("plain-projects", clang, llheat)?;
        cache::write(&folder.path.join(PLAIN_MARK), b"", 0o644)?;
        Ok(folder)
    }

    fn with_stand_ins(shelf: &str, clang: &Clang, llheat: &Path) -> Result<Self, Error> {
        let project = env::current_dir().map_err(Error::io(Path::new(".")))?;
        let pair = project.join(clang.path.strip_prefix("/").unwrap_or(&clang.path));
        let key = xxh3_64(pair.as_os_str().as_bytes());
        let folder = Self { path: cache::folder(&format!("{shelf}/{key:016x}"))?, temporary: None };
        stand_ins::write(&folder.path, clang, llheat)?;
        folder.with_empty_log()
    }

    fn with_empty_log(self) -> Result<Self, Error> {
        BuildLog::start(&self.path)?;
        Ok(self)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Until this is dropped, each compilation also leaves a file in `folder`, named after its
    /// source. Call it before `prepare` or `use_stand_ins`. Where counters are added, remarks are
    /// still those of the plain code; times should be taken in a plain project.
    pub fn collect(&self, kind: SideFile, folder: &Path) -> Result<(), Error> {
        let folder = fs::create_dir_all(folder)
            .and_then(|()| folder.canonicalize())
            .map_err(Error::io(folder))?;
        let project = fs::canonicalize(".").map_err(Error::io(Path::new(".")))?;
        cache::write(&self.own_file(REQUEST), &Request { kind, folder, project }.to_bytes(), 0o644)
    }

    /// Makes `command` use the stand-ins, and what it runs record in `recording`.
    pub fn prepare(&self, command: &mut Command, recording: &Path) -> Result<(), Error> {
        for link in [self.own_file(OUT_LINK), self.path.join(OUT_LINK)] {
            let relink = || {
                let make = |draft: &Path| std::os::unix::fs::symlink(recording, draft);
                Ok(tempfile::Builder::new().make_in(&self.path, make)?.persist(&link)?)
            };
            relink().map_err(Error::io(&link))?;
        }
        command.env("LLHEAT_OUT", recording);
        self.use_stand_ins(command);
        Ok(())
    }

    pub fn use_stand_ins(&self, command: &mut Command) {
        let request = self.own_file(REQUEST);
        if request.exists() {
            // A compilation that a cache answers would leave no file.
            command.env("CCACHE_DISABLE", "1").env("SCCACHE_RECACHE", "1");
        }
        if self.temporary.is_none() {
            stand_ins::offer(&self.path, command.env(REQUEST_VARIABLE, request));
        }
    }

    fn own_file(&self, stem: &str) -> PathBuf {
        self.path.join(format!("{stem}.{}", std::process::id()))
    }

    pub fn log(&self) -> BuildLog {
        BuildLog::read(&self.path)
    }
}

impl Drop for RunFolder {
    /// A program that is run by hand later must not add to this run's recording.
    fn drop(&mut self) {
        let shared = self.path.join(OUT_LINK);
        _ = fs::remove_file(self.own_file(REQUEST));
        _ = fs::remove_file(self.own_file(OUT_LINK));
        _ = fs::remove_file(&shared);
        let other_links = of_live_runs(&self.path, OUT_LINK);
        if let Some(recording) = other_links.iter().find_map(|link| link.read_link().ok()) {
            _ = std::os::unix::fs::symlink(recording, shared);
        }
    }
}
