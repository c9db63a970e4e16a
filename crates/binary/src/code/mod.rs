//! A function's machine code: its instructions, and the ways that control takes between them.

mod aarch64;
mod blocks;
mod endless;
mod table;
mod x86;

use std::ops::Range;

pub use blocks::{Blocks, WayOut};
pub(crate) use endless::EndlessCalls;
use table::JumpTable;

use crate::{Architecture, Binary, Function, LinkAddress};

/// Far above the largest function of a real program. It bounds what a damaged symbol can cost.
const MAX_FUNCTION_BYTES: usize = 16 << 20;

/// How x86 instructions are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Att,
    Intel,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub address: u64,
    /// Empty if no syntax was asked for.
    pub text: String,
    pub control: Control,
    /// It does nothing, and may only be there to align what follows.
    pub is_padding: bool,
    /// An address that it loads from or computes.
    pub operand: Option<u64>,
}

/// Where control goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Next,
    Call(Destination),
    Jump(Destination),
    /// To this address or to the next instruction.
    Branch(u64),
    Return,
    Trap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    Address(u64),
    /// To the address that is stored here.
    Slot(u64),
    Table(JumpTable),
    Unknown,
}

impl Control {
    pub fn destination(self) -> Option<Destination> {
        match self {
            Self::Call(destination) | Self::Jump(destination) => Some(destination),
            Self::Branch(address) => Some(Destination::Address(address)),
            Self::Next | Self::Return | Self::Trap => None,
        }
    }
}

pub struct Code {
    pub addresses: Range<u64>,
    /// At least one, by address.
    pub instructions: Vec<Instruction>,
}

impl Code {
    /// `None` if the code is not in the file, or is for a processor that we do not know.
    pub fn decode(binary: &Binary, function: &Function, syntax: Option<Syntax>) -> Option<Self> {
        let bytes = binary.code(function.addresses.clone())?;
        let addresses = function.addresses.start.0..function.addresses.end.0;
        let instructions = match binary.architecture() {
            _ if bytes.len() > MAX_FUNCTION_BYTES => return None,
            Architecture::X86_64 => x86::decode(bytes, addresses.start, syntax),
            Architecture::AArch64 => aarch64::decode(bytes, addresses.start, syntax.is_some()),
            Architecture::Other => return None,
        };
        (!instructions.is_empty()).then_some(Self { addresses, instructions })
    }

    /// The index of the instruction that begins at an address.
    pub fn starting_at(&self, address: u64) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, |it| it.address).ok()
    }

    /// The index of the instruction that holds an address of this function.
    pub fn holding(&self, LinkAddress(address): LinkAddress) -> usize {
        self.instructions.partition_point(|it| it.address <= address).saturating_sub(1)
    }
}

/// The function that a call or jump enters at its start, by name.
fn callee_symbol(binary: &Binary, destination: Destination) -> Option<&str> {
    match destination {
        Destination::Address(address) => binary.function_starting_at(LinkAddress(address))?.symbol,
        Destination::Slot(slot) => binary.symbol_in_slot(LinkAddress(slot)),
        Destination::Table(_) | Destination::Unknown => None,
    }
}

impl Instruction {
    /// The function that it is known to call, or to jump to in place of returning.
    pub fn callee<'a>(&self, binary: &'a Binary) -> Option<&'a str> {
        callee_symbol(binary, self.control.destination()?)
    }
}
