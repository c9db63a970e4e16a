//! Inline chains, against llvm-symbolizer's at every instruction.

use std::fs;

use llheat_binary::{Binary, Frame};
use serde_json::Value;

use crate::tools::{AARCH64, Build, LIBRARY, LLD, Listed};

/// The outermost name is left out: llvm-symbolizer takes it from the symbol table.
fn describe(frame: &Frame, is_inlined: bool) -> String {
    let name = frame.symbol.filter(|_| is_inlined).unwrap_or_default();
    let [line, column, first] =
        [frame.line, frame.column, frame.function_line].map(|it| it.unwrap_or(0));
    let (file, discriminator) = (frame.file.unwrap_or_default(), frame.discriminator);
    format!("{name} {file}:{line}:{column}.{discriminator} from {first}")
}

fn expected(answer: &str) -> Vec<String> {
    let answer: Value = serde_json::from_str(answer).unwrap();
    let frames = answer["Symbol"].as_array().unwrap();
    let describe = |(at, it): (usize, &Value)| {
        let name = if at + 1 < frames.len() { it["FunctionName"].as_str().unwrap() } else { "" };
        let (file, line, column) = (it["FileName"].as_str().unwrap(), &it["Line"], &it["Column"]);
        format!("{name} {file}:{line}:{column}.{} from {}", it["Discriminator"], it["StartLine"])
    };
    frames.iter().enumerate().map(describe).collect()
}

/// `oracle` is the file that llvm-symbolizer reads.
#[track_caller]
pub fn assert_same_chains(build: &Build, binary: &Binary, oracle: &str, what: &str) {
    let mut listed = build.listing(&format!("-j .text {oracle}"));
    listed.retain(|it| binary.function_at(it.address).is_some());
    let addresses: String = listed.iter().map(|it| format!("{}\n", it.address)).collect();
    fs::write(build.path("addresses"), addresses).unwrap();
    let answers = build.run(&format!(
        "llvm-symbolizer-22 --no-debuginfod --no-demangle --output-style=JSON -e {oracle} < addresses"
    ));
    assert_eq!(answers.lines().count(), listed.len());
    let mut deepest = 0;
    for (Listed { address, .. }, answer) in listed.iter().zip(answers.lines()) {
        let (frames, expected) = (binary.frames(*address), expected(answer));
        let ours = frames.iter().enumerate().map(|(at, it)| describe(it, at + 1 < frames.len()));
        if !frames.is_empty() || !expected[0].ends_with(":0:0.0 from 0") {
            assert_eq!(ours.collect::<Vec<_>>(), expected, "{what}, at {address}");
        }
        deepest = deepest.max(frames.len());
    }
    assert!(deepest >= 4, "{what}: chains are only {deepest} deep");
    assert_eq!(binary.warnings(), [""; 0], "{what}");
}

fn check(compilers: &[&str]) {
    for compiler in compilers {
        let build = Build::new(&format!("{compiler} {LIBRARY}"));
        assert_same_chains(&build, &build.open("out"), "out", compiler);
    }
}

#[test]
fn clang_in_each_form() {
    check(&[
        "clang-14 -gdwarf-4",
        "clang-19 -gdwarf-5 -gz=zlib",
        "clang-22 -gline-tables-only",
        "clang-22 -gline-tables-only -fdebug-info-for-profiling",
        &format!("clang-22 -g -gdwarf64 {LLD} -Wl,--compress-debug-sections=zstd"),
        &format!("clang-22 -g -flto {LLD}"),
        &format!("clang-22 -g {AARCH64}"),
    ]);
}

#[test]
fn gcc_in_each_form() {
    check(&["g++ -gdwarf-4", "g++ -gdwarf-5 -gz", "g++ -g -flto"]);
}

#[test]
fn rust() {
    let build = Build::new("rustc -O -g words.rs -o out");
    assert_same_chains(&build, &build.open("out"), "out", "rustc");
}

#[test]
fn split_dwarf() {
    for flags in ["-gdwarf-4", "-gdwarf-5"] {
        let build = Build::new(&format!("clang-22 -gsplit-dwarf {flags} {LIBRARY}"));
        assert_same_chains(&build, &build.open("out"), "out", "dwo");
        build.run("llvm-dwp-22 -e out -o out.dwp && rm *.dwo");
        assert_same_chains(&build, &build.open("out"), "out", "dwp");

        build.run("rm out.dwp");
        let binary = build.open("out");
        let depths = build.listing("out").into_iter().map(|it| binary.frames(it.address).len());
        assert_eq!(depths.max(), Some(1));
        assert!(binary.warnings()[0].contains("inlined.dwo is missing"), "{:?}", binary.warnings());
    }
}

#[test]
fn debug_information_shared_by_dwz() {
    let build = Build::new(&format!(
        "g++ -gdwarf-4 {LIBRARY}; cp out one; cp out two; dwz -m shared one two"
    ));
    assert_same_chains(&build, &build.open("one"), "out", "dwz");
}
