//! Writes the extended binary form. Nothing is compressed, since LLVM may be built without zlib.

use std::collections::{BTreeMap, BTreeSet};

use super::{EXTENDED_MAGIC, TABLE_ENTRY_BYTES, VERSION, flag, section};
use crate::bytes::Put;
use crate::name_hash;
use crate::sample::contexts::{self, Frame};
use crate::sample::{Function, LLVM_WITH_CONTEXT_TABLE, Location, Samples, Symbol};

struct Writer<'a> {
    profile: &'a Samples,
    /// Sorted, so that a context comes just before those of its callees.
    functions: Vec<(Vec<Frame<'a>>, &'a Function)>,
    /// Sorted.
    names: Vec<&'a str>,
    has_contexts: bool,
    with_virtual_tables: bool,
    llvm: u32,
}

/// A section's kind, flags and bytes.
struct Section(u64, u64, Vec<u8>);

fn flags(set: &[(bool, u64)]) -> u64 {
    set.iter().filter(|flag| flag.0).map(|flag| flag.1).sum()
}

fn put_location(out: &mut Vec<u8>, at: Location) {
    out.put_varint(at.offset.into());
    out.put_varint(at.discriminator.into());
}

pub fn write(profile: &Samples, llvm: u32, with_virtual_tables: bool) -> Vec<u8> {
    let writer = Writer::new(profile, llvm, with_virtual_tables);
    let [offsets, functions] = writer.functions();
    let mut sections = vec![writer.summary(), writer.names()];
    sections.extend(writer.has_contexts.then(|| writer.contexts()));
    sections.extend([offsets, functions, writer.symbol_list(), writer.metadata()]);

    let mut out = Vec::new();
    out.put_varint(EXTENDED_MAGIC);
    out.put_varint(VERSION);
    out.put_u64(sections.len() as u64);
    let mut offset = out.len() + sections.len() * TABLE_ENTRY_BYTES;
    for Section(kind, flags, bytes) in &sections {
        let entry = [*kind, *flags, offset as u64, bytes.len() as u64];
        entry.into_iter().for_each(|word| out.put_u64(word));
        offset += bytes.len();
    }
    out.extend(sections.into_iter().flat_map(|section| section.2));
    out
}

impl<'a> Writer<'a> {
    fn new(profile: &'a Samples, llvm: u32, with_virtual_tables: bool) -> Self {
        let mut functions: Vec<_> =
            profile.functions.iter().map(|(name, it)| (contexts::frames(name), it)).collect();
        functions.sort_by(|a, b| a.0.cmp(&b.0));
        let mut names = BTreeSet::new();
        for (frames, function) in &functions {
            names.extend(frames.iter().map(|frame| frame.0));
            function.visit(&mut |it| {
                let targets =
                    it.lines.values().map(|it| &it.calls).chain(it.virtual_tables.values());
                names.extend(targets.flat_map(BTreeMap::keys).map(|name| &**name));
                names.extend(it.each_inlinee().map(|(_, name, _)| &**name));
            });
        }
        let (names, has_contexts) = (names.into_iter().collect(), profile.has_contexts());
        Self { profile, functions, names, has_contexts, with_virtual_tables, llvm }
    }

    fn put_name(&self, out: &mut Vec<u8>, name: &str) {
        out.put_varint(self.names.partition_point(|&known| known < name) as u64);
    }

    fn put_outermost(&self, out: &mut Vec<u8>, index: usize) {
        match self.has_contexts {
            true => out.put_varint(index as u64),
            false => self.put_name(out, self.functions[index].0[0].0),
        }
    }

    fn summary(&self) -> Section {
        let it = self.profile.summary();
        let fields =
            [it.stored_total(), it.max_count, it.max_function_count, it.counts, it.functions];
        let cutoffs = it.cutoffs.map(|it| [it.cutoff.into(), it.min_count, it.counts]);
        let mut out = Vec::new();
        for &number in fields.iter().chain(&[cutoffs.len() as u64]).chain(cutoffs.as_flattened()) {
            out.put_varint(number);
        }
        let own = self.profile.flags;
        let flags = flags(&[
            (own.is_partial, flag::PARTIAL),
            (self.has_contexts, flag::FULL_CONTEXTS),
            (own.has_flow_sensitive_discriminators, flag::FLOW_SENSITIVE),
            (own.is_preinlined, flag::PREINLINED),
            (self.with_virtual_tables, flag::VIRTUAL_TABLES),
        ]);
        Section(section::SUMMARY, flags, out)
    }

