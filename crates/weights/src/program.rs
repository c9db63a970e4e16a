//! Solves the modules of each program, and then judges what depends on the whole program.

use std::path::Path;

use llheat_ir::{Callees, Declaration, Module, Name, SourceFile};
use llheat_model::{
    CompileUnit, Diagnostic, FunctionProfile, MAX_PATH_BYTES, ProfileUse, Program, Programs,
    Quality, Reason, SourcePath, Summary, resolve_path,
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::call_graph::NonLocalExit;
use crate::encoding::WeightEncoding;
use crate::inlined::RepeatedWeights;
use crate::limits::{self, Limit};
use crate::{duplicates, function, hazards, non_local_exits, rust, simplified};

/// IR does not say which headers are the system's, so these folders are taken for that.
const SYSTEM_FOLDERS: [&str; 5] =
    ["/usr/include/", "/usr/lib/", "/usr/local/include/", "/rustc/", "/Library/Developer/"];

/// The modules of one program.
pub struct ProgramModules {
    pub name: String,
    pub modules: Vec<Module>,
    /// Present if llheat ran the compiler that applied the profile.
    pub profile_use: Option<ProfileUse>,
}

pub fn has_main(modules: &[Module]) -> bool {
    modules.iter().flat_map(duplicates::external_symbols).any(|symbol| symbol == "main")
}

/// A function that two modules define, which shows that they are not one program.
pub fn duplicate_symbol<'a>(modules: impl IntoIterator<Item = &'a Module>) -> Option<&'a str> {
    let mut seen: FxHashSet<&Name> = FxHashSet::default();
    modules
        .into_iter()
        .flat_map(duplicates::external_symbols)
        .find(|&symbol| !seen.insert(symbol))
        .map(Name::as_str)
}

/// A module whose functions have been solved, each by itself.
pub(crate) struct SolvedUnit {
    pub source_name: Option<String>,
    pub encoding: WeightEncoding,
    pub callees: Callees,
    pub functions: Vec<FunctionProfile>,
    pub files: Vec<SourcePath>,
    pub declarations: Vec<Declaration>,
    pub has_destructors: bool,
    summary: Option<Summary>,
    /// The limits that were met, each with the function that met it.
    limits: Vec<(Limit, Name)>,
}

pub(crate) struct SolvedProgram {
    name: String,
    pub units: Vec<SolvedUnit>,
    pub profile_use: Option<ProfileUse>,
    pub warnings: Vec<String>,
}

/// Solves each program. Those without a `main` come first in the result; the order is otherwise
/// kept.
pub fn programs(mut all: Vec<ProgramModules>) -> Programs {
    // What has no `main` is a library, whose exits and throws matter to the others.
    all.sort_by_cached_key(|program| has_main(&program.modules));
    let libraries = all.partition_point(|program| !has_main(&program.modules));
    let mut library_exits: FxHashMap<Name, NonLocalExit> = FxHashMap::default();
    let mut solved = Vec::new();
    for ProgramModules { name, modules, profile_use } in all {
        let mut warnings = Vec::new();
        let mut units = solve(modules, profile_use.as_ref(), &mut warnings);
        let exits = non_local_exits::mark(&mut units, &library_exits);
        warnings.extend(exit_warning(&exits));
        if solved.len() < libraries {
            library_exits.extend(exits);
        }
        warnings.extend(caveats(&units).map(String::from));
        solved.push(SolvedProgram { name, units, profile_use, warnings });
    }
    hazards::mark(&mut solved, libraries);

    let mut found = Programs::default();
    for SolvedProgram { name, units, profile_use, warnings } in solved {
        found
            .warnings
            .extend(warnings.into_iter().map(|warning| Diagnostic::warning(warning).about(&name)));
        found
            .warnings
            .extend(profile_use.as_ref().and_then(|used| used.match_stats.warning(&name)));
        let units = (0..).zip(units).map(|(identity, unit)| CompileUnit {
            identity,
            files: unit.files,
            functions: unit.functions,
            source_name: unit.source_name,
            declarations: unit.declarations,
            summary: unit.summary,
            ..CompileUnit::default()
        });
        found.programs.push(Program { name, units: units.collect(), profile_use });
    }
    found
}

