//! How to get from the registers at one instruction to those of its caller.

use gimli::{
    AArch64, Encoding, EndianSlice, EvaluationResult, Format, LittleEndian, Location, Register,
    Value, X86_64,
};
use llheat_binary::Architecture;

use super::Registers;
use crate::data::StackEnd;

const MAX_EXPRESSION_STEPS: u32 = 256;

/// The copy of the stack.
#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub start: u64,
    pub bytes: &'a [u8],
}

impl Memory<'_> {
    fn word(self, address: u64) -> Option<u64> {
        let at = usize::try_from(address.checked_sub(self.start)?).ok()?;
        self.bytes.get(at..)?.first_chunk().copied().map(u64::from_le_bytes)
    }
}

/// Where a value of the caller is. The frame address is the stack pointer before the call.
pub enum Rule {
    Undefined,
    RegisterPlus(Register, i64),
    FramePlus(i64),
    AtFramePlus(i64),
    Expression(Box<[u8]>),
    AtExpression(Box<[u8]>),
}

pub struct Step {
    pub frame_address: Rule,
    pub return_address: Rule,
    /// Registers that are not listed keep their values.
    pub saved: Vec<(Register, Rule)>,
    /// The caller was interrupted, so its address is of the next instruction to run.
    pub is_signal_frame: bool,
}

impl Step {
    /// For code that has not touched the stack since it was called.
    pub fn at_entry(architecture: Architecture) -> Self {
        let (frame_address, return_address) = match architecture {
            Architecture::AArch64 => {
                (Rule::RegisterPlus(AArch64::SP, 0), Rule::RegisterPlus(AArch64::X30, 0))
            }
            _ => (Rule::RegisterPlus(X86_64::RSP, 8), Rule::AtFramePlus(-8)),
        };
        Self { frame_address, return_address, saved: Vec::new(), is_signal_frame: false }
    }

    pub fn returns_by_link_register(&self) -> bool {
        matches!(self.return_address, Rule::RegisterPlus(AArch64::X30, 0))
    }

    /// Makes `registers` the caller's and gives its address, or says why there is no caller.
    pub fn apply(&self, registers: &mut Registers, stack: Memory) -> Result<u64, StackEnd> {
        if matches!(self.return_address, Rule::Undefined) {
            return Err(StackEnd::Whole);
        }
        let old = *registers;
        let mut frame = Frame { registers: &old, stack, address: None };
        frame.address = frame.value(&self.frame_address, None);
        let address = frame.value(&self.return_address, Some(AArch64::X30));
        let address = old.plain_address(address.ok_or(StackEnd::TooDeep)?);
        registers.set(old.stack_pointer(), frame.address);
        for (register, rule) in &self.saved {
            registers.set(*register, frame.value(rule, Some(*register)));
        }
        let [before, after] = [&old, registers].map(|it| it.get(old.stack_pointer()));
        let is_stuck = after == before && old.get(old.program_counter()) == Some(address);
        registers.set(old.program_counter(), Some(address));
        match () {
            () if address == 0 => Err(StackEnd::Whole),
            () if is_stuck || after < before && !self.is_signal_frame => {
                Err(StackEnd::NoUnwindTable)
            }
            () => Ok(address),
        }
    }
}

struct Frame<'a> {
    registers: &'a Registers,
    stack: Memory<'a>,
    address: Option<u64>,
}

impl Frame<'_> {
    #[inline(always)]
    fn value(&self, rule: &Rule, of: Option<Register>) -> Option<u64> {
        let place = match rule {
            Rule::Undefined => return None,
            Rule::RegisterPlus(register, offset) => {
                return Some(self.registers.get(*register)?.wrapping_add_signed(*offset));
            }
            Rule::FramePlus(offset) => return Some(self.address?.wrapping_add_signed(*offset)),
            Rule::Expression(code) => return self.evaluate(code),
            Rule::AtFramePlus(offset) => self.address?.wrapping_add_signed(*offset),
            Rule::AtExpression(code) => self.evaluate(code)?,
        };
        // Compilers leave the rule standing after an epilogue has popped the register.
        if place < self.stack.start { self.registers.get(of?) } else { self.stack.word(place) }
    }

    /// Out of line, so that the common rules need no call and no large frame.
    #[cold]
    fn evaluate(&self, code: &[u8]) -> Option<u64> {
        let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };
        let mut evaluation = gimli::Evaluation::new(EndianSlice::new(code, LittleEndian), encoding);
        evaluation.set_max_iterations(MAX_EXPRESSION_STEPS);
        if let Some(address) = self.address {
            evaluation.set_initial_value(address);
        }
        let mut state = evaluation.evaluate().ok()?;
        loop {
            let next = match state {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(self.registers.get(register)?))
                }
                EvaluationResult::RequiresMemory { address, size: 8, .. } => {
                    evaluation.resume_with_memory(Value::Generic(self.stack.word(address)?))
                }
                _ => return None,
            };
            state = next.ok()?;
        }
        match evaluation.as_result().last()?.location {
            Location::Address { address } => Some(address),
            _ => None,
        }
    }
}
