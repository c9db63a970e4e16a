//! Which files of a folder are read, and which of them make one program.

use super::{profiled, record};
use crate::sandbox::{REPEAT, Sandbox};

#[test]
fn recordings_and_ir_come_before_the_profiles_beside_them() {
    let sandbox = profiled("clang-22 -fprofile-instr-generate");
    let only_profiles = sandbox.brief("llheat functions . --function main", "entries loops");
    assert_eq!(only_profiles, ["2 null"]);

    sandbox.run("llheat merge two.profraw -o two.profdata");
    for (output, flags) in [("p.ll", "-S -emit-llvm"), ("p.o", "-c -fembed-bitcode")] {
        sandbox
            .run(&format!("clang-22 -w -fprofile-instr-use=two.profdata {flags} p.c -o {output}"));
        assert_eq!(sandbox.brief("llheat functions . --function main", "entries loops"), ["1 1"]);
        sandbox.run(&format!("rm {output}"));
    }

    sandbox.write("repeat.c", REPEAT);
    sandbox.run("llheat cc repeat.c -o repeat; ./repeat; llheat merge . -o sum; test -d sum");
    assert_eq!(sandbox.brief("llheat functions sum", "program loops"), ["repeat 1"]);
    sandbox
        .try_run("llheat functions sum one.profraw")
        .assert_says(1, "one.profraw is an LLVM profile");
}

#[test]
fn a_merged_profile_is_not_added_to_the_runs_beside_it() {
    let sandbox = profiled("clang-22 -fprofile-instr-generate");
    sandbox.run("mkdir runs; mv *.profraw runs; llheat merge runs -o runs/all.profdata");
    let rows = sandbox.brief("llheat functions runs --function main", "program entries");
    assert_eq!(rows, ["all 2", "runs 2"]);
    sandbox.run("llheat merge runs -o sum").assert_says(0, "runs/all.profdata is left out");
    assert_eq!(sandbox.brief("llheat functions sum --function main", "entries"), ["2"]);
}

#[test]
fn programs_keep_their_own_thresholds() {
    let sandbox = Sandbox::new(&[
        ("suite/small.proftext", &record("main", 1, &[1, 10])),
        ("suite/large.proftext", &record("main", 2, &[1, 1_000_000_000])),
        ("suite/notes.txt", "12:30:45\n12:30:46\n"),
        ("suite/numbers.txt", "size\n10\n20\n30\n40\n"),
    ]);
    for paths in ["suite", "suite/*.proftext"] {
        let rows = sandbox.brief(&format!("llheat functions {paths}"), "program max_count hotness");
        assert_eq!(rows, ["large 1000000000 hot", "small 10 hot"]);
    }
    sandbox.run("cp suite/small.proftext again");
    assert_eq!(sandbox.brief("llheat functions suite/small.* again", "entries"), ["2"]);
    assert_eq!(
        sandbox.brief("llheat functions --suite suite/small.* again", "entries"),
        ["1", "1"]
    );
}

#[test]
fn the_table_ranks_functions_below_the_summary() {
    let records = [("_Z4warmv", [30, 2]), ("a.c:hot", [5, 9_000_000]), ("cold", [0, 0])];
    let text: String = records.iter().map(|(name, counters)| record(name, 1, counters)).collect();
    let sandbox = Sandbox::new(&[("app.proftext", &text)]);
    let table = sandbox.run("llheat functions app.proftext").stdout;
    for line in
        ["3 functions and 6 counters, with a total count of 9,000,037", "Hot from 9,000,000"]
    {
        assert!(table.contains(line), "{table}");
    }
    let last_words =
        table.lines().rev().skip(1).take(3).filter_map(|line| line.split(' ').next_back());
    assert_eq!(last_words.collect::<Vec<_>>(), ["cold", "warm()", "hot"], "{table}");
    let by_entries =
        sandbox.brief("llheat functions app.proftext --sort entries --top 1", "function");
    assert_eq!(by_entries, ["warm()"]);
}

#[test]
fn the_flags_for_hotness_hold_for_profiles() {
    let counts = [("a", 900), ("b", 63), ("c", 37)];
    let text: String = counts.iter().map(|&(name, count)| record(name, 1, &[count])).collect();
    let sandbox = Sandbox::new(&[("app.proftext", &text)]);
    for (flags, hotness, head) in [
        ("", ["hot", "hot", "hot"], "Hot from 37 (99% of the total); cold up to 37 (99.9999%)"),
        ("--hot-cutoff 50% --cold-cutoff 95.5%", ["hot", "cold", "cold"], "up to 63 (95.5%)"),
        ("--hot-fraction 0.07", ["hot", "hot", "cold"], "Hot from 63 (7% of the maximum)"),
    ] {
        let script = format!("llheat functions app.proftext {flags}");
        let rows = sandbox.rows(&script);
        assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["hotness"])), hotness, "{flags}");
        assert!(sandbox.run(&script).stdout.contains(head), "{flags}");
    }
}
