//! Turns summed counters into programs, and says how far each count can be trusted.

use std::collections::HashSet;

use llheat_model::{
    CompileUnit, Counts, Diagnostic, Diagnostics, FunctionProfile, Program, Programs, Quality,
    Reason, short_names,
};
use rayon::prelude::*;

use super::solve::{self, Solution};
use super::{Build, Ending, Error, Image, Recording};
use crate::map::{Map, MappedFunction};
use crate::trip_record;

/// What to do with the counts of code that has since been rebuilt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builds {
    Newest,
    /// Each as a program of its own.
    All,
}

/// One module of one image.
struct Module<'a> {
    map: &'a Map,
    image: &'a Image,
    span: std::ops::Range<usize>,
    total: Vec<u64>,
    identity: u64,
}

impl Module<'_> {
    fn words(&self, ending: Ending) -> &[u64] {
        self.image.sums[ending as usize].get(self.span.clone()).unwrap_or_default()
    }
}

impl Recording {
    pub fn programs(&self, builds: Builds) -> Programs {
        let mut found = Programs::default();
        let losses = self.losses.iter().map(|path| Error::Lost { path: path.clone() }.to_string());
        found.warnings.warn_all(losses);
        let by_path: Vec<&[Build]> = self.builds.chunk_by(|a, b| a.path == b.path).collect();
        let names =
            short_names(&by_path.iter().map(|same| same[0].path.as_str()).collect::<Vec<_>>());
        for (same_path, name) in by_path.into_iter().zip(names) {
            let versions = versions(same_path);
            for (age, images) in versions.iter().enumerate() {
                let name =
                    if age == 0 { name.clone() } else { format!("{name} (older build {age})") };
                if age == 0 || builds == Builds::All {
                    let program = self.program(name, images, &mut found.warnings);
                    found.programs.push(program);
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
        let modules: Vec<Module> = modules.collect();
        let solutions: Vec<Vec<Solution>> = (modules.par_iter())
            .map(|module| {
                module
                    .map
                    .functions
                    .par_iter()
                    .map(|mapped| solve::solve(mapped, &module.total))
                    .collect()
            })
            .collect();
        let disturbances = Disturbances::new(&modules, &solutions);
        warnings.extend(
            disturbances.warnings().map(|warning| Diagnostic::warning(warning).about(&name)),
        );

        let unit = |(module, solutions): (&Module, Vec<Solution>)| {
            let functions = module.map.functions.par_iter().zip(solutions);
            CompileUnit {
                identity: module.identity,
                files: module.map.files.clone(),
                functions: functions
                    .map(|(mapped, solution)| disturbances.judge(module, mapped, solution))
                    .collect(),
                ..CompileUnit::default()
            }
        };
        Program {
            name,
            units: modules.par_iter().zip(solutions).map(unit).collect(),
            profile_use: None,
        }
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
    versions
        .sort_by_key(|images| std::cmp::Reverse(images.iter().map(|image| image.last_run).max()));
    versions
}

/// What happened to a program that may have disturbed its counts.
struct Disturbances {
    was_killed: bool,
    was_left_running: bool,
    has_lost_counts: bool,
    /// A signal handler ended the program or jumped away, so any code may have stopped anywhere.
    has_left_handler: bool,
    /// A frame may have moved to another thread, and gone on with the first one's counters.
    may_have_migrated: bool,
    has_abnormal_exit: bool,
    is_inconsistent: bool,
}

impl Disturbances {
    fn new(modules: &[Module], solutions: &[Vec<Solution>]) -> Self {
        let any = |test: &dyn Fn(&Module) -> bool| modules.iter().any(test);
        let handlers: HashSet<_> = modules.iter().flat_map(|module| &module.map.handlers).collect();
        let functions = modules.iter().flat_map(|module| &module.map.functions);
        let mut solved = functions.zip(solutions.iter().flatten());
        Self {
            was_killed: any(&|module| !module.words(Ending::Killed).is_empty()),
            was_left_running: any(&|module| !module.words(Ending::LeftRunning).is_empty()),
            has_lost_counts: any(&|module| module.image.has_lost_counts),
            may_have_migrated: any(&|module| module.map.switches_stacks)
                && any(&|module| module.image.had_threads && !module.map.switches_stacks),
            has_abnormal_exit: solutions
                .iter()
                .flatten()
                .any(|solution| solution.has_abnormal_exit),
            is_inconsistent: solutions.iter().flatten().any(|solution| !solution.is_consistent),
            has_left_handler: solved.any(|(mapped, solution)| {
                solution.has_abnormal_exit && handlers.contains(&mapped.function.symbol)
            }),
        }
    }

    fn warnings(&self) -> impl Iterator<Item = &'static str> {
        let is_explained = self.was_killed
            || self.was_left_running
            || self.has_lost_counts
            || self.has_left_handler;
        [
            (self.was_killed, "a run crashed, was killed or is still going, so its counts are lower bounds"),
            (self.was_left_running, "a thread was still running at exit, so its counts are lower bounds"),
            (self.has_lost_counts, "a run, a thread or a child could not write its counts, so all are lower bounds"),
            (self.has_left_handler, "a signal handler did not return, so the counts of what it may have interrupted are lower bounds"),
            (self.may_have_migrated, "it has threads and switches stacks, so functions that may have changed threads are inferred"),
            (self.is_inconsistent && !is_explained, "some counts do not add up, and are marked inferred; a signal handler or a raw clone may have disturbed them"),
        ]
        .into_iter()
        .filter_map(|(applies, warning)| applies.then_some(warning))
    }

    fn judge(
        &self,
        module: &Module,
        mapped: &MappedFunction,
        solution: Solution,
    ) -> FunctionProfile {
        let Solution { mut counts, is_consistent, has_abnormal_exit } = solution;
        let has_open_loop = |counts: &Counts| {
            !is_consistent
                || counts.loops.iter().any(|loop_counts| loop_counts.unfinished != Some(0))
        };
        let left_running = module.words(Ending::LeftRunning);
        let may_have_migrated = self.may_have_migrated
            && !module.map.switches_stacks
            && !mapped.counters.abnormal_exits.is_empty();
        let has_run = solve::has_run(mapped, &module.total);

        if solve::has_run(mapped, module.words(Ending::Killed)) {
            solve::mark_interrupted(mapped, &mut counts, Reason::Killed, true);
        } else if self.has_lost_counts {
            solve::mark_interrupted(mapped, &mut counts, Reason::LostCounts, true);
        } else if self.has_left_handler && has_run {
            let loops_too = has_open_loop(&counts);
            solve::mark_interrupted(mapped, &mut counts, Reason::SignalHandler, loops_too);
        } else if solve::has_run(mapped, left_running) {
            let loops_too = has_open_loop(&solve::solve(mapped, left_running).counts);
            solve::mark_interrupted(mapped, &mut counts, Reason::LeftRunning, loops_too);
        } else if self.has_abnormal_exit && has_run {
            let blocks = mapped.counters.after_tail_call.iter();
            counts.mark_blocks_inferred(blocks.map(|&block| (block, Reason::TailCall)));
        }
        if !is_consistent && counts.quality == Quality::Exact {
            counts.degrade(Quality::Inferred(Reason::Unbalanced));
        }
        if may_have_migrated && has_run {
            counts.degrade(Quality::Inferred(Reason::Fibers));
        }
        FunctionProfile {
            function: mapped.function.clone(),
            loops: mapped.loops.clone(),
            imbalances: solve::imbalances(mapped, &counts, has_abnormal_exit),
            counts: Some(counts),
            estimate: None,
        }
    }
}
