//! Numbers in binary files, with errors that know their offset.

use std::io::Read;

use flate2::bufread::ZlibDecoder;

use crate::Error;
use crate::limits::Allowance;

#[derive(Clone)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    /// Of `rest` in the file.
    offset: usize,
    is_big_endian: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, offset: 0, is_big_endian: false }
    }

    pub fn set_big_endian(&mut self, is_big_endian: bool) {
        self.is_big_endian = is_big_endian;
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[cold]
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::at_byte(self.offset, message)
    }

    /// Splits off `count` items of `size` bytes. `what` names them in the plural.
    #[inline]
    pub fn items(&mut self, count: u64, size: usize, what: &str) -> Result<Self, Error> {
        let length = self.at_most(count, size, what)? * size;
        let part = Self { rest: &self.rest[..length], ..*self };
        self.advance(length);
        Ok(part)
    }

    /// `count`, if as many items of at least `size` bytes can follow.
    #[inline]
    pub fn at_most(&self, count: u64, size: usize, what: &str) -> Result<usize, Error> {
        let present = self.rest.len() / size;
        (usize::try_from(count).ok().filter(|&count| count <= present))
            .ok_or_else(|| self.error(format!("{count} {what} announced, {present} present")))
    }

    /// What lies `distance` bytes ahead, according to a number at the offset `said_at`.
    pub fn ahead(&self, distance: u64, said_at: usize, what: &str) -> Result<Self, Error> {
        let end = self.offset + self.rest.len();
        let distance = usize::try_from(distance).ok().filter(|&it| it <= self.rest.len());
        let distance = distance.ok_or_else(|| {
            Error::at_byte(said_at, format!("the offset of {what} leads past the end, byte {end}"))
        })?;
        let mut moved = self.clone();
        moved.advance(distance);
        Ok(moved)
    }

    /// Skips what rounds `length` bytes up to a multiple of 8.
    pub fn pad(&mut self, length: usize) -> Result<(), Error> {
        self.items((length.wrapping_neg() % 8) as u64, 1, "bytes of padding").map(drop)
    }

    pub fn skip_zeros(&mut self) {
        self.advance(self.rest.iter().take_while(|&&byte| byte == 0).count());
    }

    #[inline]
    fn advance(&mut self, length: usize) {
        self.rest = &self.rest[length..];
        self.offset += length;
    }

    /// Least significant first.
    #[inline]
    fn number<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let Some(mut bytes) = self.rest.first_chunk::<N>().copied() else {
            return Err(self.error("the data ends where a number should be"));
        };
        self.advance(N);
        if self.is_big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Error> {
        self.number().map(u16::from_le_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Error> {
        self.number().map(u32::from_le_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Result<u64, Error> {
        self.number().map(u64::from_le_bytes)
    }

    pub fn u64s(&mut self, count: u64, what: &str) -> Result<Vec<u64>, Error> {
        let words = self.items(count, 8, what)?.rest.as_chunks().0.iter().copied();
        Ok(match self.is_big_endian {
            true => words.map(u64::from_be_bytes).collect(),
            false => words.map(u64::from_le_bytes).collect(),
        })
    }

    /// Unsigned LEB128.
    pub fn varint(&mut self) -> Result<u64, Error> {
        let start = self.offset;
        let mut value = 0u128;
        for shift in (0..70).step_by(7) {
            let [byte] = self.number()?;
            value |= u128::from(byte & 0x7F) << shift;
            if let (0..0x80, Ok(value)) = (byte, u64::try_from(value)) {
                return Ok(value);
            }
        }
        Err(Error::at_byte(start, "a number has more than 64 bits"))
    }

    /// Up to a zero byte, which is skipped.
    pub fn c_string(&mut self) -> Result<&'a [u8], Error> {
        let length = self.rest.iter().position(|&byte| byte == 0);
        let text = &self.rest[..length.ok_or_else(|| self.error("a name has no end"))?];
        self.advance(text.len() + 1);
        Ok(text)
    }

    /// The next `packed` bytes are zlib's form of `plain` bytes.
    pub fn inflate(
        &mut self,
        packed: u64,
        plain: u64,
        allowance: &Allowance,
    ) -> Result<Vec<u8>, Error> {
        let part = self.items(packed, 1, "compressed bytes")?;
        allowance.take(plain, part.offset)?;
        let mut bytes = Vec::new();
        match ZlibDecoder::new(part.rest).take(plain + 1).read_to_end(&mut bytes) {
            Ok(length) if length as u64 == plain => Ok(bytes),
            _ => Err(part.error(format!("compressed data does not inflate to its {plain} bytes"))),
        }
    }
}

/// Writes little-endian numbers.
pub trait Put {
    fn put_u32(&mut self, value: u32);
    fn put_u64(&mut self, value: u64);
    fn put_varint(&mut self, value: u64);
    /// Overwrites a number that was not known when its turn came.
    fn patch_u64(&mut self, at: usize, value: u64);
    /// To a multiple of 8 bytes from `start`.
    fn pad_from(&mut self, start: usize);
}

impl Put for Vec<u8> {
    fn put_u32(&mut self, value: u32) {
        self.extend(value.to_le_bytes());
    }

    fn put_u64(&mut self, value: u64) {
        self.extend(value.to_le_bytes());
    }

    fn put_varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn patch_u64(&mut self, at: usize, value: u64) {
        self[at..at + 8].copy_from_slice(&value.to_le_bytes());
    }

    fn pad_from(&mut self, start: usize) {
        self.resize(start + (self.len() - start).next_multiple_of(8), 0);
    }
}
