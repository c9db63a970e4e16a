//! The records of any bitstream, for LLVM's other formats.

use super::bits::Bits;
use super::codes::BlockId;
use super::cursor::{ALL, BlockInfo, Span};
use super::error::Error;

const MAGIC_BYTES: usize = 4;
const ENTER_BLOCK: u64 = 1;

pub struct PlainRecord<'a, 'r> {
    /// The kind of the block at the top level that it is in.
    pub block: u64,
    pub code: u64,
    pub operands: &'r [u64],
    pub blob: &'a [u8],
}

/// `visit` may say what is wrong with a record. Inner blocks are passed over.
pub fn visit_records<'a>(
    bytes: &'a [u8],
    mut visit: impl FnMut(PlainRecord<'a, '_>) -> Result<(), &'static str>,
) -> Result<(), Error> {
    let (mut bits, mut info) = (Bits::new(bytes, MAGIC_BYTES), BlockInfo::default());
    while bits.at < bits.end() {
        let at = bits.at;
        if bits.fixed(2) != ENTER_BLOCK {
            return Err(*at.damaged("expected a block"));
        }
        let block = Span::read(&mut bits).map_err(|error| *error)?;
        if block.end > bits.end() {
            return Err(Error::cut_short(at.byte(), block.end.0 / 8, bytes.len()));
        }
        let read = match block.id {
            BlockId::BLOCK_INFO => info.extend(block),
            BlockId(id) => block.records::<u64>(
                &info,
                |_| ALL,
                |record| {
                    let plain = PlainRecord {
                        block: id,
                        code: record.code,
                        operands: record.operands,
                        blob: record.blob,
                    };
                    visit(plain).map_err(|what| record.at.damaged(what))
                },
            ),
        };
        read.map_err(|error| *error)?;
    }
    Ok(())
}
