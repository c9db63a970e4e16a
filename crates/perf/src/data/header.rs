//! What a perf.data says about itself. A file has it in sections, and a pipe in records.

use std::io::{Read, Seek, SeekFrom};

use rustc_hash::FxHashMap;

use super::attribute::{Attribute, field};
use super::bytes::Bytes;
use super::error::Error;
use super::records::{Kind, Record};

pub const MAGIC: &[u8] = b"PERFILE2";
pub const SWAPPED_MAGIC: &[u8] = b"2ELIFREP";
pub const OLD_MAGIC: &[u8] = b"PERFFILE";

const PIPE_HEADER_BYTES: u64 = 16;
pub const FILE_HEADER_BYTES: u64 = 104;
const MAX_SECTION_BYTES: u64 = 64 << 20;
const MAX_EVENT_IDS: usize = 1 << 22;

const FEATURE_BUILD_IDS: u64 = 2;
const FEATURE_KERNEL_RELEASE: u64 = 4;
const FEATURE_ARCHITECTURE: u64 = 6;
const FEATURE_EVENT_NAMES: u64 = 12;
const FEATURES: [u64; 4] =
    [FEATURE_BUILD_IDS, FEATURE_KERNEL_RELEASE, FEATURE_ARCHITECTURE, FEATURE_EVENT_NAMES];

#[derive(Default)]
pub struct Header {
    pub attributes: Vec<Attribute>,
    /// The kernel numbers each event anew for each processor.
    event_of_id: FxHashMap<u64, usize>,
    /// By path.
    pub build_ids: FxHashMap<Vec<u8>, Vec<u8>>,
    pub architecture: Option<String>,
    pub kernel_release: Option<String>,
    pub damage: Option<String>,
}

/// Where the records are.
#[derive(Clone, Copy)]
pub struct Data {
    pub start: u64,
    pub end: Option<u64>,
}

impl Data {
    pub const WHOLE_FILE: Self = Self { start: 0, end: None };
}

