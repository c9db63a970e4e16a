//! Decides which profiles are of one program.
//!
//! In a folder, raw profiles with the same functions are runs of one program, and a merged profile
//! stands alone. Files that are named one by one are summed, unless their `main`s differ.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use llheat_model::short_names;
use llheat_profile::instrumented::short_hash;
use llheat_profile::{Kind, Profile, name_hash};
use rayon::prelude::*;

use super::sum::{Origin, Reader, Weighted};

/// What a profile shows of the binary that wrote it.
#[derive(Clone, Copy, Default)]
struct Fingerprint {
    /// A shared library has none.
    main: Option<(Kind, u64)>,
    symbols: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    /// By the hash of `main`.
    Named(Option<u64>),
    /// By the hash of all symbols.
    Runs(Option<u64>),
    /// By its place among the inputs.
    Alone(usize),
}

/// Each program's name, with its files.
pub fn group(inputs: Vec<Weighted>, is_suite: bool) -> Vec<(String, Vec<Weighted>)> {
    let must_look = |input: &Weighted| inputs.len() > 1 && input.origin() != Origin::FoundMerged;
    let look = |reader: &mut Reader, input| must_look(input).then(|| fingerprint(reader, input))?;
    let fingerprints: Vec<Option<Fingerprint>> =
        inputs.par_iter().map_init(Reader::default, look).collect();
    let mut kinds =
        fingerprints.iter().flatten().filter_map(|fingerprint| Some(fingerprint.main?.0));
    // Kinds that do not mix are left for the sum to report.
    let is_one_kind = kinds.next().is_none_or(|first| kinds.all(|kind| kind == first));
    let group_of = |at: usize, input: &Weighted| {
        let Fingerprint { main, symbols } = fingerprints[at].unwrap_or_default();
        match input.origin() {
            Origin::Named if !is_suite => {
                Group::Named(main.filter(|_| is_one_kind).map(|(_, hash)| hash))
            }
            Origin::FoundRaw => Group::Runs(main.map(|_| symbols)),
            Origin::Named | Origin::FoundMerged => Group::Alone(at),
        }
    };
    let mut groups: BTreeMap<Group, Vec<Weighted>> = BTreeMap::new();
    for (at, input) in inputs.into_iter().enumerate() {
        groups.entry(group_of(at, &input)).or_default().push(input);
    }
    join_libraries(&mut groups, Group::Named);
    join_libraries(&mut groups, Group::Runs);
    name_programs(groups.into_values().collect())
}

/// `None` if it cannot be read. The sum says what is wrong with it.
fn fingerprint(reader: &mut Reader, input: &Weighted) -> Option<Fingerprint> {
    let profile = reader.read(input.file).ok()??;
    let Profile::Instrumented(counted) = &profile else { return None };
    let main = counted.records.iter().find(|record| record.name.bytes() == b"main");
    let main = main.filter(|&main| !counted.is_after_inlining(main));
    let symbols = counted.records.iter().map(|record| match record.name.file() {
        // The file's part is spelled differently by each kind of profile and each LLVM.
        Some(_) => name_hash(&*record.name.symbol()),
        None => record.name.md5(),
    });
    Some(Fingerprint {
        main: main.map(|main| (profile.kind(), short_hash(main.hash))),
        symbols: symbols.collect::<BTreeSet<u64>>().into_iter().fold(0, u64::wrapping_add),
    })
}

/// Profiles without a `main` belong to the program beside them, if there is just one.
fn join_libraries(groups: &mut BTreeMap<Group, Vec<Weighted>>, sort: fn(Option<u64>) -> Group) {
    let Some(mut libraries) = groups.remove(&sort(None)) else { return };
    let mut programs = groups.range_mut(sort(Some(0))..=sort(Some(u64::MAX)));
    match (programs.next(), programs.next()) {
        (Some((_, program)), None) => program.append(&mut libraries),
        _ => _ = groups.insert(sort(None), libraries),
    }
}

/// After its first file, or after its folder if no other program's files are there.
fn name_programs(groups: Vec<Vec<Weighted>>) -> Vec<(String, Vec<Weighted>)> {
    let files: Vec<PathBuf> = groups.iter().map(|inputs| inputs[0].file.naming_path()).collect();
    let shorten = |(file, inputs): (&PathBuf, &Vec<Weighted>)| match file.parent() {
        Some(folder) if inputs[0].origin() == Origin::FoundRaw => folder.to_path_buf(),
        _ => file.with_extension(""),
    };
    let short: Vec<PathBuf> = files.iter().zip(&groups).map(shorten).collect();
    let mut uses: HashMap<&Path, usize> = HashMap::new();
    short.iter().for_each(|path| *uses.entry(path).or_default() += 1);
    let paths = files.iter().zip(&short).map(|(file, own)| match uses[own.as_path()] {
        1 => own.to_string_lossy(),
        _ => file.to_string_lossy(),
    });
    let paths: Vec<_> = paths.collect();
    let names = short_names(&paths.iter().map(AsRef::as_ref).collect::<Vec<&str>>());
    let mut programs: Vec<_> = names.into_iter().zip(groups).collect();
    programs.sort_by(|(ours, _), (theirs, _)| ours.cmp(theirs));
    programs
}
