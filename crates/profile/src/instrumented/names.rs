//! Lists of names, as raw profiles hold them for functions and both forms for virtual tables.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::bytes::{Cursor, Put};
use crate::limits::Allowance;
use crate::{Error, Name};

const SEPARATOR: u8 = 1;

/// A section has a chunk for each object file, compressed or not.
pub fn read(
    mut section: Cursor,
    to_inflate: &Allowance,
    mut each: impl FnMut(Name),
) -> Result<(), Error> {
    while !section.is_empty() {
        let (plain, packed) = (section.varint()?, section.varint()?);
        let inflated;
        let chunk = if packed == 0 {
            section.items(plain, 1, "bytes of names")?.rest()
        } else {
            inflated = section.inflate(packed, plain, to_inflate)?;
            &inflated
        };
        let names = chunk.split(|&byte| byte == SEPARATOR).filter(|name| !name.is_empty());
        names.map(Name::new).for_each(&mut each);
        section.skip_zeros();
    }
    Ok(())
}

/// Not compressed, since LLVM may be built without zlib.
pub fn write<'a>(names: impl IntoIterator<Item = &'a Name>) -> Vec<u8> {
    let joined = names.into_iter().map(Name::bytes).collect::<Vec<_>>().join(&SEPARATOR);
    let mut section = Vec::new();
    if !joined.is_empty() {
        section.put_varint(joined.len() as u64);
        section.put_varint(0);
        section.extend(joined);
    }
    section
}

pub type NamesByHash = FxHashMap<u64, Name>;

/// Inflating and hashing names is most of the work of reading a raw profile, and every run of a
/// program writes the same ones.
#[derive(Default)]
pub struct NameCache {
    /// The newest first.
    sections: VecDeque<(Vec<u8>, NamesByHash)>,
}

impl NameCache {
    /// Room for a program and its shared libraries.
    const SECTIONS: usize = 16;

    pub fn names(
        &mut self,
        section: Cursor,
        to_inflate: &Allowance,
    ) -> Result<&NamesByHash, Error> {
        let bytes = section.rest();
        if let Some(at) = self.sections.iter().position(|known| known.0 == bytes) {
            return Ok(&self.sections[at].1);
        }
        let mut names = NamesByHash::default();
        read(section, to_inflate, |name| _ = names.insert(name.md5(), name))?;
        self.sections.truncate(Self::SECTIONS - 1);
        self.sections.push_front((bytes.to_vec(), names));
        Ok(&self.sections[0].1)
    }
}
