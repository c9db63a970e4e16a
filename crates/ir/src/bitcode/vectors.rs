//! What machine counts need of optimised IR beyond its skeleton: vectors and calling conventions.

use super::codes::Opcode;
use super::cursor::Record;
use super::error::Result;
use super::instruction::Instruction;
use super::types::Shape;
use super::values::{Constant, ValueId, signed};
use crate::vectors::{MOST_INCOMING, Vectors};

/// Enough for a phi's type and its incoming values.
pub(super) const OPERANDS: usize = 2 + 2 * MOST_INCOMING;
const ADD: u64 = 0;
const UNSIGNED_PREDICATES: std::ops::RangeInclusive<u64> = 34..=37;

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

impl Vectors<ValueId> {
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
                let incoming = distances.map(|it| ValueId(values.next().0.wrapping_sub(it as u64)));
                self.add_phi(block, values.next(), incoming);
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
            self.tally(block, lanes, is_unsigned_compare);
        }
        Ok(result)
    }
}
