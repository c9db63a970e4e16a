//! Turns summed counters into programs.

use std::collections::HashSet;

use llheat_ir::Linkage;
use llheat_model::{
    CompileUnit, Diagnostic, Diagnostics, FunctionProfile, Program, Programs, short_names,
};
use rayon::prelude::*;

use super::disturbances::Disturbances;
use super::{Build, Ending, Error, Image, Recording, solve};
use crate::link::ProgramName;
use crate::map::Map;
use crate::trip_record;

/// What to do with the counts of code that has since been rebuilt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builds {
    Newest,
    /// Each as a program of its own.
    All,
}

/// One module of one image.
pub(super) struct Module<'a> {
    pub map: &'a Map,
    pub image: &'a Image,
    span: std::ops::Range<usize>,
    pub total: Vec<u64>,
    identity: u64,
}

impl Module<'_> {
    pub fn words(&self, ending: Ending) -> &[u64] {
        self.image.sums[ending as usize].get(self.span.clone()).unwrap_or_default()
    }
}

impl Recording {
    pub fn programs(&self, builds: Builds) -> Programs {
        let mut found = Programs::default();
        let losses = self.losses.iter().map(|path| Error::Lost { path: path.clone() }.to_string());
        found.warnings.warn_all(losses);
        let by_path: Vec<&[Build]> = self.builds.chunk_by(|a, b| a.path == b.path).collect();
        for (same_path, name) in by_path.iter().zip(self.names(&by_path)) {
            let versions = versions(same_path);
            for (age, images) in versions.iter().enumerate() {
                let name =
                    if age == 0 { name.clone() } else { format!("{name} (older build {age})") };
                if age == 0 || builds == Builds::All {
                    let program = self.program(name, images, &mut found.warnings);
                    match found.programs.iter_mut().find(|other| other.name == program.name) {
                        Some(shared) => shared.units.extend(program.units),
                        None => found.programs.push(program),
                    }
                }
            }
            if versions.len() > 1 && builds == Builds::Newest {
                found.warnings.warn(format!(
                    "{name} was rebuilt between runs: only the build that ran last is shown \
                     (--all-builds shows the others apart)"
                ));
            }
        }
        found
    }

    /// One for each path. Only the executables that are one program have the same.
    fn names(&self, by_path: &[&[Build]]) -> Vec<String> {
        let given = |builds: &&[Build]| {
            let modules =
                builds.iter().flat_map(|build| &build.images).flat_map(|image| &image.modules);
            modules
                .into_iter()
                .find_map(|module| self.maps[&module.map_id].map.link.program.as_ref())
        };
        let given: Vec<Option<&ProgramName>> = by_path.iter().map(given).collect();
        let paths =
            short_names(&by_path.iter().map(|same| same[0].path.as_str()).collect::<Vec<_>>());
        let name = |(own, path): (&Option<&ProgramName>, String)| {
            let Some(own) = own else { return path };
            let namesakes = || given.iter().flatten().filter(|other| other.name == own.name);
            match namesakes().filter(|other| other.package == own.package).count() {
                2.. if !own.is_shared => path,
                count if count < namesakes().count() => format!("{}/{}", own.package, own.name),
                _ => own.name.clone(),
            }
        };
        given.iter().zip(paths).map(name).collect()
    }

