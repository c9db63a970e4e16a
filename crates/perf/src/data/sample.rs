//! The fields of a sample record, which come in a fixed order if they come at all.

use smallvec::SmallVec;

use super::attribute::{Attribute, field};
use super::bytes::Bytes;

#[derive(Default)]
pub struct Sample<'a> {
    pub ip: u64,
    pub pid: u32,
    pub tid: u32,
    pub period: u64,
    /// The id and the running total of each counter that was read, with `-e '{a,b}:S'`.
    pub counters: SmallVec<[(u64, u64); 4]>,
    /// Innermost first, with markers between the kernel's part and the program's.
    pub chain: Bytes<'a>,
    pub is_32_bit: bool,
    /// Those of the attribute's mask. Empty in a kernel thread.
    pub registers: Bytes<'a>,
    /// A copy of the stack from its pointer upwards.
    pub stack: Bytes<'a>,
    /// The room for it in the record's body, of which the rest holds what earlier samples left.
    pub stack_room: std::ops::Range<usize>,
}

impl<'a> Sample<'a> {
    pub fn parse(attribute: &Attribute, mut body: Bytes<'a>) -> Option<Self> {
        use field::*;
        let length = body.0.len();
        let mut word = |fields| body.take_words(attribute.count(fields)).map(|it| it.word(0));
        let (_, ip, ids) = (word(IDENTIFIER)?, word(IP)?, word(TID)?.unwrap_or(0));
        let (_, period) = (word(TIME | ADDR | ID | STREAM_ID | CPU)?, word(PERIOD)?);
        let mut sample = Self {
            ip: ip.unwrap_or(0),
            pid: ids as u32,
            tid: (ids >> 32) as u32,
            period: period.unwrap_or(attribute.period),
            ..Self::default()
        };
        if attribute.has(READ) {
            sample.read_counters(attribute.read_format, &mut body)?;
        }
        if attribute.has(CALLCHAIN) {
            sample.chain = body.u64().and_then(|count| body.take_words(count))?;
        }
        if attribute.has(RAW) {
            body.u32().and_then(|size| body.take(size.into()))?;
        }
        if attribute.has(BRANCH_STACK) {
            skip_branches(attribute.branch_format, &mut body)?;
        }
        let abi = if attribute.has(REGS_USER) { body.u64()? } else { 0 };
        if abi != 0 {
            sample.is_32_bit = abi == 1;
            sample.registers = body.take_words(attribute.user_registers.count_ones().into())?;
        }
        let room = if attribute.has(STACK_USER) { body.u64()? } else { 0 };
        if room != 0 {
            let (start, mut copy) = (length - body.0.len(), body.take(room)?);
            sample.stack_room = start..start + copy.0.len();
            sample.stack = copy.take(body.u64()?)?;
        }
        Some(sample)
    }

    fn read_counters(&mut self, format: u64, body: &mut Bytes) -> Option<()> {
        let [enabled, running, has_id, is_group, lost] = [0, 1, 2, 3, 4].map(|at| format >> at & 1);
        // A group's count, or a single counter's value.
        let first = body.u64()?;
        body.take_words(enabled + running)?;
        for _ in 0..if is_group == 1 { first } else { 1 } {
            let value = if is_group == 1 { body.u64()? } else { first };
            let id = body.take_words(has_id)?.word(0);
            body.take_words(lost)?;
            self.counters.extend(id.map(|id| (id, value)));
        }
        Some(())
    }
}

fn skip_branches(format: u64, body: &mut Bytes) -> Option<()> {
    let (has_index, has_counters) = (format >> 17 & 1, format >> 19 & 1);
    let count = body.u64()?;
    body.take_words(count.checked_mul(3 + has_counters)?.checked_add(has_index)?).map(drop)
}
