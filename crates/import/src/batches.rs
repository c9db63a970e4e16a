//! Decides which profile goes with which of a build's sources.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use llheat_driver::project::{Project, Target};
use llheat_driver::rerun::Rerun;
use llheat_model::text::first_and_more;
use llheat_model::{Diagnostic, Diagnostics, Progress};
use wildmatch::WildMatch;

use super::Request;
use super::owners::{Owners, beside, by_name, has_ending};

/// Profiles to sum, and what the sum is applied to.
pub struct Batch {
    pub profiles: Vec<PathBuf>,
    pub entries: BTreeSet<usize>,
    /// Empty if the build does not say what it links.
    pub executables: Vec<Target>,
}

pub fn plan(
    project: &Project,
    request: &Request,
    diagnostics: &mut Diagnostics,
    warnings: &mut Vec<String>,
    progress: &dyn Progress,
) -> Result<Vec<Batch>, Diagnostic> {
    let executables = chosen(project, request.programs)?;
    let all = chosen(project, &[])?;
    let owners = Owners::new(&all);
    let mut named = by_name(request.profiles, &owners, diagnostics);
    let own_profiles = |target: &Target| match request.profiles[..] {
        [] => beside(target, &owners),
        _ => named.remove(&*target.output).unwrap_or_default(),
    };
    let own: Vec<Vec<PathBuf>> = executables.iter().map(own_profiles).collect();
    if own.iter().any(|profiles| !profiles.is_empty()) {
        return Ok(one_for_each(executables, own, warnings));
    }
    let entries: BTreeSet<usize> = if request.programs.is_empty() {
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
    if request.profiles.is_empty() {
        unnamed(project, entries, &executables, diagnostics, progress)
    } else {
        Ok(vec![Batch { profiles: request.profiles.into(), entries, executables }])
    }
}

/// `own` has the profiles of each executable.
fn one_for_each(
    executables: Vec<Target>,
    own: Vec<Vec<PathBuf>>,
    warnings: &mut Vec<String>,
) -> Vec<Batch> {
    let (without, with): (Vec<_>, Vec<_>) =
        executables.into_iter().zip(own).partition(|(_, profiles)| profiles.is_empty());
    warnings.extend(without.first().map(|(first, _)| match without.len() - 1 {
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
    with.into_iter().map(batch).collect()
}

pub fn name_of(target: &Target) -> String {
    target.output.file_name().unwrap_or_default().to_string_lossy().into()
}

fn chosen(project: &Project, names: &[String]) -> Result<Vec<Target>, Diagnostic> {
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
        return Err(Diagnostic::error(format!("the build has no executable {name}"), help));
    }
    Ok(executables()
        .filter(|it| names.is_empty() || names.iter().any(|name| is_named(it, name)))
        .cloned()
        .collect())
}

/// The profiles in the build's flags, else the raw ones that its programs left in its folder.
fn unnamed(
    project: &Project,
    entries: BTreeSet<usize>,
    executables: &[Target],
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Result<Vec<Batch>, Diagnostic> {
    let mut configured: BTreeMap<PathBuf, BTreeSet<usize>> = BTreeMap::new();
    for &at in &entries {
        if let Some(profile) = Rerun::configured_profile(&project.entries[at]) {
            configured.entry(profile).or_default().insert(at);
        }
    }
    let batch = |(profile, entries)| {
        let executables =
            executables.iter().filter(|it| !it.all.is_disjoint(&entries)).cloned().collect();
        Batch { profiles: vec![profile], entries, executables }
    };
    if !configured.is_empty() {
        return Ok(configured.into_iter().map(batch).collect());
    }
    let mut profiles = llheat_load::files_below(&project.folder, diagnostics);
    profiles.retain(|file| has_ending(file, "profraw"));
    let Some(names) = first_and_more(profiles.iter().map(|path| path.display())) else {
        return Err(Diagnostic::error(
            format!("{} has no profile, and its flags name none", project.folder.display()),
            "name one with --profile, or put TARGET.profdata beside each executable",
        ));
    };
    progress.note(&format!("taking {names}"));
    Ok(vec![Batch { profiles, entries, executables: executables.into() }])
}
