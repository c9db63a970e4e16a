//! A copy of the current directory, in which a build or a run can do as it likes.
//!
//! It lies at the directory's own path below a scratch folder. Beside each folder on the way stand
//! links to the user's other files, so that `../data` is still found.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use llheat_count::runtime::PROGRAMS;
use tempfile::TempDir;

use crate::{Error, cache, signals};

/// CMake's own files name the place where they were made, and would lead the build back there.
const CMAKE_CACHE: &str = "CMakeCache.txt";
const CONFIGURED: [&str; 5] =
    [CMAKE_CACHE, "CMakeFiles", "build.ninja", "Makefile", "CTestTestfile.cmake"];

/// How much is copied. Past that there are only links to what the arguments name.
#[derive(Clone, Copy)]
struct Budget {
    bytes: u64,
    entries: usize,
}

impl Budget {
    /// A program of a few files may be run in a home directory.
    const FOR_A_RUN: Self = Self { bytes: 256 << 20, entries: 5000 };
    /// A build must have it all, so more than this is refused.
    const FOR_A_BUILD: Self = Self { bytes: 32 << 30, entries: 2_000_000 };
}

pub struct TreeCopy {
    /// Without symbolic links, since the runtime compares it with /proc/self/exe.
    pub links: PathBuf,
    /// What a path of the copy has in front of the original's.
    pub root: PathBuf,
    pub path: PathBuf,
    original: PathBuf,
    is_for_build: bool,
    left_out: PathBuf,
    named: Vec<PathBuf>,
    is_partial: AtomicBool,
    _scratch: TempDir,
}

impl TreeCopy {
    /// It is empty until it is renewed. `left_out` is the folder of llheat's own results.
    pub fn new(is_for_build: bool, left_out: &Path, arguments: &[OsString]) -> Result<Self, Error> {
        let (_scratch, here) = (cache::scratch()?, Path::new("."));
        let links = _scratch.path().canonicalize().map_err(Error::io(_scratch.path()))?;
        let (original, root) =
            (here.canonicalize().map_err(Error::io(here))?, links.join(PROGRAMS));
        let path = root.join(original.strip_prefix("/").unwrap_or(&original));
        let left_out = left_out.canonicalize().unwrap_or_default();
        let values = arguments
            .iter()
            .flat_map(|word| word.as_bytes().rsplitn(2, |&byte| byte == b'=').take(1));
        let named = values
            .filter_map(|word| Path::new(OsStr::from_bytes(word)).canonicalize().ok())
            .collect();
        Ok(Self {
            links,
            root,
            path,
            original,
            is_for_build,
            left_out,
            named,
            is_partial: false.into(),
            _scratch,
        })
    }

    pub fn what_is_missing(&self) -> Option<String> {
        let Budget { bytes, entries } = Budget::FOR_A_RUN;
        self.is_partial.load(Ordering::Relaxed).then(|| {
            format!("the program runs in a copy of this folder's first {entries} files or {} MB; of the others it has only those that its arguments name", bytes >> 20)
        })
    }

