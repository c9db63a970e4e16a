//! What machine counts need of optimised IR beyond its skeleton: vectors and calling conventions.

use rustc_hash::FxHashMap;

use super::codes::Opcode;
use super::cursor::Record;
use super::error::Result;
use super::instruction::Instruction;
use super::types::Shape;
use super::values::{Constant, ValueId, signed};
use crate::VectorBlock;

/// Enough for a phi with three ways in.
pub(super) const OPERANDS: usize = 8;
const ADD: u64 = 0;
const UNSIGNED_PREDICATES: std::ops::RangeInclusive<u64> = 34..=37;
/// An unrolled loop adds to its index once for each copy of the body.
const MOST_ADDITIONS: usize = 64;

/// All but C, fast, cold, preserve_most, preserve_all, Swift, tail, System V, Windows and vectorcall.
pub(super) fn is_unusual(convention: u64) -> bool {
    !matches!(convention, 0 | 8 | 9 | 14..=16 | 18 | 20 | 78..=80)
}

pub(super) fn convention(record: &Record<Opcode>) -> Option<u64> {
    match record.code {
        Opcode::CALL => Some(record.operands.get(1)? >> 1 & 0x3ff),
        Opcode::INVOKE => Some(record.operands.get(1)? & 0x3ff),
        _ => None,
    }
}

#[derive(Default)]
pub(super) struct Vectors {
    blocks: Vec<VectorBlock>,
    /// For each block that starts with a phi, that and its value from further down.
    first_phis: FxHashMap<u32, (ValueId, Option<ValueId>)>,
    /// Each value that is another plus a constant.
    sums: FxHashMap<ValueId, (ValueId, i64)>,
}

impl Vectors {
    /// Returns the shape of the result, with the lanes that `result` may lack.
    pub fn add(
        &mut self,
        block: u32,
        instruction: &Instruction,
        result: Option<Shape>,
    ) -> Result<Option<Shape>> {
        let Instruction { record, values, .. } = instruction;
        let mut is_unsigned_compare = false;
        let (result, tallied) = match record.code {
            Opcode::PHI => {
                let distances = record.rest(1).iter().step_by(2).map(|&word| signed(word));
                let later = distances.filter(|&distance| distance < 0).min();
                let later =
                    later.map(|it| ValueId(values.next().0.wrapping_add(it.unsigned_abs())));
                self.first_phis.entry(block).or_insert((values.next(), later));
                (result, None)
            }
            Opcode::BINARY | Opcode::UNARY => {
                let (left, shape, next) = instruction.typed_value(0)?;
                if record.code == Opcode::BINARY
                    && record.get(next + 1)? == ADD
                    && let Constant::Integer { value, .. } =
                        values.constant(instruction.value(next)?)
                {
                    self.sums.insert(values.next(), (left, value));
                }
                (Some(shape), Some(shape))
            }
            Opcode::COMPARE => match instruction.typed_value(0)? {
                (_, Shape::Vector { lanes, .. }, next) => {
                    is_unsigned_compare = UNSIGNED_PREDICATES.contains(&record.get(next + 1)?);
                    let mask = Some(Shape::Vector { lanes, of_pointers: false });
                    (mask, mask)
                }
                _ => (result, None),
            },
            Opcode::SHUFFLE => {
                let mask = values.shape(instruction.value(instruction.typed_value(0)?.2 + 1)?);
                (mask.or(result), mask)
            }
            Opcode::STORE => {
                (None, Some(instruction.typed_value(instruction.typed_value(0)?.2)?.1))
            }
            _ => (result, result),
        };
        if let Some(Shape::Vector { lanes, .. }) = tallied {
            if self.blocks.last().is_none_or(|last| last.block != block) {
                self.blocks.push(VectorBlock { block, ..VectorBlock::default() });
            }
            let Some(own) = self.blocks.last_mut() else { return Ok(result) };
            own.has_unsigned_compare |= is_unsigned_compare;
            match own.lanes.iter_mut().find(|(known, _)| *known == lanes) {
                Some((_, count)) => *count += 1,
                None => own.lanes.push((lanes, 1)),
            }
        }
        Ok(result)
    }

    pub fn finish(mut self) -> Vec<VectorBlock> {
        let stride = |block: u32| {
            let &(phi, later) = self.first_phis.get(&block)?;
            let mut sums = std::iter::successors(Some((later?, 0i64)), |&(value, sum)| {
                let &(base, added) = self.sums.get(&value)?;
                Some((base, sum.checked_add(added)?))
            });
            sums.by_ref().take(MOST_ADDITIONS).find(|&(value, _)| value == phi)?.1.try_into().ok()
        };
        self.blocks.iter_mut().for_each(|own| own.stride = stride(own.block));
        self.blocks
    }
}
