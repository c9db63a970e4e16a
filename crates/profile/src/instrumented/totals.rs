//! Sums the records of instrumented profiles.

use rustc_hash::FxHashMap;

use super::{Instrumented, MAX_COUNT, Record, Variant, hashes, local_names};
use crate::sum::some_functions;
use crate::{Name, Source};

/// Records that can be summed. Those that differ only in `shape` are kept apart to the end, so
/// that which of them wins does not depend on the order of the work.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    name_hash: u64,
    hash: u64,
    shape: (usize, usize, bool),
}

struct Total {
    key: Key,
    record: Record,
    first_source: Source,
    lost_values: bool,
}

#[derive(Default)]
pub struct Totals {
    /// All but the records.
    rest: Instrumented,
    /// In the order that they first came in.
    totals: Vec<Total>,
    places: FxHashMap<Key, usize>,
    /// Each run of a program has its records in the same order, so the next most likely goes here.
    next_place: usize,
}

impl Totals {
    pub fn add(&mut self, mut profile: Instrumented, weight: u64, source: Source) {
        let records = std::mem::take(&mut profile.records);
        let is_ir = profile.variant.contains(Variant::IR);
        self.include(profile);
        for mut record in records {
            if weight != 1 && !record.is_mark() {
                let scale = |count: &mut u64| *count = count.saturating_mul(weight).min(MAX_COUNT);
                record.counters.iter_mut().for_each(scale);
                record.values.scale(weight);
            }
            let key = Key {
                name_hash: record.name.md5(),
                hash: if is_ir { record.hash } else { hashes::short_hash(record.hash) },
                shape: (record.counters.len(), record.bitmap.len(), record.is_mark()),
            };
            self.add_total(Total { key, record, first_source: source, lost_values: false });
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.include(other.rest);
        other.totals.into_iter().for_each(|total| self.add_total(total));
    }

    fn include(&mut self, rest: Instrumented) {
        self.rest.variant |= rest.variant;
        self.rest.build_ids.extend(rest.build_ids);
        self.rest.virtual_tables.extend(rest.virtual_tables);
    }

    fn add_total(&mut self, total: Total) {
        let place = match self.totals.get(self.next_place) {
            Some(next) if next.key == total.key => self.next_place,
            _ => *self.places.entry(total.key).or_insert(self.totals.len()),
        };
        self.next_place = place + 1;
        match self.totals.get_mut(place) {
            Some(known) => known.add(total),
            None => self.totals.push(total),
        }
    }

    pub fn finish(
        self,
        name: impl Fn(Source) -> String,
        warnings: &mut Vec<String>,
    ) -> Instrumented {
        let mut totals = self.totals;
        totals.sort_unstable_by(|a, b| a.order().cmp(&b.order()));
        warnings.extend(drop_clashes(&mut totals, name));
        let mut warn = |test: fn(&Total) -> bool, what: &str| {
            let mut found = totals.iter().filter(|it| test(it));
            if let Some(first) = found.next() {
                let functions = some_functions(&first.record.name, 1 + found.count());
                warnings.push(format!("{functions} {what}"));
            }
        };
        warn(|it| it.lost_values, "lost value profiles, whose sites differ between the inputs");
        warn(
            |it| it.record.counters.contains(&MAX_COUNT),
            "reached the largest count that a profile can hold, and stopped there",
        );
        let records = totals.into_iter().map(|it| it.record).collect();
        let sum = Instrumented { records, ..self.rest };
        local_names::join_twins(&sum).unwrap_or(sum)
    }
}

/// Keeps the first of the sorted totals that have one name and hash. Returns a warning.
fn drop_clashes(totals: &mut Vec<Total>, name: impl Fn(Source) -> String) -> Option<String> {
    let mut clashes: Vec<(Name, Source, Source)> = Vec::new();
    totals.dedup_by(|lost, kept| {
        let is_clash = lost.record.name == kept.record.name && lost.key.hash == kept.key.hash;
        if is_clash {
            clashes.push((kept.record.name.clone(), kept.first_source, lost.first_source));
        }
        is_clash
    });
    let (function, kept, lost) = clashes.first()?;
    Some(format!(
        "counts of {} are left out: {} gives it the same hash as {} does, but other counters",
        some_functions(function, clashes.chunk_by(|a, b| a.0 == b.0).count()),
        name(*lost),
        name(*kept),
    ))
}

impl Total {
    fn order(&self) -> impl Ord + '_ {
        (&self.record.name, self.key.hash, self.first_source, self.key.shape)
    }

    fn add(&mut self, other: Self) {
        let (own, new) = (&mut self.record, other.record);
        // A whole front-end hash serves every compiler, and a shortened one only the newest.
        own.hash = own.hash.max(new.hash);
        if own.is_mark() {
            own.counters[0] = own.counters[0].max(new.counters[0]);
        } else if new.counters.iter().fold(0, |any, count| any | count) != 0 {
            // Most functions never run, and the test above is far cheaper than this.
            for (own, new) in own.counters.iter_mut().zip(new.counters) {
                *own = own.saturating_add(new).min(MAX_COUNT);
            }
        }
        own.bitmap.iter_mut().zip(new.bitmap).for_each(|(own, new)| *own |= new);
        self.lost_values |= !own.values.add(new.values) || other.lost_values;
        self.first_source = self.first_source.min(other.first_source);
    }
}
