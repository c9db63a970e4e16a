//! Unpacks gzip and zstd, and refuses a decompression bomb.

use std::io::{self, BufReader, Read, Take};

use flate2::read::MultiGzDecoder;

/// A file may unpack to so many bytes, and so many times the bytes read of it. Most traces shrink
/// 15 to 20 times under gzip, those of long template names 200 times, and a bomb 1,000 times.
const FREE_BYTES: u64 = 16 << 20;
const MOST_GROWTH: u64 = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of(magic: &[u8]) -> Self {
        match magic {
            [0x1F, 0x8B, ..] => Self::Gzip,
            [0x28, 0xB5, 0x2F, 0xFD, ..] => Self::Zstd,
            _ => Self::None,
        }
    }

    pub fn unpack<'a>(self, stream: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
        let counted = stream.take(u64::MAX);
        Ok(match self {
            Self::None => Box::new(counted.into_inner()),
            Self::Gzip => Box::new(Bounded::new(MultiGzDecoder::new(counted), |decoder| {
                consumed(decoder.get_ref())
            })),
            Self::Zstd => {
                let decoder = zstd::Decoder::with_buffer(BufReader::new(counted))?;
                Box::new(Bounded::new(decoder, |decoder| consumed(decoder.get_ref().get_ref())))
            }
        })
    }
}

/// `Take` counts its limit down, which tells how much a decoder has read.
fn consumed<R>(stream: &Take<R>) -> u64 {
    u64::MAX - stream.limit()
}

/// Fails with `FileTooLarge` as soon as the output outgrows the input.
struct Bounded<D> {
    decoder: D,
    consumed: fn(&D) -> u64,
    produced: u64,
}

impl<D> Bounded<D> {
    fn new(decoder: D, consumed: fn(&D) -> u64) -> Self {
        Self { decoder, consumed, produced: 0 }
    }
}

impl<D: Read> Read for Bounded<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let consumed = (self.consumed)(&self.decoder);
        if self.produced > FREE_BYTES + MOST_GROWTH * consumed {
            let message = format!("by byte {consumed} it has grown over {MOST_GROWTH} times");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        // A short read lets the check above run before a large buffer is filled.
        let length = buffer.len().min(1 << 20);
        let length = self.decoder.read(&mut buffer[..length])?;
        self.produced += length as u64;
        Ok(length)
    }
}