    fn program(&self, name: String, images: &[&Image], warnings: &mut Diagnostics) -> Program {
        let modules = images.iter().flat_map(|&image| image.spans().map(move |span| (image, span)));
        let modules = modules.map(|(image, (id, span))| {
            let map = &self.maps[&id.map_id].map;
            let mut total = vec![0; id.words];
            for words in image.sums.iter().filter_map(|sum| sum.get(span.clone())) {
                trip_record::add_words(&mut total, words, map.first_record);
            }
            Module { map, image, span, total, identity: id.map_id ^ id.code_id }
        });
        let mut modules: Vec<Module> = modules.collect();
        let is_machine = modules.iter().any(|module| module.map.is_machine);
        let other_level = modules.extract_if(.., |module| {
            module.map.is_machine != is_machine && !module.map.functions.is_empty()
        });
        if other_level.count() > 0 {
            let warning = "some of its files have source counters, and are left out of its machine counts; clean the build";
            warnings.push(Diagnostic::warning(warning).about(&name));
        }
        let stage = modules.iter().find_map(|module| module.map.stage.as_ref());
        let as_written = modules.extract_if(.., |it| {
            stage.is_some() && it.map.stage.is_none() && !it.map.functions.is_empty()
        });
        if as_written.count() > 0 {
            let warning =
                "some of its files were counted as written, and are left out; clean the build";
            warnings.push(Diagnostic::warning(warning).about(&name));
        }
        let solutions: Vec<_> = modules
            .par_iter()
            .map(|module| solve::solve_module(module.map, &module.total))
            .collect();
        let disturbances = Disturbances::new(&modules, &solutions);
        let unit = |(module, solutions): (&Module, _)| CompileUnit {
            identity: module.identity,
            files: module.map.files.clone(),
            functions: disturbances.judge(module, solutions),
            is_machine,
            is_rust: module.map.is_rust,
            stage: module.map.stage.clone(),
            ..CompileUnit::default()
        };
        let mut units: Vec<_> = modules.par_iter().zip(solutions).map(unit).collect();
        if is_machine {
            drop_discarded_copies(&mut units);
        }
        let said = disturbances.warnings(units.iter().flat_map(|unit| &unit.functions));
        warnings.extend(said.map(|warning| Diagnostic::warning(warning).about(&name)));
        Program { name, units, profile_use: None }
    }
}

/// The linker keeps one of the copies of an inline function, which may all have different code.
fn drop_discarded_copies(units: &mut [CompileUnit]) {
    let has_run = |profile: &FunctionProfile| {
        profile.counts.as_ref().is_some_and(|counts| counts.blocks[0] > 0)
    };
    let is_copy = |profile: &FunctionProfile| {
        matches!(profile.function.linkage, Linkage::Inline | Linkage::Interposable)
    };
    let functions = units.iter().flat_map(|unit| &unit.functions);
    let mut kept: HashSet<_> = functions
        .filter(|profile| has_run(profile))
        .map(|profile| profile.function.symbol.clone())
        .collect();
    for unit in units {
        unit.functions.retain(|profile| {
            !is_copy(profile) || has_run(profile) || kept.insert(profile.function.symbol.clone())
        });
    }
}

/// The sets of images that may be summed, the one that ran last first. A library that was rebuilt
/// and then loaded with `dlopen` makes a set of its own.
fn versions(builds: &[Build]) -> Vec<Vec<&Image>> {
    let mut versions = Vec::new();
    for build in builds {
        let mut images: Vec<&Image> = build.images.iter().collect();
        images.sort_by_key(|image| std::cmp::Reverse(image.last_run));
        let mut seen = HashSet::new();
        let (mut newest, older): (Vec<_>, Vec<_>) =
            images.into_iter().partition(|image| seen.insert(&image.name));
        newest.sort_by_key(|image| &image.name);
        versions.push(newest);
        versions.extend(older.into_iter().map(|image| vec![image]));
    }
    // A test's library may have been loaded by a host that the test started, such as Python.
    let has_executable = |images: &Vec<&Image>| images.iter().any(|image| image.name.is_empty());
    if let Some(own) = versions.iter().position(has_executable) {
        let mut own = versions.remove(own);
        let hosted =
            builds.iter().filter(|build| build.images.iter().all(|image| !image.name.is_empty()));
        let hosted: Vec<&Image> = hosted.flat_map(|build| &build.images).collect();
        own.extend(
            versions
                .extract_if(.., |images| {
                    hosted.iter().any(|it| images.iter().any(|image| std::ptr::eq(*it, *image)))
                })
                .flatten(),
        );
        versions.push(own);
    }
    versions
        .sort_by_key(|images| std::cmp::Reverse(images.iter().map(|image| image.last_run).max()));
    versions
}
