//! The folders that llheat keeps for itself.

use std::env;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Error, output};

/// A folder that lasts from run to run. Builds put its path into shell commands unquoted, so one
/// with odd characters will not do.
pub fn folder(name: &str) -> Result<PathBuf, Error> {
    let home = env::var_os("HOME").map(|home| Path::new(&home).join(".cache"));
    let caches = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).into_iter().chain(home);
    let is_plain = |path: &PathBuf| {
        let is_safe = |letter: char| letter.is_alphanumeric() || "/._-+@".contains(letter);
        path.is_absolute() && path.to_str().is_some_and(|text| text.chars().all(is_safe))
    };
    for cache in caches.filter(is_plain) {
        let folder = cache.join("llheat").join(name);
        if fs::create_dir_all(&folder).is_ok() && tempfile::tempfile_in(&folder).is_ok() {
            return Ok(folder);
        }
    }
    let shared = Some(env::temp_dir()).filter(is_plain).unwrap_or_else(|| "/tmp".into());
    let folder = private_folder(&shared).map_err(Error::io(&shared))?.join(name);
    fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
    Ok(folder)
}

/// What we keep is run and linked, so no other user may have made the folder or write to it.
fn private_folder(shared: &Path) -> io::Result<PathBuf> {
    let user = tempfile::tempfile_in(shared)?.metadata()?.uid();
    let folder = shared.join(format!("llheat-{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let found = fs::symlink_metadata(&folder)?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o022 != 0 {
        return Err(io::Error::other(format!("{} is not private", folder.display())));
    }
    Ok(folder)
}

/// It is removed when it is dropped.
pub type Scratch = TempDir;

pub fn scratch() -> Result<Scratch, Error> {
    tempfile::Builder::new().prefix("llheat-").tempdir().map_err(Error::io(&env::temp_dir()))
}

/// Writes atomically. A file that is already right keeps its date, which ccache and make look at.
pub fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    output::write_with_mode(path, mode, |out| out.write_all(bytes))
}