    fn names(&self) -> Section {
        let own = self.profile.flags;
        let mut out = Vec::new();
        out.put_varint(self.names.len() as u64);
        for name in &self.names {
            if own.has_hashed_names {
                out.put_u64(name.parse().unwrap_or_else(|_| name_hash(name)));
            } else {
                out.extend(name.bytes().chain([0]));
            }
        }
        let has_suffixes = self.names.iter().any(|name| name.contains(Samples::UNIQUE_SUFFIX));
        let flags = flags(&[
            (own.has_hashed_names, flag::HASHED_NAMES | flag::FIXED_HASHES),
            (own.has_unique_suffixes || has_suffixes, flag::UNIQUE_SUFFIXES),
        ]);
        Section(section::NAMES, flags, out)
    }

    fn contexts(&self) -> Section {
        let mut out = Vec::new();
        out.put_varint(self.functions.len() as u64);
        for (frames, _) in &self.functions {
            out.put_varint(frames.len() as u64);
            for &(name, at) in frames {
                self.put_name(&mut out, name);
                put_location(&mut out, at);
            }
        }
        Section(section::CONTEXTS, 0, out)
    }

    /// The offsets let a compiler load only the functions of its module.
    fn functions(&self) -> [Section; 2] {
        let (mut offsets, mut out) = (Vec::new(), Vec::new());
        offsets.put_varint(self.functions.len() as u64);
        for (index, (_, function)) in self.functions.iter().enumerate() {
            self.put_outermost(&mut offsets, index);
            offsets.put_varint(out.len() as u64);
            out.put_varint(function.head);
            self.put_outermost(&mut out, index);
            self.put_body(&mut out, function);
        }
        let flags = flags(&[(self.has_contexts, flag::ORDERED_OFFSETS)]);
        [Section(section::OFFSETS, flags, offsets), Section(section::FUNCTIONS, 0, out)]
    }

    fn put_body(&self, out: &mut Vec<u8>, function: &Function) {
        out.put_varint(function.total);
        out.put_varint(function.lines.len() as u64);
        for (&at, line) in &function.lines {
            put_location(out, at);
            out.put_varint(line.count);
            self.put_counts(out, &line.calls);
        }
        self.put_inlinees(out, function, |out, inlinee| self.put_body(out, inlinee));
        if self.with_virtual_tables {
            out.put_varint(function.virtual_tables.len() as u64);
            for (&at, tables) in &function.virtual_tables {
                put_location(out, at);
                self.put_counts(out, tables);
            }
        }
    }

    fn put_counts(&self, out: &mut Vec<u8>, counts: &BTreeMap<Symbol, u64>) {
        out.put_varint(counts.len() as u64);
        for (name, &count) in counts {
            self.put_name(out, name);
            out.put_varint(count);
        }
    }

    fn put_inlinees(
        &self,
        out: &mut Vec<u8>,
        caller: &Function,
        put: impl Fn(&mut Vec<u8>, &Function),
    ) {
        out.put_varint(caller.each_inlinee().count() as u64);
        for (at, name, inlinee) in caller.each_inlinee() {
            put_location(out, at);
            self.put_name(out, name);
            put(out, inlinee);
        }
    }

    fn symbol_list(&self) -> Section {
        let bytes = self.profile.symbol_list.iter().flat_map(|name| name.bytes().chain([0]));
        Section(section::SYMBOL_LIST, 0, bytes.collect())
    }

    fn metadata(&self) -> Section {
        let has_attributes = self.has_contexts || self.profile.flags.is_preinlined;
        let flags = flags(&[
            (self.profile.has_probes(), flag::CHECKSUMS),
            (has_attributes, flag::ATTRIBUTES),
        ]);
        let mut out = Vec::new();
        for (index, (_, function)) in self.functions.iter().enumerate().filter(|_| flags != 0) {
            self.put_outermost(&mut out, index);
            self.put_metadata(&mut out, function, flags);
        }
        Section(section::METADATA, flags, out)
    }

    fn put_metadata(&self, out: &mut Vec<u8>, function: &Function, flags: u64) {
        if flags & flag::CHECKSUMS != 0 {
            out.put_varint(function.checksum.unwrap_or(0));
        }
        if flags & flag::ATTRIBUTES != 0 {
            out.put_varint(function.attributes.into());
        }
        if !self.has_contexts && self.llvm >= LLVM_WITH_CONTEXT_TABLE {
            self.put_inlinees(out, function, |out, it| self.put_metadata(out, it, flags));
        }
    }
}
