//! Profiles from counters that the compiler placed: front-end and IR.

mod build_ids;
mod hashes;
pub(crate) mod indexed;
mod local_names;
mod names;
pub(crate) mod raw;
pub(crate) mod text;
mod totals;
mod values;
mod variant;

use std::collections::BTreeSet;

pub use hashes::short_hash;
pub(crate) use names::NameCache;
pub(crate) use totals::Totals;
pub use values::{Value, ValueKind, ValueSite, ValueSites};
pub use variant::Variant;

use crate::{Encoding, Name, Summary, Unwritable};

/// Sums stop here, since LLVM keeps the two numbers above it as marks.
pub const MAX_COUNT: u64 = u64::MAX - 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instrumented {
    pub variant: Variant,
    /// In a sum, ordered by name and hash.
    pub records: Vec<Record>,
    /// Of the binaries that ran.
    pub build_ids: BTreeSet<Vec<u8>>,
    /// The names behind the values of [`ValueKind::VirtualTable`].
    pub virtual_tables: BTreeSet<Name>,
}

/// One function's counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub name: Name,
    /// Of its control flow. A compiler applies the record only if it finds the same.
    pub hash: u64,
    /// Never empty.
    pub counters: Vec<u64>,
    /// Which combinations of conditions were seen, for MC/DC coverage.
    pub bitmap: Vec<u8>,
    pub values: ValueSites,
}

impl Record {
    /// Whether it only says "hot" or "warm", as `llvm-profdata --supplement-instr-with-sample`
    /// has it say.
    pub fn is_mark(&self) -> bool {
        self.counters.first().is_some_and(|&first| first > MAX_COUNT)
    }
}

impl Instrumented {
    /// Whether the record is from `-fcs-profile-generate`, which counts again after inlining.
    pub fn is_after_inlining(&self, record: &Record) -> bool {
        self.variant.contains(Variant::IR) && record.hash & hashes::CONTEXT_BIT != 0
    }

    /// `None` in most IR profiles, where only the function's graph could tell.
    pub fn entries(&self, record: &Record) -> Option<u64> {
        let is_first =
            !self.variant.contains(Variant::IR) || self.variant.contains(Variant::ENTRY_FIRST);
        record.counters.first().copied().filter(|_| is_first && !record.is_mark())
    }

    /// Of the records from before inlining, as `llvm-profdata show` gives it.
    pub fn summary(&self) -> Summary {
        summarize(self.records.iter().filter(|record| !self.is_after_inlining(record)))
    }

    /// As `llvm-profdata show --showcs` gives it.
    pub fn summary_after_inlining(&self) -> Summary {
        summarize(self.records.iter().filter(|record| self.is_after_inlining(record)))
    }

    pub(crate) fn encode(
        &self,
        encoding: Encoding,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<u8>, Unwritable> {
        warnings.extend(self.variant.unread_parts().map(|part| format!("{part} are left out")));
        match encoding {
            Encoding::Binary { llvm } => indexed::write(self, llvm, warnings),
            Encoding::Text => Ok(text::write(self)),
        }
    }
}

fn summarize<'a>(records: impl Iterator<Item = &'a Record>) -> Summary {
    let (mut counts, mut functions, mut max_first, mut max_other) = (Vec::new(), 0, 0, 0);
    for record in records.filter(|record| !record.is_mark()) {
        let Some((&first, others)) = record.counters.split_first() else { continue };
        functions += 1;
        max_first = first.max(max_first);
        max_other = others.iter().copied().fold(max_other, u64::max);
        counts.extend(&record.counters);
    }
    Summary {
        functions,
        max_function_count: max_first,
        max_internal_count: Some(max_other),
        ..Summary::of(counts)
    }
}
