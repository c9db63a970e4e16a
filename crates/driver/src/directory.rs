//! Replaces llheat's files in a directory, all at once or not at all.
//!
//! The new files are made in a hidden draft within it. Renaming the draft to [`PENDING`] is the one
//! step that decides: from then on readers take that, and pass over what lies beside it. The files
//! are then linked into place. If we are killed meanwhile, the next writer finishes the work.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use llheat_count::recording;
use llheat_model::{DRAFT_PREFIX, PENDING, Progress};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::task::is_held;
use crate::{Error, signals};

/// The file in a draft that its maker keeps locked. The draft's own lock is for an llheat that
/// the run's command starts.
const HELD: &str = ".held";

type OwnFiles = dyn Fn(&Path) -> io::Result<Vec<PathBuf>>;

pub struct Directory {
    pub(crate) path: PathBuf,
    /// Lists the files there that llheat wrote. No others are ever removed.
    own_files: Box<OwnFiles>,
    /// The name of the file that lists them, if one does.
    pub(crate) list: String,
    is_new: bool,
}

/// Keeps other writers out.
pub struct Lock {
    _file: File,
}

pub(crate) struct Draft {
    folder: TempDir,
    /// Tells it from the draft of a process that was killed.
    _held: File,
}

impl Draft {
    /// It is absolute.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Directory {
    pub(crate) fn new(
        path: &Path,
        own_files: impl Fn(&Path) -> io::Result<Vec<PathBuf>> + 'static,
    ) -> Result<Self, Error> {
        let directory = Self {
            path: path.into(),
            own_files: Box::new(own_files),
            list: String::new(),
            is_new: !path.exists(),
        };
        fs::create_dir_all(path).map_err(Error::directory(path))?;
        Ok(directory)
    }

    /// Makes the folder if need be. If it is still empty at the end, it is removed again.
    pub fn of_recording(path: &Path) -> Result<Self, Error> {
        Self::new(path, recording::own_files)
    }

    /// Waits for other writers, and clears up after those that were killed.
    pub fn lock(&self, progress: &dyn Progress) -> Result<Lock, Error> {
        let lock = Lock::of_folder(&self.path, progress)?;
        signals::defer(|| self.finish_pending()).map_err(Error::directory(&self.path))?;
        for entry in self.path.read_dir().into_iter().flatten().flatten() {
            if is_draft(&entry.path()) && !is_held(&entry.path().join(HELD)) {
                _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(lock)
    }

    pub(crate) fn draft(&self, _: &Lock) -> Result<Draft, Error> {
        let make = || {
            let folder = self.scratch()?;
            // A program that drops its privileges may write here if it may write to the directory.
            _ = fs::set_permissions(&folder, self.path.metadata()?.permissions());
            let _held = File::create(folder.path().join(HELD))?;
            _ = _held.lock();
            Ok(Draft { folder, _held })
        };
        make().map_err(Error::directory(&self.path))
    }

    fn scratch(&self) -> io::Result<TempDir> {
        let made = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(&self.path);
        // Its message would name the draft, which the user never asked for.
        made.map_err(|error| error.kind().into())
    }

    /// Puts `recording` in the place of the one that is there.
    pub fn write(&self, recording: &recording::Recording, lock: &Lock) -> Result<(), Error> {
        signals::defer(|| {
            let draft = self.draft(lock)?;
            recording.write(draft.path(), &self.path).map_err(Error::directory(&self.path))?;
            self.commit(draft, lock)
        })
    }

    /// Adds the directory's own files to a draft, so that committing it keeps them.
    pub(crate) fn keep_in(&self, draft: &Draft, _: &Lock) -> Result<(), Error> {
        let keep = |old: PathBuf| {
            let new = draft.path().join(old.strip_prefix(&self.path).unwrap_or(&old));
            recording::make_room(&new, &old)?;
            if new.exists() { Ok(()) } else { link(&old, &new) }
        };
        let kept = (self.own_files)(&self.path).and_then(|old| old.into_iter().try_for_each(keep));
        kept.map_err(Error::directory(&self.path))
    }

    pub(crate) fn commit(&self, draft: Draft, _: &Lock) -> Result<(), Error> {
        let commit = || {
            _ = fs::remove_file(draft.path().join(HELD));
            let own: std::collections::HashSet<_> =
                (self.own_files)(&self.path)?.into_iter().collect();
            for name in files_in(draft.path())? {
                let place = self.path.join(name);
                if place.symlink_metadata().is_ok() && !own.contains(&place) {
                    return Err(io::Error::other(format!("{} is not llheat's", place.display())));
                }
            }
            fs::rename(draft.path(), self.path.join(PENDING))?;
            self.finish_pending()
        };
        signals::check_not_stopped()?;
        signals::defer(commit).map_err(Error::directory(&self.path))
    }

    fn finish_pending(&self) -> io::Result<()> {
        let pending = self.path.join(PENDING);
        if !pending.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            return Ok(());
        }
        for old in (self.own_files)(&self.path)? {
            fs::remove_file(&old)?;
            // Only a folder that is empty can be removed in this way.
            let mut above = old.ancestors().skip(1).take_while(|&folder| folder != self.path);
            _ = above.try_for_each(fs::remove_dir);
        }
        for name in files_in(&pending)? {
            link(&pending.join(&name), &self.path.join(&name))?;
        }
        // Readers must never find it half removed.
        fs::rename(&pending, self.scratch()?.path())
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        if self.is_new {
            _ = fs::remove_dir(&self.path);
        }
    }
}

impl Lock {
    /// Where the file system has no locks, every writer takes itself to be alone.
    pub fn of_folder(path: &Path, progress: &dyn Progress) -> Result<Self, Error> {
        let started = std::time::Instant::now();
        let mut has_told = false;
        loop {
            // A build may have cleaned it, or another run may have left it empty and removed it.
            let file = fs::create_dir_all(path).and_then(|()| File::open(path));
            let _file = file.map_err(Error::directory(path))?;
            // A blocking call could not be interrupted by Ctrl-C.
            let is_busy = matches!(_file.try_lock(), Err(TryLockError::WouldBlock));
            let inode = |found: io::Result<fs::Metadata>| found.ok().map(|found| found.ino());
            if !is_busy && inode(_file.metadata()) == inode(path.metadata()) {
                return Ok(Self { _file });
            }
            if started.elapsed().as_secs() > 0 && !std::mem::replace(&mut has_told, true) {
                progress.note(&format!("waiting for another llheat in {}", path.display()));
            }
            signals::check_not_stopped()?;
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
}

pub(crate) fn is_draft(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes()))
}

/// Their paths from `folder`, the shallowest first.
pub(crate) fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut names = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        names.extend(
            entry
                .path()
                .strip_prefix(folder)
                .ok()
                .filter(|_| entry.file_type().is_file())
                .map(PathBuf::from),
        );
    }
    names.sort_by_key(|name| name.components().count());
    Ok(names)
}

/// A hard link takes no space, and a program that has the file open goes on writing to it.
pub(crate) fn link(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    match fs::hard_link(from, to) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(error),
        linked => linked.or_else(|_| fs::copy(from, to).map(drop)),
    }
}
