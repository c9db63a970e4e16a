//! What a configured build folder says of itself: how each file is compiled, and what is linked
//! from it.

mod database;
mod link_scripts;
mod ninja;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

pub use database::Entry;

use crate::Error;

const DATABASE: &str = "compile_commands.json";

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

/// What each file of a build is made from.
#[derive(Default)]
struct Steps {
    inputs: HashMap<PathBuf, Vec<PathBuf>>,
    linked: BTreeSet<PathBuf>,
}

impl Project {
    /// `path` is the build folder, or its compile_commands.json.
    pub fn read(path: &Path, decode: impl Fn(&[u8]) -> Vec<u8>) -> Result<Self, Error> {
        let file = if path.is_dir() { path.join(DATABASE) } else { path.into() };
        if !file.exists() && path.is_dir() {
            return Err(Error::NoDatabase(path.into()));
        }
        // Projects link the file into their source folder, for editors.
        let file = file.canonicalize().map_err(Error::io(&file))?;
        let folder = file.parent().unwrap_or(&file).to_path_buf();
        let text = decode(&std::fs::read(&file).map_err(Error::io(&file))?);
        let entries = database::parse(&file, &text)?;
        // The entries may spell the folder through a symbolic link, and so will the link steps.
        let mut spellings = entries.iter().flat_map(|entry| entry.directory.ancestors());
        let spelled = spellings.find(|it| it.canonicalize().is_ok_and(|it| it == folder));
        let folder = spelled.map_or(folder, Path::to_path_buf);
        let mut steps = Steps::default();
        ninja::read(&folder, &mut steps);
        if steps.linked.is_empty() {
            link_scripts::read(&folder, &mut steps);
        }
        Ok(Self { targets: steps.targets(&entries), folder, entries })
    }
}

impl Steps {
    fn inputs_of(&self, file: &Path) -> impl Iterator<Item = &PathBuf> + use<'_> {
        self.inputs.get(file).into_iter().flatten()
    }

    fn targets(&self, entries: &[Entry]) -> Vec<Target> {
        let objects: BTreeMap<&PathBuf, usize> = entries
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((it.output.as_ref()?, at)))
            .collect();
        let target = |output: &PathBuf| {
            let (mut all, mut seen, mut work) = (BTreeSet::new(), BTreeSet::new(), vec![output]);
            while let Some(file) = work.pop() {
                match objects.get(file) {
                    Some(&at) => _ = all.insert(at),
                    None => work.extend(self.inputs_of(file).filter(|&input| seen.insert(input))),
                }
            }
            let own =
                self.inputs_of(output).filter_map(|input| objects.get(input).copied()).collect();
            Target { is_executable: !is_library(output), output: output.clone(), own, all }
        };
        self.linked.iter().map(target).filter(|target| !target.all.is_empty()).collect()
    }
}

fn is_library(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    [".a", ".so", ".dylib"].iter().any(|ending| name.ends_with(ending)) || name.contains(".so.")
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

/// With the words of each `@file` in its place.
fn expanded(words: Vec<String>, folder: &Path) -> Vec<String> {
    let from_file = |word: &String| {
        shlex::split(&std::fs::read_to_string(folder.join(word.strip_prefix('@')?)).ok()?)
    };
    words.into_iter().flat_map(|word| from_file(&word).unwrap_or_else(|| vec![word])).collect()
}
