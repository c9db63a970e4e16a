//! Solves the counts of a recording's imported programs.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use llheat_count::recording::Imported;
use llheat_ir::Detail;
use llheat_model::{CompileUnit, Diagnostics, Program};
use llheat_weights::ProgramModules;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

pub fn add(
    imported: &[Imported],
    detail: Detail,
    programs: &mut Vec<Program>,
    diagnostics: &mut Diagnostics,
) {
    let read = |program: &Imported| {
        // A loop is traced to the user's line through the calls.
        let needs_calls = program.profile_use.is_rust() && detail == Detail::Blocks;
        let modules = program.modules(if needs_calls { Detail::Calls } else { detail })?;
        Ok(ProgramModules {
            name: program.name.clone(),
            modules,
            profile_use: Some(program.profile_use.clone()),
        })
    };
    let read: Vec<Result<ProgramModules, llheat_count::recording::Error>> =
        imported.par_iter().map(read).collect();
    let read = read.into_iter().filter_map(|modules| diagnostics.ok(modules));
    let solved = llheat_weights::programs(read.collect());
    for mut program in solved.programs {
        program
            .units
            .iter_mut()
            .for_each(|unit| unit.identity = FxBuildHasher.hash_one(source_of(unit)));
        match programs.iter_mut().find(|other| is_same_build(other, &program)) {
            Some(other) => absorb(other, program),
            None => {
                let names = (2..).map(|number| format!("{} ({number})", program.name));
                let mut names = [program.name.clone()].into_iter().chain(names);
                let name = names.find(|name| programs.iter().all(|other| other.name != *name));
                programs.push(Program { name: name.unwrap_or_default(), ..program });
            }
        }
    }
    diagnostics.extend(solved.warnings.once_for_all_subjects());
}

/// The folder that it was built in is left out, as another machine has another.
fn source_of(unit: &CompileUnit) -> (&str, Vec<(&str, usize)>) {
    let functions = unit
        .functions
        .iter()
        .map(|profile| (profile.function.symbol.as_str(), profile.function.blocks.len()));
    (llheat_model::file_name(unit.source_name.as_deref().unwrap_or_default()), functions.collect())
}

fn is_same_build(ours: &Program, theirs: &Program) -> bool {
    let units =
        |program: &Program| program.units.iter().map(|unit| unit.identity).collect::<BTreeSet<_>>();
    ours.profile_use.is_some() && ours.name == theirs.name && units(ours) == units(theirs)
}

/// Copies of a function are summed when rows are made.
fn absorb(sum: &mut Program, more: Program) {
    let lost =
        |program: &Program| program.profile_use.as_ref().and_then(|it| it.match_stats.lost());
    if lost(&more) > lost(sum) {
        sum.profile_use = more.profile_use;
    }
    sum.units.extend(more.units);
    // Neither profile's thresholds are those of the sum.
    sum.units.iter_mut().for_each(|unit| unit.summary = None);
}
