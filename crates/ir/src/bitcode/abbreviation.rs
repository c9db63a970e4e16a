//! Abbreviations: the layouts that a stream defines for its own records.

use super::bits::Bits;
use super::error::Result;
use super::limits::{MAX_ABBREVIATION_FIELDS, MAX_FIELD_WIDTH};

pub(super) struct Abbreviation {
    pub code: Field,
    pub fields: Box<[Field]>,
    pub tail: Tail,
}

#[derive(Clone, Copy)]
pub(super) enum Field {
    Literal(u64),
    Fixed(u8),
    Variable(u8),
    /// Six bits for a letter, a digit, `.` or `_`.
    Character,
}

/// What follows the fields.
#[derive(Clone, Copy)]
pub(super) enum Tail {
    None,
    Array(Field),
    Blob,
}

const CHARACTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

impl Field {
    #[inline(always)]
    pub fn read(self, bits: &mut Bits) -> u64 {
        match self {
            Self::Literal(value) => value,
            Self::Fixed(width) => bits.fixed(width),
            Self::Variable(width) => bits.variable(width),
            Self::Character => CHARACTERS[bits.fixed(6) as usize].into(),
        }
    }

    /// The fewest bits that it can take.
    #[inline(always)]
    pub fn width(self) -> u64 {
        match self {
            Self::Literal(_) => 0,
            Self::Fixed(width) | Self::Variable(width) => width.into(),
            Self::Character => 6,
        }
    }

    #[inline(always)]
    pub fn skip(self, bits: &mut Bits, count: u64) {
        match self {
            Self::Variable(6) => bits.skip_variable6(count),
            Self::Variable(width) => (0..count).for_each(|_| _ = bits.variable(width)),
            _ => bits.skip(count * self.width()),
        }
    }
}

impl Abbreviation {
    pub fn read(bits: &mut Bits) -> Result<Self> {
        let at = bits.at;
        let count = bits.variable(5);
        if count > MAX_ABBREVIATION_FIELDS {
            let message = format!(
                "an abbreviation has {count} fields; the limit is {MAX_ABBREVIATION_FIELDS}"
            );
            return Err(at.damaged(message));
        }
        let (mut fields, mut is_array, mut tail) = (Vec::new(), false, Tail::None);
        for left in (0..count).rev() {
            let encoding = if bits.fixed(1) == 1 { None } else { Some(bits.fixed(3)) };
            match encoding {
                None => fields.push(Field::Literal(bits.variable(8))),
                Some(encoding @ (1 | 2)) => fields.push(match (encoding, bits.variable(5)) {
                    // LLVM writes these for an index into a table with one entry.
                    (_, 0) => Field::Literal(0),
                    (1, width @ ..=MAX_FIELD_WIDTH) => Field::Fixed(width as u8),
                    (2, width @ 2..=MAX_FIELD_WIDTH) => Field::Variable(width as u8),
                    (_, width) => return Err(at.damaged(format!("a field is {width} bits wide"))),
                }),
                Some(3) if left == 1 => is_array = true,
                Some(4) => fields.push(Field::Character),
                Some(5) if left == 0 && !is_array => tail = Tail::Blob,
                Some(_) => return Err(at.damaged("an abbreviation is malformed")),
            }
        }
        if let Some(element) = fields.pop_if(|_| is_array) {
            tail = Tail::Array(element);
        }
        match fields.split_first() {
            Some((&code, fields)) => Ok(Self { code, fields: fields.into(), tail }),
            None => Err(at.damaged("an abbreviation has no record code")),
        }
    }
}
