//! Follows a build's link steps from each executable and library to its sources.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::{Entry, Target};
use crate::Error;

/// Over all targets. A chain of libraries gives a number that is the square of its length.
const MAX_FOLLOWED_INPUTS: usize = 20_000_000;

/// What each file of a build is made from. Files are known by their numbers.
#[derive(Default)]
pub(super) struct Steps {
    numbers: HashMap<PathBuf, usize>,
    inputs: Vec<Vec<usize>>,
    linked: BTreeMap<PathBuf, usize>,
}

impl Steps {
    /// A step that is no link only passes its inputs on.
    pub fn add(&mut self, output: PathBuf, inputs: impl Iterator<Item = PathBuf>, is_link: bool) {
        let inputs: Vec<usize> = inputs.map(|input| self.number(input)).collect();
        let number = self.number(output.clone());
        self.inputs[number].extend(inputs);
        if is_link {
            self.linked.insert(output, number);
        }
    }

    pub fn has_links(&self) -> bool {
        !self.linked.is_empty()
    }

    fn number(&mut self, file: PathBuf) -> usize {
        *self.numbers.entry(file).or_insert_with(|| {
            self.inputs.push(Vec::new());
            self.inputs.len() - 1
        })
    }

    /// Those that have any of `entries`. `folder` is the build's.
    pub fn targets(&self, entries: &[Entry], folder: &Path) -> Result<Vec<Target>, Error> {
        let mut entry_of = vec![None; self.inputs.len()];
        for (at, entry) in entries.iter().enumerate() {
            if let Some(&object) = entry.output.as_ref().and_then(|it| self.numbers.get(it)) {
                entry_of[object] = Some(at);
            }
        }
        let mut last_reached_from = vec![None; self.inputs.len()];
        let (mut targets, mut followed) = (Vec::new(), 0);
        for (output, &target) in &self.linked {
            let (mut all, mut work) = (Vec::new(), vec![target]);
            while let Some(file) = work.pop() {
                followed += 1;
                if last_reached_from[file].replace(target) == Some(target) {
                    continue;
                }
                match entry_of[file] {
                    Some(at) => all.push(at),
                    None => work.extend(&self.inputs[file]),
                }
            }
            if followed > MAX_FOLLOWED_INPUTS {
                let what = format!("targets link more than {MAX_FOLLOWED_INPUTS} files in all");
                return Err(Error::TooLarge { path: folder.into(), what });
            }
            targets.extend((!all.is_empty()).then(|| Target {
                output: output.clone(),
                is_executable: !is_library(output),
                own: self.inputs[target].iter().filter_map(|&input| entry_of[input]).collect(),
                all: BTreeSet::from_iter(all),
            }));
        }
        Ok(targets)
    }
}

pub(super) fn is_library(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    [".a", ".so", ".dylib"].iter().any(|ending| name.ends_with(ending)) || name.contains(".so.")
}
