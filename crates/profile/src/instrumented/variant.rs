//! The flags in the upper half of a profile's version word.

use crate::{Error, Position};

const LOOP_ENTRIES: u64 = 1 << 55;
const IR: u64 = 1 << 56;
const CONTEXT_SENSITIVE: u64 = 1 << 57;
const ENTRY_FIRST: u64 = 1 << 58;
const DEBUG_INFO_CORRELATION: u64 = 1 << 59;
const BYTE_COVERAGE: u64 = 1 << 60;
const ENTRY_ONLY: u64 = 1 << 61;
const HEAP: u64 = 1 << 62;
const TEMPORAL: u64 = 1 << 63;
const UNKNOWN: u64 = LOOP_ENTRIES - (1 << 32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    pub is_ir: bool,
    /// Some records may be from `-fcs-profile-generate`.
    pub is_context_sensitive: bool,
    /// An IR profile whose first counters are entry counts.
    pub is_entry_first: bool,
    pub counts_loop_entries: bool,
    /// The file also had a heap profile, which is not read.
    pub has_heap_profile: bool,
    /// The file also had the order of first calls, which is not read.
    pub has_traces: bool,
}

impl Variant {
    /// Also returns the version. `at` is the word's offset.
    pub(crate) fn from_word(word: u64, at: usize) -> Result<(u32, Self), Error> {
        let has = |flag| word & flag != 0;
        let position = Position::Byte(at);
        if has(ENTRY_ONLY) {
            return Err(coverage_only(position, "function-entry"));
        } else if has(BYTE_COVERAGE) {
            return Err(coverage_only(position, "single-byte"));
        } else if has(DEBUG_INFO_CORRELATION) {
            return Err(needs_correlation(position, "debug-info"));
        } else if has(UNKNOWN) {
            let message = format!("the variant {:#x} is unknown to llheat", word >> 32);
            return Err(Error::refused(position, message, CONVERT));
        }
        let variant = Self {
            is_ir: has(IR),
            is_context_sensitive: has(CONTEXT_SENSITIVE),
            is_entry_first: has(ENTRY_FIRST),
            counts_loop_entries: has(LOOP_ENTRIES),
            has_heap_profile: has(HEAP),
            has_traces: has(TEMPORAL),
        };
        Ok((word as u32, variant))
    }

    /// Without the flags of parts that are not read.
    pub(crate) fn to_word(self, version: u32) -> u64 {
        let flags = [
            (self.is_ir, IR),
            (self.is_context_sensitive, CONTEXT_SENSITIVE),
            (self.is_entry_first, ENTRY_FIRST),
            (self.counts_loop_entries, LOOP_ENTRIES),
        ];
        flags.iter().filter(|flag| flag.0).fold(version.into(), |word, flag| word | flag.1)
    }

    /// Whether counters stand in the same places.
    pub(crate) fn counts_like(self, other: Self) -> bool {
        let places = |it: Self| (it.is_ir, it.is_entry_first, it.counts_loop_entries);
        places(self) == places(other)
    }

    pub(crate) fn include(&mut self, other: Self) {
        self.is_ir |= other.is_ir;
        self.is_context_sensitive |= other.is_context_sensitive;
        self.is_entry_first |= other.is_entry_first;
        self.counts_loop_entries |= other.counts_loop_entries;
        self.has_heap_profile |= other.has_heap_profile;
        self.has_traces |= other.has_traces;
    }

    pub(crate) fn unread_parts(self) -> impl Iterator<Item = &'static str> {
        [(self.has_heap_profile, "heap profiles (MemProf)"), (self.has_traces, "temporal traces")]
            .into_iter()
            .filter_map(|(has, part)| has.then_some(part))
    }
}

pub const CONVERT: &str =
    "convert it with `llvm-profdata merge --text` of the LLVM that made it, and give llheat that";

pub fn coverage_only(position: Position, sort: &str) -> Error {
    Error::refused(
        position,
        format!("this is a {sort} coverage profile, which holds no counts"),
        "build with plain -fprofile-generate or -fprofile-instr-generate, or use `llheat run`",
    )
}

pub fn needs_correlation(position: Position, sort: &str) -> Error {
    Error::refused(
        position,
        format!("this profile was made for {sort} correlation: its counters have no names"),
        "merge it with llvm-profdata's --debug-info or --binary-file, and give llheat the result",
    )
}