/// Shorter than `size` where the file ends first.
fn section(input: &mut (impl Read + Seek), start: u64, size: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    if start < input.seek(SeekFrom::End(0))? {
        input.seek(SeekFrom::Start(start))?;
        input.take(size.min(MAX_SECTION_BYTES)).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

impl Header {
    pub fn read(input: &mut (impl Read + Seek)) -> Result<(Self, Data), Error> {
        let start = section(input, 0, FILE_HEADER_BYTES)?;
        match start.get(..MAGIC.len()) {
            Some(MAGIC) => {}
            Some(SWAPPED_MAGIC) => return Err(Error::Unsupported("on a big-endian machine")),
            Some(OLD_MAGIC) => return Err(Error::Unsupported("by a perf from before Linux 3.4")),
            _ => return Err(Error::Damaged(0, "it does not begin as a perf.data does".into())),
        }
        let mut header = Self::default();
        let words: Vec<u64> = Bytes(&start).words().collect();
        match words[1..] {
            [PIPE_HEADER_BYTES, ..] => Ok((header, Data { start: PIPE_HEADER_BYTES, end: None })),
            [_, entry_size, entries, entries_size, start, size, _, _, features, ..] => {
                header.read_attributes(input, entries, entries_size, entry_size)?;
                let end = (size > 0).then(|| start.saturating_add(size));
                match end {
                    Some(end) => header.read_features(input, end, features)?,
                    None => header.damage = Some("perf was stopped before it finished".into()),
                }
                Ok((header, Data { start, end }))
            }
            _ => Err(Error::Damaged(start.len() as u64, "it ends within its header".into())),
        }
    }

    fn read_attributes(
        &mut self,
        input: &mut (impl Read + Seek),
        start: u64,
        size: u64,
        entry_size: u64,
    ) -> Result<(), Error> {
        let damaged = || Error::Damaged(start, "the list of events is damaged or cut off".into());
        let entries = section(input, start, size)?;
        let mut entries = Bytes(&entries);
        let mut ids_left = MAX_EVENT_IDS as u64;
        while !entries.0.is_empty() || self.attributes.is_empty() {
            let entry = (|| {
                let attribute = Attribute::parse(entries.take(entry_size.checked_sub(16)?)?)?;
                let (ids, ids_size) = (entries.u64()?, entries.u64()?);
                ids_left = ids_left.checked_sub(ids_size / 8)?;
                Some((attribute, ids, ids_size))
            })();
            let (attribute, ids, ids_size) = entry.ok_or_else(damaged)?;
            self.add_event(attribute, Bytes(&section(input, ids, ids_size)?));
        }
        Ok(())
    }

    /// The sections' places follow the records, one for each bit that is set.
    fn read_features(
        &mut self,
        input: &mut (impl Read + Seek),
        start: u64,
        bits: u64,
    ) -> Result<(), Error> {
        let places = section(input, start, 16 * u64::from(bits.count_ones()))?;
        let mut places = Bytes(&places);
        for feature in (0..=FEATURE_EVENT_NAMES).filter(|bit| bits >> bit & 1 != 0) {
            let place = places.u64().zip(places.u64());
            let (at, size) = place.unwrap_or_default();
            if !FEATURES.contains(&feature) {
                continue;
            }
            let bytes = section(input, at, size)?;
            let is_whole = place.is_some() && bytes.len() as u64 == size;
            if self.add_feature(feature, Bytes(&bytes)).is_none() || !is_whole {
                let what = "the build ids and event names at its end are cut off or damaged";
                self.damage = Some(what.into());
            }
        }
        Ok(())
    }

    /// Takes a record that stands for a part of the header. `None` if it is malformed.
    pub fn add_record(&mut self, record: &Record) -> Option<()> {
        const UPDATE_OF_NAME: u64 = 2;
        let mut body = record.body();
        match record.kind {
            Kind::ATTRIBUTE => {
                let size = body.at(4)?.u32()?;
                self.add_event(Attribute::parse(body.take(size.into())?)?, body);
            }
            Kind::FEATURE => self.add_feature(body.u64()?, body)?,
            Kind::BUILD_ID => self.add_build_id(record.misc, body)?,
            Kind::EVENT_UPDATE if body.u64()? == UPDATE_OF_NAME => {
                let event = self.event_with_id(body.u64()?)?;
                self.attributes[event].name = Some(body.text());
            }
            _ => {}
        }
        Some(())
    }

    fn add_event(&mut self, attribute: Attribute, ids: Bytes) {
        self.event_of_id.extend(ids.words().map(|id| (id, self.attributes.len())));
        self.attributes.push(attribute);
    }

    fn add_feature(&mut self, feature: u64, mut bytes: Bytes) -> Option<()> {
        match feature {
            FEATURE_ARCHITECTURE => self.architecture = Some(bytes.counted_text()?),
            FEATURE_KERNEL_RELEASE => self.kernel_release = Some(bytes.counted_text()?),
            FEATURE_BUILD_IDS => {
                while !bytes.0.is_empty() {
                    let (_, misc, size) = (bytes.u32()?, bytes.u16()?, bytes.u16()?);
                    self.add_build_id(misc, bytes.take(size.checked_sub(8)?.into())?)?;
                }
            }
            FEATURE_EVENT_NAMES => {
                let (count, attribute_size) = (bytes.u32()?, bytes.u32()?);
                for attribute in self.attributes.iter_mut().take(count as usize) {
                    let ids = bytes.take(attribute_size.into()).and_then(|_| bytes.u32())?;
                    attribute.name = Some(bytes.counted_text()?);
                    bytes.take_words(ids.into())?;
                }
            }
            _ => {}
        }
        Some(())
    }

    fn add_build_id(&mut self, misc: u16, body: Bytes) -> Option<()> {
        const HAS_SIZE: u16 = 1 << 15;
        let mut body = body.at(4)?;
        let id = body.take(24)?.0;
        let size = if misc & HAS_SIZE != 0 { id[20].min(20) } else { 20 };
        self.build_ids.insert(body.until_nul().into(), id[..size.into()].into());
        Some(())
    }

    pub fn event_with_id(&self, id: u64) -> Option<usize> {
        // Records that perf makes up itself have the id 0.
        let is_first = self.attributes.len() == 1 || id == 0 && !self.attributes.is_empty();
        if is_first { Some(0) } else { self.event_of_id.get(&id).copied() }
    }

    /// perf sees to it that all events have their id in the same place.
    pub fn event_of(&self, record: &Record) -> Option<usize> {
        use field::*;
        let (first, body) = (self.attributes.first()?, record.body());
        let id = match (record.kind == Kind::SAMPLE, first.has(IDENTIFIER)) {
            _ if !first.has(IDENTIFIER | ID) => Some(0),
            (true, true) => body.word(0),
            (true, false) => body.word(first.count(IP | TID | TIME | ADDR)),
            (false, true) => word_from_end(body, 0),
            (false, false) => word_from_end(body, first.count(STREAM_ID | CPU)),
        };
        self.event_with_id(id?)
    }

    /// `None` for a record that has no place in time.
    pub fn time_of(&self, record: &Record) -> Option<u64> {
        use field::*;
        if !record.kind.is_from_kernel() {
            return None;
        }
        let attribute = &self.attributes[self.event_of(record)?];
        let time = match () {
            () if !attribute.has(TIME) || !attribute.has_trailer => None,
            () if record.kind == Kind::SAMPLE => {
                record.body().word(attribute.count(IDENTIFIER | IP | TID))
            }
            () => word_from_end(record.body(), attribute.count(ID | STREAM_ID | CPU | IDENTIFIER)),
        };
        time.filter(|&time| time != 0 && time != u64::MAX)
    }
}

fn word_from_end(body: Bytes, words_after: u64) -> Option<u64> {
    body.at((body.0.len() as u64).checked_sub(8 * (words_after + 1))?)?.u64()
}
