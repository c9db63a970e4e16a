//! What kind of work an instruction does, from its mnemonic and operands.

use llheat_model::machine::Mix;

use crate::machine::listing::Line;
use crate::machine::target::Control;

fn size_of(letter: u8) -> Option<u32> {
    [b'b', b'w', b'l', b'q'].iter().position(|&known| known == letter).map(|power| 1 << power)
}

/// Vector instructions write `d` for four bytes.
fn lane_size(letter: u8) -> u32 {
    size_of(letter).unwrap_or(4)
}

/// For `ps`, `sd` and the like at the end of a mnemonic: whether it is packed, and the size of an element.
fn float_kind(word: &str) -> Option<(bool, u32)> {
    let &[.., packing @ (b'p' | b's'), precision] = word.as_bytes() else { return None };
    let size =
        [(b'h', 2), (b's', 4), (b'd', 8)].into_iter().find(|&(letter, _)| letter == precision)?.1;
    (!word.starts_with('p') || word.starts_with("perm")).then_some((packing == b'p', size))
}

fn is_memory(operand: &str) -> bool {
    let operand = operand.trim_start_matches('*');
    !operand.starts_with(['$', '{']) && (!operand.starts_with('%') || operand.contains(':'))
}

pub fn of(line: &Line, control: Control) -> Mix {
    let width = [("%zmm", 64), ("%ymm", 32), ("%xmm", 16)]
        .into_iter()
        .find(|(name, _)| line.operands.contains(name))
        .map(|(_, width)| width);
    let word =
        if width.is_some() { line.word.strip_prefix('v').unwrap_or(line.word) } else { line.word };
    let starts = |all: &[&str]| all.iter().any(|start| word.starts_with(start));
    let mut mix = Mix {
        branches: u32::from(control != Control::Next && control != Control::Trap),
        ..Mix::default()
    };

    let (count, place) = (line.operand_list().count(), line.operand_list().position(is_memory));
    let is_direct = mix.branches > 0 && !line.operands.starts_with('*');
    if let Some(place) = place.filter(|_| !is_direct && !starts(&["lea", "nop", "prefetch"])) {
        let only_reads = mix.branches > 0
            || (starts(&["cmp", "test", "push", "mul", "imul", "div", "idiv", "ldmxcsr", "f"])
                && !starts(&["cmpxchg", "fst", "fist", "fnst"]))
            || matches!(word, "btw" | "btl" | "btq");
        let is_destination = (place + 1 == count && !only_reads) || word.starts_with("xchg");
        let only_writes =
            width.is_some() || starts(&["mov", "set", "pop", "f", "stos", "stmxcsr", "kmov"]);
        mix.stores = u32::from(
            is_destination || (line.operands.contains("%es:") && word.starts_with("movs")),
        );
        mix.loads = u32::from(!is_destination || !only_writes);
        mix.bytes = (mix.loads + mix.stores)
            * width.map_or_else(
                || scalar_bytes(word),
                |width| vector_bytes(word, line.operands, width),
            );
    }
    let (pushes, pops) = (
        starts(&["push", "call"]),
        (starts(&["pop", "ret", "leave"]) && !word.starts_with("popcnt")),
    );
    (mix.stores, mix.loads) = (mix.stores | u32::from(pushes), mix.loads | u32::from(pops));
    mix.bytes += 8 * u32::from(pushes || pops);

    let operations = match () {
        () if starts(&["fmadd", "fmsub", "fnmadd", "fnmsub"]) => 2,
        () => u32::from(starts(&[
            "add", "sub", "mul", "div", "sqrt", "min", "max", "hadd", "hsub", "rcp", "rsqrt",
            "fadd", "fsub", "fmul", "fdiv", "fsqrt",
        ])),
    };
    mix.flops = operations
        * match (width, float_kind(word)) {
            (Some(width), Some((true, size))) => width / size,
            (Some(_), kind) => u32::from(kind.is_some()),
            (None, _) => u32::from(word.starts_with('f')),
        };
    mix.vector_instructions =
        u32::from(width.is_some_and(|width| is_packed(word, line, width, place.is_some())));
    mix
}

fn is_packed(word: &str, line: &Line, width: u32, has_memory: bool) -> bool {
    // Scalar code copies and clears whole registers too.
    let is_clearing = word.contains("xor")
        && line.operand_list().all(|operand| Some(operand) == line.operand_list().next());
    let is_copy = word.starts_with("movap") && !has_memory && width == 16;
    let is_scalar = matches!(word, "movd" | "movq")
        || ["cvtsi", "cvtusi", "cvtss", "cvtsd", "cvttss", "cvttsd"]
            .iter()
            .any(|start| word.starts_with(start))
        || (float_kind(word).is_some_and(|(is_packed, _)| !is_packed)
            && !word.starts_with("broadcast"));
    !(is_clearing || is_copy || is_scalar)
}

