//! Finds the files that debug information names, and the checksum of the text that was compiled.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use llheat_ir::{Checksum, SourceFile};
use llheat_model::{SourcePath, checksum, is_source_name, resolve_path};

#[derive(Default)]
pub struct Sources {
    /// Where the compiler ran.
    pub directory: PathBuf,
    pub system_directories: Vec<PathBuf>,
    /// The real and the recorded prefix of each `-fdebug-prefix-map`.
    pub prefix_maps: Vec<(PathBuf, PathBuf)>,
    /// When the compiler started, if it read the sources itself and was not given IR.
    pub read_after: Option<SystemTime>,
}

impl Sources {
    pub fn describe(&self, source_name: Option<&str>, files: &[SourceFile]) -> Vec<SourcePath> {
        let resolve = |path: &Path| resolve_path(&self.directory.join(path));
        let main = source_name.map(|name| resolve(Path::new(name)));
        let system: Vec<_> = self.system_directories.iter().map(|path| resolve(path)).collect();
        // Where the compiler gives checksums, a file without one was only named by a `#line`.
        let has_checksums = files.iter().any(|file| file.checksum.is_some());
        let describe = |file: &SourceFile| {
            let path = resolve(&self.locate(file));
            let is_main = main.as_ref() == Some(&path);
            let is_system = !is_main && system.iter().any(|directory| path.starts_with(directory));
            let is_read = !has_checksums && (is_main || is_system || is_source_name(&path));
            let checksum = file.checksum.or_else(|| is_read.then(|| self.checksum_now(&path))?);
            SourcePath { path: path.to_string_lossy().into_owned(), is_main, is_system, checksum }
        };
        files.iter().map(describe).collect()
    }

    /// Undoes prefix maps and `-fdebug-compilation-dir`, so that one file has one path.
    fn locate(&self, file: &SourceFile) -> PathBuf {
        let (directory, name) = (Path::new(&file.directory), Path::new(&file.name));
        let recorded = directory.join(name);
        if self.prefix_maps.is_empty() && recorded.is_file() {
            return recorded;
        }
        let unmapped = |path: &Path| {
            let path = resolve_path(path);
            let maps = self.prefix_maps.iter().rev();
            Vec::from_iter(maps.filter_map(|(real, new)| {
                Some(real.join(path.strip_prefix(resolve_path(new)).ok()?))
            }))
        };
        let mut places =
            [vec![self.directory.join(name)], unmapped(&recorded), unmapped(name)].concat();
        places.retain(|place| place.is_file());
        let fits = |place: &&PathBuf| {
            file.checksum.is_some()
                && fs::read(place).ok().map(|bytes| checksum(&bytes)) == file.checksum
        };
        places.iter().find(fits).or(places.first()).cloned().unwrap_or(recorded)
    }

    /// DWARF 4 and preprocessed sources have none. A file that has changed meanwhile gets none either.
    fn checksum_now(&self, path: &Path) -> Option<Checksum> {
        let started = self.read_after.filter(|_| path.is_file())?;
        let bytes = fs::read(path).ok()?;
        let modified = path.metadata().ok()?.modified().ok()?;
        (modified <= started || modified > SystemTime::now()).then(|| checksum(&bytes))
    }
}
