//! Walks through the records and inner blocks of one block, without knowing what they mean.

use rustc_hash::FxHashMap;

use super::abbreviation::{Abbreviation, Field, Tail};
use super::bits::Bits;
use super::codes::{BlockId, BlockInfoCode};
use super::error::{BitOffset, ErrorKind, Result};
use super::limits::{MAX_FIELD_WIDTH, MAX_OPERANDS};

/// Asks for every operand of a record.
pub(super) const ALL: usize = usize::MAX;

/// A block that has been stepped over, and can be entered at any time.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    pub id: BlockId,
    pub end: BitOffset,
    bits: Bits<'a>,
    /// Of the number that opens each entry.
    width: u8,
}

/// The abbreviations that all blocks of a kind start with.
#[derive(Default)]
pub(super) struct BlockInfo(FxHashMap<BlockId, Vec<Abbreviation>>);

pub(super) struct Cursor<'a, 'i> {
    span: Span<'a>,
    inherited: &'i [Abbreviation],
    own: Vec<Abbreviation>,
    operands: Vec<u64>,
}

pub(super) enum Entry<'a, 'r, Code> {
    Block(Span<'a>),
    Record(Record<'a, 'r, Code>),
}

pub(super) struct Record<'a, 'r, Code> {
    pub code: Code,
    /// Those that were asked for, as far as they exist, and perhaps more.
    pub operands: &'r [u64],
    pub blob: &'a [u8],
    pub at: BitOffset,
}

impl<'a> Span<'a> {
    /// Reads a block's header and steps over its content. The caller checks where that ends.
    pub fn read(bits: &mut Bits<'a>) -> Result<Self> {
        let at = bits.at;
        let (id, width) = (BlockId(bits.variable(8)), bits.variable(4));
        bits.align();
        let words = bits.fixed(32);
        let content = *bits;
        bits.skip(words * 32);
        if content.at <= bits.end() && !(2..=MAX_FIELD_WIDTH).contains(&width) {
            return Err(at.damaged("a block's header is malformed"));
        }
        Ok(Self { id, end: bits.at, bits: content, width: width as u8 })
    }

    pub fn start(&self) -> BitOffset {
        self.bits.at
    }

    pub fn enter<'i>(self, info: &'i BlockInfo) -> Cursor<'a, 'i> {
        let inherited = info.0.get(&self.id).map_or(&[][..], Vec::as_slice);
        Cursor { span: self, inherited, own: Vec::new(), operands: Vec::new() }
    }

    /// Visits the records of a block whose inner blocks, if any, do not matter.
    pub fn records<Code: From<u64> + Copy>(
        self,
        info: &BlockInfo,
        wanted: impl Fn(Code) -> usize,
        mut visit: impl FnMut(Record<'a, '_, Code>) -> Result<()>,
    ) -> Result<()> {
        let mut cursor = self.enter(info);
        while let Some(entry) = cursor.next(&wanted)? {
            if let Entry::Record(record) = entry {
                visit(record)?;
            }
        }
        Ok(())
    }
}

impl BlockInfo {
    pub fn extend(&mut self, span: Span) -> Result<()> {
        let none = Self::default();
        let mut cursor = span.enter(&none);
        let mut target = None;
        loop {
            let (is_end, next_target) = match cursor.next::<BlockInfoCode>(|_| 1)? {
                Some(Entry::Record(record)) if record.code == BlockInfoCode::SET_BLOCK => {
                    (false, Some(BlockId(record.get(0)?)))
                }
                entry => (entry.is_none(), target),
            };
            // What the cursor took for its own is meant for the block that was named before.
            if let Some(id) = target {
                self.0.entry(id).or_default().append(&mut cursor.own);
            }
            if is_end {
                return Ok(());
            }
            target = next_target;
        }
    }
}

