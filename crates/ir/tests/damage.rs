//! Bitcode that is damaged, cut short, or from an LLVM that does not exist yet.

mod tools;

use llheat_ir::bitcode::{self, ErrorKind};
use llheat_ir::{Detail, container};
use tools::Folder;

#[test]
fn damaged_files_never_panic() {
    let folder = Folder::new();
    let clang = "--target=x86_64-linux-gnu -w -c -g -O1 -fno-discard-value-names";
    folder.agree(22, "llvm-as-22 corners.ll");
    folder.make("native.o", &format!("clang-22 {clang} -g0 -fembed-bitcode unwind.cpp"));
    folder.write("a-name-too-long-for-a-header", "odd");
    folder.run("llvm-ar-22 rc both.a made.bc a-name-too-long-for-a-header native.o");
    let samples = [
        folder.read("made.bc"),
        folder.read("both.a"),
        folder.make("a.bc", &format!("clang-13 {clang} -emit-llvm control.c")),
        folder.make("a.bc", &format!("clang-22 {clang} -emit-llvm control.c")),
        folder
            .make("a.bc", &format!("clang-22 {clang} --target=arm64-apple-macos -flto unwind.cpp")),
    ];
    let mut refused = 0;
    for seed in 0..15_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = random.choice(&samples).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            let end = bytes.len().min(at + random.usize(1..16));
            match random.u8(..10) {
                0 => bytes.truncate(at + 1),
                1 => bytes[at..end].fill(*random.choice(&[0, 0xFF]).unwrap()),
                2 => random.fill(&mut bytes[at..end]),
                _ => bytes[at] ^= 1 << random.u8(..8),
            }
        }
        for part in container::read(&bytes, Detail::Full) {
            match part.content {
                Err(error) => {
                    assert!(error.offset <= bytes.len(), "seed {seed}: {error}");
                    refused += 1;
                }
                // Later stages index with what they are given.
                Ok(container::Content::Module(module)) => {
                    for blocks in module.functions.iter().map(|function| &function.blocks) {
                        let mut targets = blocks.iter().flat_map(|b| &b.terminator.successors);
                        assert!(targets.all(|&to| (1..blocks.len()).contains(&(to as usize))));
                        let mut files = blocks.iter().flat_map(|block| &block.lines);
                        assert!(files.all(|(file, _)| (file.0 as usize) < module.files.len()));
                    }
                }
                Ok(_) => {}
            }
        }
    }
    assert!(refused > 5000);
}

#[test]
fn every_cut_is_noticed() {
    let bytes = Folder::new().make("a.bc", "llvm-as-22 corners.ll");
    for length in 4..bytes.len() {
        let error = bitcode::read(&bytes[..length], Detail::Blocks).unwrap_err();
        assert_eq!(error.kind, ErrorKind::CutShort, "{length}: {error}");
    }
}

/// Writes unabbreviated records, in blocks whose entries open with two bits.
#[derive(Default)]
struct Writer(Vec<bool>);

impl Writer {
    fn fixed(&mut self, value: u64, width: u32) -> &mut Self {
        self.0.extend((0..width).map(|bit| value >> bit & 1 == 1));
        self
    }

    fn variable(&mut self, value: u64, width: u32) -> &mut Self {
        let rest = value >> (width - 1);
        self.fixed(value, width - 1).fixed((rest != 0).into(), 1);
        if rest == 0 { self } else { self.variable(rest, width) }
    }

    fn align(&mut self) -> &mut Self {
        self.0.resize(self.0.len().next_multiple_of(32), false);
        self
    }

    fn record(&mut self, code: u64, operands: &[u64]) -> &mut Self {
        self.fixed(3, 2).variable(code, 6).variable(operands.len() as u64, 6);
        operands.iter().fold(self, |writer, &operand| writer.variable(operand, 6))
    }

    fn block(&mut self, id: u64, width: u32, fill: impl Fn(&mut Self) -> &mut Self) -> &mut Self {
        let mut inner = Self::default();
        fill(&mut inner).fixed(0, width).align();
        self.fixed(1, 2).variable(id, 8).variable(width.into(), 4).align();
        self.fixed(inner.0.len() as u64 / 32, 32).0.extend(inner.0);
        self
    }
}

