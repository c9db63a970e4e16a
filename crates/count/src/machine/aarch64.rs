//! AArch64. Inserted code saves the two registers that it needs, and touches no flag.

use llheat_model::machine::Mix;

use super::code::{Code, WORDS};
use super::listing::{Kind, Line, symbols};
use super::target::{Control, Definition, Record, Registers, Target};

/// How far `tbz` and the other conditional branches reach, in bytes.
const TEST_REACH: usize = 32 << 10;
const BRANCH_REACH: usize = 1 << 20;
/// Leaves the thread's bias in x16, and clobbers x17.
const LOAD_BIAS: &str = "adrp x17, :gottprel:llheat.bias\nldr x17, [x17, :gottprel_lo12:llheat.bias]\nmrs x16, tpidr_el0\nldr x16, [x16, x17]";

pub struct AArch64;

fn saving(code: &mut Code, pair: &str, text: impl std::fmt::Display) {
    code.move_stack(format_args!("stp {pair}, [sp, #-16]!"), 16);
    code.line(text);
    code.move_stack(format_args!("ldp {pair}, [sp], #16"), 0);
}

fn call_for_loop(code: &mut Code, hook: &str, record: Record) {
    let address = format!("{WORDS}+{}", record.tagged_offset());
    saving(
        code,
        "x0, x30",
        format_args!("adrp x0, {address}\nadd x0, x0, :lo12:{address}\nbl __llheat_saving_{hook}"),
    );
}

/// The lanes of `v0.4s` or `{ v0.4s, v1.4s }`, and the bytes of each.
fn arrangement(operand: &str) -> Option<(u32, u32)> {
    let shape = operand
        .split_once('.')
        .filter(|(name, _)| name.trim_start_matches(['{', ' ']).starts_with('v'))?
        .1;
    let letter = shape.find(|letter: char| !letter.is_ascii_digit())?;
    Some((shape[..letter].parse().unwrap_or(1), register_bytes(&shape[letter..])))
}

fn register_bytes(register: &str) -> u32 {
    match register.as_bytes().first() {
        Some(b'b') => 1,
        Some(b'h') => 2,
        Some(b'w' | b's') => 4,
        Some(b'q' | b'z') => 16,
        _ => 8,
    }
}

