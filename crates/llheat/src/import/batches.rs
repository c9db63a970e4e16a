//! Decides which profile goes with which of a build's sources.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use llheat_driver::project::{Project, Target};
use llheat_driver::rerun::Rerun;
use wildmatch::WildMatch;

use super::Import;
use crate::failure::{self, Failure};
use crate::inputs::Reader;

const ENDINGS: [&str; 2] = ["profdata", "profraw"];

/// Profiles to sum, and what the sum is applied to.
pub struct Batch {
    pub profiles: Vec<PathBuf>,
    pub entries: BTreeSet<usize>,
    /// Empty if the build does not say what it links.
    pub executables: Vec<Target>,
}

pub fn plan(
    project: &Project,
    arguments: &Import,
    reader: &mut Reader,
    warnings: &mut Vec<String>,
) -> Result<Vec<Batch>, Failure> {
    let executables = chosen(project, &arguments.program)?;
    let all = chosen(project, &[])?;
    let own: Vec<Vec<PathBuf>> = match &arguments.profile[..] {
        [] => executables.iter().map(|target| beside(target, &all)).collect(),
        named => {
            let is_chosen = |(target, _): &(&Target, _)| executables.contains(target);
            all.iter().zip(by_name(named, &all, reader)).filter(is_chosen).map(|it| it.1).collect()
        }
    };
    if own.iter().any(|profiles| !profiles.is_empty()) {
        let without: Vec<&Target> =
            executables.iter().zip(&own).filter(|it| it.1.is_empty()).map(|it| it.0).collect();
        warnings.extend(without.first().map(|first| match without.len() - 1 {
            0 => format!("{} has no profile of its own, and is left out", name_of(first)),
            more => format!(
                "{} and {more} more have no profile of their own, and are left out",
                name_of(first)
            ),
        }));
        let batch = |(target, profiles): (Target, _)| Batch {
            profiles,
            entries: target.all.clone(),
            executables: vec![target],
        };
        return Ok(executables
            .into_iter()
            .zip(own)
            .filter(|it| !it.1.is_empty())
            .map(batch)
            .collect());
    }
    let entries: BTreeSet<usize> = if arguments.program.is_empty() {
        (0..project.entries.len()).collect()
    } else {
        executables.iter().flat_map(|target| &target.all).copied().collect()
    };
    let sharer = all.iter().find(|it| !executables.contains(it) && !it.all.is_disjoint(&entries));
    warnings.extend(sharer.map(|other| {
        format!(
            "{} links some of the same code; if the profile is of its runs too, so are that code's counts",
            name_of(other)
        )
    }));
    if arguments.profile.is_empty() {
        unnamed(project, entries, &executables, reader)
    } else {
        Ok(vec![Batch { profiles: arguments.profile.clone(), entries, executables }])
    }
}

pub fn name_of(target: &Target) -> String {
    target.output.file_name().unwrap_or_default().to_string_lossy().into()
}

fn chosen(project: &Project, names: &[String]) -> Result<Vec<Target>, Failure> {
    let executables = || project.targets.iter().filter(|target| target.is_executable);
    let is_named = |target: &Target, name: &String| {
        WildMatch::new(name).matches(&name_of(target)) || target.output.ends_with(name)
    };
    if let Some(name) = names.iter().find(|name| !executables().any(|it| is_named(it, name))) {
        let known: Vec<String> = executables().take(10).map(name_of).collect();
        let help = match known.join(", ") {
            known if known.is_empty() => {
                "only CMake and Meson say what they link; leave the flag out".into()
            }
            known => format!("it has, for one: {known}"),
        };
        return Err(Failure::new(format!("the build has no executable {name}"), help));
    }
    Ok(executables()
        .filter(|it| names.is_empty() || names.iter().any(|name| is_named(it, name)))
        .cloned()
        .collect())
}

/// As LLVM's test suite leaves them. Where there are both, the indexed one is the raw one's sum.
/// Failing those, the files of a pattern such as `sort-%p.profraw`.
fn beside(target: &Target, executables: &[Target]) -> Vec<PathBuf> {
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
            && owner_of(file, executables).is_some_and(|at| executables[at] == *target)
    };
    files.filter(is_its).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Each executable's profiles, if every file is named for exactly one, as `sort.profraw` and
/// `sort-1234.profraw` are.
fn by_name(named: &[PathBuf], executables: &[Target], reader: &mut Reader) -> Vec<Vec<PathBuf>> {
    let mut own = vec![Vec::new(); executables.len()];
    let below = |path: &PathBuf| {
        if path.is_dir() { profiles_below(path, reader) } else { vec![path.clone()] }
    };
    for file in named.iter().flat_map(below) {
        let Some(owner) = owner_of(&file, executables) else { return Vec::new() };
        own[owner].push(file);
    }
    own
}

/// The one executable that a file is named for.
fn owner_of(file: &Path, executables: &[Target]) -> Option<usize> {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let has_name = |target: &Target| {
        let rest = stem.strip_prefix(&name_of(target));
        rest.is_some_and(|it| {
            it.is_empty() || (it.starts_with(['-', '_', '.']) && !it.contains(char::is_alphabetic))
        })
    };
    let owners: Vec<usize> =
        (0..executables.len()).filter(|&at| has_name(&executables[at])).collect();
    let is_same = |at: &usize| name_of(&executables[*at]) == stem;
    let same: Vec<usize> = owners.iter().copied().filter(is_same).collect();
    match (&owners[..], &same[..]) {
        (&[owner], _) | (_, &[owner]) => Some(owner),
        _ => None,
    }
}

fn has_ending(file: &Path, ending: &str) -> bool {
    file.extension() == Some(OsStr::new(ending))
}

fn profiles_below(folder: &Path, reader: &mut Reader) -> Vec<PathBuf> {
    let mut files = reader.files_below(folder);
    files.retain(|file| crate::profiles::origin_in_folder(file).is_some());
    let summed: BTreeSet<PathBuf> =
        files.iter().filter(|it| has_ending(it, "profdata")).cloned().collect();
    files.retain(|it| {
        !has_ending(it, "profraw") || !summed.contains(&it.with_extension("profdata"))
    });
    files
}

/// The profiles in the build's flags, else the raw ones that its programs left in its folder.
fn unnamed(
    project: &Project,
    entries: BTreeSet<usize>,
    executables: &[Target],
    reader: &mut Reader,
) -> Result<Vec<Batch>, Failure> {
    let profile_of = |at: &usize| Rerun::configured_profile(&project.entries[*at]);
    let configured: BTreeSet<PathBuf> = entries.iter().filter_map(profile_of).collect();
    let batch = |profile: PathBuf| {
        let entries: BTreeSet<usize> = entries
            .iter()
            .copied()
            .filter(|at| profile_of(at).as_ref() == Some(&profile))
            .collect();
        let executables =
            executables.iter().filter(|it| !it.all.is_disjoint(&entries)).cloned().collect();
        Batch { profiles: vec![profile], entries, executables }
    };
    if !configured.is_empty() {
        return Ok(configured.into_iter().map(batch).collect());
    }
    let mut profiles = reader.files_below(&project.folder);
    profiles.retain(|file| has_ending(file, "profraw"));
    let Some(first) = profiles.first() else {
        return Err(Failure::new(
            format!("{} has no profile, and its flags name none", project.folder.display()),
            "name one with --profile, or put TARGET.profdata beside each executable",
        ));
    };
    failure::progress(&match profiles.len() - 1 {
        0 => format!("taking {}", first.display()),
        more => format!("taking {} and {more} more", first.display()),
    });
    Ok(vec![Batch { profiles, entries, executables: executables.into() }])
}
