//! Takes out what would be counted twice.
//!
//! A profile has one record for an inline function, and every module that defines the function
//! gets all of it. A build folder may also hold one module in several files.

use std::hash::{Hash, Hasher};

use llheat_ir::{Attributes, Function, Linkage, Module, Name};
use llheat_model::{MatchStats, MismatchKind, Quality, Reason, file_name};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::encoding::Bias;
use crate::matching::Definition;
use crate::program::SolvedUnit;

pub fn external_symbols(module: &Module) -> impl Iterator<Item = &Name> {
    module
        .functions
        .iter()
        .filter(|function| function.linkage == Linkage::External)
        .map(|function| &function.symbol)
}

/// Orders the copies of a function: one with a profile is best, and then an unoptimised one.
fn preference(function: &Function) -> impl Ord + use<> {
    let is_optimised = function.attributes.contains(Attributes::LOCAL_UNNAMED_ADDR);
    (
        function.entry_count.is_some(),
        !is_optimised,
        function.linkage != Linkage::AvailableExternally,
        function.entry_count,
    )
}

/// Keeps one module of each source file: one with a profile, and unoptimised, if there is one.
pub fn drop_repeated_modules(modules: &mut Vec<Module>) {
    modules.sort_by_cached_key(|module| {
        std::cmp::Reverse(module.functions.iter().map(preference).max())
    });
    let mut by_hash: FxHashMap<u64, Vec<&Module>> = FxHashMap::default();
    // Each module's source, with the external functions that the modules kept for it define.
    let mut defined: FxHashMap<_, FxHashSet<&Name>> = FxHashMap::default();
    let is_new = modules.iter().map(|module| {
        let alike = by_hash.entry(module_hash(module)).or_default();
        let of_source = defined.entry((&module.source_name, module.files.first())).or_default();
        let is_recompiled = module.source_name.is_some()
            && external_symbols(module).any(|symbol| of_source.contains(symbol));
        if is_recompiled || alike.contains(&module) {
            return false;
        }
        alike.push(module);
        of_source.extend(external_symbols(module));
        true
    });
    let mut is_new = is_new.collect::<Vec<bool>>().into_iter();
    modules.retain(|_| is_new.next() == Some(true));
}

/// A cheap hash, so that whole modules are compared only when they are likely to be equal.
fn module_hash(module: &Module) -> u64 {
    let mut hasher = FxHasher::default();
    module.source_name.hash(&mut hasher);
    module.declarations.iter().for_each(|declaration| declaration.symbol.hash(&mut hasher));
    for Function { symbol, entry_count, blocks, .. } in &module.functions {
        (symbol, entry_count, blocks.len()).hash(&mut hasher);
    }
    hasher.finish()
}

/// Removes weak functions that the linker replaced. They never ran, but have the profile of their
/// replacement.
fn drop_replaced(modules: &mut [Module]) {
    let is_weak = |function: &Function| function.linkage == Linkage::Interposable;
    if !modules.iter().flat_map(|module| &module.functions).any(is_weak) {
        return;
    }
    let strong: FxHashSet<Name> = modules.iter().flat_map(external_symbols).cloned().collect();
    for module in modules {
        module
            .functions
            .retain(|function| !(is_weak(function) && strong.contains(&function.symbol)));
    }
}

