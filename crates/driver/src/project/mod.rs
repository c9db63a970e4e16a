//! What a configured build folder says of itself: how each file is compiled, and what is linked
//! from it.

mod database;
mod files;
mod link_scripts;
mod ninja;
mod steps;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

pub use database::Entry;

use crate::Error;
pub(crate) use files::Files;
use steps::Steps;

const DATABASE: &str = "compile_commands.json";
/// Linux opens no longer path.
const PATH_MAX: usize = 4096;

pub struct Project {
    pub folder: PathBuf,
    pub entries: Vec<Entry>,
    /// Empty if the build system is not one whose links we can read.
    pub targets: Vec<Target>,
}

/// An executable or a library.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub output: PathBuf,
    pub is_executable: bool,
    /// Indices of the entries whose objects it is given directly.
    pub own: BTreeSet<usize>,
    /// The same, with those of the libraries that it links.
    pub all: BTreeSet<usize>,
}

impl Project {
    /// `path` is the build folder, or its compile_commands.json. `decode` gives a file's text as UTF-8.
    pub fn read(path: &Path, decode: impl Fn(&[u8]) -> Vec<u8>) -> Result<Self, Error> {
        let file = if path.is_dir() { path.join(DATABASE) } else { path.into() };
        if !file.is_file() && path.exists() {
            return Err(Error::NoDatabase(path.into()));
        }
        // Projects link the file into their source folder, for editors.
        let file = file.canonicalize().map_err(Error::io(&file))?;
        let folder = file.parent().unwrap_or(&file).to_path_buf();
        let text = decode(&std::fs::read(&file).map_err(Error::io(&file))?);
        let mut files = Files::new(&decode);
        let entries = database::parse(&file, &text, &mut files)?;
        let folder = as_spelled(folder, &entries);
        let mut steps = Steps::default();
        ninja::read(&folder, &mut files, &mut steps);
        if !steps.has_links() {
            link_scripts::read(&folder, &mut files, &mut steps)?;
        }
        Ok(Self { targets: steps.targets(&entries, &folder)?, folder, entries })
    }
}

/// The entries may spell the folder through a symbolic link, and so will the link steps.
fn as_spelled(folder: PathBuf, entries: &[Entry]) -> PathBuf {
    let directories = entries.iter().map(|entry| &*entry.directory);
    let directories: BTreeSet<&Path> =
        directories.filter(|it| it.as_os_str().len() < PATH_MAX).collect();
    let mut spellings = directories.into_iter().flat_map(Path::ancestors);
    let spelled = spellings.find(|it| it.canonicalize().is_ok_and(|it| it == folder));
    spelled.map_or(folder, Path::to_path_buf)
}

/// One spelling for a file, which need not exist.
fn joined(folder: &Path, name: impl AsRef<Path>) -> PathBuf {
    let mut path = PathBuf::new();
    for part in folder.join(name).components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            _ => path.push(part),
        }
    }
    path
}
