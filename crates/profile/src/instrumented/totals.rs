//! Sums the records of instrumented profiles.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Instrumented, MAX_COUNT, Record, hashes, local_names};
use crate::sum::some_functions;
use crate::{Name, Source};

/// Records that can be summed. Those that differ only in `shape` are kept apart to the end, so
/// that which of them wins does not depend on the order of the work.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    name: Name,
    hash: u64,
    shape: (usize, usize, bool),
}

struct Total {
    record: Record,
    first_source: Source,
    lost_values: bool,
}

#[derive(Default)]
pub struct Totals {
    /// All but the records.
    rest: Instrumented,
    records: FxHashMap<Key, Total>,
}

impl Totals {
    pub fn add(&mut self, mut profile: Instrumented, weight: u64, source: Source) {
        let records = std::mem::take(&mut profile.records);
        let is_ir = profile.variant.is_ir;
        self.include(profile);
        for mut record in records {
            if weight != 1 && !record.is_mark() {
                let scale = |count: &mut u64| *count = count.saturating_mul(weight).min(MAX_COUNT);
                record.counters.iter_mut().for_each(scale);
                record.values.scale(weight);
            }
            let key = Key {
                name: record.name.clone(),
                hash: if is_ir { record.hash } else { hashes::short_hash(record.hash) },
                shape: (record.counters.len(), record.bitmap.len(), record.is_mark()),
            };
            self.add_total(key, Total { record, first_source: source, lost_values: false });
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.include(other.rest);
        other.records.into_iter().for_each(|(key, total)| self.add_total(key, total));
    }

    fn include(&mut self, rest: Instrumented) {
        self.rest.variant.include(rest.variant);
        self.rest.build_ids.extend(rest.build_ids);
        self.rest.virtual_tables.extend(rest.virtual_tables);
    }

    fn add_total(&mut self, key: Key, total: Total) {
        match self.records.entry(key) {
            Entry::Occupied(known) => known.into_mut().add(total),
            Entry::Vacant(place) => _ = place.insert(total),
        }
    }

    pub fn finish(
        self,
        name: impl Fn(Source) -> String,
        warnings: &mut Vec<String>,
    ) -> Instrumented {
        let mut totals: Vec<(Key, Total)> = self.records.into_iter().collect();
        totals.sort_unstable_by(|(a, of_a), (b, of_b)| {
            (&a.name, a.hash, of_a.first_source, a.shape).cmp(&(
                &b.name,
                b.hash,
                of_b.first_source,
                b.shape,
            ))
        });
        let mut clashes = Vec::new();
        totals.dedup_by(|(key, lost), (kept_key, kept)| {
            let is_clash = (&key.name, key.hash) == (&kept_key.name, kept_key.hash);
            clashes
                .extend(is_clash.then(|| (key.name.clone(), kept.first_source, lost.first_source)));
            is_clash
        });
        if let Some((function, kept, lost)) = clashes.first() {
            let count = clashes.iter().map(|clash| &clash.0).collect::<BTreeSet<_>>().len();
            warnings.push(format!(
                "counts of {} are left out: {} gives it the same hash as {} does, but other counters",
                some_functions(function, count),
                name(*lost),
                name(*kept),
            ));
        }
        let mut warn = |test: fn(&Total) -> bool, what: &str| {
            let mut found = totals.iter().filter(|it| test(&it.1));
            if let Some((first, _)) = found.next() {
                warnings.push(format!("{} {what}", some_functions(&first.name, 1 + found.count())));
            }
        };
        warn(|it| it.lost_values, "lost value profiles, whose sites differ between the inputs");
        warn(
            |it| it.record.counters.contains(&MAX_COUNT),
            "reached the largest count that a profile can hold, and stopped there",
        );
        let records = totals.into_iter().map(|it| it.1.record).collect();
        let sum = Instrumented { records, ..self.rest };
        local_names::join_twins(&sum).unwrap_or(sum)
    }
}

impl Total {
    fn add(&mut self, other: Self) {
        let (own, new) = (&mut self.record, other.record);
        // A whole front-end hash serves every compiler, and a shortened one only the newest.
        own.hash = own.hash.max(new.hash);
        if own.is_mark() {
            own.counters[0] = own.counters[0].max(new.counters[0]);
        } else {
            for (own, new) in own.counters.iter_mut().zip(new.counters) {
                *own = own.saturating_add(new).min(MAX_COUNT);
            }
        }
        own.bitmap.iter_mut().zip(new.bitmap).for_each(|(own, new)| *own |= new);
        self.lost_values |= !own.values.add(new.values) || other.lost_values;
        self.first_source = self.first_source.min(other.first_source);
    }
}
