//! A folder of results of any names, with a list that tells which files are llheat's.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use llheat_model::Progress;

use crate::directory::{self, Directory};
use crate::{Error, Lock};

impl Directory {
    /// For the results of `llheat COMMAND`. A folder with other files is refused, since those would
    /// be read along with them.
    pub fn with_list(path: &Path, command: &str, progress: &dyn Progress) -> Result<Self, Error> {
        let list = format!(".llheat-{command}");
        let name = list.clone();
        let mut directory = Self::new(path, move |folder| own_files(folder, &name))?;
        let _lock = directory.lock(progress)?;
        let mut entries = path.read_dir().map_err(Error::directory(path))?.flatten();
        if !path.join(&list).exists() && entries.any(|entry| !directory::is_draft(&entry.path())) {
            let why =
                io::Error::other(format!("it has files that are not from `llheat {command}`"));
            return Err(Error::directory(path)(why));
        }
        directory.list = list;
        Ok(directory)
    }

    /// Puts the files below `source` in the place of the listed ones.
    pub fn replace_with(&self, source: &Path, progress: &dyn Progress) -> Result<Lock, Error> {
        let lock = self.lock(progress)?;
        let draft = self.draft(&lock)?;
        let fill = || {
            let mut list = Vec::new();
            for name in directory::files_in(source)? {
                directory::link(&source.join(&name), &draft.path().join(&name))?;
                list.extend(name.as_os_str().as_bytes().iter().chain(&[0]));
            }
            fs::write(draft.path().join(&self.list), list)
        };
        fill().map_err(Error::directory(&self.path))?;
        self.commit(draft, &lock).map(|()| lock)
    }
}

/// The list has each name followed by a zero byte. It comes last, so that it outlasts the files that it names.
fn own_files(folder: &Path, list: &str) -> io::Result<Vec<PathBuf>> {
    let names = fs::read(folder.join(list)).unwrap_or_default();
    let names = names.split(|&byte| byte == 0).map(|name| Path::new(OsStr::from_bytes(name)));
    let is_within =
        |name: &&Path| name.components().all(|part| matches!(part, Component::Normal(_)));
    let files = names.filter(is_within).chain([Path::new(list)]).map(|name| folder.join(name));
    Ok(files.filter(|file| file.is_file()).collect())
}
