//! The flags in the upper half of a profile's version word.

use std::ops::RangeInclusive;

use crate::{Error, Position};

const DEBUG_INFO_CORRELATION: u64 = 1 << 59;
const BYTE_COVERAGE: u64 = 1 << 60;
const ENTRY_ONLY: u64 = 1 << 61;
const UNKNOWN: u64 = (1 << 55) - (1 << 32);

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Variant: u64 {
        const LOOP_ENTRIES = 1 << 55;
        const IR = 1 << 56;
        /// Some records may be from `-fcs-profile-generate`.
        const CONTEXT_SENSITIVE = 1 << 57;
        /// An IR profile whose first counters are entry counts.
        const ENTRY_FIRST = 1 << 58;
        /// The file also had a heap profile, which is not read.
        const HEAP = 1 << 62;
        /// The file also had the order of first calls, which is not read.
        const TEMPORAL = 1 << 63;
    }
}

impl Variant {
    /// Also returns the version. `at` is the word's offset, and `format` is in words.
    pub(crate) fn from_word(
        word: u64,
        at: usize,
        format: &str,
        known: RangeInclusive<u32>,
    ) -> Result<(u32, Self), Error> {
        let has = |flag| word & flag != 0;
        let (position, version) = (Position::Byte(at), word as u32);
        if !known.contains(&version) {
            let (first, last) = known.into_inner();
            let message = format!(
                "this is {format} profile of version {version}; llheat reads {first} to {last} (LLVM 13 to 23)"
            );
            return Err(Error::refused(position, message, CONVERT));
        } else if has(ENTRY_ONLY) {
            return Err(coverage_only(position, "function-entry"));
        } else if has(BYTE_COVERAGE) {
            return Err(coverage_only(position, "single-byte"));
        } else if has(DEBUG_INFO_CORRELATION) {
            return Err(needs_correlation(position, "debug-info"));
        } else if has(UNKNOWN) {
            let message = format!("the variant {:#x} is unknown to llheat", word >> 32);
            return Err(Error::refused(position, message, CONVERT));
        }
        Ok((version, Self::from_bits_truncate(word)))
    }

    /// Without the flags of parts that are not read.
    pub(crate) fn to_word(self, version: u32) -> u64 {
        (self - Self::HEAP - Self::TEMPORAL).bits() | u64::from(version)
    }

    /// Whether counters stand in the same places.
    pub(crate) fn counts_like(self, other: Self) -> bool {
        !(self ^ other).intersects(Self::IR | Self::ENTRY_FIRST | Self::LOOP_ENTRIES)
    }

    pub(crate) fn unread_parts(self) -> impl Iterator<Item = &'static str> {
        [(Self::HEAP, "heap profiles (MemProf)"), (Self::TEMPORAL, "temporal traces")]
            .into_iter()
            .filter_map(move |(flag, part)| self.contains(flag).then_some(part))
    }
}

const CONVERT: &str =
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
