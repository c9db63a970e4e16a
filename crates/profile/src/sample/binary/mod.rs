//! The binary forms of sample profiles.

use super::Samples;
use crate::{Error, Position};

pub const PLAIN_MAGIC: u64 = u64::from_be_bytes(*b"SPROF42\xFF");
pub const COMPACT_MAGIC: u64 = u64::from_be_bytes(*b"SPROF42\x02");
pub const EXTENDED_MAGIC: u64 = u64::from_be_bytes(*b"SPROF42\x04");

pub fn read(_: &[u8]) -> Result<Samples, Error> {
    let help = "convert it with `llvm-profdata merge --sample --text`";
    Err(Error::refused(Position::Byte(0), "this is a binary sample profile", help))
}
