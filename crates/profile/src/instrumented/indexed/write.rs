//! Writes an indexed profile that a given LLVM accepts.

use super::{MAGIC, NEWEST_LLVM, since, version_for};
use crate::bytes::Put;
use crate::instrumented::Variant;
use crate::instrumented::{
    Instrumented, Record, ValueKind, build_ids, hashes, local_names, names, summarize,
};
use crate::{OLDEST_LLVM, Summary, Unwritable};

/// The first LLVM that can place counters at loop entries.
const LLVM_WITH_LOOP_ENTRIES: u32 = 20;

struct Writer<'a> {
    profile: &'a Instrumented,
    version: u32,
    out: Vec<u8>,
}

/// The records of one name must be together, as they are in a sum.
pub fn write(
    profile: &Instrumented,
    llvm: u32,
    warnings: &mut Vec<String>,
) -> Result<Vec<u8>, Unwritable> {
    if profile.variant.contains(Variant::LOOP_ENTRIES) && llvm < LLVM_WITH_LOOP_ENTRIES {
        return Err(Unwritable {
            message: format!("LLVM {llvm} cannot apply a profile with counters at loop entries"),
            help: "write it for LLVM 20 or later, or count without -pgo-instrument-loop-entries",
        });
    }
    warnings.extend(losses(profile, llvm));
    let respelled = local_names::for_llvm(profile, llvm);
    let profile = respelled.as_ref().unwrap_or(profile);
    let mut writer = Writer { profile, version: version_for(llvm), out: MAGIC.to_vec() };
    writer.write();
    Ok(writer.out)
}

pub fn oldest_llvm(profile: &Instrumented) -> u32 {
    let first = match () {
        () if profile.variant.contains(Variant::LOOP_ENTRIES) => LLVM_WITH_LOOP_ENTRIES,
        () if local_names::has_semicolons(profile) => local_names::LLVM_WITH_SEMICOLONS,
        () => OLDEST_LLVM,
    };
    (first..NEWEST_LLVM).find(|&llvm| losses(profile, llvm).is_empty()).unwrap_or(NEWEST_LLVM)
}

fn losses(profile: &Instrumented, llvm: u32) -> Vec<String> {
    let version = version_for(llvm);
    let mut losses = Vec::new();
    if version < since::BITMAPS && profile.records.iter().any(|it| !it.bitmap.is_empty()) {
        losses.push(format!("MC/DC bitmaps are left out, since LLVM {llvm} has none"));
    }
    let has_tables = |record: &Record| !record.values[ValueKind::VirtualTable].is_empty();
    if version < since::VIRTUAL_TABLES && profile.records.iter().any(has_tables) {
        losses.push(format!("vtable profiles are left out, since LLVM {llvm} has none"));
    }
    let shortened = hashes::count_shortened(profile);
    if version < since::SHORT_HASHES && shortened > 0 {
        losses.push(format!(
            "the profile seems to be from clang 22 or later, which shortens hashes; if so, \
             clang {llvm} will fail to match up to {shortened} of its functions"
        ));
    }
    losses
}

