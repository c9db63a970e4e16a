//! Finds the file that ran, and the files with its debug information. Nothing is downloaded.

use std::env;
use std::ffi::CStr;
use std::path::{Path, PathBuf};

use crate::OpenError;
use crate::elf::Elf;

/// Where to look for binaries. The default is where perf looks.
#[derive(Clone, Debug)]
pub struct Search {
    /// A folder that stands for the root of the machine that was recorded.
    pub symfs: Option<PathBuf>,
    /// The folder in which `perf record` keeps the binaries that ran.
    pub build_id_cache: Option<PathBuf>,
    /// Folders of separate debug files. Each is also tried below `symfs`.
    pub debug_folders: Vec<PathBuf>,
}

impl Default for Search {
    fn default() -> Self {
        let build_id_cache = env::var_os("PERF_BUILDID_DIR")
            .map(PathBuf::from)
            .or_else(|| env::home_dir().map(|home| home.join(".debug")));
        Self { symfs: None, build_id_cache, debug_folders: vec!["/usr/lib/debug".into()] }
    }
}

impl Search {
    /// The file that was mapped from `path`. The error is about the place where it was expected.
    pub(crate) fn binary(&self, path: &Path, build_id: Option<&[u8]>) -> Result<Elf, OpenError> {
        let expected = self.below_symfs(path).unwrap_or_else(|| path.into());
        let Some(id) = build_id.filter(|id| id.iter().any(|&byte| byte != 0)) else {
            return Elf::open(&expected);
        };
        open_build(&expected, id).or_else(|error| {
            // The build id vouches for a file, wherever it lies.
            let mut others = vec![path.to_owned()];
            others.extend(self.symfs.iter().zip(path.file_name()).map(|(it, name)| it.join(name)));
            for entry in self.cache_entries(id) {
                others.extend([entry.join("elf"), entry.join("vdso"), entry]);
            }
            others.iter().find_map(|other| open_build(other, id).ok()).ok_or(error)
        })
    }

    /// The separate debug file of `binary`, which was mapped from `path`.
    pub(crate) fn debug_file(&self, binary: &Elf, path: &Path) -> Option<Elf> {
        let by_id = binary.build_id.as_deref().and_then(|id| self.by_build_id(id));
        by_id.or_else(|| {
            let link = binary.section(".gnu_debuglink")?.stored.as_deref()?;
            let name = CStr::from_bytes_until_nul(link).ok()?.to_str().ok()?;
            let checksum = u32::from_le_bytes(*link.last_chunk()?);
            let files =
                self.link_folders(path).into_iter().filter_map(|it| Elf::open(&it.join(name)).ok());
            files.filter(has_names).find(|file| match (&file.build_id, &binary.build_id) {
                (Some(own), Some(wanted)) => own == wanted,
                _ => crc32(&file.bytes) == checksum,
            })
        })
    }

    /// The file into which `dwz` moved what several debug files share.
    pub(crate) fn supplement(&self, debug: &Elf) -> Option<Elf> {
        let link = debug.section(".gnu_debugaltlink")?.stored.as_deref()?;
        let name = CStr::from_bytes_until_nul(link).ok()?.to_str().ok()?;
        let id = &link[name.len() + 1..];
        let path = debug.path.canonicalize().ok()?.parent()?.join(name);
        let by_path = self.places(Path::new(name)).into_iter().chain([path]);
        by_path.filter_map(|it| open_build(&it, id).ok()).next().or_else(|| self.by_build_id(id))
    }

    /// Where a path of the recorded machine may be on this one.
    pub fn places(&self, path: &Path) -> Vec<PathBuf> {
        self.below_symfs(path).into_iter().chain([path.into()]).collect()
    }

    fn below_symfs(&self, path: &Path) -> Option<PathBuf> {
        self.symfs.as_deref().map(|symfs| below(symfs, path))
    }

    fn debug_roots(&self) -> impl Iterator<Item = PathBuf> {
        self.debug_folders.iter().flat_map(|folder| self.places(folder))
    }

    fn by_build_id(&self, id: &[u8]) -> Option<Elf> {
        let installed = self.debug_roots().map(|root| by_id(&root, id).with_extension("debug"));
        let cached = self.cache_entries(id).into_iter();
        let cached = cached.flat_map(|entry| [entry.join("debug"), entry.join("elf")]);
        installed.chain(cached).filter_map(|path| open_build(&path, id).ok()).find(has_names)
    }

    fn link_folders(&self, path: &Path) -> Vec<PathBuf> {
        let folder = path.parent().unwrap_or(path);
        let beside = self.places(folder).into_iter().flat_map(|it| [it.join(".debug"), it]);
        let installed = self.debug_roots().flat_map(|root| [below(&root, folder), root]);
        beside.chain(installed).chain(self.symfs.clone()).collect()
    }

    /// perf pads a short build id with zeros in some places and not in others.
    fn cache_entries(&self, id: &[u8]) -> Vec<PathBuf> {
        let caches =
            self.symfs.iter().map(|it| it.join(".debug")).chain(self.build_id_cache.clone());
        let mut entries = Vec::new();
        for cache in caches {
            for size in [id.len(), 8, 16, 20] {
                let mut spelling = id.to_vec();
                spelling.resize(size, 0);
                let entry = by_id(&cache, &spelling);
                if same_id(&spelling, id) && !entries.contains(&entry) {
                    entries.push(entry);
                }
            }
        }
        entries
    }
}

fn open_build(path: &Path, id: &[u8]) -> Result<Elf, OpenError> {
    let file = Elf::open(path)?;
    match file.build_id.as_deref() {
        Some(found) if same_id(found, id) => Ok(file),
        found => {
            Err(OpenError::Rebuilt { path: path.into(), recorded: hex(id), found: found.map(hex) })
        }
    }
}

/// perf keeps 20 bytes of a build id: it cuts a longer one and pads a shorter one.
fn same_id(one: &[u8], other: &[u8]) -> bool {
    (0..20).all(|at| one.get(at).unwrap_or(&0) == other.get(at).unwrap_or(&0))
}

fn has_names(file: &Elf) -> bool {
    [".debug_info", ".debug_str", ".symtab"].iter().any(|name| file.section(name).is_some())
}

fn below(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

fn by_id(root: &Path, id: &[u8]) -> PathBuf {
    let (first, rest) = id.split_at(id.len().min(1));
    root.join(".build-id").join(hex(first)).join(hex(rest))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn crc32(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}
