//! Cuts the data into records, and unpacks those that are compressed.

use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};

use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::bytes::Bytes;
use super::header::Data;

const HEAD_BYTES: usize = 8;
/// Small enough to stay in the processor's cache, and twice the largest record.
const BUFFER_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub u32);

impl Kind {
    pub const MMAP: Self = Self(1);
    pub const LOST: Self = Self(2);
    pub const COMM: Self = Self(3);
    pub const FORK: Self = Self(7);
    pub const SAMPLE: Self = Self(9);
    pub const MMAP2: Self = Self(10);
    pub const LOST_SAMPLES: Self = Self(13);
    pub const ATTRIBUTE: Self = Self(64);
    pub const TRACING_DATA: Self = Self(66);
    pub const BUILD_ID: Self = Self(67);
    pub const FINISHED_ROUND: Self = Self(68);
    pub const AUXTRACE: Self = Self(71);
    pub const EVENT_UPDATE: Self = Self(78);
    pub const FEATURE: Self = Self(80);
    pub const COMPRESSED: Self = Self(81);
    pub const COMPRESSED_AND_PADDED: Self = Self(83);

    pub fn is_from_kernel(self) -> bool {
        self.0 < Self::ATTRIBUTE.0
    }

    /// Leaves room for kinds to come, and still tells a record from stray bytes.
    fn is_plausible(self) -> bool {
        (1..256).contains(&self.0)
    }
}

pub struct Record {
    pub kind: Kind,
    pub misc: u16,
    /// In the file. For a compressed record, that of the one that held its end.
    pub position: u64,
    pub buffer: Vec<u8>,
}

impl Record {
    pub fn body(&self) -> Bytes<'_> {
        Bytes(&self.buffer)
    }

    fn read(input: &mut impl Read, position: u64, mut buffer: Vec<u8>) -> io::Result<Self> {
        let mut head = [0; HEAD_BYTES];
        input.read_exact(&mut head)?;
        let head = u64::from_le_bytes(head);
        let (kind, misc, size) = (Kind(head as u32), (head >> 32) as u16, (head >> 48) as usize);
        if size < HEAD_BYTES || !kind.is_plausible() {
            return Err(io::Error::other("no record begins here"));
        }
        buffer.resize(size - HEAD_BYTES, 0);
        input.read_exact(&mut buffer)?;
        Ok(Self { kind, misc, position, buffer })
    }
}

pub struct Records<R> {
    input: BufReader<R>,
    position: u64,
    end: u64,
    unpacker: Option<Unpacker>,
    pub latest_time: u64,
    /// Why the records ended early.
    pub damage: Option<String>,
}

impl<R: Read + Seek> Records<R> {
    pub fn new(mut input: R, data: Data) -> io::Result<Self> {
        let length = input.seek(SeekFrom::End(0))?;
        let position = input.seek(SeekFrom::Start(data.start.min(length)))?;
        let input = BufReader::with_capacity(BUFFER_BYTES, input);
        let end = data.end.unwrap_or(length);
        Ok(Self { input, position, end, unpacker: None, latest_time: 0, damage: None })
    }

    /// The record keeps its bytes in `buffer`.
    pub fn next(&mut self, buffer: Vec<u8>) -> Option<Record> {
        self.try_next(buffer).unwrap_or_else(|error| {
            self.damage = Some(match error.kind() {
                ErrorKind::UnexpectedEof => format!("it is cut off at byte {}", self.position),
                _ => format!("it is damaged at byte {} ({error})", self.position),
            });
            None
        })
    }

    fn try_next(&mut self, mut buffer: Vec<u8>) -> io::Result<Option<Record>> {
        loop {
            if let Some(unpacker) = &mut self.unpacker
                && let Some(mut bytes) = unpacker.next()?
            {
                return Record::read(&mut bytes, self.position, buffer).map(Some);
            }
            if self.position >= self.end {
                let is_within = self.unpacker.as_ref().is_some_and(|it| !it.ready().is_empty());
                return if is_within { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(None) };
            }
            let record = Record::read(&mut self.input, self.position, buffer)?;
            self.position += (HEAD_BYTES + record.buffer.len()) as u64;
            let mut body = record.body();
            let packed = match record.kind {
                Kind::COMPRESSED => Some(body),
                Kind::COMPRESSED_AND_PADDED => body.u64().and_then(|size| body.take(size)),
                _ => return self.skip_payload(&record).map(|()| Some(record)),
            };
            let unpacker = match &mut self.unpacker {
                Some(unpacker) => unpacker,
                none => none.insert(Unpacker::new()?),
            };
            unpacker.feed(packed.ok_or(ErrorKind::InvalidData)?.0);
            buffer = record.buffer;
        }
    }

    /// Two kinds of record are followed by bytes that their size does not count.
    fn skip_payload(&mut self, record: &Record) -> io::Result<()> {
        let size = match record.kind {
            Kind::TRACING_DATA => record.body().u32().map(|it| u64::from(it).next_multiple_of(8)),
            Kind::AUXTRACE => record.body().u64(),
            _ => return Ok(()),
        };
        let size = size.filter(|&size| size <= self.end.saturating_sub(self.position));
        let size = size.and_then(|it| i64::try_from(it).ok()).ok_or(ErrorKind::UnexpectedEof)?;
        self.position += size as u64;
        self.input.seek_relative(size)
    }
}

/// All compressed records are pieces of one zstd stream, and the records within straddle them.
struct Unpacker {
    decoder: Decoder<'static>,
    packed: Vec<u8>,
    packed_used: usize,
    plain: Vec<u8>,
    plain_used: usize,
}

impl Unpacker {
    fn new() -> io::Result<Self> {
        let (decoder, plain) = (Decoder::new()?, Vec::with_capacity(BUFFER_BYTES));
        Ok(Self { decoder, packed: Vec::new(), packed_used: 0, plain, plain_used: 0 })
    }

    fn feed(&mut self, packed: &[u8]) {
        self.packed.drain(..std::mem::take(&mut self.packed_used));
        self.packed.extend(packed);
    }

    fn ready(&self) -> &[u8] {
        &self.plain[self.plain_used..]
    }

    /// The bytes of one record, or `None` if more must be fed first.
    fn next(&mut self) -> io::Result<Option<&[u8]>> {
        loop {
            let size = Bytes(self.ready()).at(6).and_then(|mut it| it.u16()).map(usize::from);
            if let Some(size) = size.map(|it| it.max(HEAD_BYTES))
                && size <= self.ready().len()
            {
                self.plain_used += size;
                return Ok(Some(&self.plain[self.plain_used - size..self.plain_used]));
            }
            self.plain.drain(..std::mem::take(&mut self.plain_used));
            let had = self.plain.len();
            let mut packed = InBuffer::around(&self.packed[self.packed_used..]);
            self.decoder.run(&mut packed, &mut OutBuffer::around_pos(&mut self.plain, had))?;
            self.packed_used += packed.pos();
            if packed.pos() == 0 && self.plain.len() == had {
                return Ok(None);
            }
        }
    }
}
