//! Decodes x86-64.

use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Formatter, GasFormatter, IntelFormatter, Mnemonic,
    OpKind, Register,
};
use rustc_hash::FxHashMap;

use super::{Control, Destination, Instruction, JumpTable, Syntax};

type Decoded = iced_x86::Instruction;

pub fn decode(bytes: &[u8], start: u64, syntax: Option<Syntax>) -> Vec<Instruction> {
    let mut formatter = syntax.map(formatter);
    let mut tables = TableFinder::default();
    let instruction = |decoded: Decoded| {
        let mut text = String::new();
        if let Some(formatter) = &mut formatter {
            formatter.format(&decoded, &mut text);
        }
        let table = tables.step(&decoded);
        let operand = decoded.is_ip_rel_memory_operand().then(|| decoded.ip_rel_memory_address());
        let is_padding = matches!(decoded.mnemonic(), Mnemonic::Nop | Mnemonic::Int3);
        let control = control(&decoded, operand, table);
        Instruction { address: decoded.ip(), text, control, is_padding, operand }
    };
    // Few functions average less than three bytes for each, so the list seldom has to move.
    let mut instructions = Vec::with_capacity(bytes.len() / 3);
    let decoder = Decoder::with_ip(64, bytes, start, DecoderOptions::NONE);
    instructions.extend(decoder.into_iter().map(instruction));
    instructions
}

/// Set to write what objdump writes, as far as it can.
fn formatter(syntax: Syntax) -> Box<dyn Formatter> {
    let mut formatter: Box<dyn Formatter> = match syntax {
        Syntax::Att => Box::new(GasFormatter::new()),
        Syntax::Intel => Box::new(IntelFormatter::new()),
    };
    let options = formatter.options_mut();
    options.set_first_operand_char_index(7);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_rip_relative_addresses(true);
    formatter
}

fn control(decoded: &Decoded, slot: Option<u64>, table: Option<JumpTable>) -> Control {
    let direct = (decoded.op0_kind() == OpKind::NearBranch64).then(|| decoded.near_branch64());
    let indirect = slot.map_or(Destination::Unknown, Destination::Slot);
    match (decoded.flow_control(), direct) {
        (FlowControl::Call, Some(address)) => Control::Call(Destination::Address(address)),
        (FlowControl::IndirectCall, _) => Control::Call(indirect),
        (FlowControl::UnconditionalBranch, Some(to)) => Control::Jump(Destination::Address(to)),
        (FlowControl::IndirectBranch, _) => {
            Control::Jump(table.map_or(indirect, Destination::Table))
        }
        (FlowControl::ConditionalBranch | FlowControl::XbeginXabortXend, Some(address)) => {
            Control::Branch(address)
        }
        (FlowControl::Return, _) => Control::Return,
        (FlowControl::Exception, _) => Control::Trap,
        _ if matches!(decoded.mnemonic(), Mnemonic::Int3 | Mnemonic::Hlt) => Control::Trap,
        _ => Control::Next,
    }
}

/// Follows the instructions in the order of their addresses, to see which table a jump goes through.
#[derive(Default)]
struct TableFinder {
    /// The last address put into each register. It may have been hoisted far out of a loop.
    addresses: FxHashMap<Register, u64>,
    compared_with: Option<u64>,
    length: Option<u64>,
    table: Option<JumpTable>,
    /// The table whose entry a register or a stack slot last took. That too may be hoisted.
    entries: FxHashMap<(Register, u64), JumpTable>,
}

/// A register, or an address that is one plus a constant.
fn place(decoded: &Decoded, operand: u32) -> Option<(Register, u64)> {
    match decoded.op_kind(operand) {
        OpKind::Register => Some((decoded.op_register(operand).full_register(), u64::MAX)),
        OpKind::Memory if decoded.memory_index() == Register::None => {
            Some((decoded.memory_base(), decoded.memory_displacement64()))
        }
        _ => None,
    }
}

impl TableFinder {
    /// The table that was read since the last jump, as of this instruction.
    fn step(&mut self, decoded: &Decoded) -> Option<JumpTable> {
        match decoded.mnemonic() {
            Mnemonic::Lea if decoded.is_ip_rel_memory_operand() => {
                self.addresses.insert(decoded.op0_register(), decoded.ip_rel_memory_address());
            }
            Mnemonic::Cmp => self.compared_with = decoded.try_immediate(1).ok(),
            Mnemonic::Mov | Mnemonic::Movsxd | Mnemonic::Jmp => {
                self.table = self.table_read_by(decoded).or(self.table);
            }
            _ => {}
        }
        let table = self.table.or(self.follow_entries(decoded));
        if decoded.flow_control() != FlowControl::Next {
            let highest = self.compared_with.take().filter(|_| decoded.mnemonic() == Mnemonic::Ja);
            (self.length, self.table) = (highest.and_then(|it| it.checked_add(1)), None);
        }
        table
    }

    /// Returns the table whose entry a jump's operand holds.
    fn follow_entries(&mut self, decoded: &Decoded) -> Option<JumpTable> {
        let may_matter = !self.entries.is_empty() || decoded.memory_index() != Register::None;
        let target = (may_matter && decoded.op_count() > 0).then(|| place(decoded, 0))??;
        match decoded.mnemonic() {
            Mnemonic::Jmp => return self.entries.get(&target).copied(),
            Mnemonic::Mov | Mnemonic::Movsxd | Mnemonic::Lea | Mnemonic::Pop => {
                let copied = || {
                    self.entries
                        .get(&place(decoded, 1).filter(|_| decoded.op_count() > 1)?)
                        .copied()
                };
                match self.table_read_by(decoded).or_else(copied) {
                    Some(table) => self.entries.insert(target, table),
                    None => self.entries.remove(&target),
                };
            }
            _ => {}
        }
        None
    }

    fn table_read_by(&self, decoded: &Decoded) -> Option<JumpTable> {
        let (base, index) = (decoded.memory_base(), decoded.memory_index());
        if index == Register::None {
            return None;
        }
        let (address, entry_size) = match (base, decoded.memory_index_scale()) {
            (Register::None, 8) => (decoded.memory_displacement64(), 8),
            _ if decoded.memory_displacement64() != 0 => return None,
            (_, scale @ (4 | 8)) => (*self.addresses.get(&base)?, scale as u8),
            // Unoptimised, GCC scales the index first and puts the table second.
            (_, 1) => (*self.addresses.get(&index)?, decoded.memory_size().size() as u8),
            _ => return None,
        };
        let base = match entry_size {
            4 => address,
            8 => 0,
            _ => return None,
        };
        Some(JumpTable {
            address,
            entry_size,
            is_signed: true,
            base,
            shift: 0,
            length: self.length,
        })
    }
}
