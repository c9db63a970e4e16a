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
    /// A file below this is a copy, and is recorded by the rest of its path.
    pub copy_root: Option<PathBuf>,
    pub rust: Option<RustSources>,
}

pub struct RustSources {
    pub workspace: PathBuf,
    /// Whether the crate is of the workspace, and so also what its build script wrote.
    pub is_own_crate: bool,
    /// The functions of these crates get no counters.
    pub unplaced: &'static [&'static str],
}

/// Whether the package in that folder is the user's own, and not one that cargo fetched or vendored.
pub fn is_in_workspace(package: &Path, workspace: &Path) -> bool {
    let is_fetched =
        [".cargo-checksum.json", ".cargo-ok"].iter().any(|mark| package.join(mark).exists());
    package == workspace || (package.starts_with(workspace) && !is_fetched)
}

/// `None` unless the file still has the text that was compiled.
pub(crate) fn compiled_text(source: &SourcePath) -> Option<Vec<u8>> {
    let text = Path::new(&source.path).is_file().then(|| fs::read(&source.path).ok())?;
    text.filter(|text| Some(checksum(text)) == source.checksum)
}

impl RustSources {
    fn complete(&self, path: &Path, file: &mut SourcePath) {
        let is_standard =
            ["/rustc/", "/rust/deps/"].iter().any(|start| file.path.starts_with(start))
                || file.path.contains("/lib/rustlib/src/");
        if is_standard {
            (file.is_system, file.package) = (true, Some(SourcePath::STANDARD_LIBRARY.into()));
            return;
        }
        let package = path
            .ancestors()
            .find_map(|folder| Some((folder, fs::read_to_string(folder.join("Cargo.toml")).ok()?)));
        let is_generated = path.ancestors().any(|folder| {
            folder.ends_with("out")
                && folder.ancestors().nth(2).is_some_and(|it| it.ends_with("build"))
        });
        let is_own =
            package.as_ref().is_some_and(|(folder, _)| is_in_workspace(folder, &self.workspace));
        file.is_system = !(if is_generated { self.is_own_crate } else { is_own });
        file.package = package.filter(|_| !is_generated).and_then(|(_, manifest)| {
            let mut lines = manifest.lines().skip_while(|line| line.trim() != "[package]");
            lines
                .find_map(|line| Some(line.strip_prefix("name")?.split(['"', '\'']).nth(1)?.into()))
        });
        let text = fs::read_to_string(path).ok().filter(|_| path.is_file());
        file.loops = text.map(|text| llheat_weights::loops_in(&text)).unwrap_or_default();
    }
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
            let original = self.copy_root.as_ref().and_then(|root| path.strip_prefix(root).ok());
            let shown = original.map_or(path.clone(), |below| Path::new("/").join(below));
            let mut described = SourcePath {
                path: shown.to_string_lossy().into(),
                is_main,
                is_system,
                checksum,
                ..SourcePath::default()
            };
            self.rust.iter().for_each(|rust| rust.complete(&path, &mut described));
            described
        };
        files.iter().map(describe).collect()
    }

    /// Whether that function is to have no counters.
    pub fn skips(&self, symbol: &str) -> bool {
        let crates = self.rust.iter().flat_map(|rust| rust.unplaced);
        crates.into_iter().any(|name| {
            symbol.contains(name) && llheat_model::names::demangle(symbol).starts_with(name)
        })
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
        let mut places = [
            vec![self.directory.join(name)],
            unmapped(&recorded),
            unmapped(name),
            vec![recorded.clone()],
        ]
        .concat();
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