impl Target for AArch64 {
    fn comment_mark(&self) -> &'static str {
        "//"
    }

    fn control<'a>(&self, line: &Line<'a>) -> Control<'a> {
        let label =
            || line.operand_list().last().and_then(|last| symbols(last).next()).unwrap_or_default();
        match line.word {
            "bl" => Control::Call(Some(label())),
            "svc" | "blr" | "blraa" | "blraaz" => Control::Call(None),
            "b" => Control::Jump(label()),
            "br" | "braa" | "braaz" => Control::IndirectJump { is_tail_call: None },
            "ret" | "retaa" | "retab" => Control::Return,
            "brk" | "udf" => Control::Trap,
            "cbz" | "cbnz" | "tbz" | "tbnz" => Control::Branch(label()),
            word if word.starts_with("b.") => Control::Branch(label()),
            _ => Control::Next,
        }
    }

    /// `adr` of a label gives the base of a jump table's offsets.
    fn takes_address(&self, line: &Line) -> bool {
        matches!(line.word, "adrp" | "movz" | "movk")
            || (line.word == "adr" && !line.operands.contains(".L"))
    }

    fn is_landing(&self, line: &Line) -> bool {
        matches!(line.word, "bti" | "paciasp" | "pacibsp")
            || (line.word == "hint"
                && matches!(line.operands, "#25" | "#27" | "#34" | "#36" | "#38"))
    }

    fn mix(&self, line: &Line) -> Mix {
        let (word, first) = (line.word, line.operand_list().next().unwrap_or_default());
        let starts = |all: &[&str]| all.iter().any(|start| word.starts_with(start));
        let is_atomic = starts(&["cas", "swp", "ldadd", "ldclr", "ldeor", "ldset", "ldsm", "ldum"]);
        let (loads, stores) = (
            u32::from(is_atomic || word.starts_with("ld")),
            u32::from(is_atomic || word.starts_with("st")),
        );
        let shape = line.operand_list().find_map(arrangement);
        let bytes = match shape {
            Some((lanes, size)) => {
                first.matches('.').count() as u32
                    * size
                    * if word.ends_with('r') { 1 } else { lanes }
            }
            None if word.ends_with('b') => 1,
            None if word.ends_with('h') => 2,
            None if word.ends_with("sw") => 4,
            None => register_bytes(first),
        };
        let operations = match word {
            "fmadd" | "fmsub" | "fnmadd" | "fnmsub" | "fmla" | "fmls" => 2,
            _ => u32::from(starts(&[
                "fadd", "fsub", "fmul", "fnmul", "fdiv", "fsqrt", "fmin", "fmax", "fabd",
            ])),
        };
        Mix {
            loads,
            stores,
            branches: u32::from(!matches!(self.control(line), Control::Next | Control::Trap)),
            vector_instructions: u32::from(
                shape.is_some() || (first.starts_with(['q', 'z']) && loads + stores > 0),
            ),
            flops: operations * arrangement(first).map_or(1, |(lanes, _)| lanes),
            bytes: (loads + stores)
                * bytes
                * if word.contains('p') && !word.contains("apr") && !is_atomic { 2 } else { 1 },
            ..Mix::default()
        }
    }

    fn first_argument(&self, line: &Line) -> Option<Option<u32>> {
        let source = line.operands.strip_prefix("w0, ").or(line.operands.strip_prefix("x0, "))?;
        Some(
            source
                .strip_prefix('#')
                .filter(|_| line.word == "mov")
                .and_then(|digits| digits.parse().ok()),
        )
    }

    fn table_base<'a>(&self, lines: &[&Line<'a>]) -> Option<(usize, &'a str)> {
        let load = lines.iter().rposition(|line| line.word == "adr")? + 1;
        Some((load, lines.get(load)?.operands.split_once('[')?.1.split_once(',')?.0))
    }

    fn definition<'a>(&self, line: &Line<'a>, place: &str) -> Definition<'a> {
        let Some((first, rest)) = line.operands.split_once(", ") else {
            return Definition::Untouched;
        };
        let is_written = first.get(1..) == place.get(1..) && first.starts_with(['w', 'x']);
        match (line.word, symbols(rest).find(|name| name.starts_with(".LJTI"))) {
            ("str" | "stur", _) if rest == place => Definition::CopyOf(first),
            (word, _)
                if !is_written
                    || ["st", "cm", "cb", "tb", "tst"]
                        .iter()
                        .any(|start| word.starts_with(start)) =>
            {
                Definition::Untouched
            }
            (_, Some(table)) => Definition::Table(table),
            ("mov" | "ldr" | "ldur", _) => Definition::CopyOf(rest),
            _ => Definition::Unknown,
        }
    }

    fn stack_pointer(&self) -> (&'static str, i64) {
        ("wsp", 0)
    }

    fn adds_atomically(&self, _: Registers) -> bool {
        false
    }

    fn add(&self, code: &mut Code, word: usize, amount: u32, _: Registers) {
        let address = format!("{WORDS}+{}", 8 * word);
        let counter = format!("[x16, :lo12:{address}]");
        saving(
            code,
            "x16, x17",
            format_args!(
                "{LOAD_BIAS}\nadrp x17, {address}\nadd x16, x16, x17\nldr x17, {counter}\nadd x17, x17, #{amount}\nstr x17, {counter}"
            ),
        );
    }

    /// A call may clobber x16 and x17, so they are free here.
    fn attach(&self, code: &mut Code, _: bool, _: Registers) {
        let done = code.new_label();
        code.line(format_args!("{LOAD_BIAS}\ncbnz x16, {done}"));
        saving(code, "x29, x30", "bl __llheat_attach_saving");
        code.line(format_args!("{done}:"));
    }

    fn tell_runtime(&self, code: &mut Code, hook: &str, has_result: bool) {
        saving(
            code,
            "x0, x30",
            format_args!(
                "{}bl __llheat_saving_{hook}",
                if has_result { "sxtw x0, w0\n" } else { "" }
            ),
        );
    }

    fn enter_loop(&self, code: &mut Code, record: Record, _: Registers) {
        call_for_loop(code, "enter_loop", record);
    }

    fn leave_loop(&self, code: &mut Code, record: Record, _: Registers, _: bool) {
        call_for_loop(code, "leave_loop", record);
    }

    fn jump(&self, label: &str) -> String {
        format!("b {label}")
    }

    /// A table of bytes or halfwords becomes one of words, and its load with it.
    fn lengthen(
        &self,
        code: &mut Code,
        line: &Line,
        earlier: &[Line],
        bytes: usize,
    ) -> Option<String> {
        let before = || earlier.iter().rev().find(|line| line.kind == Kind::Instruction);
        match (line.word, self.control(line)) {
            (".byte" | ".hword", _) => Some(format!("\t.word {}", line.operands)),
            ("ldrb" | "ldrh", _)
                if before()
                    .is_some_and(|line| line.word == "adr" && line.operands.contains(".LBB")) =>
            {
                let (address, _) =
                    line.operands.split_once(", lsl").or(line.operands.split_once(']'))?;
                Some(format!("\tldr {address}, lsl #2]"))
            }
            (word, Control::Branch(_))
                if bytes > if word.starts_with('t') { TEST_REACH } else { BRANCH_REACH } =>
            {
                let (taken, not_taken, label) =
                    (code.new_label(), code.new_label(), line.operand_list().last()?);
                let test = line.code.strip_suffix(label)?;
                Some(format!(
                    "\t{test}{taken}\n\tb {not_taken}\n{taken}:\n\tb {label}\n{not_taken}:"
                ))
            }
            _ => None,
        }
    }
}
