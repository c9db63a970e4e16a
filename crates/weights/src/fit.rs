//! Tells how much of a profile a compiler applied, from the IR that came of it.
//!
//! A compiler drops a record without a word, so the profile and the IR are held side by side.

use std::borrow::Cow;
use std::cmp::Reverse;

use llheat_ir::{Function, Linkage, Module, Name, Traits};
use llheat_model::{MatchStats, Mismatch, MismatchKind, file_name};
use llheat_profile::{Profile, name_hash};
use rustc_hash::{FxHashMap, FxHashSet};

/// A function, after the name of its module's source file.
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
    /// Of a static.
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
                    .filter(|it| !it.is_mark() && !profile.is_after_inlining(it));
                records.list.extend(counted.map(|it| Record {
                    symbol: it.name.symbol(),
                    file: it.name.file(),
                    counters: &it.counters,
                    sum: sum(it.counters.iter().copied()),
                }));
            }
            Profile::Samples(profile) => {
                (records.is_sampled, records.has_hashed_names) =
                    (true, profile.flags.has_hashed_names);
                records.list.extend(profile.functions.iter().map(|(context, it)| {
                    let innermost = context.rsplit(" @ ").next().unwrap_or(context);
                    Record {
                        symbol: innermost.trim_matches(['[', ']']).into(),
                        file: None,
                        counters: &[],
                        sum: it.total,
                    }
                }));
            }
        }
        for (at, record) in records.list.iter().enumerate() {
            records.by_symbol.entry(record.symbol.clone()).or_default().push(at);
        }
        Self { total: Some(sum(records.list.iter().map(|record| record.sum))), ..records }
    }

    /// Those under the function's name, whatever their hash.
    fn named(&self, (source, function): Definition) -> Vec<usize> {
        let symbol = function.symbol.trim_start_matches('\u{1}');
        let hashed = self.has_hashed_names.then(|| name_hash(symbol).to_string());
        let all =
            self.by_symbol.get(hashed.as_deref().unwrap_or(symbol)).into_iter().flatten().copied();
        let is_of_file = |at: &usize| {
            self.list[*at].file.as_deref().is_none_or(|it| file_name(it) == file_name(source))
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

    /// Those that a function with counts was given. The IR keeps no hash, so among namesakes it is
    /// the one whose counters show in its weights.
    fn applied_to(&self, function: &Function, named: Vec<usize>) -> Vec<usize> {
        if self.is_sampled || named.len() < 2 {
            return named;
        }
        let weights =
            function.blocks.iter().filter_map(|block| block.terminator.weights.as_deref());
        let weights = weights
            .flat_map(|it| it.values.iter().copied().chain([sum(it.values.iter().copied())]));
        let shown: FxHashSet<u64> =
            weights.flat_map(|it| [it, it.saturating_sub(1)]).chain(function.entry_count).collect();
        let likeness = |&at: &usize| {
            let counters = self.list[at].counters;
            let seen = counters.iter().filter(|counter| shown.contains(counter)).count();
            (Reverse(counters.len() - seen), self.list[at].sum)
        };
        named.into_iter().max_by_key(likeness).into_iter().collect()
    }

    /// For programs that share the profile. What none of them took is lost to each.
    pub fn match_stats(&self, programs: &[Vec<Definition>]) -> Vec<MatchStats> {
        let functions: Vec<_> = programs.iter().map(|all| distinct(all)).collect();
        let mut is_accounted = vec![false; self.list.len()];
        for &(source, function) in
            functions.iter().flatten().filter(|it| it.1.entry_count.is_some())
        {
            let applied = self.applied_to(function, self.named((source, function)));
            applied.into_iter().for_each(|at| is_accounted[at] = true);
        }
        let fit_of = |functions: &Vec<Definition>| {
            let mut fit = MatchStats { total: self.total, ..MatchStats::default() };
            for &(source, function) in functions {
                if function.entry_count.is_some() {
                    fit.matched += 1;
                    continue;
                }
                let named = self.named((source, function));
                let is_missing =
                    named.is_empty() && !function.traits.contains(Traits::HASH_MISMATCH);
                let kind =
                    if is_missing { MismatchKind::Missing } else { MismatchKind::Mismatched };
                let unclaimed =
                    named.into_iter().filter(|&at| !std::mem::replace(&mut is_accounted[at], true));
                let lost = sum(unclaimed.map(|at| self.list[at].sum));
                fit.mismatches.push(Mismatch { symbol: function.symbol.clone(), kind, lost });
            }
            fit
        };
        let fits: Vec<MatchStats> = functions.iter().map(fit_of).collect();
        let unused = self
            .list
            .iter()
            .zip(is_accounted)
            .filter(|(record, is_accounted)| !is_accounted && record.sum > 0);
        let unused: Vec<Mismatch> = unused
            .map(|(it, _)| Mismatch {
                symbol: Name::from(&*it.symbol),
                kind: MismatchKind::Unused,
                lost: it.sum,
            })
            .collect();
        let with_unused = |fit: MatchStats| {
            MatchStats::new(fit.matched, [fit.mismatches, unused.clone()].concat(), fit.total)
        };
        fits.into_iter().map(with_unused).collect()
    }
}

/// One copy of each function that a profile could have, and one with counts if there is one.
fn distinct<'a>(all: &[Definition<'a>]) -> Vec<Definition<'a>> {
    const GENERATED: [&str; 6] =
        ["__cxx_global_", "_GLOBAL__", "__clang_", "__tls_init", "_ZTW", "_ZTh"];
    let is_expected = |function: &Function| {
        function.linkage != Linkage::Borrowed
            && !GENERATED.iter().any(|it| function.symbol.starts_with(it))
    };
    let mut all: Vec<_> =
        all.iter().copied().filter(|(_, it)| it.entry_count.is_some() || is_expected(it)).collect();
    all.sort_by_key(|(_, function)| function.entry_count.is_none());
    let mut seen = FxHashSet::default();
    all.retain(|(_, it)| it.linkage == Linkage::Local || seen.insert(&it.symbol));
    all
}
