//! Divides the files that one profile was applied to among the build's programs.
//!
//! A profile does not say which program a count is from. So a library that several of them link is
//! a program of its own, with the counts of all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use llheat_driver::project::{Project, Target};
use llheat_ir::{Function, Linkage, Name};
use llheat_weights::{Definition, ProfileRecords, definitions};
use rustc_hash::FxHashMap;

use super::batches::{Batch, name_of};
use super::recording::Compiled;

/// Each program's path, with its files.
pub fn divide<'a>(
    project: &Project,
    batch: &Batch,
    compiled: &'a BTreeMap<usize, Compiled>,
    records: &ProfileRecords,
    warnings: &mut Vec<String>,
) -> Vec<(String, Vec<&'a Compiled>)> {
    let executables = if project.targets.is_empty() {
        by_main(project, compiled)
    } else {
        batch.executables.clone()
    };
    let (ran, absent) = that_ran(&executables, compiled, records);
    warnings.extend(
        absent.iter().map(|it| format!("{} is not in the profile, and is left out", name_of(it))),
    );
    let mut programs: BTreeMap<PathBuf, Vec<&Compiled>> = BTreeMap::new();
    for (at, file) in compiled {
        let linkers: Vec<&&Target> = ran.iter().filter(|target| target.all.contains(at)).collect();
        let is_in_profile =
            || definitions(&file.module).any(|it| is_its_own(it.1) && records.has(it));
        let library = || {
            let owner = project.targets.iter().find(|it| !it.is_executable && it.own.contains(at));
            owner.map_or_else(|| project.folder.clone(), |it| it.output.clone())
        };
        let program = match linkers[..] {
            [only] if only.own.contains(at) => only.output.clone(),
            // The linker takes only the members of an archive that it needs.
            _ if !is_in_profile() && file.module.functions.iter().any(is_its_own) => continue,
            [only] => only.output.clone(),
            [] if absent.iter().any(|target| target.all.contains(at)) => continue,
            [] => library(),
            _ => {
                let name = library().file_name().unwrap_or_default().to_string_lossy().into_owned();
                warnings.push(format!(
                    "{name} is linked into several programs that share the profile, so it is shown apart, with the counts of all"
                ));
                library()
            }
        };
        programs.entry(program).or_default().push(file);
    }
    programs.into_iter().map(|(path, files)| (path.to_string_lossy().into(), files)).collect()
}

/// As opposed to a function that other files may define as well.
fn is_its_own(function: &Function) -> bool {
    matches!(function.linkage, Linkage::External | Linkage::Local)
}

/// Without the links to go by, each `main` is a program, which may link all that has none.
fn by_main(project: &Project, compiled: &BTreeMap<usize, Compiled>) -> Vec<Target> {
    let has_main =
        |at: &usize| llheat_weights::has_main(std::slice::from_ref(&compiled[at].module));
    let (mains, rest): (BTreeSet<usize>, BTreeSet<usize>) =
        compiled.keys().copied().partition(has_main);
    let target = |at: usize| {
        let entry = &project.entries[at];
        // `main` would be the name of half the programs there are.
        let output = match entry.source.with_extension("") {
            stem if stem.ends_with("main") => entry.directory.clone(),
            stem => stem,
        };
        Target { output, is_executable: true, own: [at].into(), all: &rest | &[at].into() }
    };
    if mains.is_empty() {
        return vec![Target {
            output: project.folder.clone(),
            is_executable: true,
            own: rest.clone(),
            all: rest,
        }];
    }
    mains.into_iter().map(target).collect()
}

/// Those that the profile is of, and the others. Every program has a `main`, and two may have the
/// same hash, so only the functions that are one program's alone can tell.
fn that_ran<'a>(
    executables: &'a [Target],
    compiled: &BTreeMap<usize, Compiled>,
    records: &ProfileRecords,
) -> (Vec<&'a Target>, Vec<&'a Target>) {
    let functions = |target: &'a Target| {
        target
            .own
            .iter()
            .filter_map(|at| compiled.get(at))
            .flat_map(|file| definitions(&file.module))
    };
    let mut definers: FxHashMap<&Name, BTreeSet<usize>> = FxHashMap::default();
    for (at, target) in executables.iter().enumerate() {
        functions(target)
            .for_each(|(_, it)| _ = definers.entry(&it.symbol).or_default().insert(at));
    }
    let has_run = |target: &&'a Target| {
        let is_telling = |(_, it): &Definition| is_its_own(it) && definers[&it.symbol].len() == 1;
        let mut telling = functions(target).filter(is_telling).peekable();
        match telling.peek() {
            Some(_) => telling.any(|defined| records.has(defined)),
            None => functions(target).any(|(_, it)| is_its_own(it) && it.entry_count.is_some()),
        }
    };
    match executables.iter().partition::<Vec<_>, _>(has_run) {
        (ran, absent) if ran.is_empty() => (absent, ran),
        divided => divided,
    }
}
