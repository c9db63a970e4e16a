//! Each clang's profiles, and rustc's.

use super::{VERSIONS, assert_same_summary, profiled};
use crate::sandbox::{Sandbox, brief, check_all};

const KINDS: [(&str, &str); 2] = [
    ("-fprofile-instr-generate -mllvm -enable-value-profiling", "-fprofile-instr-use"),
    ("-fprofile-generate", "-fprofile-use"),
];

fn apply(version: u32, flag: &str) -> String {
    format!(
        "clang-{version} {flag}=$P -mllvm -enable-value-profiling -Werror=profile-instr-out-of-date \
         -Werror=backend-plugin -Wno-implicit-function-declaration -S -emit-llvm p.c -o -"
    )
}

/// Each function's name, hash, number of counters, entries and largest count.
fn shown_functions(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let function = |lines: &[&str]| {
        let name = lines[0].strip_suffix(':')?;
        let (hash, counters) = (lines[1].strip_prefix("Hash: ")?, &lines[2]["Counters: ".len()..]);
        let entries = lines[3].strip_prefix("Function count: ").unwrap_or("null");
        let max =
            lines[3..5 - usize::from(entries == "null")].iter().flat_map(|it| super::numbers(it));
        Some(format!("{name} {hash} {counters} {entries} {}", max.max()?))
    };
    let mut functions: Vec<_> = lines.windows(5).filter_map(function).collect();
    functions.sort();
    functions
}

#[test]
fn each_clang_reads_and_merges_as_with_its_own_tool() {
    let cases = VERSIONS.iter().flat_map(|&version| KINDS.map(|kind| (version, kind)));
    check_all(cases.collect(), |(version, (generate, use_flag))| {
        let sandbox = profiled(&format!("clang-{version} {generate}"));
        let tool = format!("llvm-profdata-{version}");
        let inputs = "one.profraw --weighted-input=3,two.profraw";
        let merged = sandbox.run(&format!(
            "{tool} merge {inputs} -o theirs; {tool} merge --text theirs -o text
             llheat --clang clang-{version} merge {inputs} -o ours"
        ));
        assert!(!merged.stderr.contains("warning"), "{merged:#?}");

        for file in ["one.profraw", "theirs", "text"] {
            let show = format!("{tool} show --all-functions --counts --detailed-summary {file}");
            let (theirs, ours) = (sandbox.run(&show).stdout, sandbox.functions(file));
            assert_same_summary(&ours, 0, &theirs);
            let rows =
                brief(ours["rows"].as_array().unwrap(), "name hash counters entries max_count");
            assert_eq!((rows.len(), rows), (5, shown_functions(&theirs)), "{version} {file}");
        }

        // Values of equal counts come in another order when nothing is summed.
        sandbox.run(&format!(
            "{tool} merge two.profraw -o a; llheat merge two.profraw --for-llvm {version} -o b"
        ));
        let canonical = |file| format!("{tool} merge --text {file} -o -");
        sandbox.assert_same_output(&canonical("ours"), &canonical("theirs"));
        sandbox.assert_same_output(&canonical("b"), &canonical("a"));
        sandbox.run("llheat merge text --text -o again");
        sandbox.assert_same_output(&canonical("again"), &canonical("text"));
        sandbox.assert_same_with_both("head -c 16 $P | od -x");
        let ir = sandbox.assert_same_with_both(&apply(version, use_flag));
        assert!(ir.contains("branch_weights") && ir.contains("!\"VP\""), "{ir}");
        Ok(())
    });
}

#[test]
fn raw_versions_mix_and_serve_every_compiler() {
    for (generate, use_flag) in KINDS {
        let sandbox = Sandbox::new(&[("p.c", super::PROGRAM)]);
        sandbox.run(&format!(
            "for N in 13 16 19 22; do
                 clang-$N -w {generate} p.c -o p; LLVM_PROFILE_FILE=raw/$N.profraw ./p 900
             done"
        ));
        assert_eq!(sandbox.rows("llheat functions raw").len(), 5);
        for version in [13, 19, 22] {
            sandbox.run(&format!(
                "llheat merge raw --for-llvm {version} -o ours
                 llvm-profdata-{version} merge --weighted-input=4,raw/{version}.profraw -o theirs"
            ));
            let weights =
                format!("{} | grep -E 'branch_weights|entry_count'", apply(version, use_flag));
            sandbox.assert_same_with_both(&weights);
        }
    }
}

#[test]
fn hashes_that_clang_22_shortened_are_not_passed_off_to_older_ones() {
    let sandbox = profiled("clang-22 -fprofile-instr-generate");
    let merged = sandbox.run("llheat merge one.profraw --for-llvm 19 -o ours");
    merged.assert_says(0, "clang 19 will fail to match up to 2 of its functions");
    let applied = sandbox.run("clang-19 -fprofile-instr-use=ours -c p.c");
    applied.assert_says(0, "mismatched data");
    let without_clang =
        "unset LLHEAT_CLANG; it=$(command -v llheat); PATH=/none $it merge one.profraw -o ours";
    sandbox.run(without_clang).assert_says(0, "for LLVM 22 and later");
}

/// rustc has no llvm-profdata of its own here, so the newest one stands in.
#[test]
fn rustc_gets_the_same_weights() {
    let source = "trait Shape { fn area(&self) -> usize; }
        impl Shape for u8 { fn area(&self) -> usize { *self as usize } }
        impl Shape for () { fn area(&self) -> usize { 1 } }
        fn main() {
            let shapes: [&dyn Shape; 3] = std::hint::black_box([&3u8, &4u8, &()]);
            let mut sum = 0;
            for i in 0..1000 * std::env::args().count() { sum += shapes[i % 3].area(); }
            std::hint::black_box(sum);
        }";
    let sandbox = Sandbox::new(&[("m.rs", source)]);
    sandbox.run(
        "rustc -O -Cprofile-generate=raw m.rs; ./m; LLVM_PROFILE_FILE=raw/2.profraw ./m x
         llvm-profdata-22 merge raw -o theirs
         llheat merge raw -o ours --for-llvm $(rustc -vV | sed -n 's/LLVM version: //p')",
    );
    let script = "cp $P used; rustc -O -Cprofile-use=$PWD/used --emit=llvm-ir m.rs; cat m.ll";
    let ir = sandbox.assert_same_with_both(script);
    assert!(ir.contains("function_entry_count") && ir.contains("branch_weights"), "{ir}");
    assert_eq!(
        sandbox.brief("llheat functions raw --top 1", "function max_count"),
        ["m::main 3000"]
    );
}
