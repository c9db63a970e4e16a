//! Sums sample profiles.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use super::{Flags, Function, Samples, Symbol, contexts};
use crate::sum::some_functions;
use crate::{Source, name_hash};

pub fn add(sum: &mut u64, count: u64, weight: u64) {
    *sum = sum.saturating_add(count.saturating_mul(weight));
}

impl Function {
    pub fn add(&mut self, other: Self, weight: u64) {
        add(&mut self.total, other.total, weight);
        add(&mut self.head, other.head, weight);
        self.checksum = self.checksum.or(other.checksum);
        self.attributes |= other.attributes;
        for (at, line) in other.lines {
            let own = self.lines.entry(at).or_default();
            add(&mut own.count, line.count, weight);
            for (callee, count) in line.calls {
                add(own.calls.entry(callee).or_default(), count, weight);
            }
        }
        for (at, tables) in other.virtual_tables {
            let own = self.virtual_tables.entry(at).or_default();
            tables.into_iter().for_each(|it| add(own.entry(it.0).or_default(), it.1, weight));
        }
        for (at, callees) in other.inlinees {
            callees.into_iter().for_each(|(name, it)| self.inlinee(at, name).add(it, weight));
        }
    }
}

impl Flags {
    fn include(&mut self, other: Self) {
        self.has_hashed_names |= other.has_hashed_names;
        self.has_unique_suffixes |= other.has_unique_suffixes;
        self.is_partial |= other.is_partial;
        self.has_flow_sensitive_discriminators |= other.has_flow_sensitive_discriminators;
        self.is_preinlined |= other.is_preinlined;
    }
}

/// Functions that can be summed as they are.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    name: Symbol,
    is_hashed: bool,
    checksum: Option<u64>,
}

#[derive(Default)]
pub struct Totals {
    /// All but the functions.
    rest: Samples,
    /// Each with the first input that has it.
    functions: BTreeMap<Key, (Source, Function)>,
}

impl Totals {
    pub fn add(&mut self, mut profile: Samples, weight: u64, source: Source) {
        let is_hashed = profile.flags.has_hashed_names;
        for (name, function) in take(&mut profile.functions) {
            let key = Key { name, is_hashed, checksum: function.checksum };
            self.add_function(key, function, weight, source);
        }
        self.include(profile);
    }

    pub fn absorb(&mut self, other: Self) {
        self.include(other.rest);
        for (key, (source, function)) in other.functions {
            self.add_function(key, function, 1, source);
        }
    }

    fn include(&mut self, rest: Samples) {
        self.rest.flags.include(rest.flags);
        self.rest.symbol_list.extend(rest.symbol_list);
    }

    fn add_function(&mut self, key: Key, function: Function, weight: u64, source: Source) {
        match self.functions.entry(key) {
            Entry::Vacant(place) if weight == 1 => _ = place.insert((source, function)),
            entry => {
                let (first, own) = entry.or_insert((source, Function::default()));
                *first = source.min(*first);
                own.add(function, weight);
            }
        }
    }

    /// If one input has only hashes for names, so has the sum.
    pub fn finish(mut self, warnings: &mut Vec<String>) -> Samples {
        if self.rest.flags.has_hashed_names {
            self.hash_names();
        }
        let mut totals: Vec<_> = self.functions.into_iter().collect();
        totals.sort_by(|(a, of_a), (b, of_b)| (&a.name, of_a.0).cmp(&(&b.name, of_b.0)));
        let mut clashes = BTreeSet::new();
        totals.dedup_by(|(key, _), (kept, _)| {
            clashes.extend((key.name == kept.name).then(|| key.name.clone()));
            key.name == kept.name
        });
        warnings.extend(clashes.first().map(|first| {
            let functions = some_functions(first, clashes.len());
            format!(
                "{functions} changed between the inputs; only the first form's samples are kept"
            )
        }));
        let functions = totals.into_iter().map(|(key, (_, function))| (key.name, function));
        Samples { functions: functions.collect(), ..self.rest }
    }

    fn hash_names(&mut self) {
        for (mut key, (source, mut function)) in take(&mut self.functions) {
            if !key.is_hashed {
                self.rest.flags.has_unique_suffixes |= key.name.contains(Samples::UNIQUE_SUFFIX);
                key = Key { name: contexts::rename(&key.name, hashed), is_hashed: true, ..key };
                hash_callees(&mut function);
            }
            self.add_function(key, function, 1, source);
        }
    }
}

fn hashed(name: &str) -> Symbol {
    name_hash(name).to_string().into()
}

fn hash_callees(function: &mut Function) {
    fn hash_keys<T>(map: &mut BTreeMap<Symbol, T>) {
        *map = take(map).into_iter().map(|(name, it)| (hashed(&name), it)).collect();
    }
    function.lines.values_mut().for_each(|line| hash_keys(&mut line.calls));
    function.virtual_tables.values_mut().for_each(hash_keys);
    for callees in function.inlinees.values_mut() {
        hash_keys(callees);
        callees.values_mut().for_each(hash_callees);
    }
}
