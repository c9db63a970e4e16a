//! Writes the text form, with the comments that llvm-profdata puts in it.

use std::fmt::Display;

use rustc_hash::FxHashMap;

use super::EXTERNAL;
use crate::instrumented::values::commonest;
use crate::instrumented::{Instrumented, Record, ValueKind, Variant};

struct Writer<'a> {
    names: FxHashMap<u64, &'a [u8]>,
    out: Vec<u8>,
}

pub fn write(profile: &Instrumented) -> Vec<u8> {
    let names = profile.records.iter().map(|it| &it.name).chain(&profile.virtual_tables);
    let names = names.map(|name| (name.md5(), name.bytes())).collect();
    let mut writer = Writer { names, out: Vec::new() };
    let variant = profile.variant;
    let kind = match (variant.contains(Variant::IR), variant.contains(Variant::CONTEXT_SENSITIVE)) {
        (true, true) => ":csir",
        (true, false) => ":ir",
        (false, _) => ":fe",
    };
    writer.line(kind);
    if variant.contains(Variant::ENTRY_FIRST) {
        writer.line(":entry_first");
    }
    if variant.contains(Variant::LOOP_ENTRIES) {
        writer.line(":instrument_loop_entries");
    }
    profile.records.iter().for_each(|record| writer.record(record));
    writer.out
}

impl Writer<'_> {
    fn line(&mut self, text: impl Display) {
        self.out.extend(format!("{text}\n").bytes());
    }

    fn record(&mut self, record: &Record) {
        self.out.extend(record.name.bytes());
        self.line(format_args!("\n# Func Hash:\n{}", record.hash));
        self.line(format_args!("# Num Counters:\n{}\n# Counter Values:", record.counters.len()));
        record.counters.iter().for_each(|count| self.line(count));
        if !record.bitmap.is_empty() {
            let bytes = record.bitmap.len();
            self.line(format_args!("# Num Bitmap Bytes:\n${bytes}\n# Bitmap Byte Values:"));
            record.bitmap.iter().for_each(|byte| self.line(format_args!("{byte:#x}")));
        }
        let kinds = ValueKind::ALL.into_iter().filter(|&kind| !record.values[kind].is_empty());
        if let count @ 1.. = kinds.clone().count() {
            self.line(format_args!("# Num Value Kinds:\n{count}"));
        }
        kinds.for_each(|kind| self.sites(record, kind));
        self.line("");
    }

    fn sites(&mut self, record: &Record, kind: ValueKind) {
        let sites = &record.values[kind];
        self.line(format_args!("# ValueKind:\n{}\n# NumValueSites:\n{}", kind as u8, sites.len()));
        for site in sites.iter().map(|site| commonest(site)) {
            self.line(site.len());
            for it in site {
                match kind {
                    ValueKind::MemorySize => self.out.extend(it.value.to_string().bytes()),
                    _ => self.out.extend(*self.names.get(&it.value).unwrap_or(&EXTERNAL)),
                }
                self.line(format_args!(":{}", it.count));
            }
        }
    }
}
