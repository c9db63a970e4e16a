//! Reads perf.data into samples whose frames are offsets in files.

mod allowance;
mod attribute;
mod blocks;
mod bytes;
mod chain;
mod error;
mod header;
mod machine;
mod maps;
mod model;
mod order;
mod records;
mod redact;
mod sample;

use std::io::{Read, Seek};

pub use error::Error;
pub use model::*;
pub use redact::redact;

use crate::Binaries;
use allowance::Allowance;
use chain::Walker;
use header::Header;
use machine::Machine;
use order::Queue;
use records::{Kind, Records};

/// Follows a profile whose command was killed. perf has no place for that, and reads no further than its sections.
pub const KILLED_MARK: &[u8; 16] = b"llheat: killed.\n";

/// The most that the kernel copies of a stack.
pub const MAX_STACK_BYTES: u16 = 65528;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Only the instruction that was running. Nothing is unwound, and no binary is opened.
    Leaf,
    Stacks,
}

pub fn is_perf_data(start: &[u8]) -> bool {
    [header::MAGIC, header::SWAPPED_MAGIC, header::OLD_MAGIC].iter().any(|it| start.starts_with(it))
}

/// `more` are the files that `perf record --threads` writes beside the main one.
pub fn read<R: Read + Seek>(
    mut input: R,
    more: Vec<R>,
    depth: Depth,
    binaries: &mut Binaries,
) -> Result<PerfData, Error> {
    let (header, data) = Header::read(&mut input)?;
    let mut queue = Queue::default();
    let mut parts = vec![Records::new(input, data, &queue.pool)?];
    for part in more {
        parts.push(Records::new(part, header::Data::WHOLE_FILE, &queue.pool)?);
    }
    let allowance = Allowance::new(parts.iter().map(|part| part.file_bytes).sum());
    let mut machine = Machine::new(header, Walker::new(depth, binaries), allowance);
    let (mut end_time, mut start_times) = (0, rustc_hash::FxHashMap::default());
    let has_rounds = parts.len() == 1;
    // The part that lags furthest goes next, so that the queue gets them nearly in order.
    while let Some(at) = (0..parts.len()).min_by_key(|&at| parts[at].latest_time) {
        let Some(record) = parts[at].next() else {
            machine.damage.extend(parts.swap_remove(at).damage);
            continue;
        };
        if let Some(time) = machine.header.time_of(&record) {
            parts[at].latest_time = time;
            end_time = time.max(end_time);
            if let Some(pid) = started_process(&record).filter(|_| time > 0) {
                start_times.entry(pid).or_insert(time);
            }
            queue.push(time, record);
        } else {
            if record.kind == Kind::FINISHED_ROUND && has_rounds {
                queue.finish_round();
            }
            machine.take(&record)?;
        }
        std::iter::from_fn(|| queue.pop()).try_for_each(|record| machine.take(&record))?;
    }
    queue.finish();
    std::iter::from_fn(|| queue.pop()).try_for_each(|record| machine.take(&record))?;
    Ok(PerfData { end_time, start_times, ..machine.finish()? })
}

/// The process that a fork or an `exec` has begun.
fn started_process(record: &records::Record) -> Option<u32> {
    const IS_EXEC: u16 = 1 << 13;
    let mut body = record.body();
    let pid = body.u32()?;
    match record.kind {
        Kind::COMM if record.misc & IS_EXEC != 0 => Some(pid),
        // The parent's process comes next, and is the same for a new thread.
        Kind::FORK if body.u32()? != pid => Some(pid),
        _ => None,
    }
}
