//! Sums sample profiles.

use super::{Function, Samples};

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

impl Samples {
    pub(crate) fn add(&mut self, other: Self, weight: u64) {
        for (name, function) in other.functions {
            self.functions.entry(name).or_default().add(function, weight);
        }
    }

    pub(crate) fn finish(self, _warnings: &mut Vec<String>) -> Self {
        self
    }
}
