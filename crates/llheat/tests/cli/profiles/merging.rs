//! The arithmetic of `llheat merge`, and its flags.

use super::record;
use crate::sandbox::Sandbox;

const FIELDS: &str = "name entries max_count quality";

#[test]
fn weights_multiply_and_sums_saturate() {
    let sandbox = Sandbox::new(&[
        ("a", &(record("f", 1, &[2, 5]) + &record("big", 1, &[1, 1 << 63]))),
        ("b", &(record("f", 1, &[1, 1]) + &record("f", 2, &[7]))),
    ]);
    let merged = sandbox.run(
        "llheat merge --weighted-input 3,a b b -o ours
         llvm-profdata-22 merge --weighted-input=3,a b b -o theirs",
    );
    merged.assert_says(0, "big reached the largest count");
    sandbox.assert_same_with_both("llvm-profdata-22 merge --text $P -o -");
    assert_eq!(
        sandbox.brief("llheat functions ours", FIELDS),
        ["big 3 18446744073709551613 lower-bound", "f 14 14 inferred", "f 8 17 inferred"]
    );
}

#[test]
fn the_result_does_not_depend_on_the_number_of_threads() {
    let sandbox = Sandbox::new(&[]);
    for run in 0..40 {
        let clashing = record("clash", 9, &vec![1; 1 + run as usize % 2]);
        sandbox.write(&format!("runs/{run:02}"), &(record("f", run % 3, &[run]) + &clashing));
    }
    let merged = sandbox.run(
        "RAYON_NUM_THREADS=1 llheat merge runs -o one; RAYON_NUM_THREADS=7 llheat merge runs -o many
         cmp one many",
    );
    merged
        .assert_says(0, "counts of clash are left out: runs/01 gives it the same hash as runs/00");
    assert_eq!(sandbox.brief("llheat functions many --function clash", "counters total"), ["1 20"]);
}

#[test]
fn a_site_keeps_its_255_commonest_values() {
    let sizes = |first: u64| -> String {
        let values: String = (first..first + 200).map(|size| format!("{size}:{size}\n")).collect();
        format!(":ir\nf\n1\n1\n5\n1\n1\n1\n200\n{values}")
    };
    let sandbox = Sandbox::new(&[("a", &sizes(1)), ("b", &sizes(201))]);
    sandbox.run("llheat merge a b -o ours; llvm-profdata-22 merge a b -o theirs");
    let text = sandbox.assert_same_with_both("llvm-profdata-22 merge --text $P -o -");
    assert!(text.contains("\n146:146\n") && !text.contains("\n145:145\n"), "{text}");
}

#[test]
fn merging_into_the_folder_again_does_not_count_the_old_sum() {
    let sandbox = Sandbox::new(&[("runs/a", &record("f", 1, &[4]))]);
    sandbox.run("llheat merge runs -o runs/sum; llheat merge runs runs/a -o runs/sum");
    assert_eq!(sandbox.brief("llheat functions runs/sum", "entries"), ["4"]);
    sandbox.run("llheat merge runs/sum runs/a -o runs/sum");
    assert_eq!(sandbox.brief("llheat functions runs/sum", "entries"), ["8"]);
}

#[test]
fn pipes_work_both_ways() {
    let sandbox = Sandbox::new(&[("a", &record("f", 1, &[4]))]);
    let script =
        "cat a | llheat merge - a -o - | llheat merge /dev/stdin -o - | llheat functions -";
    assert_eq!(sandbox.brief(script, "program entries"), ["stdin 8"]);
}

#[test]
fn wrong_flags_are_wrong_usage() {
    let sandbox = Sandbox::new(&[("a", &record("f", 1, &[4]))]);
    sandbox.try_run("llheat merge --weighted-input 0,a -o out").assert_says(2, "from 1 up");
    sandbox.try_run("llheat merge a --for-llvm 12 -o out").assert_says(2, "13 or later");
    sandbox.try_run("llheat --clang absent merge a -o out").assert_says(1, "was not found");
}

#[test]
fn a_wrapped_compiler_is_asked_for_its_version() {
    let sandbox =
        Sandbox::new(&[("a", &record("f", 1, &[4])), ("cc", "#!/bin/sh\nexec clang-15 \"$@\"")]);
    sandbox.run("chmod +x cc; llheat --clang ./cc merge a -o out").assert_says(0, "for LLVM 15 ");
}