impl Writer<'_> {
    fn write(&mut self) {
        self.out.put_u64(self.profile.variant.to_word(self.version));
        // An unused word, and the code for MD5.
        self.out.extend([0; 16]);
        let [index, _, ids, _, tables] = [
            since::OLDEST,
            since::HEAP_PROFILE,
            since::BUILD_IDS,
            since::TRACES,
            since::VIRTUAL_TABLES,
        ]
        .map(|first| self.reserve_offset(first));

        self.summaries();
        let index_words = self.buckets();
        self.begin_part(index);
        index_words.into_iter().for_each(|word| self.out.put_u64(word));
        self.sized_part(ids, build_ids::write(&self.profile.build_ids));
        self.sized_part(tables, names::write(&self.profile.virtual_tables));
    }

    /// Where in the header a part's offset goes, if this version has the part.
    fn reserve_offset(&mut self, first_version: u32) -> Option<usize> {
        (self.version >= first_version).then(|| {
            self.out.put_u64(0);
            self.out.len() - 8
        })
    }

    fn begin_part(&mut self, offset_at: Option<usize>) {
        self.out.pad_from(0);
        let start = self.out.len() as u64;
        offset_at.into_iter().for_each(|at| self.out.patch_u64(at, start));
    }

    fn sized_part(&mut self, offset_at: Option<usize>, bytes: Vec<u8>) {
        if offset_at.is_some() {
            self.begin_part(offset_at);
            self.out.put_u64(bytes.len() as u64);
            self.out.extend(bytes);
            self.out.pad_from(0);
        }
    }

    fn hash(&self, record: &Record) -> u64 {
        let is_short =
            !self.profile.variant.contains(Variant::IR) && self.version >= since::SHORT_HASHES;
        if is_short { hashes::short_hash(record.hash) } else { record.hash }
    }

    /// llvm-profdata goes by the bit alone, so it leaves out of the summary a front-end function
    /// whose hash happens to have it. We do too, so that the compiler decides as it does today.
    fn summaries(&mut self) {
        let [before_inlining, after_inlining] = [0, hashes::CONTEXT_BIT].map(|bit| {
            let records = self.profile.records.iter();
            summarize(records.filter(|record| self.hash(record) & hashes::CONTEXT_BIT == bit))
        });
        self.summary(&before_inlining);
        if self.profile.variant.contains(Variant::CONTEXT_SENSITIVE) {
            self.summary(&after_inlining);
        }
    }

    fn summary(&mut self, summary: &Summary) {
        let fields = [
            summary.functions,
            summary.counts,
            summary.max_function_count,
            summary.max_count,
            summary.max_internal_count.unwrap_or(0),
            summary.stored_total(),
        ];
        let sizes = [fields.len() as u64, summary.cutoffs.len() as u64];
        let cutoffs = summary.cutoffs.map(|it| [it.cutoff.into(), it.min_count, it.counts]);
        let words = sizes.iter().chain(&fields).chain(cutoffs.as_flattened());
        words.for_each(|&word| self.out.put_u64(word));
    }

    /// Returns the index: its two sizes, and each bucket's offset.
    fn buckets(&mut self) -> Vec<u64> {
        let mut names: Vec<&[Record]> =
            self.profile.records.chunk_by(|a, b| a.name == b.name).collect();
        let buckets = (names.len() * 4 / 3 + 1).next_power_of_two();
        let bucket_of = |records: &[Record]| records[0].name.md5() as usize & (buckets - 1);
        names.sort_by_key(|records| bucket_of(records));
        let mut offsets = vec![0; buckets];
        for bucket in names.chunk_by(|a, b| bucket_of(a) == bucket_of(b)) {
            offsets[bucket_of(bucket[0])] = self.out.len() as u64;
            self.out.extend((bucket.len() as u16).to_le_bytes());
            bucket.iter().for_each(|records| self.entry(records));
        }
        [buckets as u64, names.len() as u64].into_iter().chain(offsets).collect()
    }

    fn entry(&mut self, records: &[Record]) {
        let name = &records[0].name;
        self.out.put_u64(name.md5());
        self.out.put_u64(name.bytes().len() as u64);
        let size_at = self.out.len();
        self.out.put_u64(0);
        self.out.extend(name.bytes());
        let start = self.out.len();
        records.iter().for_each(|record| self.record(record));
        let size = self.out.len() - start;
        self.out.patch_u64(size_at, size as u64);
    }

    fn record(&mut self, record: &Record) {
        self.out.put_u64(self.hash(record));
        self.out.put_u64(record.counters.len() as u64);
        record.counters.iter().for_each(|&count| self.out.put_u64(count));
        if self.version >= since::BITMAPS {
            self.out.put_u64(record.bitmap.len() as u64);
            record.bitmap.iter().for_each(|&byte| self.out.put_u64(byte.into()));
        }
        let kinds = match self.version >= since::VIRTUAL_TABLES {
            true => &ValueKind::ALL[..],
            false => &[ValueKind::CallTarget, ValueKind::MemorySize],
        };
        record.values.write(kinds, &mut self.out);
    }
}
