//! Tells a profile's format from its first bytes.

use crate::bytes::Cursor;
use crate::{Error, Position, instrumented, sample};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Raw,
    Indexed,
    Text,
    SampleText,
    /// Extended binary, or the plain binary form before it.
    SampleBinary,
    /// A profile that `read` refuses by name.
    Foreign(Foreign),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foreign {
    Heap,
    Contextual,
    CompactSamples,
    Gcov,
}

/// A few kilobytes are enough. Text must be UTF-8 without a byte order mark.
pub fn sniff(head: &[u8]) -> Option<Format> {
    let sample_magic = Cursor::new(head).varint().ok();
    Some(match head {
        _ if instrumented::raw::sniff(head) => Format::Raw,
        _ if head.starts_with(instrumented::indexed::MAGIC) => Format::Indexed,
        _ if head.starts_with(b"\x81rforpm\xFF") => Format::Foreign(Foreign::Heap),
        [b'C', b'T', b'X', b'P', ..] if head.contains(&0) => Format::Foreign(Foreign::Contextual),
        [b'a', b'd', b'c', b'g', ..] if head.contains(&0) => Format::Foreign(Foreign::Gcov),
        _ => match sample_magic {
            Some(sample::binary::EXTENDED_MAGIC | sample::binary::PLAIN_MAGIC) => {
                Format::SampleBinary
            }
            Some(sample::binary::COMPACT_MAGIC) => Format::Foreign(Foreign::CompactSamples),
            _ if sample::text::sniff(head) => Format::SampleText,
            _ if instrumented::text::sniff(head) => Format::Text,
            _ => return None,
        },
    })
}

impl Foreign {
    pub(crate) fn error(self) -> Error {
        const REBUILD: &str = "for counts, build with -fprofile-generate, or use `llheat run`";
        let (what, help) = match self {
            Self::Heap => ("a heap profile (MemProf), which holds no block counts", REBUILD),
            Self::Contextual => ("a contextual profile, which llheat cannot read", REBUILD),
            Self::CompactSamples => (
                "a sample profile in the compact binary form, which llheat cannot read",
                "convert it with `llvm-profdata merge --sample --extbinary` of LLVM 16 or older",
            ),
            Self::Gcov => (
                "a profile in GCC's gcov format, which llheat cannot read",
                "convert an AutoFDO file with `llvm-profdata merge --sample --text`; \
                 for counts, build with clang's -fprofile-generate",
            ),
        };
        Error::refused(Position::Byte(0), format!("this is {what}"), help)
    }
}
