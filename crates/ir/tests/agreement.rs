//! Bitcode gives the same skeleton as its disassembly, for each compiler.

mod tools;

use std::collections::BTreeSet;

use llheat_ir::*;
use tools::Folder;

const MODES: [&str; 4] =
    ["-O0", "-O0 -g -fno-discard-value-names", "-O2 -g", "-O2 -fno-discard-value-names"];

fn terminators(module: &Module) -> impl Iterator<Item = &Terminator> {
    module.functions.iter().flat_map(|function| &function.blocks).map(|block| &block.terminator)
}

fn clang_agrees(version: u32) {
    let folder = Folder::new();
    let agree = |flags: &str| {
        let clang = format!("clang-{version} --target=x86_64-linux-gnu -w -c -emit-llvm");
        folder.agree(version, &format!("{clang} {flags}"))
    };
    let mut kinds = BTreeSet::new();
    for source in ["control.c", "-std=c++20 unwind.cpp", "-std=c++20 coroutine.cpp"] {
        for mode in MODES {
            let module = agree(&format!("{mode} {source}"));
            assert_eq!(module.files.is_empty(), !mode.contains("-g"));
            kinds.extend(terminators(&module).map(|terminator| terminator.kind as u8));
        }
    }
    let windows = agree("--target=x86_64-windows-msvc -g unwind.cpp");
    kinds.extend(terminators(&windows).map(|terminator| terminator.kind as u8));
    assert_eq!(kinds.len(), TerminatorKind::Other as usize + 1, "a kind of terminator is untested");

    // Before any pass, coroutines are whole and `llvm.expect` is still a call.
    agree("-O2 -g -Xclang -disable-llvm-passes -std=c++20 coroutine.cpp");
    let raw = agree("-O2 -g -Xclang -disable-llvm-passes control.c");
    assert_ne!(raw.functions[0].features, 0);
    assert!(terminators(&raw).any(|terminator| terminator.test == Test::Expected(false)));

    let counted = format!("clang-{version} -w -S -emit-llvm -Xclang -disable-llvm-passes");
    let counted =
        folder.make("counted.ll", &format!("{counted} -fprofile-instr-generate control.c"));
    folder.write("counts.txt", invent_profile(&String::from_utf8(counted).unwrap()));
    folder.make("counts", &format!("llvm-profdata-{version} merge counts.txt"));
    for mode in ["-O0 -g", "-O2"] {
        let module = agree(&format!("{mode} -fprofile-instr-use=counts control.c"));
        assert_eq!(module.profile, Some(ProfileKind::Instrumented));
        assert_eq!((module.cutoffs[0].share, module.cutoffs[0].min_count), (10_000, 6_000_000_000));
        assert!(module.total_count > module.max_count);
        assert_eq!(module.functions[0].entry_count, Some(6_000_000_000));
        assert!(terminators(&module).any(|terminator| terminator.weights.is_some()));
    }
    folder.write("samples", "loops:9000:10\n 2: 500\n 5: 4000\n");
    let sampled = agree("-O2 -g -fprofile-sample-use=samples control.c");
    assert_eq!(sampled.profile, Some(ProfileKind::Sampled));

    let read = |flags: &str| {
        agree(&format!("-O2 -ffast-math -fno-discard-value-names {flags} vectors.c"));
        bitcode::read(&folder.read("made.bc"), Detail::CodeGeneration).unwrap()
    };
    let sum = &read("-mavx2").functions[0];
    assert!(sum.vector_blocks.iter().any(|it| it.stride >= Some(32) && it.lanes[0].0 == 8));
    assert!(!sum.test_names.is_empty());
    assert!(!read("-march=skylake-avx512").has_unusual_conventions);
    read("--target=aarch64-linux-gnu -march=armv8-a+sve");
    for attribute in ["regcall", "no_caller_saved_registers"] {
        assert!(read(&format!("-DUNUSUAL={attribute}")).has_unusual_conventions);
    }

    has_inline_stacks(&agree("-O1 -g -fdebug-info-for-profiling inlined.c"));
}

fn has_inline_stacks(module: &Module) {
    let [outer] = &module.functions[..] else { panic!("{module:?}") };
    let line = |position: Option<Position>| position.unwrap().line;
    let stack = |frame| -> Vec<_> {
        let frames = outer.inline_stack(frame);
        frames
            .map(|it| (&*it.subprogram.name, line(it.subprogram.position), line(it.call)))
            .collect()
    };
    let copies = [[("inner", 3, 9), ("middle", 8, 13)], [("inner", 3, 9), ("middle", 8, 14)]];
    let calls: Vec<_> = outer.blocks.iter().flat_map(|block| &block.calls).collect();
    let [first, second, own] = calls[..] else { panic!("{calls:?}") };
    let (second, own) = if own.frame.is_some() { (own, second) } else { (second, own) };
    assert_eq!([stack(first.frame), stack(second.frame)], copies);
    assert_eq!((line(first.position), line(own.position), own.frame), (5, 15, None));
    let latches = terminators(module).filter(|it| it.loop_start.is_some());
    assert_eq!(latches.map(|it| stack(it.loop_frame)).collect::<Vec<_>>(), copies);
    assert!(outer.blocks.iter().any(|block| block.frame == first.frame));
    assert!(terminators(module).any(|it| it.frame == second.frame));
}

