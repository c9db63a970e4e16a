//! The two spellings of a local function's name in IR profiles: `a.c:f`, and since LLVM 18 `a.c;f`.
//!
//! A newer compiler tries the old spelling if the new one is missing. An older one knows only its
//! own, and would drop the function's counts without a word.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Instrumented, Totals, ValueKind, Variant};
use crate::{Name, Source};

pub const LLVM_WITH_SEMICOLONS: u32 = 18;

/// `None` unless the name has the new spelling.
fn with_colon(name: &Name) -> Option<Name> {
    let at = name.separator().filter(|&at| name.bytes()[at] == b';')?;
    let mut bytes = name.bytes().to_vec();
    bytes[at] = b':';
    Some(Name::new(bytes))
}

/// Each name in the new spelling, and its old one.
fn spellings(profile: &Instrumented) -> impl Iterator<Item = (&Name, Name)> {
    let records = profile.records.iter().filter(|_| profile.variant.contains(Variant::IR));
    records.filter_map(|record| Some((&record.name, with_colon(&record.name)?)))
}

pub fn has_semicolons(profile: &Instrumented) -> bool {
    spellings(profile).next().is_some()
}

/// `None` if the profile suits that LLVM as it is.
pub fn for_llvm(profile: &Instrumented, llvm: u32) -> Option<Instrumented> {
    if llvm >= LLVM_WITH_SEMICOLONS {
        return None;
    }
    rename(profile, spellings(profile).map(|(new, old)| (new.md5(), old)).collect())
}

/// Sums a function that came in both spellings, under the new one. `None` if there is none.
pub fn join_twins(profile: &Instrumented) -> Option<Instrumented> {
    let present: FxHashSet<&Name> = profile.records.iter().map(|record| &record.name).collect();
    let twins = spellings(profile).filter(|(_, old)| present.contains(old));
    rename(profile, twins.map(|(new, old)| (old.md5(), new.clone())).collect())
}

fn rename(profile: &Instrumented, by_hash: FxHashMap<u64, Name>) -> Option<Instrumented> {
    if by_hash.is_empty() {
        return None;
    }
    let mut renamed = profile.clone();
    for record in &mut renamed.records {
        record.name = by_hash.get(&record.name.md5()).unwrap_or(&record.name).clone();
        record.values.rename(ValueKind::CallTarget, |hash| by_hash.get(&hash).map(Name::md5));
    }
    let mut totals = Totals::default();
    totals.add(renamed, 1, Source(0));
    // Twins of one hash have the same counters, and all else has been said.
    Some(totals.finish(|_| String::new(), &mut Vec::new()))
}
