//! The folder that ties a build to `llheat run`: stand-ins for the compilers, a log of what they
//! did, and a link to the recording.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, iter};

use llheat_count::runtime::OUT_LINK;
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::collect::{Request, SideFile};
use crate::{Clang, Error, cache};

/// A file of this name marks a folder of stand-ins.
pub(crate) const STAND_IN_MARK: &str = ".llheat-stand-ins";
/// A file of this name marks a run folder whose stand-ins add no counters.
const PLAIN_MARK: &str = "plain";
/// With a process number after it, the file of that run's `Request`.
const REQUEST: &str = "request";
/// Names that file, so that runs which overlap in one project stay apart.
const REQUEST_VARIABLE: &str = "LLHEAT_REQUEST";
const LOG: &str = "log";
const STAND_INS: &str = "bin";

pub struct RunFolder {
    path: PathBuf,
    /// Held so that it is removed at the end. A project's folder stays, as CMake remembers it.
    temporary: Option<TempDir>,
}

#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Note {
    Counted = b'c',
    SideFile = b's',
    PlainObject = b'p',
    Uncounted = b'u',
}

/// What the stand-ins have done since the run began.
#[derive(Default)]
pub struct BuildLog {
    pub counted_files: usize,
    /// The files that `collect` has brought.
    pub side_files: usize,
    /// Object files that were linked, but have no counters.
    pub plain_objects: BTreeSet<String>,
    /// Sources that the stand-ins had to compile without counters.
    pub uncounted_files: BTreeSet<String>,
}

/// The log only serves hints, so a failure to write it must not fail the build.
pub(crate) fn note(folder: &Path, note: Note, file: &OsStr) {
    let entry = [&[note as u8], file.as_bytes(), b"\0"].concat();
    _ = OpenOptions::new()
        .append(true)
        .open(folder.join(LOG))
        .and_then(|mut log| log.write_all(&entry));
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

/// As one word of a shell script.
fn quoted(path: &Path) -> Vec<u8> {
    let parts: Vec<_> = path.as_os_str().as_bytes().split(|&byte| byte == b'\'').collect();
    [b"'", &parts.join(&b"'\\''"[..])[..], b"'"].concat()
}

impl RunFolder {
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
        let key = xxh3_64(
            project
                .join(clang.path.strip_prefix("/").unwrap_or(&clang.path))
                .as_os_str()
                .as_bytes(),
        );
        let folder = Self { path: cache::folder(&format!("{shelf}/{key:016x}"))?, temporary: None };
        let stand_ins = folder.path.join(STAND_INS);
        fs::create_dir_all(&stand_ins).map_err(Error::io(&stand_ins))?;
        cache::write(&stand_ins.join(STAND_IN_MARK), b"", 0o644)?;

        let pairs = [("cc", "c++"), ("gcc", "g++"), ("clang", "clang++")];
        let usual = pairs.map(|(c, cxx)| (c.to_owned(), cxx.to_owned(), clang.clone()));
        let numbered = Clang::versions().into_iter();
        let numbered =
            numbered.map(|(n, clang)| (format!("clang-{n}"), format!("clang++-{n}"), clang));
        for (c, cxx, clang) in usual.into_iter().chain(numbered) {
            for (name, command) in [(c, "cc"), (cxx, "c++")] {
                cache::write(
                    &stand_ins.join(name),
                    &folder.script(llheat, command, &clang),
                    0o755,
                )?;
            }
        }
        folder.with_empty_log()
    }

    fn with_empty_log(self) -> Result<Self, Error> {
        cache::write(&self.path.join(LOG), b"", 0o644)?;
        Ok(self)
    }

    /// It needs nothing from the environment, which a test runner may have cleared.
    fn script(&self, llheat: &Path, command: &str, clang: &Clang) -> Vec<u8> {
        let dates =
            [llheat, &clang.path].map(|path| path.metadata().and_then(|it| it.modified()).ok());
        let stamp = xxh3_64(format!("{dates:?}").as_bytes());
        [
            format!("#!/bin/sh\n# {stamp:016x} changes with llheat and clang, so that ccache notices.\nexec ").into_bytes(),
            quoted(llheat),
            format!(" {command} --llheat-run-folder ").into_bytes(),
            quoted(&self.path),
            b" --clang ".into(),
            quoted(&clang.path),
            b" \"$@\"\n".into(),
        ]
        .concat()
    }

    pub fn path(&self) -> &Path {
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
        command.env(REQUEST_VARIABLE, request);
        if self.temporary.is_none() {
            let stand_ins = self.path.join(STAND_INS);
            command.env("CC", stand_ins.join("clang")).env("CXX", stand_ins.join("clang++"));
            if let Ok(path) =
                env::join_paths(iter::once(stand_ins).chain(crate::clang::real_path()))
            {
                command.env("PATH", path);
            }
        }
    }

    fn own_file(&self, stem: &str) -> PathBuf {
        self.path.join(format!("{stem}.{}", std::process::id()))
    }

    pub fn log(&self) -> BuildLog {
        let mut log = BuildLog::default();
        let bytes = fs::read(self.path.join(LOG)).unwrap_or_default();
        for (&kind, file) in bytes.split(|&byte| byte == 0).filter_map(<[u8]>::split_first) {
            if kind == Note::Counted as u8 {
                log.counted_files += 1;
            } else if kind == Note::SideFile as u8 {
                log.side_files += 1;
            } else if kind == Note::Uncounted as u8 {
                log.uncounted_files.insert(String::from_utf8_lossy(file).into());
            } else {
                log.plain_objects.insert(String::from_utf8_lossy(file).into());
            }
        }
        log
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