    /// Drops what the last build or run left. Each gets the same path, so none can tell which it is.
    pub fn renew(&self) -> Result<(), Error> {
        if self.root.exists() {
            fs::remove_dir_all(&self.root).map_err(Error::io(&self.root))?;
        }
        fs::create_dir_all(&self.path).map_err(Error::io(&self.path))?;
        for folder in self.original.ancestors().skip(1) {
            let entries =
                folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            for entry in entries.filter(|entry| !is_cache(entry)) {
                // An empty folder can only be there to be written in.
                _ = match entry.read_dir().is_ok_and(|mut within| within.next().is_none()) {
                    true => fs::create_dir(self.place_of(&entry)),
                    false => symlink(&entry, self.place_of(&entry)),
                };
            }
        }
        let mut budget = if self.is_for_build { Budget::FOR_A_BUILD } else { Budget::FOR_A_RUN };
        // The nearest files come first, since a program is likeliest to write those.
        let mut folders = VecDeque::from([self.original.clone()]);
        while let Some(folder) = folders.pop_front() {
            signals::check_not_stopped()?;
            let is_configured = self.is_for_build && folder.join(CMAKE_CACHE).exists();
            if is_configured && folder != self.original && !folder.join("CMakeLists.txt").exists() {
                continue;
            }
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                if !(is_configured && CONFIGURED.iter().any(|name| entry.file_name() == *name)) {
                    let path = entry.path();
                    folders.extend(self.copy(&path, &mut budget).map_err(Error::io(&path))?);
                }
            }
        }
        Ok(())
    }

    fn place_of(&self, original: &Path) -> PathBuf {
        self.root.join(original.strip_prefix("/").unwrap_or(original))
    }

    /// Returns a folder whose entries are yet to be copied.
    fn copy(&self, path: &Path, budget: &mut Budget) -> io::Result<Option<PathBuf>> {
        let (Ok(found), place) = (path.symlink_metadata(), self.place_of(path)) else {
            return Ok(None);
        };
        if path == self.left_out || path == self.links || (self.is_for_build && is_cache(path)) {
            return Ok(None);
        }
        if found.is_symlink() {
            let target = path.read_link()?;
            let target =
                if target.starts_with(&self.original) { self.place_of(&target) } else { target };
            return symlink(target, place).map(|()| None);
        }
        let left = budget.bytes.checked_sub(found.len()).zip(budget.entries.checked_sub(1));
        if left.is_none() && self.is_for_build {
            let Budget { bytes, entries } = Budget::FOR_A_BUILD;
            let limit = format!(
                "the tree is copied for each build, and has over {} GB or {entries} files",
                bytes >> 30
            );
            return Err(io::Error::other(limit));
        }
        // Git never changes an object, and they are most of a repository.
        let is_shared = path.ends_with(".git/objects")
            || is_cache(path)
            || !(found.is_dir() || found.is_file());
        let is_on_the_way = found.is_dir()
            && self.named.iter().any(|named| named != path && named.starts_with(path));
        let left = left.or(is_on_the_way.then_some((budget.bytes, budget.entries)));
        let Some((bytes, entries)) = left.filter(|_| !is_shared) else {
            // A link would let the program overwrite the user's own file.
            let is_linked = is_shared || self.named.iter().any(|named| path.starts_with(named));
            self.is_partial.fetch_or(!is_linked, Ordering::Relaxed);
            return if is_linked { symlink(path, place).map(|()| None) } else { Ok(None) };
        };
        *budget = Budget { bytes, entries };
        if found.is_dir() {
            return fs::create_dir(place).map(|()| Some(path.into()));
        }
        let Ok(mut file) = File::open(path) else { return Ok(None) };
        let mut head = [0; 4];
        let is_built = self.is_for_build
            && file.read_exact(&mut head).is_ok()
            && crate::link::is_object_head(&head);
        // An object from an earlier build must seem older than its source, and yet stay if it has none.
        let date = if is_built {
            SystemTime::UNIX_EPOCH + Duration::from_secs(86_400)
        } else {
            found.modified()?
        };
        fs::copy(path, &place)?;
        File::open(&place)?.set_modified(date).map(|()| None)
    }

    /// Makes the paths in `text` that name the directory name the copy.
    pub fn redirect(&self, text: &OsStr) -> OsString {
        let (text, original) = (text.as_bytes(), self.original.as_os_str().as_bytes());
        let is_name = |byte: Option<&u8>| {
            byte.is_some_and(|it| it.is_ascii_alphanumeric() || b"._-".contains(it))
        };
        let (mut redirected, mut done) = (Vec::new(), 0);
        for at in memchr::memmem::find_iter(text, original).filter(|_| original.len() > 1) {
            let (before, after) = (text[..at].last(), text.get(at + original.len()));
            if !is_name(before) && before != Some(&b'/') && !is_name(after) {
                redirected.extend([&text[done..at], self.root.as_os_str().as_bytes()].concat());
                done = at;
            }
        }
        OsString::from_vec([&redirected, &text[done..]].concat())
    }
}

/// Refuses an output that would go through one of the links of the copy at `root`, into the user's own files.
pub(crate) fn check_output(root: &Path, output: &Path) -> Result<(), Error> {
    let path = llheat_model::resolve_path(&std::path::absolute(output).map_err(Error::io(output))?);
    let real = output
        .parent()
        .filter(|it| !it.as_os_str().is_empty())
        .unwrap_or(".".as_ref())
        .canonicalize();
    match real {
        Ok(real) if path.starts_with(root) && !real.starts_with(root) => {
            Err(Error::OutsideCopy(real))
        }
        _ => Ok(()),
    }
}

/// Cargo's target folders have this mark.
fn is_cache(path: &Path) -> bool {
    path.join("CACHEDIR.TAG").exists()
}
