//! Compressed inputs: gzip is unpacked, and the other formats are known by name.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

pub const GZIP: &[u8] = b"\x1f\x8b";

/// What has been unpacked may be so many bytes, and so many times what it came from.
/// Most traces shrink 15 to 20 times, those of long template names 200 times, and a bomb 1,000 times.
const FREE_BYTES: u64 = 16 << 20;
const MOST_GROWTH: u64 = 500;

/// The program that unpacks a file that starts so, if we cannot.
pub fn foreign_packer(start: &[u8]) -> Option<&'static str> {
    match start {
        [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some("xz"),
        [0x28, 0xB5, 0x2F, 0xFD, ..] => Some("zstd"),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..] => Some("bzip2"),
        _ => None,
    }
}

/// Fails with `FileTooLarge` as soon as it grows beyond the limit.
pub struct Gunzip<R> {
    /// The limit of `Take` only counts down the bytes that were read.
    decoder: MultiGzDecoder<io::Take<R>>,
    unpacked: u64,
}

impl<R: Read> Gunzip<R> {
    pub fn new(packed: R) -> Self {
        Self { decoder: MultiGzDecoder::new(packed.take(u64::MAX)), unpacked: 0 }
    }
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.unpacked > FREE_BYTES + MOST_GROWTH * packed {
            let message = format!("by byte {packed} it has grown over {MOST_GROWTH} times");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let length = self.decoder.read(buffer)?;
        self.unpacked += length as u64;
        Ok(length)
    }
}