#[test]
fn profiles_of_calls() {
    let module = Folder::new().agree(22, "llvm-as-22 profiled.ll");
    let [function] = &module.functions[..] else { panic!("{module:?}") };
    assert!(function.attributes.contains(Attributes::HASH_MISMATCH));
    let calls = function.blocks.iter().flat_map(|block| &block.calls);
    let found: Vec<_> =
        calls.clone().map(|it| it.profile.as_ref().map(|it| (it.count, &it.targets[..]))).collect();
    let targets = [(u64::MAX - 6, 60), (8, 30)];
    assert_eq!(found, [Some((7, &[][..])), Some((100, &targets)), None, Some((7, &[]))]);
    assert_eq!(calls.map(|it| it.discriminator).collect::<Vec<_>>(), [6, 0, 0, 0]);
}

/// A profile in LLVM's text format that fits the counters in `counted`, so that nothing need run.
fn invent_profile(counted: &str) -> String {
    let function = |line: &str| {
        let rest = line.split_once("@__profn_")?.1.strip_suffix(", i32 0)")?;
        let name = rest.split(',').next()?;
        let (hash, counters) = rest.rsplit_once("i64 ")?.1.split_once(", i32 ")?;
        let counts = (1..=counters.parse().ok()?).map(|n: u64| format!("{}\n", 6_000_000_000 / n));
        let hash = hash.parse::<i64>().ok()? as u64;
        Some(format!("{name}\n{hash}\n{counters}\n{}\n", counts.collect::<String>()))
    };
    counted.lines().filter_map(function).collect()
}

macro_rules! for_each_clang {
    ($($name:ident: $version:literal),*) => {$(
        #[test]
        fn $name() {
            clang_agrees($version);
        }
    )*};
}

for_each_clang!(clang_13: 13, clang_14: 14, clang_15: 15, clang_16: 16, clang_19: 19, clang_22: 22);

#[test]
fn rustc() {
    let folder = Folder::new();
    for mode in ["-g", "-O -Cdebuginfo=1"] {
        // Its own text, since no `llvm-dis` need match the LLVM of this toolchain.
        let flags = "--edition=2024 --crate-type=lib -Ccodegen-units=1 --emit=llvm-bc,llvm-ir";
        folder.run(&format!("rustc {flags} {mode} words.rs"));
        for detail in tools::DETAILS {
            let ours = bitcode::read(&folder.read("words.bc"), detail).unwrap();
            assert!(ours.functions.len() > 3);
            assert!(ours == text::read(&folder.read("words.ll"), detail).unwrap(), "{mode}");
        }
    }
}

#[test]
fn rare_constructs() {
    let module = Folder::new().agree(22, "llvm-as-22 corners.ll");
    let [unnamed, _, backwards] = &module.functions[..] else { panic!("{module:?}") };
    let callees: Vec<_> = unnamed.blocks[0].calls.iter().map(|c| c.callee.symbol()).collect();
    assert_eq!(callees[..6], [Some("1"), Some("2"), Some("3"), Some("3"), Some("3"), None]);
    let tests: Vec<_> = backwards.blocks.iter().map(|block| block.terminator.test).collect();
    assert_eq!(tests[2], Test::Compare(Predicate::Greater, Against::MinusOne));
    assert_eq!(tests[4..7], [Test::Compare(Predicate::Equal, Against::Pointer); 3]);
    assert_eq!(tests[8..10], [Test::Expected(false); 2]);
}

#[test]
fn a_function_of_100_000_blocks() {
    let folder = Folder::new();
    let block = |n| format!("{n}:\n  br i1 %c, label %{}, label %1, !prof !0\n", n + 1);
    let blocks: String = (1..100_000).map(block).collect();
    let end = "100000:\n  ret void\n}\n!0 = !{!\"branch_weights\", i32 1, i32 2}";
    folder.write("long.ll", format!("define void @f(i1 %c) {{\n  br label %1\n{blocks}{end}"));
    let module = folder.agree(22, "llvm-as-22 -disable-verify long.ll");
    assert_eq!(module.functions[0].blocks.len(), 100_001);
}