impl<'a> Cursor<'a, '_> {
    /// `wanted` says how many operands of a record to keep. Skipping the rest is much faster.
    #[inline(always)]
    pub fn next<Code: From<u64> + Copy>(
        &mut self,
        wanted: impl Fn(Code) -> usize,
    ) -> Result<Option<Entry<'a, '_, Code>>> {
        const UNABBREVIATED: Field = Field::Variable(6);
        let Span { mut bits, end, width, .. } = self.span;
        let (at, code, fields, tail) = loop {
            let at = bits.at;
            match bits.fixed(width) {
                0 if bits.at.0.next_multiple_of(32) == end.0 => return Ok(None),
                0 => return Err(at.damaged("a block does not end where its length says")),
                1 => {
                    let inner = Span::read(&mut bits)?;
                    self.span.bits = inside(bits, end, at)?;
                    return Ok(Some(Entry::Block(inner)));
                }
                2 => {
                    self.own.push(Abbreviation::read(&mut bits)?);
                    inside(bits, end, at)?;
                }
                3 => break (at, bits.variable(6), &[][..], Tail::Array(UNABBREVIATED)),
                number => {
                    let index = number as usize - 4;
                    let own = || self.own.get(index - self.inherited.len());
                    let Some(found) = self.inherited.get(index).or_else(own) else {
                        return Err(at.damaged(format!("abbreviation {number} is never defined")));
                    };
                    break (at, found.code.read(&mut bits), &found.fields[..], found.tail);
                }
            }
        };

        let code = Code::from(code);
        self.operands.clear();
        for field in fields {
            self.operands.push(field.read(&mut bits));
        }
        let mut blob = &[][..];
        match tail {
            Tail::None => {}
            Tail::Array(element) => {
                let count = read_count(&mut bits, element.width(), end, at)?;
                let kept = count.min(wanted(code).saturating_sub(fields.len()) as u64);
                if kept > MAX_OPERANDS as u64 {
                    let message = format!("{count} operands; the limit is {MAX_OPERANDS}");
                    return Err(at.error(ErrorKind::Unsupported, message));
                }
                for _ in 0..kept {
                    self.operands.push(element.read(&mut bits));
                }
                element.skip(&mut bits, count - kept);
            }
            Tail::Blob => {
                let count = read_count(&mut bits, 8, end, at)?;
                bits.align();
                let start = bits.at.byte();
                bits.skip(count * 8);
                blob = bits.bytes.get(start..bits.at.byte()).unwrap_or_default();
                bits.align();
            }
        }
        self.span.bits = inside(bits, end, at)?;
        Ok(Some(Entry::Record(Record { code, operands: &self.operands, blob, at })))
    }
}

#[inline(always)]
fn inside(bits: Bits, end: BitOffset, entry: BitOffset) -> Result<Bits> {
    if bits.at <= end { Ok(bits) } else { Err(entry.damaged("an entry runs past its block's end")) }
}

/// The number of items that follow, each of at least `width` bits.
#[inline(always)]
fn read_count(bits: &mut Bits, width: u64, end: BitOffset, record: BitOffset) -> Result<u64> {
    let (count, left) = (bits.variable(6), end.0.saturating_sub(bits.at.0));
    if count.saturating_mul(width) > left || (width == 0 && count > 0) {
        return Err(record.damaged(format!("{count} items announced, {left} bits present")));
    }
    Ok(count)
}

impl<Code> Record<'_, '_, Code> {
    #[inline]
    pub fn get(&self, index: usize) -> Result<u64> {
        self.operands.get(index).copied().ok_or_else(|| self.at.damaged("a record is too short"))
    }

    /// The operands from `start` on.
    pub fn rest(&self, start: usize) -> &[u64] {
        self.operands.get(start..).unwrap_or_default()
    }

    /// The operands from `start` on, as the bytes of a string.
    pub fn text(&self, start: usize) -> crate::Name {
        let bytes: smallvec::SmallVec<[u8; 64]> =
            self.rest(start).iter().map(|&byte| byte as u8).collect();
        crate::name_from_bytes(&bytes)
    }
}

/// Looks up a number from the file.
#[inline]
pub(super) fn item<T>(table: &[T], index: u64) -> Option<&T> {
    table.get(usize::try_from(index).ok()?)
}
