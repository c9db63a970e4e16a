//! Tells how much of a profile a compiler applied.
//!
//! A compiler drops a record that does not match silently, so the profile is compared with the IR.

use std::borrow::Cow;
use std::cmp::Reverse;

use llheat_ir::{Attributes, Function, Linkage, Module, Name};
use llheat_model::{MatchStats, Mismatch, MismatchKind, file_name};
use llheat_profile::{Profile, name_hash};
use rustc_hash::{FxHashMap, FxHashSet};

/// The name of a module's source file, and a function that the module defines.
pub type Definition<'a> = (&'a str, &'a Function);

pub fn definitions(module: &Module) -> impl Iterator<Item = Definition<'_>> {
    module
        .functions
        .iter()
        .map(|function| (module.source_name.as_deref().unwrap_or_default(), function))
}

/// A profile's records, by symbol.
#[derive(Default)]
pub struct ProfileRecords<'a> {
    list: Vec<Record<'a>>,
    by_symbol: FxHashMap<Cow<'a, str>, Vec<usize>>,
    has_hashed_names: bool,
    is_sampled: bool,
    total: Option<u64>,
}

struct Record<'a> {
    symbol: Cow<'a, str>,
    /// The file of a static function.
    file: Option<Cow<'a, str>>,
    counters: &'a [u64],
    sum: u64,
}

fn sum(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

impl<'a> ProfileRecords<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let mut records = Self::default();
        match profile {
            Profile::Instrumented(profile) => {
                let counted = profile
                    .records
                    .iter()
                    .filter(|record| !record.is_mark() && !profile.is_after_inlining(record));
                records.list.extend(counted.map(|record| Record {
                    symbol: record.name.symbol(),
                    file: record.name.file(),
                    counters: &record.counters,
                    sum: sum(record.counters.iter().copied()),
                }));
            }
            Profile::Samples(profile) => {
                (records.is_sampled, records.has_hashed_names) =
                    (true, profile.flags.has_hashed_names);
                records.list.extend(profile.functions.iter().map(|(context, function)| {
                    let innermost = context.rsplit(" @ ").next().unwrap_or(context);
                    Record {
                        symbol: innermost.trim_matches(['[', ']']).into(),
                        file: None,
                        counters: &[],
                        sum: function.total,
                    }
                }));
            }
        }
        for (at, record) in records.list.iter().enumerate() {
            records.by_symbol.entry(record.symbol.clone()).or_default().push(at);
        }
        Self { total: Some(sum(records.list.iter().map(|record| record.sum))), ..records }
    }

    /// The indices of the records that have the function's name, whatever their hash.
    fn named(&self, (source, function): Definition) -> Vec<usize> {
        let symbol = function.symbol.trim_start_matches('\u{1}');
        let hashed = self.has_hashed_names.then(|| name_hash(symbol).to_string());
        let all =
            self.by_symbol.get(hashed.as_deref().unwrap_or(symbol)).into_iter().flatten().copied();
        let is_of_file = |at: &usize| {
            self.list[*at].file.as_deref().is_none_or(|file| file_name(file) == file_name(source))
        };
        let found: Vec<usize> = all.filter(is_of_file).collect();
        let has_path = |at: &usize| self.list[*at].file.as_deref() == Some(source);
        if found.iter().any(has_path) {
            found.into_iter().filter(has_path).collect()
        } else {
            found
        }
    }

    pub fn has(&self, defined: Definition) -> bool {
        !self.named(defined).is_empty()
    }

    /// Picks the records that the compiler applied to a function. The IR keeps no hash, so among
    /// several of one name it is the one whose counters show in the weights.
    fn applied_to(&self, function: &Function, named: Vec<usize>) -> Vec<usize> {
        if self.is_sampled || named.len() < 2 {
            return named;
        }
        let weights =
            function.blocks.iter().filter_map(|block| block.terminator.weights.as_deref());
        let weights = weights.flat_map(|weights| {
            weights.values.iter().copied().chain([sum(weights.values.iter().copied())])
        });
        let shown: FxHashSet<u64> = weights
            .flat_map(|weight| [weight, weight.saturating_sub(1)])
            .chain(function.entry_count)
            .collect();
        let likeness = |&at: &usize| {
            let counters = self.list[at].counters;
            let seen = counters.iter().filter(|counter| shown.contains(counter)).count();
            (Reverse(counters.len() - seen), self.list[at].sum)
        };
        named.into_iter().max_by_key(likeness).into_iter().collect()
    }

    /// Returns the statistics of each program that shares the profile. A record that none of them
    /// matched is lost to each.
    pub fn match_stats(&self, programs: &[Vec<Definition>]) -> Vec<MatchStats> {
        let functions: Vec<_> = programs.iter().map(|all| distinct(all)).collect();
        let mut is_accounted = vec![false; self.list.len()];
        for &(source, function) in
            functions.iter().flatten().filter(|definition| definition.1.entry_count.is_some())
        {
            let applied = self.applied_to(function, self.named((source, function)));
            applied.into_iter().for_each(|at| is_accounted[at] = true);
        }
        let stats_of = |functions: &Vec<Definition>| {
            let mut stats = MatchStats { total: self.total, ..MatchStats::default() };
            for &(source, function) in functions {
                if function.entry_count.is_some() {
                    stats.matched += 1;
                    continue;
                }
                let named = self.named((source, function));
                let is_missing =
                    named.is_empty() && !function.attributes.contains(Attributes::HASH_MISMATCH);
                let kind =
                    if is_missing { MismatchKind::Missing } else { MismatchKind::Mismatched };
                let unclaimed =
                    named.into_iter().filter(|&at| !std::mem::replace(&mut is_accounted[at], true));
                let lost = sum(unclaimed.map(|at| self.list[at].sum));
                stats.mismatches.push(Mismatch { symbol: function.symbol.clone(), kind, lost });
            }
            stats
        };
        let all_stats: Vec<MatchStats> = functions.iter().map(stats_of).collect();
        let unused = self
            .list
            .iter()
            .zip(is_accounted)
            .filter(|(record, is_accounted)| !is_accounted && record.sum > 0);
        let unused: Vec<Mismatch> = unused
            .map(|(record, _)| Mismatch {
                symbol: Name::from(&*record.symbol),
                kind: MismatchKind::Unused,
                lost: record.sum,
            })
            .collect();
        let with_unused = |stats: MatchStats| {
            MatchStats::new(stats.matched, [stats.mismatches, unused.clone()].concat(), stats.total)
        };
        all_stats.into_iter().map(with_unused).collect()
    }
}

/// One copy of each function that a profile could have, and one with counts if there is one.
fn distinct<'a>(all: &[Definition<'a>]) -> Vec<Definition<'a>> {
    const GENERATED: [&str; 6] =
        ["__cxx_global_", "_GLOBAL__", "__clang_", "__tls_init", "_ZTW", "_ZTh"];
    let is_expected = |function: &Function| {
        function.linkage != Linkage::AvailableExternally
            && !GENERATED.iter().any(|start| function.symbol.starts_with(start))
    };
    let mut all: Vec<_> = all
        .iter()
        .copied()
        .filter(|(_, function)| function.entry_count.is_some() || is_expected(function))
        .collect();
    all.sort_by_key(|(_, function)| function.entry_count.is_none());
    let mut seen = FxHashSet::default();
    all.retain(|(_, function)| function.linkage == Linkage::Local || seen.insert(&function.symbol));
    all
}