fn scalar_bytes(word: &str) -> u32 {
    match word.as_bytes() {
        [b'f', b'i', ..] => {
            if word.ends_with("ll") {
                8
            } else if word.ends_with('l') {
                4
            } else {
                2
            }
        }
        [b'f', .., b't'] => 10,
        [b'f', .., last] => [(b's', 4), (b'l', 8)]
            .into_iter()
            .find(|(letter, _)| letter == last)
            .map_or(2, |(_, size)| size),
        [b's', b'e', b't', ..] => 1,
        b"cmpxchg16b" => 16,
        [b'm', b'o', b'v', b's' | b'z', from, _] => size_of(*from).unwrap_or(8),
        [.., last] => lane_size(*last),
        [] => 0,
    }
}

fn vector_bytes(word: &str, operands: &str, width: u32) -> u32 {
    let (letters, starts) = (word.as_bytes(), |start: &str| word.starts_with(start));
    let last = letters[letters.len() - 1];
    if let Some(lanes) = operands
        .split_once("{1to")
        .and_then(|(_, rest)| rest.split('}').next()?.parse::<u32>().ok())
    {
        return width / lanes;
    }
    match word {
        "movd" | "insertps" | "extractps" => 4,
        "movq" | "movhps" | "movlps" | "movhpd" | "movlpd" => 8,
        "movddup" if width == 16 => 8,
        _ if word.ends_with("128") || word.ends_with("32x4") || word.ends_with("64x2") => 16,
        _ if word.ends_with("32x8") || word.ends_with("64x4") => 32,
        _ if starts("pinsr")
            || starts("pextr")
            || starts("pbroadcast")
            || starts("cvtsi")
            || starts("cvtusi") =>
        {
            lane_size(last)
        }
        _ if starts("pmovzx") || starts("pmovsx") => {
            width * lane_size(letters[letters.len() - 2]) / lane_size(last)
        }
        _ if starts("cvtss") || starts("cvttss") => 4,
        _ if starts("cvtsd") || starts("cvttsd") => 8,
        "cvtps2pd" | "cvtdq2pd" | "cvtph2ps" | "cvtps2ph" => width / 2,
        _ if starts("cvt") && last == b'y' => 32,
        _ => float_kind(word).filter(|&(is_packed, _)| !is_packed).map_or(width, |(_, size)| size),
    }
}

#[cfg(test)]
mod tests {
    use crate::machine::listing::Line;
    use crate::machine::target::Target;
    use crate::machine::x86::X86;

    #[test]
    fn instructions_are_told_apart() {
        // Loads, stores, branches, vector instructions, flops and bytes.
        for (text, expected) in [
            ("addl\t%eax, 8(%rdi,%rcx,4)", [1, 1, 0, 0, 0, 8]),
            ("cmpb\t$0, flag(%rip)", [1, 0, 0, 0, 0, 1]),
            ("movzwl\t(%rdi), %eax", [1, 0, 0, 0, 0, 2]),
            ("movq\t%fs:0, %rax", [1, 0, 0, 0, 0, 8]),
            ("leaq\t8(%rdi), %rax", [0; 6]),
            ("lock\t\tcmpxchgl\t%ecx, (%rdi)", [1, 1, 0, 0, 0, 8]),
            ("callq\t*16(%rax)", [1, 1, 1, 0, 0, 16]),
            ("jne\t.LBB0_1", [0, 0, 1, 0, 0, 0]),
            ("popq\t%rbx", [1, 0, 0, 0, 0, 8]),
            ("mulsd\t(%rsi), %xmm0", [1, 0, 0, 0, 1, 8]),
            ("vfmadd213ps\t(%rdi), %ymm1, %ymm2 # ymm2 = mem", [1, 0, 0, 1, 16, 32]),
            ("vmovups\t%zmm0, (%rdi) {%k1}", [0, 1, 0, 1, 0, 64]),
            ("vbroadcastss\t(%rdi), %ymm0", [1, 0, 0, 1, 0, 4]),
            ("pmovzxbd\t(%rdi), %xmm0", [1, 0, 0, 1, 0, 4]),
            ("pminsd\t(%rdi), %xmm0", [1, 0, 0, 1, 0, 16]),
            ("xorps\t%xmm0, %xmm0", [0; 6]),
            ("cvtsi2sdl\t(%rdi), %xmm0", [1, 0, 0, 0, 0, 4]),
            ("fstpt\t(%rsp)", [0, 1, 0, 0, 0, 10]),
        ] {
            let mix = X86.mix(&Line::new(&format!("\t{text}"), &X86));
            assert_eq!(
                [
                    mix.loads,
                    mix.stores,
                    mix.branches,
                    mix.vector_instructions,
                    mix.flops,
                    mix.bytes
                ],
                expected,
                "{text}"
            );
        }
    }
}
