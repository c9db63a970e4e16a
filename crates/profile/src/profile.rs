//! A profile of any kind: reading one, and writing one.

use crate::instrumented::{self, Instrumented, Variant};
use crate::sample::{self, Samples};
use crate::{Error, Format, Position, sniff};

#[derive(Clone, Debug, PartialEq)]
pub enum Profile {
    Instrumented(Instrumented),
    Samples(Samples),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// From `-fprofile-instr-generate`.
    FrontEnd,
    /// From `-fprofile-generate`, or rustc's `-Cprofile-generate`.
    Ir,
    Sample,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::FrontEnd => "front-end",
            Self::Ir => "IR",
            Self::Sample => "sample",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Indexed, or extended binary, for this major version of LLVM.
    Binary {
        llvm: u32,
    },
    Text,
}

/// Why a compiler would misread a profile in the encoding that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Unwritable {
    pub message: String,
    pub help: &'static str,
}

impl Profile {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Instrumented(profile) if profile.variant.contains(Variant::IR) => Kind::Ir,
            Self::Instrumented(_) => Kind::FrontEnd,
            Self::Samples(_) => Kind::Sample,
        }
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Instrumented(profile) => profile.records.is_empty(),
            Self::Samples(profile) => profile.functions.is_empty(),
        }
    }

    /// The oldest LLVM whose binary form loses nothing of it. All later ones read that form too.
    pub fn oldest_llvm(&self) -> u32 {
        match self {
            Self::Instrumented(profile) => instrumented::indexed::oldest_llvm(profile),
            Self::Samples(profile) => profile.oldest_llvm(),
        }
    }

    /// The bytes of a file. What the encoding has no room for is told in `warnings`.
    pub fn encode(
        &self,
        encoding: Encoding,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<u8>, Unwritable> {
        match self {
            Self::Instrumented(profile) => profile.encode(encoding, warnings),
            Self::Samples(profile) => profile.encode(encoding, warnings),
        }
    }
}

/// Reads one profile after another, faster where they are of the same program.
#[derive(Default)]
pub struct Reader {
    names: instrumented::NameCache,
}

impl Reader {
    /// A function may have several records until the profile has been through a [`crate::Sum`].
    pub fn read(&mut self, bytes: &[u8]) -> Result<Profile, Error> {
        Ok(match sniff(bytes) {
            Some(Format::Raw) => {
                Profile::Instrumented(instrumented::raw::read(bytes, &mut self.names)?)
            }
            Some(Format::Indexed) => Profile::Instrumented(instrumented::indexed::read(bytes)?),
            Some(Format::Text) => Profile::Instrumented(instrumented::text::read(bytes)?),
            Some(Format::SampleText) => Profile::Samples(sample::text::read(bytes)?),
            Some(Format::SampleBinary) => Profile::Samples(sample::binary::read(bytes)?),
            Some(Format::Foreign(foreign)) => return Err(foreign.error()),
            None => {
                return Err(Error::refused(
                    Position::Byte(0),
                    "this is not the start of an LLVM profile",
                    "give a .profraw or .profdata file, its text form, or a sample profile",
                ));
            }
        })
    }
}

/// Text must be UTF-8 without a byte order mark.
pub fn read(bytes: &[u8]) -> Result<Profile, Error> {
    Reader::default().read(bytes)
}
