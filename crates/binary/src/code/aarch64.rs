//! Decodes AArch64. Control flow is read from the bits, so it is right even around instructions
//! that the disassembler does not know.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

use super::{Control, Destination, Instruction, JumpTable};

#[derive(Clone, Copy)]
struct Word {
    bits: u32,
    address: u64,
}

pub fn decode(bytes: &[u8], start: u64, with_text: bool) -> Vec<Instruction> {
    const NO_OPERATION: u32 = 0xd503_201f;
    let mut tables = TableFinder::default();
    let instruction = |(index, bytes): (usize, &[u8; 4])| {
        let word = Word { bits: u32::from_le_bytes(*bytes), address: start + 4 * index as u64 };
        let operand = tables.step(word);
        let control =
            word.control(tables.table.filter(|table| table.base != 0 || table.entry_size == 8));
        if control != Control::Next {
            tables.end_block(word);
        }
        let text = if with_text { word.text() } else { String::new() };
        let is_padding = matches!(word.bits, 0 | NO_OPERATION);
        Instruction { address: word.address, text, control, is_padding, operand }
    };
    bytes.as_chunks().0.iter().enumerate().map(instruction).collect()
}

impl Word {
    fn is(self, mask: u32, pattern: u32) -> bool {
        self.bits & mask == pattern
    }

    fn field(self, lowest: u32, width: u32) -> u32 {
        self.bits >> lowest & ((1 << width) - 1)
    }

    fn signed_field(self, lowest: u32, width: u32) -> i64 {
        ((self.bits << (32 - lowest - width)) as i32 >> (32 - width)).into()
    }

    /// The address that it gives as a distance from itself.
    fn relative(self) -> Option<u64> {
        let split = self.signed_field(5, 19) << 2 | i64::from(self.field(29, 2));
        let distance = match () {
            () if self.is(0x7c00_0000, 0x1400_0000) => self.signed_field(0, 26) << 2, // b, bl
            () if self.is(0x7e00_0000, 0x3600_0000) => self.signed_field(5, 14) << 2, // tbz
            () if self.is_branch() || self.is(0x3b00_0000, 0x1800_0000) => {
                self.signed_field(5, 19) << 2 // b.cond, cbz, ldr
            }
            () if self.is(0x9f00_0000, 0x1000_0000) => split, // adr
            () if self.is_page_address() => (split << 12) - (self.address & 0xfff) as i64,
            () => return None,
        };
        Some(self.address.wrapping_add_signed(distance))
    }

    fn is_page_address(self) -> bool {
        self.is(0x9f00_0000, 0x9000_0000)
    }

    fn is_branch(self) -> bool {
        self.is(0xff00_0000, 0x5400_0000) || self.is(0x7c00_0000, 0x3400_0000)
    }

    fn control(self, table: Option<JumpTable>) -> Control {
        match self.relative() {
            Some(to) if self.is(0xfc00_0000, 0x1400_0000) => {
                Control::Jump(Destination::Address(to))
            }
            Some(to) if self.is(0xfc00_0000, 0x9400_0000) => {
                Control::Call(Destination::Address(to))
            }
            Some(to) if self.is_branch() => Control::Branch(to),
            // Through a register, with pointer authentication or without.
            _ if self.is(0xfe00_0000, 0xd600_0000) => match self.field(21, 3) {
                0 => Control::Jump(table.map_or(Destination::Unknown, Destination::Table)),
                1 => Control::Call(Destination::Unknown),
                _ => Control::Return,
            },
            // brk and udf.
            _ if self.is(0xffe0_001f, 0xd420_0000) || self.is(0xffff_0000, 0) => Control::Trap,
            _ => Control::Next,
        }
    }

    fn text(self) -> String {
        let bytes = self.bits.to_le_bytes();
        let text = match InstDecoder::default().decode(&mut U8Reader::new(&bytes)) {
            Ok(decoded) => decoded.to_string(),
            Err(_) => format!(".inst {:#010x}", self.bits),
        };
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
        // The disassembler writes a distance, as `$+0x10`.
        match operands.split_once('$').zip(self.relative()) {
            Some(((before, _), address)) => format!("{mnemonic:6} {before}{address:#x}"),
            None => format!("{mnemonic:6} {operands}").trim_end().into(),
        }
    }
}

/// Follows the instructions in the order of their addresses, to see which table a jump goes through.
#[derive(Default)]
struct TableFinder {
    /// The last address put into each register. It may have been hoisted far out of a loop.
    addresses: [Option<u64>; 32],
    /// The registers that hold only the page of an address so far.
    pages: [Option<u64>; 32],
    compared_with: Option<u64>,
    length: Option<u64>,
    /// Its base is 0 until the entry has been added to one.
    table: Option<JumpTable>,
}

impl TableFinder {
    /// Returns the address that the instruction completes, if any.
    fn step(&mut self, word: Word) -> Option<u64> {
        let (result, first) = (word.field(0, 5) as usize, word.field(5, 5) as usize);
        let immediate = u64::from(word.field(10, 12));
        let mut completed = None;
        if word.is_page_address() {
            self.pages[result] = word.relative();
        } else if word.is(0x9f00_0000, 0x1000_0000) {
            completed = word.relative(); // adr
        } else if word.is(0xffc0_0000, 0x9100_0000) {
            completed = self.pages[first].take().map(|page| page | immediate); // add
        } else if word.is(0x7fc0_001f, 0x7100_001f) {
            self.compared_with = Some(immediate); // cmp
        } else if word.is(0x3f20_0c00, 0x3820_0800) {
            // A load with an index.
            let (entry_size, is_signed) = (1 << word.field(30, 2), word.field(23, 1) == 1);
            let length = self.length;
            let table =
                |address| JumpTable { address, entry_size, is_signed, base: 0, shift: 0, length };
            self.table = self.addresses[first].map(table).or(self.table);
        } else if word.is(0xffc0_0000, 0x8b00_0000)
            && let Some((table, base)) = self.table.as_mut().zip(self.addresses[first])
        {
            // An addition, with the entry shifted or sign-extended.
            table.is_signed |= word.field(21, 1) == 1 && word.field(15, 1) == 1;
            (table.base, table.shift) = (base, word.field(10, 3) as u8);
        }
        self.addresses[result] = completed.or(self.addresses[result]);
        completed
    }

    fn end_block(&mut self, last: Word) {
        let is_range_check = last.is(0xff00_001f, 0x5400_0008); // b.hi
        let highest = self.compared_with.take().filter(|_| is_range_check);
        (self.length, self.table) = (highest.map(|highest| highest + 1), None);
    }
}
