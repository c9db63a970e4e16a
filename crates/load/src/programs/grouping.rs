//! Decides which modules make one program.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use llheat_ir::Module;
use llheat_model::{resolve_path, short_names};
use llheat_weights::ProgramModules;

use crate::File;

pub struct Grouping {
    is_suite: bool,
    /// By a path that ends in the program's name.
    programs: BTreeMap<PathBuf, Vec<Module>>,
    /// The files that were named one by one, in their order.
    loose: Vec<(PathBuf, Vec<Module>)>,
}

fn absolute(path: &Path) -> PathBuf {
    resolve_path(&std::path::absolute(path).unwrap_or_else(|_| path.into()))
}

/// `build/app` for a file below `build/CMakeFiles/app.dir`.
fn cmake_target(file: &Path) -> Option<PathBuf> {
    file.ancestors().skip(1).find_map(|folder| {
        let target = folder.file_name()?.to_str()?.strip_suffix(".dir")?;
        folder
            .parent()
            .filter(|parent| parent.ends_with("CMakeFiles"))
            .map(|parent| parent.with_file_name(target))
    })
}

impl Grouping {
    pub fn new(is_suite: bool) -> Self {
        Self { is_suite, programs: BTreeMap::new(), loose: Vec::new() }
    }

    /// `named` is the user's path that led to `file`.
    pub fn add(&mut self, named: &Path, file: &File, module: Module) {
        let first_below =
            file.path.strip_prefix(named).ok().and_then(|below| below.components().next());
        let file = file.naming_path();
        let program = match (cmake_target(&file), first_below) {
            (Some(target), _) => target,
            (None, Some(first)) if self.is_suite && named.join(first).is_dir() => {
                absolute(&named.join(first))
            }
            (None, Some(_)) if self.is_suite => file.with_extension(""),
            (None, Some(_)) => absolute(named),
            (None, None) => {
                match self.loose.last_mut().filter(|(last, _)| *last == file) {
                    Some((_, modules)) => modules.push(module),
                    None => self.loose.push((file, vec![module])),
                }
                return;
            }
        };
        self.programs.entry(program).or_default().push(module);
    }

    /// Loose files are one program, unless two define the same function. `taken` are the names of
    /// other programs.
    pub fn finish(mut self, taken: &HashSet<&str>) -> Vec<ProgramModules> {
        let are_apart = self.is_suite
            || llheat_weights::duplicate_symbol(self.loose.iter().flat_map(|(_, modules)| modules))
                .is_some();
        let with_main = self.loose.iter().find(|(_, modules)| llheat_weights::has_main(modules));
        let together = with_main.or(self.loose.first()).map(|(file, _)| file.with_extension(""));
        let stems: Vec<PathBuf> =
            self.loose.iter().map(|(file, _)| file.with_extension("")).collect();
        for ((file, modules), stem) in self.loose.into_iter().zip(&stems) {
            let is_unique = |path: &PathBuf| {
                !self.programs.contains_key(path)
                    && stems.iter().filter(|&stem| stem == path).count() == 1
            };
            let own = if is_unique(stem) { stem.clone() } else { file };
            self.programs
                .entry(together.clone().filter(|_| !are_apart).unwrap_or(own))
                .or_default()
                .extend(modules);
        }

        let paths: Vec<_> = self.programs.keys().map(|path| path.to_string_lossy()).collect();
        let names = short_names(&paths.iter().map(AsRef::as_ref).collect::<Vec<&str>>());
        let named = |(name, modules): (String, Vec<Module>)| ProgramModules {
            name: if taken.contains(name.as_str()) { format!("{name} (IR)") } else { name },
            modules,
            profile_use: None,
        };
        names.into_iter().zip(self.programs.into_values()).map(named).collect()
    }
}
