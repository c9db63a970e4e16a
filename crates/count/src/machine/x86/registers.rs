//! Which registers and flags an instruction reads and writes.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::machine::listing::Line;
use crate::machine::target::{Control, Effects, FLAGS, Registers};

/// Each register at 64, 32, 16 and 8 bits.
pub const NAMES: [[&str; 4]; 16] = [
    ["%rax", "%eax", "%ax", "%al"],
    ["%rcx", "%ecx", "%cx", "%cl"],
    ["%rdx", "%edx", "%dx", "%dl"],
    ["%rbx", "%ebx", "%bx", "%bl"],
    ["%rsp", "%esp", "%sp", "%spl"],
    ["%rbp", "%ebp", "%bp", "%bpl"],
    ["%rsi", "%esi", "%si", "%sil"],
    ["%rdi", "%edi", "%di", "%dil"],
    ["%r8", "%r8d", "%r8w", "%r8b"],
    ["%r9", "%r9d", "%r9w", "%r9b"],
    ["%r10", "%r10d", "%r10w", "%r10b"],
    ["%r11", "%r11d", "%r11w", "%r11b"],
    ["%r12", "%r12d", "%r12w", "%r12b"],
    ["%r13", "%r13d", "%r13w", "%r13b"],
    ["%r14", "%r14d", "%r14w", "%r14b"],
    ["%r15", "%r15d", "%r15w", "%r15b"],
];
pub const RAX: Registers = 1;
pub const RCX: Registers = 1 << 1;
pub const R11: Registers = 1 << 11;
/// An unwinder may need the stack and frame pointers at any time.
pub const SCRATCH: Registers = 0xffcf;
/// Those that some instruction uses without naming them: %rax to %rbx, %rsi and %rdi.
const IMPLICIT: Registers = 0xcf;

/// Instructions that touch no register but those that they name. One of these follows each with a size.
const EXPLICIT: [&str; 34] = [
    "add", "sub", "and", "or", "xor", "cmp", "test", "neg", "not", "inc", "dec", "adc", "sbb",
    "shl", "shr", "sar", "rol", "ror", "shld", "shrd", "bt", "bts", "btr", "btc", "bsf", "bsr",
    "bswap", "popcnt", "lzcnt", "tzcnt", "push", "pop", "andn", "nop",
];
/// LLVM takes these to leave no flag as it was, although `inc` and `dec` keep the carry.
const SETS_FLAGS: [&str; 14] = [
    "add", "sub", "and", "or", "xor", "cmp", "test", "neg", "inc", "dec", "imul", "mul", "div",
    "idiv",
];
const READS_FLAGS: [&str; 15] = [
    "j", "set", "cmov", "fcmov", "adc", "adox", "sbb", "rcl", "rcr", "pushf", "lahf", "cmc",
    "loop", "ccmp", "ctest",
];

pub fn number(name: &str) -> Option<u32> {
    static NUMBERS: LazyLock<FxHashMap<&str, u32>> = LazyLock::new(|| {
        let sized = NAMES.iter().zip(0..).flat_map(|(sizes, at)| sizes.map(|name| (name, at)));
        sized.chain(["%ah", "%ch", "%dh", "%bh"].into_iter().zip(0..)).collect()
    });
    NUMBERS.get(name).copied()
}

fn named(operands: &str) -> Registers {
    operands
        .split([',', '(', ')', ' ', '*', ':'])
        .filter_map(number)
        .fold(0, |all, register| all | 1 << register)
}

pub fn effects(line: &Line, control: Control) -> Effects {
    let (word, all_named) = (line.word, named(line.operands));
    match control {
        // Only %r11 is free in every calling convention, and thunks take their destination in it.
        Control::Call(Some(callee)) | Control::Jump(callee) if callee.ends_with("_r11") => {
            return Effects::UNKNOWN;
        }
        Control::Call(_)
            if line.operands.starts_with('*')
                && line.operands.ends_with("(%rax)")
                && line.operands.contains('@') =>
        {
            return Effects::UNKNOWN;
        }
        Control::Call(_) => {
            return Effects {
                may_read: !(FLAGS | R11) | all_named,
                must_overwrite: FLAGS | R11,
                may_write: !0,
            };
        }
        Control::Jump(_) | Control::IndirectJump { .. } | Control::Return => {
            return Effects { may_read: all_named, ..Effects::default() };
        }
        Control::Branch(_) if word.starts_with('j') && !word.contains("cx") => {
            return Effects { may_read: FLAGS, ..Effects::default() };
        }
        _ if word.starts_with(['{', 'c'])
            && !word.starts_with("cm")
            && !word.starts_with("cvt")
            && !word.starts_with("comi")
            && !line.operands.is_empty() =>
        {
            return Effects::UNKNOWN;
        }
        _ => {}
    }
    let stem = word.strip_suffix(['b', 'w', 'l', 'q']).unwrap_or(word);
    let (sources, last) = line.operands.rsplit_once(", ").unwrap_or(("", line.operands));
    let is_move =
        (word.starts_with("mov") && !sources.is_empty() && !line.operands.contains("%es:"))
            || stem == "lea";
    let is_explicit = is_move
        || EXPLICIT.contains(&stem)
        || (stem == "imul" && !sources.is_empty())
        || ["cmov", "set", "prefetch"].iter().any(|start| word.starts_with(start))
        || (line.operands.contains("mm") && !word.contains("str") && !word.contains("maskmovdqu"));
    let implicit = if is_explicit { 0 } else { IMPLICIT };

    let destination = number(last).map_or(0, |register| 1 << register);
    let is_whole =
        number(last).is_some_and(|register| NAMES[register as usize][..2].contains(&last));
    let is_zeroing = stem == "xor" && sources == last;
    let overwrites = is_whole && (is_move || is_zeroing || stem == "pop");
    let is_shift = matches!(stem, "shl" | "shr" | "sar") && !sources.starts_with('%');
    let sets_flags =
        SETS_FLAGS.contains(&stem) || is_shift || word.contains("comis") || word.ends_with("ptest");
    let reads_flags = READS_FLAGS.iter().any(|start| word.starts_with(start));
    let read = match overwrites {
        true if is_zeroing => 0,
        true => named(sources),
        false => all_named,
    };
    Effects {
        may_read: read | implicit | if reads_flags { FLAGS } else { 0 },
        must_overwrite: if overwrites { destination } else { 0 }
            | if sets_flags { FLAGS } else { 0 },
        may_write: match stem {
            "cmp" | "test" | "push" | "bt" => 0,
            _ if is_explicit => destination,
            _ => all_named | IMPLICIT,
        },
    }
}