fn solve(
    mut modules: Vec<Module>,
    profile_use: Option<&ProfileUse>,
    warnings: &mut Vec<String>,
) -> Vec<SolvedUnit> {
    let in_rust = profile_use.filter(|profile_use| profile_use.is_rust());
    match profile_use {
        None => {
            duplicates::drop_repeated_modules(&mut modules);
            warnings.extend(duplicate_symbol(&modules).map(|symbol| {
                format!("two modules define {symbol}; if its subfolders are programs of their own, pass --suite")
            }));
        }
        Some(profile_use) => warnings.extend(profile_use.shared.first().map(|symbol| {
            format!("functions such as {symbol} have one record for several programs, and are inferred; give each program its own profile")
        })),
    }
    in_rust
        .iter()
        .for_each(|profile_use| duplicates::drop_unlinked(&mut modules, &profile_use.match_stats));
    let encodings: Vec<WeightEncoding> =
        modules.par_iter().map(|module| WeightEncoding::new(module, profile_use)).collect();
    let mut shared = duplicates::drop_inline_copies(&mut modules);
    shared.extend(profile_use.iter().flat_map(|profile_use| profile_use.shared.iter().cloned()));
    let units = modules.into_par_iter().zip(encodings);
    let mut units: Vec<SolvedUnit> =
        units.map(|(module, encoding)| solve_module(module, encoding, &shared)).collect();

    warnings.extend(limits::warnings(units.iter().flat_map(|unit| &unit.limits)));
    warnings.extend(duplicates::mark_colliding_statics(&mut units).map(|symbol| {
        format!("statics such as {symbol} share one profile record with namesakes in files of the same base name, and are inferred")
    }));
    if let Some(profile_use) = in_rust {
        rust::refine_loops(&mut units, &profile_use.own_sources);
    } else if profile_use.is_some_and(|profile_use| profile_use.is_simplified) {
        let functions = units.par_iter_mut().flat_map(|unit| &mut unit.functions);
        functions
            .filter(|profile| !profile.loops.list.is_empty())
            .for_each(simplified::refine_loops);
    }
    units
}

fn exit_warning(exits: &FxHashMap<Name, NonLocalExit>) -> Option<String> {
    // A name such as `exit` says more than a mangled one.
    let callees = exits.values().map(|(_, callee)| callee);
    let culprit = callees
        .filter(|callee| {
            !callee.is_empty() && !callee.starts_with("_Z") && !callee.starts_with("_R")
        })
        .min();
    let culprit = culprit.map(|callee| format!(" of {callee}")).unwrap_or_default();
    (!exits.is_empty()).then(|| {
        format!("a call{culprit} did not simply return, so the functions that it may have cut short are inferred")
    })
}

fn caveats(units: &[SolvedUnit]) -> impl Iterator<Item = &'static str> + use<> {
    let profiled = || {
        units.iter().filter(|unit| unit.functions.iter().any(|profile| profile.counts.is_some()))
    };
    [
        (profiled().next().is_none(), "there is no profile, so all is estimated; count it with `llheat run`, or compile it with -fprofile-instr-use=FILE"),
        (profiled().any(|unit| unit.encoding.is_sampled), "the profile is sampled, so its counts are inferred, and are samples rather than runs"),
        (profiled().any(|unit| unit.encoding.is_simplified && !unit.encoding.is_sampled), "the code was simplified and partly inlined before it was counted, so its counts are inferred, and a function's entries lack the calls that were inlined; a build without optimisation gives exact ones"),
        (profiled().any(|unit| unit.encoding.is_optimised), "the IR is optimised, so its counts are inferred and its loops may not be those of the source; emit it at -O0 or with -Xclang -disable-llvm-passes"),
    ]
    .into_iter()
    .filter_map(|(applies, caveat)| applies.then_some(caveat))
}

fn solve_module(module: Module, encoding: WeightEncoding, shared: &FxHashSet<Name>) -> SolvedUnit {
    let callees = Callees::new(&module);
    let files =
        module.files.iter().map(|file| source_path(file, module.source_name.as_deref())).collect();
    let summary = Summary::of(&module);
    let repeated = RepeatedWeights::new(&module);
    let solved = module.functions.into_par_iter().map(|function| {
        let (mut profile, limits) = function::solve(function, encoding, &repeated, &callees);
        if shared.contains(&profile.function.symbol) {
            profile.degrade(Quality::Inferred(Reason::SharedRecord));
        }
        (profile, limits)
    });
    let (functions, limits): (Vec<FunctionProfile>, Vec<Vec<Limit>>) = solved.unzip();
    let limits = functions.iter().zip(limits).flat_map(|(profile, limits)| {
        limits.into_iter().map(|limit| (limit, profile.function.symbol.clone()))
    });
    SolvedUnit {
        limits: limits.collect(),
        functions,
        source_name: module.source_name,
        encoding,
        callees,
        files,
        declarations: module.declarations,
        has_destructors: module.has_destructors,
        summary,
    }
}

fn source_path(file: &SourceFile, source_name: Option<&str>) -> SourcePath {
    let directory = Path::new(&file.directory);
    let path = resolve_path(&directory.join(&file.name));
    let source_name = source_name.filter(|name| name.len() <= MAX_PATH_BYTES);
    let is_main = source_name.is_some_and(|name| resolve_path(&directory.join(name)) == path);
    let path = path.to_string_lossy().into_owned();
    SourcePath {
        is_main,
        checksum: file.checksum,
        is_system: !is_main && SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)),
        path,
        ..SourcePath::default()
    }
}
