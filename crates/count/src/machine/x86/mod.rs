//! x86-64, in AT&T syntax. A counter is named by its link address, and %gs adds the thread's bias.

mod mix;
mod registers;

use llheat_model::machine::Mix;

use super::code::{Code, WORDS};
use super::listing::{Line, symbols};
use super::target::{Control, Definition, Effects, FLAGS, Record, Registers, Stride, Target};
use crate::trip_record::{FRAME, PASS, SHORT_TRIPS};
use registers::{NAMES, R11, RAX, RCX, SCRATCH};

const RED_ZONE: i64 = 128;

pub struct X86;

fn counter(word: usize) -> String {
    format!("%gs:{WORDS}+{}(%rip)", 8 * word)
}

/// Runs `write` with a register that it may clobber, and with the flags free if `needs_flags`.
fn with_scratch(
    code: &mut Code,
    live: Registers,
    needs_flags: bool,
    other_than: Registers,
    write: impl FnOnce(&mut Code, usize),
) {
    let free = Some(SCRATCH & !live & !other_than)
        .filter(|&free| free != 0)
        .map(|free| free.ilog2() as usize);
    let register = free.unwrap_or(if other_than & RAX == 0 { RAX } else { RCX }.ilog2() as usize);
    let saves = [
        (needs_flags && live & FLAGS != 0).then(|| "fq".to_owned()),
        free.is_none().then(|| format!("q {}", NAMES[register][0])),
    ];
    let saves: Vec<String> = saves.into_iter().flatten().collect();
    if saves.is_empty() {
        return write(code, register);
    }
    code.move_stack(format_args!("leaq -{RED_ZONE}(%rsp), %rsp"), RED_ZONE);
    saves.iter().zip(1..).for_each(|(save, count)| {
        code.move_stack(format_args!("push{save}"), RED_ZONE + 8 * count)
    });
    write(code, register);
    saves.iter().enumerate().rev().for_each(|(left, save)| {
        code.move_stack(format_args!("pop{save}"), RED_ZONE + 8 * left as i64)
    });
    code.move_stack(format_args!("leaq {RED_ZONE}(%rsp), %rsp"), 0);
}

/// The runtime expects the program's stack pointer 144 bytes above its return address.
fn call_for_loop(code: &mut Code, hook: &str, record: Record, live: Registers) {
    let keeps_flags = live & FLAGS != 0;
    let gap = if keeps_flags { RED_ZONE } else { RED_ZONE + 8 };
    code.move_stack(format_args!("leaq -{gap}(%rsp), %rsp"), gap);
    if keeps_flags {
        code.move_stack("pushfq", RED_ZONE + 8);
    }
    code.move_stack("pushq %rdi", RED_ZONE + 16);
    code.line(format_args!(
        "leaq {WORDS}+{}(%rip), %rdi\ncallq __llheat_saving_{hook}",
        record.tagged_offset()
    ));
    code.move_stack("popq %rdi", RED_ZONE + 8);
    if keeps_flags {
        code.move_stack("popfq", gap);
    }
    code.move_stack(format_args!("leaq {gap}(%rsp), %rsp"), 0);
}

/// Returns the label of code that calls the runtime, and the label that it goes back to.
fn slow_path(code: &mut Code, write: impl FnOnce(&mut Code)) -> (String, String) {
    let back = code.new_label();
    let slow = code.cold(|code| {
        write(code);
        code.line(format_args!("jmp {back}"));
    });
    (slow, back)
}

