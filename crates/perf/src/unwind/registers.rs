//! The general registers, numbered as DWARF numbers them.

use gimli::{AArch64, Register, X86_64};
use llheat_binary::Architecture;

const COUNT: usize = 33;
/// AArch64's program counter; the lower numbers are the same in perf and in DWARF.
const AARCH64_PC: Register = Register(32);
const UNUSED: u16 = u16::MAX;
/// By perf's numbers: ax, bx, cx, dx, si, di, bp, sp, ip, flags, six segments, r8 to r15.
const X86_64_NUMBERS: [u16; 24] = [
    0, 3, 2, 1, 4, 5, 6, 7, 16, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, 8, 9, 10,
    11, 12, 13, 14, 15,
];

#[derive(Clone, Copy)]
pub struct Registers {
    values: [u64; COUNT],
    /// A bit for each value.
    known: u64,
    pub is_aarch64: bool,
}

impl Registers {
    /// `values` are those of the bits of `mask`, which are perf's numbers.
    pub fn new(
        architecture: Architecture,
        mask: u64,
        values: impl Iterator<Item = u64>,
    ) -> Option<Self> {
        let is_aarch64 = match architecture {
            Architecture::X86_64 => false,
            Architecture::AArch64 => true,
            Architecture::Other => return None,
        };
        let mut registers = Self { values: [0; COUNT], known: 0, is_aarch64 };
        for (bit, value) in (0..64).filter(|bit| mask >> bit & 1 != 0).zip(values) {
            let number = if is_aarch64 { Some(&bit) } else { X86_64_NUMBERS.get(usize::from(bit)) };
            registers.set(Register(*number.unwrap_or(&UNUSED)), Some(value));
        }
        Some(registers)
    }

    pub fn get(&self, Register(number): Register) -> Option<u64> {
        self.values.get(usize::from(number)).copied().filter(|_| self.known >> number & 1 != 0)
    }

    pub fn set(&mut self, Register(number): Register, value: Option<u64>) {
        if let Some(place) = self.values.get_mut(usize::from(number)) {
            *place = value.unwrap_or(0);
            self.known = self.known & !(1 << number) | u64::from(value.is_some()) << number;
        }
    }

    pub fn stack_pointer(&self) -> Register {
        if self.is_aarch64 { AArch64::SP } else { X86_64::RSP }
    }

    pub fn program_counter(&self) -> Register {
        if self.is_aarch64 { AARCH64_PC } else { X86_64::RA }
    }

    /// Without the signature that AArch64 may put into the upper bits of a return address.
    pub fn plain_address(&self, address: u64) -> u64 {
        if self.is_aarch64 { address & ((1 << 48) - 1) } else { address }
    }
}
