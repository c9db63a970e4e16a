//! What a run asks of each compilation, and how a compiler wrapper finds the run that started it.
//!
//! Build folders remember the wrappers. So a wrapper itself asks for nothing, and outside a run it
//! compiles plain.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, io};

use llheat_count::runtime::OUT_LINK;
use procfs::process::Process;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::collect::Request;

/// Names the file of the task. Test runners may clear it, so there is also a [`TASK_LINK`].
pub(crate) const VARIABLE: &str = "LLHEAT_TASK";
/// In the folder of runs, with a dot and llheat's process id after it.
const TASK_LINK: &str = "task";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Counters {
    /// In the IR of the program as it was written.
    Source,
    /// In the assembly of the plain build.
    Machine,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stage {
    /// Counters go into the IR as this pass receives it.
    Before(String),
    /// The audit's folder. A compilation takes its object from there, or else leaves its IR there.
    Audit(OsString),
}

/// Paths are `OsString`s because serde refuses a path that is not UTF-8.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Task {
    pub(crate) counters: Option<Counters>,
    pub(crate) flags: Vec<String>,
    pub(crate) stage: Option<Stage>,
    pub(crate) side_files: Option<Request>,
    pub(crate) keeps_line_tables: bool,
    pub(crate) log: Option<OsString>,
    /// Where a program whose environment was cleared looks for a link to its recording.
    pub(crate) links: Option<OsString>,
    /// What the paths of a copied tree have in front of the user's own.
    pub(crate) copy_root: Option<OsString>,
}

impl Task {
    /// For a compiler that the user calls directly.
    pub fn counting(counters: Counters) -> Self {
        Self { counters: Some(counters), ..Self::default() }
    }

    /// That of the nearest run among this process's ancestors. With none, it asks for nothing.
    pub fn of_current_run(links: &Path) -> Self {
        let parent =
            |&id: &i32| Some(Process::new(id).ok()?.stat().ok()?.ppid).filter(|&id| id > 0);
        let ancestors = std::iter::successors(Some(std::process::id() as i32), parent);
        let linked = ancestors.map(|id| links.join(format!("{TASK_LINK}.{id}")));
        let mut files = env::var_os(VARIABLE).map(PathBuf::from).into_iter().chain(linked);
        let file = files.find(|file| is_held(file)).and_then(|file| fs::read(file).ok());
        file.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// The task stands until the result is dropped or this process dies.
    pub(crate) fn publish(&self, file: PathBuf, links: PathBuf) -> Result<Published, Error> {
        let write = || {
            fs::write(&file, serde_json::to_vec(self)?)?;
            let lock = File::open(&file)?;
            lock.lock().map(|()| lock)
        };
        let _lock = write().map_err(Error::io(&file))?;
        remove_links_of_killed_runs(&links);
        let published = Published { file, links, _lock };
        published.link(TASK_LINK, &published.file)?;
        Ok(published)
    }
}

/// Whether a process that is still alive has locked it.
pub(crate) fn is_held(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn remove_links_of_killed_runs(links: &Path) {
    for link in links.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        if let Some(id) = link.extension().filter(|_| link.file_stem() == Some(TASK_LINK.as_ref()))
            && !is_held(&link)
        {
            _ = fs::remove_file(links.join(OUT_LINK).with_extension(id));
            _ = fs::remove_file(&link);
        }
    }
}

pub(crate) struct Published {
    pub file: PathBuf,
    links: PathBuf,
    _lock: File,
}

impl Published {
    fn own_link(&self, stem: &str) -> PathBuf {
        self.links.join(format!("{stem}.{}", std::process::id()))
    }

    /// Leaves a link for this process's descendants.
    pub fn link(&self, stem: &str, target: &Path) -> Result<(), Error> {
        let link = self.own_link(stem);
        let draft = tempfile::Builder::new().make_in(&self.links, |draft| symlink(target, draft));
        draft
            .and_then(|draft| draft.persist(&link).map_err(io::Error::from))
            .map_err(Error::io(&link))
    }
}

impl Drop for Published {
    fn drop(&mut self) {
        [OUT_LINK, TASK_LINK].into_iter().for_each(|stem| _ = fs::remove_file(self.own_link(stem)));
    }
}