impl Target for X86 {
    fn comment_mark(&self) -> &'static str {
        "#"
    }

    fn without_prefixes<'a>(&self, mut code: &'a str) -> &'a str {
        loop {
            let (first, rest) = code.split_once(['\t', ' ', ';']).unwrap_or((code, ""));
            let is_prefix = matches!(
                first,
                "lock"
                    | "rep"
                    | "repne"
                    | "repe"
                    | "notrack"
                    | "data16"
                    | "rex64"
                    | "addr32"
                    | "cs"
                    | "ds"
            );
            if !is_prefix && !matches!(first, "{vex}" | "{vex3}" | "{evex}") {
                return code;
            }
            code = rest.trim_start();
        }
    }

    fn control<'a>(&self, line: &Line<'a>) -> Control<'a> {
        let named = || {
            symbols(line.operands)
                .next()
                .filter(|_| !line.operands.starts_with('*') || line.operands.contains("@GOTPCREL"))
        };
        match line.word {
            "callq" | "call"
                if line.operands.contains("@TLSCALL") || line.operands.contains("@tlscall") =>
            {
                Control::Call(Some("__tls_get_addr"))
            }
            "callq" | "call" => Control::Call(named()),
            "syscall" => Control::Call(None),
            "jmp" | "jmpq" => named().map_or(
                Control::IndirectJump { is_tail_call: Some(line.comment.contains("TAILCALL")) },
                Control::Jump,
            ),
            "retq" | "ret" | "iretq" => Control::Return,
            "ud2" | "ud1l" | "hlt" => Control::Trap,
            word if word.starts_with('j') || word.starts_with("loop") || word == "xbegin" => {
                named().map_or(Control::Next, Control::Branch)
            }
            _ => Control::Next,
        }
    }

    fn takes_address(&self, line: &Line) -> bool {
        matches!(
            self.control(line),
            Control::Next | Control::Call(None) | Control::IndirectJump { .. }
        )
    }

    fn is_landing(&self, line: &Line) -> bool {
        line.word == "endbr64"
    }

    fn mix(&self, line: &Line) -> Mix {
        mix::of(line, self.control(line))
    }

    fn effects(&self, line: &Line) -> Effects {
        registers::effects(line, self.control(line))
    }

    fn live_at_exit(&self) -> Registers {
        !(FLAGS | R11)
    }

    fn free_by_convention(&self) -> Registers {
        R11
    }

    fn stride(&self, line: &Line) -> Option<Stride> {
        let (operation, is_64_bit) = line
            .word
            .strip_suffix('q')
            .map(|it| (it, true))
            .or(line.word.strip_suffix('l').map(|it| (it, false)))?;
        let (first, last) = line.operands.split_once(", ").unwrap_or(("", line.operands));
        let register = registers::number(last)?;
        let constant = || first.strip_prefix('$')?.parse::<i64>().ok();
        let amount = match operation {
            "inc" if first.is_empty() => 1,
            "dec" if first.is_empty() => -1,
            "add" => constant()?,
            "sub" => -constant()?,
            "lea" => {
                let (offset, base) = first.strip_suffix(')')?.split_once('(')?;
                offset.parse().ok().filter(|_| registers::number(base) == Some(register))?
            }
            _ => return None,
        };
        (NAMES[register as usize][0] != "%rsp").then_some(Stride { register, is_64_bit, amount })
    }

    fn first_argument(&self, line: &Line) -> Option<Option<u32>> {
        let (source, _) =
            line.operands.rsplit_once(", ").filter(|(_, last)| matches!(*last, "%edi" | "%rdi"))?;
        Some(
            source
                .strip_prefix('$')
                .filter(|_| line.word == "movl")
                .and_then(|digits| digits.parse().ok()),
        )
    }

    fn table_base<'a>(&self, lines: &[&Line<'a>]) -> Option<(usize, &'a str)> {
        let (jump, before) = lines.split_last()?;
        let table = |line: &Line<'a>| {
            symbols(line.operands).next().filter(|name| name.starts_with(".LJTI"))
        };
        let base = |operand: &'a str| Some(operand.split_once('(')?.1.split_once(',')?.0);
        if let Some(base) = table(jump).or(base(jump.operands)) {
            return Some((before.len(), base));
        }
        // The address is the table's entry, or the sum of that and the table's own address.
        let writer = |end: usize, register: &str| {
            before[..end].iter().rposition(|line| line.operand_list().last() == Some(register))
        };
        let register = jump.operands.strip_prefix('*')?;
        let last = writer(before.len(), register)?;
        let source = before[last].operand_list().next()?;
        if before[last].word == "movq" {
            return table(before[last])
                .or(base(source).filter(|_| source.ends_with(",8)")))
                .map(|base| (last, base));
        }
        let loads = [register, source].into_iter().filter_map(|part| writer(last, part));
        loads
            .filter(|&at| before[last].word == "addq" && before[at].word == "movslq")
            .find_map(|at| Some((at, base(before[at].operands)?)))
    }

    fn definition<'a>(&self, line: &Line<'a>, place: &str) -> Definition<'a> {
        let Some((source, destination)) = line.operands.rsplit_once(", ") else {
            return Definition::Untouched;
        };
        let is_same = destination == place
            || (registers::number(place).is_some()
                && registers::number(destination) == registers::number(place));
        match symbols(source).next() {
            _ if !is_same || line.word.starts_with("cmp") || line.word.starts_with("test") => {
                Definition::Untouched
            }
            Some(table) if table.starts_with(".LJTI") => Definition::Table(table),
            _ if line.word == "movq" => Definition::CopyOf(source),
            _ => Definition::Unknown,
        }
    }

    fn stack_pointer(&self) -> (&'static str, i64) {
        ("%rsp", 8)
    }

    fn adds_atomically(&self, live: Registers) -> bool {
        live & FLAGS == 0
    }

    fn add(&self, code: &mut Code, word: usize, amount: u32, live: Registers) {
        let counter = counter(word);
        if live & FLAGS == 0 {
            return code.line(format_args!("addq ${amount}, {counter}"));
        }
        with_scratch(code, live, false, 0, |code, scratch| {
            let scratch = NAMES[scratch][0];
            code.line(format_args!("movq {counter}, {scratch}\nleaq {amount}({scratch}), {scratch}\nmovq {scratch}, {counter}"));
        });
    }

    /// Thread-local storage would limit how many libraries can be loaded, so a library goes by the thread pointer.
    fn attach(&self, code: &mut Code, is_position_independent: bool, live: Registers) {
        // The runtime leaves its result in the word above its return address.
        if live & R11 != 0 {
            let stub = if is_position_independent {
                "__llheat_check_thread"
            } else {
                "__llheat_attach_saving"
            };
            let attach = |code: &mut Code| {
                code.move_stack("pushq %r11", 8);
                code.move_stack("pushq %r11", 16);
                code.line(format_args!("movq %fs:0, %r11\ncallq {stub}"));
                code.move_stack("popq %r11", 8);
                code.move_stack("popq %r11", 0);
            };
            if is_position_independent {
                return attach(code);
            }
            let (slow, back) = slow_path(code, attach);
            return code.line(format_args!("cmpq $0, %fs:llheat.slab@TPOFF\nje {slow}\n{back}:"));
        }
        let (test, stub) = match is_position_independent {
            true => (
                "movq %fs:0, %r11\ncmpq %r11, __llheat_main_thread(%rip)\njne",
                "__llheat_check_thread",
            ),
            false => ("cmpq $0, %fs:llheat.slab@TPOFF\nje", "__llheat_attach_saving"),
        };
        let (slow, back) = slow_path(code, |code| {
            code.move_stack("pushq %r11", 8);
            code.line(format_args!("callq {stub}"));
            code.move_stack("popq %r11", 0);
        });
        code.line(format_args!("{test} {slow}\n{back}:"));
    }

    fn tell_runtime(&self, code: &mut Code, hook: &str, has_result: bool) {
        code.line(format_args!(
            "{}callq __llheat_saving_{hook}",
            if has_result { "movslq %eax, %rdi\n" } else { "" }
        ));
    }

    fn enter_loop(&self, code: &mut Code, record: Record, live: Registers) {
        if live & FLAGS != 0 {
            return call_for_loop(code, "enter_loop", record, live);
        }
        let (slow, back) = slow_path(code, |code| call_for_loop(code, "enter_loop", record, live));
        let (passes, frame) = (counter(record.word), counter(record.word + FRAME));
        code.line(format_args!("cmpq $0, {passes}\njne {slow}\nmovq %rsp, {frame}\n{back}:"));
    }

    fn leave_loop(&self, code: &mut Code, record: Record, live: Registers, is_hot: bool) {
        if live & FLAGS != 0 || !is_hot {
            return call_for_loop(code, "leave_loop", record, live);
        }
        let (slow, back) = slow_path(code, |code| call_for_loop(code, "leave_loop", record, live));
        let (passes, frame) = (counter(record.word), counter(record.word + FRAME));
        code.line(format_args!("cmpq ${}, {passes}\njae {slow}", PASS * SHORT_TRIPS as u64));
        if record.guarded_depth.is_some() {
            code.line(format_args!("cmpq %rsp, {frame}\njne {slow}"));
        }
        with_scratch(code, live, true, 0, |code, scratch| {
            let scratch = NAMES[scratch][0];
            code.line(format_args!("leaq {WORDS}+{}(%rip), {scratch}\naddq {passes}, {scratch}\naddq $1, %gs:({scratch})", 8 * record.word));
        });
        code.line(format_args!("movq $0, {passes}\n{back}:"));
    }

    fn start_induction(&self, code: &mut Code, record: Record, stride: Stride) {
        code.line(format_args!(
            "movq {}, {}",
            NAMES[stride.register as usize][0],
            counter(record.word + FRAME)
        ));
    }

    fn end_induction(
        &self,
        code: &mut Code,
        record: Record,
        stride: Stride,
        is_behind: bool,
        live: Registers,
    ) {
        let (size, suffix) = if stride.is_64_bit { (0, 'q') } else { (1, 'l') };
        let (register, start) =
            (NAMES[stride.register as usize][size], counter(record.word + FRAME));
        with_scratch(code, live, true, 1 << stride.register, |code, scratch| {
            let (wide, sized) = (NAMES[scratch][0], NAMES[scratch][size]);
            let (from, less) =
                if stride.amount > 0 { (register, &*start) } else { (&*start, register) };
            code.line(format_args!("mov{suffix} {from}, {sized}\nsub{suffix} {less}, {sized}"));
            // A register that has gone once round is back at its start, so the last pass is added apart.
            let may_go_round = !stride.is_64_bit && !is_behind;
            if may_go_round {
                code.line(format_args!("subl ${}, {sized}", stride.amount.unsigned_abs()));
            }
            match stride.amount.unsigned_abs().ilog2() as i32 - PASS.ilog2() as i32 {
                0 => {}
                shift => code.line(format_args!(
                    "{} ${}, {wide}",
                    if shift > 0 { "shrq" } else { "shlq" },
                    shift.abs()
                )),
            }
            if is_behind || may_go_round {
                code.line(format_args!("addq ${PASS}, {wide}"));
            }
            code.line(format_args!("movq {wide}, {}", counter(record.word)));
        });
    }

    fn jump(&self, label: &str) -> String {
        format!("jmp {label}")
    }
}
