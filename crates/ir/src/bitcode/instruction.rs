//! Picks the operands that we need out of a function's records.

use smallvec::SmallVec;

use super::codes::Opcode;
use super::cursor::{ALL, Record};
use super::error::Result;
use super::module::Tables;
use super::types::Shape;
use super::values::{Constant, ValueId, Values};
use crate::{Against, Attributes, Predicate, TerminatorKind, Test};

/// A record, with the tables that its operands refer to.
pub(super) struct Instruction<'r> {
    pub record: &'r Record<'r, 'r, Opcode>,
    pub tables: &'r Tables<'r>,
    pub values: &'r Values<'r>,
}

pub(super) struct CallSite {
    pub callee: Constant,
    pub attributes: Attributes,
    pub result: Option<Shape>,
    /// The operand that the arguments start at.
    arguments: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Comparison {
    predicate: u64,
    left: ValueId,
    right: ValueId,
    of_pointers: bool,
}

/// A block's last `icmp` and last `llvm.expect`, each with its result.
#[derive(Default)]
pub(super) struct Conditions {
    pub compare: Option<(ValueId, Comparison)>,
    pub expect: Option<(ValueId, bool)>,
}

// Flags beside a call's convention.
const MUST_TAIL: u64 = 1 << 14;
const HAS_MATH_FLAGS: u64 = 1 << 17;

/// How many operands of a record we may look at.
#[inline]
pub(super) fn wanted(code: Opcode) -> usize {
    // Bytes, so that this compiles to a table and not to a jump that is hard to predict.
    let count: u8 = match code {
        Opcode::SWITCH | Opcode::INDIRECT_BRANCH | Opcode::CALL_BRANCH => u8::MAX,
        Opcode::CATCH_SWITCH | Opcode::EXTRACT_VALUE => u8::MAX,
        Opcode::CALL | Opcode::INVOKE => 7,
        Opcode::COMPARE | Opcode::COMPARE_EXCHANGE | Opcode::ATOMIC_UPDATE => 4,
        Opcode::LOCATION => 4,
        Opcode::STORE | Opcode::ALLOCA | Opcode::ELEMENT_POINTER => 0,
        _ => 3,
    };
    if count == u8::MAX { ALL } else { count.into() }
}

impl Instruction<'_> {
    /// The value at operand `index`, its shape, and the index after it. A value that is defined
    /// further down brings its type along.
    #[inline]
    pub fn typed_value(&self, index: usize) -> Result<(ValueId, Shape, usize)> {
        let id = self.value(index)?;
        Ok(match self.values.shape(id) {
            Some(shape) => (id, shape, index + 1),
            None => (id, self.shape(index + 1)?, index + 2),
        })
    }

    #[inline]
    pub fn value(&self, index: usize) -> Result<ValueId> {
        Ok(self.values.relative(self.record.get(index)?))
    }

    #[inline]
    fn shape(&self, index: usize) -> Result<Shape> {
        self.tables.types.shape(self.record.get(index)?, self.record.at)
    }

    /// For any instruction but a call, a comparison or a terminator. `None` is `void`.
    #[inline]
    pub fn result(&self) -> Result<Option<Shape>> {
        Ok(Some(match self.record.code {
            Opcode::STORE | Opcode::ATOMIC_STORE | Opcode::FENCE => return Ok(None),
            Opcode::ALLOCA | Opcode::ELEMENT_POINTER => Shape::Pointer,
            Opcode::BINARY | Opcode::UNARY | Opcode::ATOMIC_UPDATE_12 => Shape::Plain,
            Opcode::CATCH_PAD | Opcode::CLEANUP_PAD => Shape::Plain,
            Opcode::PHI | Opcode::LANDING_PAD => self.shape(0)?,
            Opcode::VA_ARG => self.shape(2)?,
            Opcode::LOAD | Opcode::ATOMIC_LOAD | Opcode::CAST => {
                self.shape(self.typed_value(0)?.2)?
            }
            Opcode::SELECT
            | Opcode::FREEZE
            | Opcode::INSERT_VALUE
            | Opcode::INSERT_ELEMENT
            | Opcode::SHUFFLE => self.typed_value(0)?.1,
            Opcode::EXTRACT_ELEMENT => match self.typed_value(0)?.1 {
                Shape::Pointer | Shape::Vector { of_pointers: true, .. } => Shape::Pointer,
                _ => Shape::Plain,
            },
            Opcode::ATOMIC_UPDATE => self.typed_value(self.typed_value(0)?.2)?.1,
            Opcode::COMPARE_EXCHANGE => match self.typed_value(self.typed_value(0)?.2)?.1 {
                Shape::Pointer => Shape::PointerAndFlag,
                _ => Shape::Plain,
            },
            Opcode::EXTRACT_VALUE => {
                let (_, whole, indices) = self.typed_value(0)?;
                let indices = self.record.rest(indices).iter();
                indices.fold(whole, |shape, &index| self.tables.types.member(shape, index))
            }
            code => return Err(self.record.at.unknown("instruction", code.0)),
        }))
    }

