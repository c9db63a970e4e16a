//! Copies a perf.data without the environment that its stack copies hold.
//!
//! A process starts with its arguments and environment at the top of its stack, just above the
//! auxiliary vector. No frame lies there, so unwinding loses nothing.

use std::io::{self, Read, Seek, SeekFrom, Write};

use memchr::memmem::FinderRev;

use super::Error;
use super::bytes::Bytes;
use super::header::{FILE_HEADER_BYTES, Header};
use super::order::Queue;
use super::records::{Kind, Records};
use super::sample::Sample;

const HEAD_BYTES: usize = 8;
/// perf unpacks each compressed record into a buffer of at least twice this size.
const PLAIN_BYTES_AT_ONCE: usize = 192 << 10;
/// A record's size has 16 bits.
const PACKED_BYTES_AT_ONCE: usize = 65_000;
/// In the file's header.
const DATA_SIZE_AT: u64 = 48;
const FEATURES_AT: usize = 72;

/// `input` is a whole file that `perf record` wrote.
pub fn redact(
    input: &mut (impl Read + Seek),
    output: &mut (impl Write + Seek),
) -> Result<(), Error> {
    let (header, data) = Header::read(input)?;
    let end = data.end.ok_or(Error::Damaged(0, "perf was stopped before it finished".into()))?;
    let mut start = Vec::new();
    input.rewind()?;
    input.take(data.start).read_to_end(&mut start)?;
    output.write_all(&start)?;

    let mut records = Records::new(&mut *input, data, &Queue::default().pool)?;
    let mut packer = Packer { encoder: zstd::Encoder::new(Vec::new(), 1)?, waiting: 0 };
    let (mut bytes, vectors) = (Vec::new(), auxiliary_vectors());
    while let Some(record) = records.next() {
        if matches!(record.kind, Kind::AUXTRACE | Kind::TRACING_DATA) {
            return Err(Error::Unsupported("with both a processor trace and copies of the stack"));
        }
        record.with_head().clone_into(&mut bytes);
        let event = header.event_of(&record).filter(|_| record.kind == Kind::SAMPLE);
        if let Some(sample) =
            event.and_then(|event| Sample::parse(&header.attributes[event], record.body()))
        {
            let kept = vectors
                .iter()
                .find_map(|vector| vector.rfind(sample.stack.0))
                .unwrap_or(sample.stack.0.len());
            bytes[HEAD_BYTES..][sample.stack_room][kept..].fill(0);
        }
        let is_packed = records.compressed_as.is_some() && record.kind.is_from_kernel();
        if !is_packed || packer.waiting > PLAIN_BYTES_AT_ONCE {
            packer.flush(records.compressed_as, output)?;
        }
        if is_packed {
            packer.encoder.write_all(&bytes)?;
            packer.waiting += bytes.len();
        } else {
            output.write_all(&bytes)?;
        }
    }
    packer.flush(records.compressed_as, output)?;
    if let Some(damage) = records.damage.take() {
        return Err(Error::Damaged(data.start, damage));
    }
    drop(records);

    // The sections after the records have moved, and the table that leads them must say so.
    let new_end = output.stream_position()?;
    let features = start.get(FEATURES_AT..FILE_HEADER_BYTES as usize).unwrap_or_default();
    let mut places =
        vec![0; 16 * features.iter().map(|byte| byte.count_ones() as usize).sum::<usize>()];
    input.seek(SeekFrom::Start(end))?;
    input.read_exact(&mut places)?;
    for (at, word) in Bytes(&places).words().enumerate() {
        let moved = if at % 2 == 0 { word.wrapping_sub(end).wrapping_add(new_end) } else { word };
        output.write_all(&moved.to_le_bytes())?;
    }
    io::copy(input, output)?;
    output.seek(SeekFrom::Start(DATA_SIZE_AT))?;
    output.write_all(&(new_end - data.start).to_le_bytes())?;
    Ok(output.flush()?)
}

/// Every auxiliary vector has `AT_CLKTCK` with the value 100, and then `AT_PHDR`; in words of 64 or
/// of 32 bits.
fn auxiliary_vectors() -> [FinderRev<'static>; 2] {
    [8, 4].map(|width| {
        let words =
            [17u64, 100, 3].into_iter().flat_map(|word| word.to_le_bytes().into_iter().take(width));
        FinderRev::new(&words.collect::<Vec<u8>>()).into_owned()
    })
}

/// All compressed records are pieces of one zstd stream.
struct Packer {
    encoder: zstd::Encoder<'static, Vec<u8>>,
    /// The plain bytes that it has been given since the last flush.
    waiting: usize,
}

impl Packer {
    fn flush(&mut self, kind: Option<Kind>, output: &mut impl Write) -> io::Result<()> {
        let Some(kind) = kind.filter(|_| std::mem::take(&mut self.waiting) > 0) else {
            return Ok(());
        };
        self.encoder.flush()?;
        for packed in std::mem::take(self.encoder.get_mut()).chunks(PACKED_BYTES_AT_ONCE) {
            let mut body = packed.to_vec();
            if kind == Kind::COMPRESSED_AND_PADDED {
                body.splice(..0, (packed.len() as u64).to_le_bytes());
                body.resize(body.len().next_multiple_of(8), 0);
            }
            output.write_all(
                &(u64::from(kind.0) | ((HEAD_BYTES + body.len()) as u64) << 48).to_le_bytes(),
            )?;
            output.write_all(&body)?;
        }
        Ok(())
    }
}
