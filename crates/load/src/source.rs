//! Reads the source files that counts and debug information name, if they are what was compiled.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use llheat_binary::{Binary, Search};
use llheat_ir::Checksum;
use llheat_model::{Program, checksum};

use crate::text;

/// The largest amalgamated sources have a few dozen.
const MOST_MEGABYTES: u64 = 256;

/// What an input says of the text that was compiled.
#[derive(Default)]
pub struct Compiled {
    /// One for each compilation that has one.
    checksums: BTreeSet<Checksum>,
    written: Option<SystemTime>,
}

impl Compiled {
    /// By path. `written` is when their input was.
    pub fn of_programs<'a>(
        programs: impl IntoIterator<Item = &'a Program>,
        written: Option<SystemTime>,
    ) -> BTreeMap<&'a str, Self> {
        let mut all = BTreeMap::new();
        for file in
            programs.into_iter().flat_map(|program| &program.units).flat_map(|unit| &unit.files)
        {
            all.entry(&*file.path)
                .or_insert(Self { written, ..Self::default() })
                .checksums
                .extend(file.checksum);
        }
        all
    }
}

#[derive(Default)]
pub struct Reader<'a> {
    /// Any input can name any file. So where the text may be handed on, a file without a checksum
    /// is taken only from these folders. `None` is for a terminal.
    trusted: Option<&'a [PathBuf]>,
    folders: Mutex<BTreeSet<PathBuf>>,
}

impl<'a> Reader<'a> {
    pub fn for_page(trusted: &'a [PathBuf]) -> Self {
        Self { trusted: Some(trusted), ..Self::default() }
    }

    /// The error is a clause that says why the text is left out.
    pub fn read(&self, path: &Path, compiled: &Compiled) -> Result<String, String> {
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => "it cannot be read (file not found)".into(),
            _ => format!("it cannot be read ({error})"),
        };
        let real = path.canonicalize().map_err(unreadable)?;
        let is_below =
            |folder: &PathBuf| folder.canonicalize().is_ok_and(|folder| real.starts_with(folder));
        if compiled.checksums.is_empty()
            && self.trusted.is_some_and(|trusted| !trusted.iter().any(is_below))
        {
            return Err(
                "the input has no checksum of it; --source-dir DIR takes such files from DIR"
                    .into(),
            );
        }
        let bytes = read_bytes(&real).map_err(unreadable)?;
        if compiled.checksums.is_empty() {
            let modified = real.metadata().and_then(|found| found.modified()).ok();
            if compiled.written.is_some() && modified > compiled.written {
                return Err("it is newer than the input, which has no checksum of it".into());
            }
        } else if compiled.checksums != [checksum(&bytes)].into() {
            return Err("it has changed since it was compiled".into());
        }
        self.folders
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(real.parent().map(Into::into));
        Ok(text::into_string(text::decode(&bytes)))
    }

    /// The text of a source that `binary` names. One that is not there needs no warning.
    pub fn of_binary(
        &self,
        binary: &Binary,
        file: &str,
        search: &Search,
        warnings: &mut Vec<String>,
    ) -> Option<String> {
        let path = search.places(Path::new(file)).into_iter().find(|path| path.exists())?;
        let written = binary.path().metadata().and_then(|found| found.modified()).ok();
        let text =
            self.read(&path, &Compiled { checksums: binary.checksums(file).collect(), written });
        text.map_err(|why| warnings.push(format!("the text of {file} is left out: {why}"))).ok()
    }

    /// Those that text was taken from, without any that lies below another.
    pub fn into_folders(self) -> Vec<PathBuf> {
        let mut folders =
            Vec::from_iter(self.folders.into_inner().unwrap_or_else(PoisonError::into_inner));
        folders.dedup_by(|below, above| below.starts_with(above));
        folders
    }
}

/// The path comes from an input, which may name a pipe or a file in /proc that never ends.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MOST_MEGABYTES << 20 {
        return Err(io::Error::other(format!("not a plain file of at most {MOST_MEGABYTES} MB")));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    fs::File::open(path)?.take(metadata.len()).read_to_end(&mut bytes).map(|_| bytes)
}