/// Keeps one copy of each inline or weak function. Returns those whose copies had different profiles.
pub fn drop_inline_copies(modules: &mut [Module]) -> FxHashSet<Name> {
    drop_replaced(modules);
    let is_copy = |function: &Function| {
        matches!(
            function.linkage,
            Linkage::Inline | Linkage::AvailableExternally | Linkage::Interposable
        )
    };
    let functions = || {
        modules
            .iter()
            .enumerate()
            .flat_map(|(at, module)| module.functions.iter().map(move |module| (at, module)))
    };
    let mut best: FxHashMap<&Name, (usize, &Function)> = FxHashMap::default();
    let mut shared = FxHashSet::default();
    for (at, function) in functions().filter(|(_, function)| function.linkage != Linkage::Local) {
        let (definition, chosen) = best.entry(&function.symbol).or_insert((at, function));
        if is_copy(function)
            && function.entry_count.zip(chosen.entry_count).is_some_and(|(a, b)| a != b)
        {
            shared.insert(function.symbol.clone());
        }
        if preference(function) > preference(chosen) {
            (*definition, *chosen) = (at, function);
        }
    }
    let definitions: FxHashMap<Name, usize> =
        best.into_iter().map(|(symbol, (definition, _))| (symbol.clone(), definition)).collect();
    for (at, module) in modules.iter_mut().enumerate() {
        module
            .functions
            .retain(|function| !is_copy(function) || definitions[&function.symbol] == at);
    }
    shared
}

/// The front end's profile names a static by its file's base name, so statics of one name in
/// `x/u.c` and `y/u.c` share a record. Marks them as inferred, and returns one's name.
pub fn mark_colliding_statics(units: &mut [SolvedUnit]) -> Option<Name> {
    let mut same_name: FxHashMap<_, Vec<(usize, usize)>> = FxHashMap::default();
    for (at, unit) in units
        .iter()
        .enumerate()
        .filter(|(_, unit)| unit.encoding.bias == Bias::PlusOne || !unit.encoding.is_established)
    {
        let Some(source) = unit.source_name.as_deref().map(file_name) else { continue };
        for (number, Function { symbol, linkage, entry_count, .. }) in
            unit.functions.iter().map(|profile| &profile.function).enumerate()
        {
            if *linkage == Linkage::Local && entry_count.is_some_and(|count| count > 0) {
                same_name.entry((source, symbol, entry_count)).or_default().push((at, number));
            }
        }
    }
    let colliding: Vec<(usize, usize)> =
        same_name.into_values().filter(|ids| ids.len() > 1).flatten().collect();
    for &(at, number) in &colliding {
        units[at].functions[number].degrade(Quality::Inferred(Reason::SharedRecord));
    }
    colliding.iter().map(|&(at, number)| units[at].functions[number].function.symbol.clone()).min()
}

/// For each program of one profile, lists the functions that have the same counts in another. Such
/// a function has one record, so each program has been given the sum.
pub fn shared_functions(programs: &[Vec<Definition>]) -> Vec<Vec<Name>> {
    let key = |&(source, function): &Definition| {
        let source = (function.linkage == Linkage::Local).then(|| file_name(source).to_owned());
        let entries = function.entry_count.filter(|&entries| entries > 0)?;
        let weights =
            function.blocks.iter().filter_map(|block| block.terminator.weights.as_deref());
        Some((
            source,
            function.symbol.clone(),
            entries,
            weights.flat_map(|weights| weights.values.clone()).collect::<Vec<u64>>(),
        ))
    };
    let keys: Vec<FxHashSet<_>> =
        programs.iter().map(|all| all.iter().filter_map(key).collect()).collect();
    let mut owners: FxHashMap<_, usize> = FxHashMap::default();
    keys.iter().flatten().for_each(|key| *owners.entry(key).or_default() += 1);
    let shared = keys.iter().map(|keys| {
        let mut symbols: Vec<Name> =
            keys.iter().filter(|key| owners[key] > 1).map(|key| key.1.clone()).collect();
        symbols.sort_unstable();
        symbols
    });
    shared.collect()
}

/// Removes the functions that the linker discarded, which have no record in the profile.
pub fn drop_unlinked(modules: &mut [Module], stats: &MatchStats) {
    let missing = stats.mismatches.iter().filter(|mismatch| mismatch.kind == MismatchKind::Missing);
    let missing: FxHashSet<&Name> = missing.map(|mismatch| &mismatch.symbol).collect();
    for module in modules {
        module.functions.retain(|function| {
            function.entry_count.is_some() || !missing.contains(&function.symbol)
        });
    }
}
