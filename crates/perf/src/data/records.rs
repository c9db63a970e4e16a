//! Cuts the data into records, and unpacks those that are compressed.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::rc::Rc;

use zstd::stream::raw::{Decoder, Operation};

use super::blocks::{Piece, Pool};
use super::bytes::Bytes;
use super::header::Data;

const HEAD_BYTES: usize = 8;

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
    pub const KSYMBOL: Self = Self(17);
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
    /// With its head.
    bytes: Piece,
}

impl Record {
    pub fn body(&self) -> Bytes<'_> {
        Bytes(&self.bytes[HEAD_BYTES..])
    }

    pub fn with_head(&self) -> &[u8] {
        &self.bytes
    }

    /// Takes a record off the front of `ready`. `None` if `read` runs dry before it is whole.
    fn cut(
        ready: &mut Piece,
        position: u64,
        mut read: impl FnMut(&mut [u8]) -> io::Result<usize>,
    ) -> io::Result<Option<Self>> {
        loop {
            if let Some(head) = Bytes(ready).u64() {
                let (kind, misc) = (Kind(head as u32), (head >> 32) as u16);
                let size = (head >> 48) as usize;
                if size < HEAD_BYTES || !kind.is_plausible() {
                    return Err(io::Error::other("no record begins here"));
                }
                if size <= ready.len() {
                    return Ok(Some(Self { kind, misc, position, bytes: ready.take(size) }));
                }
            }
            if ready.refill(&mut read)? == 0 {
                return Ok(None);
            }
        }
    }
}

pub struct Records<R> {
    input: R,
    pool: Rc<Pool>,
    /// What has been read from `position` on.
    ready: Piece,
    position: u64,
    end: u64,
    pub file_bytes: u64,
    unpacker: Option<Unpacker>,
    /// That of the last compressed record, if there has been one.
    pub compressed_as: Option<Kind>,
    pub latest_time: u64,
    /// Why the records ended early.
    pub damage: Option<String>,
}

impl<R: Read + Seek> Records<R> {
    pub fn new(mut input: R, data: Data, pool: &Rc<Pool>) -> io::Result<Self> {
        let file_bytes = input.seek(SeekFrom::End(0))?;
        Ok(Self {
            position: input.seek(SeekFrom::Start(data.start.min(file_bytes)))?,
            input,
            pool: pool.clone(),
            ready: Piece::empty(pool),
            end: data.end.unwrap_or(file_bytes),
            file_bytes,
            unpacker: None,
            compressed_as: None,
            latest_time: 0,
            damage: None,
        })
    }

    pub fn next(&mut self) -> Option<Record> {
        self.try_next().unwrap_or_else(|error| {
            self.damage = Some(match error.kind() {
                ErrorKind::UnexpectedEof => format!("it is cut off at byte {}", self.position),
                _ => format!("it is damaged at byte {} ({error})", self.position),
            });
            None
        })
    }

    fn try_next(&mut self) -> io::Result<Option<Record>> {
        loop {
            if let Some(unpacker) = &mut self.unpacker
                && let Some(record) = unpacker.next(self.position)?
            {
                return Ok(Some(record));
            }
            if self.position >= self.end {
                let is_within = self.unpacker.as_ref().is_some_and(|it| !it.plain.is_empty());
                return if is_within { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(None) };
            }
            let record = Record::cut(&mut self.ready, self.position, |room| self.input.read(room))?;
            let record = record.ok_or(ErrorKind::UnexpectedEof)?;
            self.position += record.bytes.len() as u64;
            let mut body = record.body();
            let packed = match record.kind {
                Kind::COMPRESSED => Some(body),
                Kind::COMPRESSED_AND_PADDED => body.u64().and_then(|size| body.take(size)),
                _ => return self.skip_payload(&record).map(|()| Some(record)),
            };
            self.compressed_as = Some(record.kind);
            let unpacker = match &mut self.unpacker {
                Some(unpacker) => unpacker,
                none => none.insert(Unpacker::new(&self.pool)?),
            };
            unpacker.feed(packed.ok_or(ErrorKind::InvalidData)?.0);
        }
    }

    /// Two kinds of record are followed by bytes that their size does not count.
    fn skip_payload(&mut self, record: &Record) -> io::Result<()> {
        let size = match record.kind {
            Kind::TRACING_DATA => record.body().u32().map(|it| u64::from(it).next_multiple_of(8)),
            Kind::AUXTRACE => record.body().u64(),
            _ => return Ok(()),
        };
        let left = self.end.min(self.file_bytes).saturating_sub(self.position);
        let size = size.filter(|&size| size <= left).ok_or(ErrorKind::UnexpectedEof)?;
        self.position += size;
        self.ready.take(usize::try_from(size).unwrap_or(usize::MAX));
        if self.ready.is_empty() {
            self.input.seek(SeekFrom::Start(self.position))?;
        }
        Ok(())
    }
}

/// All compressed records are pieces of one zstd stream, and the records within straddle them.
struct Unpacker {
    decoder: Decoder<'static>,
    packed: Vec<u8>,
    packed_used: usize,
    plain: Piece,
}

impl Unpacker {
    fn new(pool: &Rc<Pool>) -> io::Result<Self> {
        let (decoder, plain) = (Decoder::new()?, Piece::empty(pool));
        Ok(Self { decoder, packed: Vec::new(), packed_used: 0, plain })
    }

    fn feed(&mut self, packed: &[u8]) {
        self.packed.drain(..std::mem::take(&mut self.packed_used));
        self.packed.extend(packed);
    }

    /// `None` if more must be fed first.
    fn next(&mut self, position: u64) -> io::Result<Option<Record>> {
        Record::cut(&mut self.plain, position, |room| {
            loop {
                let status = self.decoder.run_on_buffers(&self.packed[self.packed_used..], room)?;
                self.packed_used += status.bytes_read;
                if status.bytes_written > 0 || status.bytes_read == 0 {
                    return Ok(status.bytes_written);
                }
            }
        })
    }
}
