//! Tells by a profile's name which executable it is of.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use llheat_driver::project::Target;
use llheat_load::Subject;
use llheat_model::Diagnostics;

use super::batches::name_of;

const ENDINGS: [&str; 2] = ["profdata", "profraw"];

/// The paths of a build's executables, by their file names.
pub struct Owners<'a>(BTreeMap<String, Vec<&'a Path>>);

impl<'a> Owners<'a> {
    pub fn new(executables: &'a [Target]) -> Self {
        let mut by_name: BTreeMap<_, Vec<&Path>> = BTreeMap::new();
        executables.iter().for_each(|it| by_name.entry(name_of(it)).or_default().push(&it.output));
        Self(by_name)
    }

    /// The one executable that a file is named for: in full, or else with a number after it.
    fn of(&self, file: &Path) -> Option<&'a Path> {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let owners = self.0.get(&*stem).cloned().unwrap_or_else(|| {
            let splits = stem.match_indices(['-', '_', '.']).map(|(at, _)| stem.split_at(at));
            let numbered = splits.filter(|(_, rest)| !rest.contains(char::is_alphabetic));
            numbered.filter_map(|(name, _)| self.0.get(name)).flatten().copied().collect()
        });
        match owners[..] {
            [owner] => Some(owner),
            _ => None,
        }
    }
}

/// As LLVM's test suite leaves them. Where there are both, the indexed one is the raw one's sum.
/// Failing those, the files of a pattern such as `sort-%p.profraw`.
pub fn beside(target: &Target, owners: &Owners) -> Vec<PathBuf> {
    let name = name_of(target);
    let named = ENDINGS.map(|ending| target.output.with_file_name(format!("{name}.{ending}")));
    if let Some(profile) = named.into_iter().find(|path| path.is_file()) {
        return vec![profile];
    }
    let folder = target.output.parent().and_then(|it| it.read_dir().ok());
    let files = folder.into_iter().flatten().flatten().map(|entry| entry.path());
    let is_its = |file: &PathBuf| {
        has_ending(file, "profraw")
            && file.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&name))
            && owners.of(file) == Some(&target.output)
    };
    files.filter(is_its).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Each executable's profiles, if every file is named for exactly one, as `sort.profraw` and
/// `sort-1234.profraw` are.
pub fn by_name<'a>(
    named: &[PathBuf],
    owners: &Owners<'a>,
    diagnostics: &mut Diagnostics,
) -> BTreeMap<&'a Path, Vec<PathBuf>> {
    let mut own: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let below = |path: &PathBuf| {
        if path.is_dir() { profiles_below(path, diagnostics) } else { vec![path.clone()] }
    };
    for file in named.iter().flat_map(below) {
        let Some(owner) = owners.of(&file) else { return BTreeMap::new() };
        own.entry(owner).or_default().push(file);
    }
    own
}

pub fn has_ending(file: &Path, ending: &str) -> bool {
    file.extension() == Some(OsStr::new(ending))
}

fn profiles_below(folder: &Path, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
    let inputs = llheat_load::Inputs::open(&[folder.into()], Subject::Profiles, diagnostics);
    let profiles = inputs
        .list
        .iter()
        .flat_map(|input| &input.files)
        .filter(|file| file.kind.subject() == Some(Subject::Profiles));
    let mut files: Vec<PathBuf> = profiles.map(|file| file.path.clone()).collect();
    let summed: BTreeSet<PathBuf> =
        files.iter().filter(|it| has_ending(it, "profdata")).cloned().collect();
    files.retain(|it| {
        !has_ending(it, "profraw") || !summed.contains(&it.with_extension("profdata"))
    });
    files
}