type Extra = fn(&mut Writer) -> &mut Writer;

/// `define void @f() { ret void }`, with more at the end of the module and at the function's start.
fn module_with(in_module: Extra, in_function: Extra) -> Result<llheat_ir::Module, bitcode::Error> {
    let mut file = Writer::default();
    file.fixed(0xDEC0_4342, 32);
    file.block(13, 2, |w| w.record(1, &b"LLVM99".map(u64::from)).record(2, &[0]));
    file.block(8, 2, |w| {
        w.record(1, &[2]).block(17, 2, |w| w.record(1, &[2]).record(2, &[]).record(21, &[0, 0]));
        w.record(8, &[0, 1, 1, 0, 0, 0, 0]);
        in_module(w.block(12, 2, |w| in_function(w).record(1, &[1]).record(10, &[])))
    });
    // The string table takes an abbreviation: the literal code 1, and a blob.
    file.block(23, 3, |w| {
        w.fixed(2, 3).variable(2, 5).fixed(1, 1).variable(1, 8).fixed(0, 1).fixed(5, 3);
        w.fixed(4, 3).variable(2, 6).align().fixed(u16::from_le_bytes(*b"fg").into(), 16).align()
    });
    let byte = |bits: &[bool]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
    bitcode::read(&file.0.chunks(8).map(byte).collect::<Vec<_>>(), Detail::Full)
}

#[test]
fn what_defines_nothing_may_be_unknown() {
    let plain = module_with(|w| w, |w| w).unwrap();
    assert_eq!(plain.functions[0].symbol, "f");
    let block: Extra = |w| w.block(77, 2, |w| w.record(5, &[1]));
    assert_eq!(module_with(block, block).unwrap(), plain);
    assert_eq!(module_with(|w| w.record(77, &[9, 9, 9]), |w| w).unwrap(), plain);
    assert_eq!(module_with(|w| w, |w| w.block(11, 2, |w| w.record(77, &[]))).unwrap(), plain);
}

#[test]
fn what_may_shift_the_numbering_is_refused() {
    let cases: [(Extra, Extra, &str); 4] = [
        (|w| w, |w| w.record(99, &[]), "in @f: unknown instruction 99"),
        (|w| w.block(15, 2, |w| w.record(98, &[])), |w| w, "unknown metadata record 98"),
        (|w| w.record(97, &[1, 1, 0]), |w| w, "unknown kind of global 97"),
        (|w| w.record(1, &[3]), |w| w, "unknown module version 3"),
    ];
    for (in_module, in_function, expected) in cases {
        let error = module_with(in_module, in_function).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unsupported);
        let advice = "is the file from a newer LLVM? (written by LLVM99)";
        assert_eq!(error.message, format!("{expected}; {advice}"));
    }
}

#[test]
fn a_few_bits_cannot_stand_for_many_large_things() {
    // An abbreviation that is all literals: 3 bits make a tuple of 63 elements.
    let tuples: Extra = |w| {
        w.block(15, 3, |w| {
            w.fixed(2, 3).variable(64, 5);
            (0..64).fold(&mut *w, |w, _| w.fixed(1, 1).variable(3, 8));
            (0..400_000).fold(w, |w, _| w.fixed(4, 3))
        })
    };
    let error = module_with(tuples, |w| w).unwrap_err();
    assert!(error.message.starts_with("the file unfolds to more than 64 times"), "{error}");
}

#[test]
fn announced_counts_are_not_trusted() {
    let cases: [Extra; 4] = [
        |w| w.record(1, &[u64::MAX]),
        |w| w.fixed(3, 2).variable(12, 6).variable(u64::MAX, 6),
        |w| w.fixed(2, 2).variable(u64::MAX, 5),
        |w| w.block(15, 2, |w| w.record(35, &[u64::MAX, 0])),
    ];
    for case in cases {
        assert_eq!(module_with(|w| w, case).unwrap_err().kind, ErrorKind::Damaged);
    }
}
