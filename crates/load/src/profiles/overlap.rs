//! Keeps a merged profile from being added to the profiles that it was made of.
//!
//! LLVM's formats do not say where counts came from, so this goes by kinds, dates and totals.

use std::collections::HashSet;
use std::path::Path;

use llheat_model::{Diagnostic, Diagnostics};
use llheat_profile::{Format, Profile};
use rayon::prelude::*;

use super::sum::{Origin, Reader, Weighted};
use crate::Kind;

pub fn drop_sums(files: &mut Vec<Weighted>, output: Option<&Path>, diagnostics: &mut Diagnostics) {
    let has_content =
        |file: &Weighted| file.file.identity.metadata().is_ok_and(|found| found.len() > 0);
    let raw = files.iter().find(|file| file.origin() == Origin::FoundRaw && has_content(file));
    if let Some(raw) = raw.map(|raw| raw.file.name()) {
        for merged in files.extract_if(.., |file| file.origin() == Origin::FoundMerged) {
            diagnostics.warn(format!(
                "{} is left out, since it may have been merged from raw profiles such as {raw}; name it to have it summed too",
                merged.file.name()
            ));
        }
    }
    let output = output.and_then(|path| path.canonicalize().ok());
    let is_raw = |file: &Weighted| file.file.kind == Kind::Profile(Format::Raw);
    let raw_folders: HashSet<_> =
        files.iter().copied().filter(is_raw).map(|raw| raw.file.identity.parent()).collect();
    let is_suspect = |file: &Weighted| {
        // The shell names a sum together with its parts, as in `merge runs/*`.
        let is_beside_raw = || {
            raw_folders.contains(&file.file.identity.parent()) && !is_raw(file) && file.weight == 1
        };
        file.origin() == Origin::FoundMerged
            || Some(&file.file.identity) == output.as_ref()
            || is_beside_raw()
    };
    // A sum is younger than its parts, so the oldest file is never one.
    let mut by_age: Vec<_> = files.iter().copied().enumerate().collect();
    if files.iter().any(is_suspect) {
        by_age.sort_by_cached_key(|(_, file)| (file.file.modified(), is_suspect(file)));
    }
    by_age
        .truncate(by_age.iter().rposition(|(_, file)| is_suspect(file)).map_or(0, |last| last + 1));
    if by_age.len() < 3 {
        return;
    }
    let read = |reader: &mut Reader, (_, file): &(usize, Weighted)| {
        reader.read(file.file).ok().flatten().map_or(0, |profile| fingerprint(&profile))
    };
    let fingerprints: Vec<u64> = by_age.par_iter().map_init(Reader::default, read).collect();
    let (mut older, mut older_files, mut sums) = (0u64, 0, Vec::new());
    for ((at, file), fingerprint) in by_age.into_iter().zip(fingerprints) {
        // Two runs of one program often have the same counts, so one equal file proves nothing.
        if is_suspect(&file) && older_files > 1 && fingerprint == older && older != 0 {
            diagnostics.warn(format!(
                "{} is left out, since it is the sum of the inputs that are older than it",
                file.file.name()
            ));
            sums.push(at);
        } else {
            (older, older_files) = (older.wrapping_add(fingerprint), older_files + 1);
        }
    }
    sums.sort_unstable();
    sums.into_iter().rev().for_each(|at| _ = files.remove(at));
}

/// Fails if the output is added to, and so is an older run beside it, which it may hold already.
pub fn check_output(files: &[Weighted], output: Option<&Path>) -> Result<(), Diagnostic> {
    let output = output.and_then(|path| path.canonicalize().ok());
    let Some(sum) = files.iter().find(|file| Some(&file.file.identity) == output.as_ref()) else {
        return Ok(());
    };
    // Jobs that each add their one run may well overtake each other.
    let older = files.iter().filter(|_| files.len() > 2).find(|part| {
        part.file.kind == Kind::Profile(Format::Raw)
            && part.file.identity.parent() == sum.file.identity.parent()
            && part.file.modified() < sum.file.modified()
    });
    older.map_or(Ok(()), |part| {
        Err(Diagnostic::error(
            format!("{} may hold the counts of {} already", sum.file.name(), part.file.name()),
            "leave the output out of the inputs, or add one profile to it at a time",
        ))
    })
}

/// That of a sum is the sum of those of its parts.
fn fingerprint(profile: &Profile) -> u64 {
    match profile {
        Profile::Instrumented(profile) => {
            let weighted = profile.records.iter().flat_map(|record| {
                let weights =
                    (0u64..).map(|at| (record.hash ^ at).wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1);
                record
                    .counters
                    .iter()
                    .zip(weights)
                    .map(|(count, weight)| count.wrapping_mul(weight))
            });
            weighted.fold(0, u64::wrapping_add)
        }
        Profile::Samples(profile) => {
            profile.functions.values().map(|function| function.total).fold(0, u64::wrapping_add)
        }
    }
}
