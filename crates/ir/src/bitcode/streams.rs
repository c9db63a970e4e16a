//! Finds the modules in a file.
//!
//! A stream is a magic number and then blocks: modules, each after its identification, and string
//! tables, each for the modules before it. A stream may sit behind a wrapper header, and a linker
//! joins streams with padding between them.

use std::ops::Range;

use super::bits::Bits;
use super::codes::{BlockId, IdentificationCode, StringTableCode};
use super::cursor::{BlockInfo, Span};
use super::error::{Error, ErrorKind, Result};
use super::limits::MAX_PRODUCER_BYTES;
use crate::Name;

const MAGIC: &[u8] = b"BC\xC0\xDE";
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";
const WRAPPER_BYTES: usize = 20;

pub(super) struct Found<'a> {
    /// Where its stream starts in the file.
    pub stream: usize,
    pub block: Span<'a>,
    pub strings: Option<&'a [u8]>,
    pub producer: Option<Name>,
    /// LLVM raises this when it breaks with the format.
    pub epoch: u64,
}

pub(crate) fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// Never empty. An error is the last, because nothing says where to go on from there.
pub(super) fn find_modules(bytes: &[u8]) -> Vec<Result<Found<'_>, Error>> {
    let mut modules = Vec::new();
    let outcome = read_streams(bytes, &mut modules);
    if outcome.is_err() {
        // The same fault has cost these their names.
        modules.retain(|found| found.strings.is_some());
    }
    modules.into_iter().map(Ok).chain(outcome.err().map(Err)).collect()
}

fn read_streams<'a>(bytes: &'a [u8], modules: &mut Vec<Found<'a>>) -> Result<(), Error> {
    let mut at = 0;
    loop {
        let rest = &bytes[at..];
        let is_wrapped = rest.starts_with(WRAPPER_MAGIC);
        let inner =
            if is_wrapped { unwrap(rest).map_err(|e| e.within(at))? } else { 0..rest.len() };
        let (stream, start) = (&rest[inner.clone()], at + inner.start);
        if !stream.starts_with(MAGIC) {
            return Err(match start {
                0 => Error::new(ErrorKind::NotBitcode, 0, "this is not LLVM bitcode"),
                _ => Error::new(ErrorKind::Damaged, start, "expected a block or more bitcode"),
            });
        }
        let length = read_stream(stream, start, modules).map_err(|error| error.within(start))?;
        at += if is_wrapped { inner.end } else { length };
        // Linkers pad with zeros, and Apple's `ar` with line feeds.
        at += bytes[at..].iter().take_while(|byte| matches!(byte, 0 | b'\n')).count();
        if at == bytes.len() {
            return Ok(());
        }
    }
}

/// Where the stream lies behind a wrapper header.
fn unwrap(bytes: &[u8]) -> Result<Range<usize>, Error> {
    let mut bits = Bits::new(bytes, 8);
    let start = bits.fixed(32) as usize;
    let end = start.saturating_add(bits.fixed(32) as usize);
    if end.max(WRAPPER_BYTES) > bytes.len() {
        return Err(Error::cut_short(0, end.max(WRAPPER_BYTES) as u64, bytes.len()));
    }
    if start < WRAPPER_BYTES {
        return Err(Error::new(ErrorKind::Damaged, 8, "the wrapper header points at itself"));
    }
    Ok(start..end)
}

/// Returns the stream's length.
fn read_stream<'a>(bytes: &'a [u8], stream: usize, modules: &mut Vec<Found<'a>>) -> Result<usize> {
    let mut bits = Bits::new(bytes, MAGIC.len());
    let first = modules.len();
    let mut first_without_strings = first;
    let (mut producer, mut epoch) = (None, 0);
    loop {
        let at = bits.at;
        // Neither a magic number nor padding starts with the two bits that open a block.
        if bits.fixed(2) != 1 {
            if modules.len() > first {
                return Ok(at.byte());
            }
            return Err(match at == bits.end() {
                true => at.error(ErrorKind::CutShort, "no module follows; the file is cut short"),
                false => at.damaged("expected a module"),
            });
        }
        let block = Span::read(&mut bits)?;
        if block.end > bits.end() {
            let at = at.byte();
            return Err(Error::cut_short(at, block.end.0 / 8 - at as u64, bytes.len() - at).into());
        }
        match block.id {
            BlockId::IDENTIFICATION => (producer, epoch) = read_identification(block)?,
            BlockId::MODULE => {
                let (producer, epoch) = (producer.take(), std::mem::take(&mut epoch));
                modules.push(Found { stream, block, strings: None, producer, epoch });
            }
            BlockId::STRING_TABLE => {
                let strings = Some(read_strings(block)?);
                modules[first_without_strings..].iter_mut().for_each(|m| m.strings = strings);
                first_without_strings = modules.len();
            }
            _ => {}
        }
    }
}

fn read_identification(block: Span) -> Result<(Option<Name>, u64)> {
    let (mut producer, mut epoch) = (None, 0);
    let wanted = |_| MAX_PRODUCER_BYTES;
    block.records(&BlockInfo::default(), wanted, |record| {
        match record.code {
            IdentificationCode::PRODUCER => {
                producer = Some(record.text(0).chars().filter(|c| !c.is_control()).collect());
            }
            IdentificationCode::EPOCH => epoch = record.get(0)?,
            _ => {}
        }
        Ok(())
    })?;
    Ok((producer, epoch))
}

fn read_strings(block: Span<'_>) -> Result<&[u8]> {
    let mut strings = &[][..];
    let wanted = |_: StringTableCode| 0;
    block.records(&BlockInfo::default(), wanted, |record| {
        if record.code == StringTableCode::BLOB {
            strings = record.blob;
        }
        Ok(())
    })?;
    Ok(strings)
}
