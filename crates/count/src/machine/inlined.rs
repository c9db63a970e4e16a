//! Finds the inlined call that each instruction came from.
//!
//! The assembly has that in its DWARF. Those sections are assembled here, with the number of a line
//! standing for its address.

use llheat_binary::inlined::{InlinedCalls, OfUnit};
use llheat_ir::Name;
use llheat_model::machine::{InlinedCall, MachineCode};
use rustc_hash::FxHashMap;

use super::Context;
use super::blocks::Location;
use super::describe::strings;
use super::listing::{Kind, Line, Listing, Section};

const SECTIONS: [&str; 7] = [
    ".debug_abbrev",
    ".debug_addr",
    ".debug_info",
    ".debug_ranges",
    ".debug_rnglists",
    ".debug_str",
    ".debug_str_offsets",
];

pub fn read(listing: &Listing) -> InlinedCalls {
    let mut labels: FxHashMap<&str, u64> = FxHashMap::default();
    let (mut sections, mut current, mut open) = (SECTIONS.map(|_| Vec::new()), None, Vec::new());
    for (at, line) in listing.lines.iter().enumerate() {
        if line.switches_section() {
            current =
                SECTIONS.iter().position(|&name| line.operands.split(',').next() == Some(name));
        } else if let Some(section) = current {
            let bytes: &mut Vec<u8> = &mut sections[section];
            match (line.kind, width(line)) {
                (Kind::Label, _) => _ = labels.insert(line.word, bytes.len() as u64),
                (_, Some(width)) => {
                    let number = line.operands.parse::<u64>();
                    open.extend(number.is_err().then_some((section, bytes.len(), width, line)));
                    bytes.extend(&number.unwrap_or(0).to_le_bytes()[..width]);
                }
                _ => add_unsized(line, &labels, bytes),
            }
        } else if line.kind == Kind::Label && line.section == Section::Code {
            labels.insert(line.word, at as u64);
        }
    }
    for (section, at, width, line) in open {
        let value = value(line.operands, &labels).to_le_bytes();
        sections[section][at..at + width].copy_from_slice(&value[..width]);
    }
    InlinedCalls::read(|name| {
        SECTIONS.iter().position(|&known| known == name).map_or(&[], |at| &sections[at])
    })
}

fn width(line: &Line) -> Option<usize> {
    match line.word {
        ".byte" => Some(1),
        ".short" | ".hword" => Some(2),
        ".long" | ".word" => Some(4),
        ".quad" | ".xword" => Some(8),
        _ => None,
    }
}

fn add_unsized(line: &Line, labels: &FxHashMap<&str, u64>, bytes: &mut Vec<u8>) {
    match line.word {
        ".ascii" | ".asciz" => {
            bytes.extend(strings(line.operands).into_iter().take(1).flatten());
            bytes.extend((line.word == ".asciz").then_some(0));
        }
        ".zero" => {
            let mut numbers = line.operand_list().map(|number| value(number, labels));
            let (count, byte) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
            bytes.resize(bytes.len() + count as usize, byte as u8);
        }
        ".uleb128" => {
            let mut rest = value(line.operands, labels);
            while rest >= 0x80 {
                bytes.push(rest as u8 | 0x80);
                rest >>= 7;
            }
            bytes.push(rest as u8);
        }
        _ => {}
    }
}

/// Of a sum of numbers and labels. A section's own name, and any other symbol, is 0.
fn value(expression: &str, labels: &FxHashMap<&str, u64>) -> u64 {
    let (mut sum, mut is_negative) = (0u64, false);
    for part in expression.split_inclusive(['+', '-']) {
        let term = part.trim_matches(['+', '-', '(', ')', ' ']);
        let number = match term.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => term.parse().ok(),
        };
        let term = number.or_else(|| labels.get(term).copied()).unwrap_or(0);
        sum = if is_negative { sum.wrapping_sub(term) } else { sum.wrapping_add(term) };
        is_negative = part.ends_with('-');
    }
    sum
}

/// Gathers the inlined calls of one function.
pub struct Gatherer<'a> {
    context: &'a Context<'a>,
    unit: Option<OfUnit<'a>>,
    calls: FxHashMap<u32, u32>,
    functions: FxHashMap<(&'a str, Option<u32>), u32>,
    pub code: MachineCode,
}

impl<'a> Gatherer<'a> {
    /// `line` is that of one of its instructions.
    pub fn new(context: &'a Context<'a>, line: usize) -> Self {
        let unit = context.inlined.of_unit_at(line as u64);
        let (calls, functions, code) = Default::default();
        Self { context, unit, calls, functions, code }
    }

    /// The innermost call of the instruction on that line.
    pub fn call_at(&mut self, line: usize) -> Option<u32> {
        let (mut parent, mut new) = (None, Vec::new());
        for call in self.unit?.at(line as u64) {
            parent = self.calls.get(&call.id).copied();
            if parent.is_some() {
                break;
            }
            new.push(call);
        }
        let MachineCode { inlined_functions, inlined_calls, .. } = &mut self.code;
        for call in new.into_iter().rev() {
            let function =
                *self.functions.entry((call.symbol, call.function_line)).or_insert_with(|| {
                    inlined_functions.push((Name::from(call.symbol), call.function_line));
                    inlined_functions.len() as u32 - 1
                });
            let place = Location { file: call.place.0, line: call.place.1, ..Location::default() };
            let position = self.context.position(place).map(|at| (at.file.0, at.line));
            inlined_calls.push(InlinedCall { function, position, parent });
            parent = Some(inlined_calls.len() as u32 - 1);
            self.calls.extend(parent.map(|own| (call.id, own)));
        }
        parent
    }
}