    /// `None` for an `fcmp`.
    pub fn comparison(&self) -> Result<Option<Comparison>> {
        let (left, shape, next) = self.typed_value(0)?;
        let (right, predicate) = (self.value(next)?, self.record.get(next + 1)?);
        let of_pointers = shape == Shape::Pointer;
        Ok((predicate >= 32).then_some(Comparison { predicate, left, right, of_pointers }))
    }

    /// For a `call`, an `invoke` or a `callbr`.
    pub fn call_site(&self) -> Result<CallSite> {
        let Self { record, tables, values } = self;
        let mut attributes = tables.attributes.attributes(record.get(0)?, record.at)?;
        let signature = match record.code {
            Opcode::INVOKE => 4,
            Opcode::CALL_BRANCH => 4 + self.counted(3)?.len(),
            _ => {
                let flags = record.get(1)?;
                attributes.set(Attributes::MUST_TAIL, flags & MUST_TAIL != 0);
                if flags & HAS_MATH_FLAGS == 0 { 2 } else { 3 }
            }
        };
        let result = tables.types.signature(record.get(signature)?, record.at)?.result;
        let callee = values.constant(self.value(signature + 1)?);
        Ok(CallSite { callee, attributes, result, arguments: signature + 2 })
    }

    /// What a call of `llvm.expect` expects, if that is 0 or 1.
    pub fn expectation(&self, site: &CallSite) -> Option<bool> {
        match self.values.constant(self.value(site.arguments + 1).ok()?) {
            Constant::Boolean(value) => Some(value),
            Constant::Integer { value: value @ (0 | 1), .. } => Some(value == 1),
            _ => None,
        }
    }

    /// The operands that follow their own count.
    fn counted(&self, index: usize) -> Result<&[u64]> {
        let count = usize::try_from(self.record.get(index)?).unwrap_or(usize::MAX);
        let found = self.record.rest(index + 1).get(..count);
        found.ok_or_else(|| {
            self.record.at.damaged(format!("{count} labels announced, fewer present"))
        })
    }

    /// For a terminator.
    pub fn successors(&self) -> Result<SmallVec<[u32; 4]>> {
        let record = self.record;
        let block = |&operand: &u64| u32::try_from(operand).unwrap_or(u32::MAX);
        let first = |index| record.get(index).map(|operand| block(&operand));
        let all = |operands: &[u64]| operands.iter().map(block).collect();
        Ok(match record.code {
            Opcode::BRANCH if record.operands.len() == 1 => all(record.operands),
            Opcode::BRANCH => SmallVec::from_slice(&[first(0)?, first(1)?]),
            Opcode::INVOKE => SmallVec::from_slice(&[first(2)?, first(3)?]),
            // The default, and then each case as a value and a block.
            Opcode::SWITCH => {
                [first(2)?].into_iter().chain(record.rest(4).iter().step_by(2).map(block)).collect()
            }
            Opcode::CALL_BRANCH => {
                [first(2)?].into_iter().chain(self.counted(3)?.iter().map(block)).collect()
            }
            Opcode::INDIRECT_BRANCH | Opcode::CATCH_SWITCH => all(record.rest(2)),
            Opcode::CATCH_RETURN | Opcode::CLEANUP_RETURN => all(record.rest(1)),
            _ => SmallVec::new(),
        })
    }
}

#[inline]
pub(super) fn terminator_kind(code: Opcode) -> Option<TerminatorKind> {
    Some(match code {
        Opcode::BRANCH => TerminatorKind::Branch,
        Opcode::SWITCH => TerminatorKind::Switch,
        Opcode::INDIRECT_BRANCH => TerminatorKind::IndirectBranch,
        Opcode::INVOKE => TerminatorKind::Invoke,
        Opcode::CALL_BRANCH => TerminatorKind::CallBranch,
        Opcode::RETURN => TerminatorKind::Return,
        Opcode::RESUME => TerminatorKind::Resume,
        Opcode::UNREACHABLE => TerminatorKind::Unreachable,
        Opcode::CATCH_SWITCH | Opcode::CATCH_RETURN | Opcode::CLEANUP_RETURN => {
            TerminatorKind::Other
        }
        _ => return None,
    })
}

impl Conditions {
    pub fn test(&self, condition: ValueId, values: &Values) -> Test {
        match (values.constant(condition), self.compare, self.expect) {
            (Constant::Boolean(value), ..) => Test::Always(value),
            (_, _, Some((result, value))) if result == condition => Test::Expected(value),
            (_, Some((result, comparison)), _) if result == condition => {
                self.compare(comparison, values).unwrap_or_default()
            }
            _ => Test::Unknown,
        }
    }

    fn compare(&self, comparison: Comparison, values: &Values) -> Option<Test> {
        let predicate = match comparison.predicate {
            32 => Predicate::Equal,
            33 => Predicate::Unequal,
            38 => Predicate::Greater,
            40 => Predicate::Less,
            _ => return None,
        };
        let against = match values.constant(comparison.right) {
            _ if comparison.of_pointers => Against::Pointer,
            Constant::Integer { value: 0, .. } => Against::Zero,
            Constant::Integer { value: 1, .. } => Against::One,
            Constant::Integer { value: -1, .. } => Against::MinusOne,
            _ => return None,
        };
        let expected = self.expect.filter(|&(result, _)| result == comparison.left);
        Some(Test::of_comparison(predicate, against, expected.map(|(_, value)| value)))
    }
}
