//! A program whose counts came from a PGO profile: its IR, as the profile left it.
//!
//! The counts are solved whenever it is read, so a recording gains from what a later llheat can do.

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use llheat_ir::{Detail, Module};
use llheat_model::ProfileUse;
use rayon::prelude::*;

use super::Error;
use super::description::Description;
use crate::gzip;

const MAGIC: &[u8; 8] = b"llheatIR";
const VERSION: u64 = 1;
const HEADER_BYTES: usize = 24;

pub struct Imported {
    pub name: String,
    pub profile_use: ProfileUse,
    /// Each with its offset in the file.
    modules: Vec<(usize, StoredModule)>,
    /// Nanoseconds since 1970. It keeps apart two runs that gave the same counts.
    made: u64,
    path: PathBuf,
}

#[derive(Clone)]
pub struct StoredModule(Vec<u8>);

impl StoredModule {
    /// Keeps what the tables need of IR as text, and none of the program's data.
    pub fn new(text: &[u8]) -> Self {
        Self(gzip::compress(&super::redact::redact(text)))
    }
}

fn word(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// When it was made, if `head` is the start of such a file.
pub(super) fn made(head: &[u8]) -> Option<u64> {
    head.starts_with(MAGIC).then(|| word(head, 16))?
}

impl Imported {
    /// `modules` are IR as text.
    pub fn new(name: String, profile_use: ProfileUse, modules: Vec<StoredModule>) -> Self {
        let made = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .map_or(0, |elapsed| elapsed.as_nanos() as u64);
        Self {
            name,
            profile_use,
            modules: modules.into_iter().map(|module| (0, module)).collect(),
            made,
            path: PathBuf::new(),
        }
    }

    /// With the date of its profile, a second import of that is known for a copy.
    pub fn dated(self, date: Option<SystemTime>) -> Self {
        let since = date.and_then(|date| date.duration_since(UNIX_EPOCH).ok());
        Self { made: since.map_or(self.made, |since| since.as_nanos() as u64), ..self }
    }

    pub fn modules(&self, detail: Detail) -> Result<Vec<Module>, Error> {
        let read = |(offset, compressed): &(usize, StoredModule)| {
            let module = gzip::decompress(&compressed.0, gzip::IR).and_then(|text| {
                llheat_ir::text::read(&text, detail).map_err(|error| format!("its IR, at {error}"))
            });
            module.map_err(|what| Error::Damaged { path: self.path.clone(), offset: *offset, what })
        };
        self.modules.par_iter().map(read).collect()
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let description = Description::new(&self.name, &self.profile_use, self.modules.len());
        let description = StoredModule(gzip::compress_json(&description));
        let mut bytes = [*MAGIC, VERSION.to_le_bytes(), self.made.to_le_bytes()].concat();
        for StoredModule(part) in
            std::iter::once(&description).chain(self.modules.iter().map(|module| &module.1))
        {
            bytes.extend((part.len() as u64).to_le_bytes());
            bytes.extend(part);
        }
        bytes
    }

    pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let damaged = |offset, what: String| Error::Damaged { path: path.into(), offset, what };
        let made = made(bytes)
            .ok_or_else(|| damaged(0, "this is not the start of an imported program".into()))?;
        if let Some(version) = word(bytes, 8).filter(|&version| version != VERSION) {
            return Err(Error::Newer { path: path.into(), version });
        }
        let mut end = HEADER_BYTES;
        let mut next_part = || {
            let start = end;
            let part = word(bytes, start)
                .and_then(|length| bytes[start + 8..].get(..length.try_into().ok()?));
            let part = part.ok_or_else(|| damaged(start, "the file ends within a part".into()))?;
            end += 8 + part.len();
            Ok((start, StoredModule(part.into())))
        };
        let description: Description =
            gzip::decompress_json(&next_part()?.1.0).map_err(|what| damaged(HEADER_BYTES, what))?;
        let modules =
            (0..description.modules).map(|_| next_part()).collect::<Result<_, Error>>()?;
        if end != bytes.len() {
            return Err(damaged(end, "the file goes on past its last part".into()));
        }
        let (name, profile_use) = description.into_parts();
        Ok(Self { name, profile_use, modules, made, path: path.into() })
    }
}
