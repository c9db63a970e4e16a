//! The counts of calls, from each kind of input.

use serde_json::Value;

use super::{on_line, sites};
use crate::sandbox::{Sandbox, brief, check_all, field};

/// Offsets from the first line of `main`, which is 22.
const SAMPLES: &str = "main:400000:1\n 1: 90000\n 2: 90000 large:90000\n 3: 90000\n 5: 90000 left:70000 right:20000\n 8: 1 large:1\n";

#[test]
fn instrumented_profiles_give_sites_targets_and_llvms_thresholds() {
    let front_end = (
        "-fprofile-instr-generate -mllvm -enable-value-profiling",
        "-fprofile-instr-use=counts -mllvm -enable-value-profiling -O2 -Xclang -disable-llvm-passes",
    );
    let ir = ("-fprofile-generate", "-fprofile-use=counts");
    check_all(
        vec![(14, front_end), (22, front_end), (14, ir), (22, ir)],
        |(version, (generate, apply))| {
            let sandbox = sites();
            let summary = sandbox.run(&format!(
                "clang-{version} {generate} p.c other.c -o p; LLVM_PROFILE_FILE=raw ./p
             llvm-profdata-{version} merge raw -o counts
             clang-{version} {apply} -g -c -emit-llvm p.c other.c
             llvm-profdata-{version} show --detailed-summary --detailed-summary-cutoffs=990000,999999 counts"
            ));
            let found = sandbox.run("llheat calls p.bc other.bc --format json");
            let rows = found.rows();
            let large = [24, 30].map(|line| on_line(&rows, line).clone());
            assert_eq!(
                brief(&large, "count hotness advice quality"),
                ["1 cold keep exact", "100000 hot inline exact"]
            );
            let targets = on_line(&rows, 27)["targets"].as_array().unwrap();
            assert_eq!(brief(targets, "function count"), ["left 75000", "right 25000"]);
            for (name, share) in [("hot", "99"), ("cold", "99.9999")] {
                let count = &found.json()["thresholds"][0][name];
                let said = format!("count >= {count} account for {share}");
                assert!(summary.stdout.contains(&said), "{said}\n{}", summary.stdout);
            }
            Ok(())
        },
    );
}

#[test]
fn imported_profiles_give_one_callee_a_hot_and_a_cold_site() {
    let cases = vec![
        ("-O2 -fprofile-instr-generate", "100000", "exact"),
        ("-O0 -fprofile-generate", "100000", "exact"),
        ("-O2 -fprofile-generate", "100000", "inferred"),
        ("-O2", "90000", "inferred"),
    ];
    check_all(cases, |(flags, count, quality)| {
        let sandbox = sites();
        sandbox.write("raw", SAMPLES);
        if flags.contains("generate") {
            sandbox.run(&format!(
                "rm raw; clang-22 {flags} p.c other.c; LLVM_PROFILE_FILE=raw ./a.out"
            ));
        }
        sandbox.run(&format!(
            r#"printf '[{{"directory": "%s", "file": "p.c", "command": "clang-22 {flags} -c p.c"}},
                         {{"directory": "%s", "file": "other.c", "command": "clang-22 {flags} -c other.c"}}]' "$PWD" "$PWD" > compile_commands.json
               llheat import . --profile raw"#
        ));
        assert_eq!(
            sandbox.brief("llheat calls --callee large", "line count hotness advice quality"),
            [format!("24 {count} hot inline {quality}"), format!("30 1 cold keep {quality}")]
        );
        Ok(())
    });
}

#[test]
fn a_cargo_run_gives_one_callee_a_hot_and_a_cold_site() {
    let source = "fn leaf(x: u64) -> u64 { x ^ 7 }
fn main() {
    for i in 0..100_000 { std::hint::black_box(leaf(i)); }
    std::hint::black_box(leaf(1));
}
";
    let manifest = "[package]\nname = 'p'\nedition = '2021'\n[[bin]]\nname = 'p'\npath = 'p.rs'\n[workspace]\n";
    let sandbox = Sandbox::new(&[("Cargo.toml", manifest), ("p.rs", source)]);
    sandbox.run("unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_TARGET_DIR; llheat cargo run");
    assert_eq!(
        sandbox.brief("llheat calls --callee p::leaf", "line count hotness quality"),
        ["3 100000 hot exact", "4 1 cold exact"]
    );
}

#[test]
fn after_a_kill_no_call_outnumbers_its_callees_entries() {
    let source = "#include <signal.h>
void die(int i) { if (i == 999) raise(SIGKILL); }
void after(void) {}
int main(void) {
  for (int i = 0;; i++) { die(i); after(); }
}
";
    let sandbox = Sandbox::new(&[("p.c", source)]);
    sandbox.try_run("llheat run p.c").assert_says(1, "SIGKILL");
    assert_eq!(
        sandbox.brief("llheat calls --function main", "callee count quality"),
        ["after 999 inferred", "die 1000 inferred"]
    );
}

#[test]
fn a_sample_profile_is_judged_by_each_calls_own_count() {
    let sandbox = sites();
    sandbox.write("samples", SAMPLES);
    sandbox.run(
        "clang-22 -O2 -g -S -emit-llvm -Xclang -disable-llvm-passes -fprofile-sample-use=samples p.c -o raw.ll
         opt-22 -S -passes=sample-profile -sample-profile-file=samples raw.ll -o p.ll",
    );
    let found = sandbox.run("llheat calls p.ll --function main --format json");
    let rows = found.rows();
    let facts =
        |line| brief(&[on_line(&rows, line).clone()], "count hotness advice quality").remove(0);
    assert_eq!([24, 30].map(facts), ["90000 hot inline inferred", "2 cold keep inferred"]);
    let targets = on_line(&rows, 27)["targets"].as_array().unwrap();
    assert_eq!(brief(targets, "function count"), ["left 70000", "right 20000"]);
    assert_eq!(found.json()["thresholds"][0]["source"], "summary");
    let table = sandbox.run("llheat calls p.ll --callee large").stdout;
    assert!(!table.contains("entry x freq"), "the loader's 1 is no difference:\n{table}");

    // The block stays hot when one call loses its samples and another's are changed.
    sandbox.run(
        r#"sed -E '/call i32 @never/s/, !prof ![0-9]+//; /call i32 @large/s/!prof ![0-9]+/!prof !9999/' p.ll > q.ll
           echo '!9999 = !{!"branch_weights", i32 4321}' >> q.ll"#,
    );
    let rows = sandbox.rows("llheat calls q.ll");
    assert_eq!(brief(&[on_line(&rows, 25).clone()], "count hotness"), ["null cold"]);
    assert_eq!(on_line(&rows, 24)["count"], 4321);
    assert!(on_line(&rows, 24)["block_count"].as_u64() > Some(80_000));
    assert!(sandbox.run("llheat calls q.ll").stdout.contains("samples  entry x freq"));
}

#[test]
fn without_a_profile_there_are_only_frequencies() {
    let sandbox = sites();
    sandbox.run("clang-22 -O2 -g -S -emit-llvm -Xclang -disable-llvm-passes p.c");
    let found = sandbox.run("llheat calls p.ll --callee large --format json");
    let rows = found.rows();
    assert_eq!(
        brief(&rows, "count hotness advice quality"),
        ["null unknown no opinion estimated"; 2]
    );
    assert!(
        rows[0]["line"] == 24
            && rows[0]["frequency"].as_f64() > Some(10.0)
            && rows[1]["frequency"] == 1.0
    );
    assert_eq!(found.json()["thresholds"][0]["hot"], Value::Null);
    sandbox.try_run("llheat calls p.ll --emit-replay r").assert_says(1, "has no profile");
}

#[test]
fn calls_after_one_that_did_not_return_are_right_or_not_exact() {
    let sources = [
        ("p.cpp", include_str!("../../calls/leaving.cpp")),
        ("p.c", include_str!("../../calls/forks.c")),
    ];
    let cases = sources.iter().flat_map(|source| [(source, "-O0"), (source, "-O2")]);
    check_all(cases.collect(), |(&(name, source), level)| {
        let sandbox = Sandbox::new(&[(name, source)]);
        let rows = sandbox
            .rows(&format!("llheat run --cflags {level} {name} >&2; llheat calls --file {name}"));
        for (line, text) in (1..).zip(source.lines()) {
            let Some((_, answer)) = text.split_once("; // ") else { continue };
            let row = on_line(&rows, line);
            let is_right =
                row["quality"] == "exact" && field(row, "count") == answer.trim_start_matches('~');
            let is_excused = answer.starts_with('~') && row["quality"] == "inferred";
            if !is_right && !is_excused {
                return Err(format!("{name}:{line} at {level} ran {answer} times: {row}"));
            }
        }
        Ok(())
    });
}

#[test]
fn copies_of_one_call_are_summed() {
    let header =
        "void leaf();\ninline void shared() { leaf(); }\nstatic void own() { leaf(); leaf(); }\n";
    let sandbox = Sandbox::new(&[
        ("h.h", header),
        ("a.cpp", "#include \"h.h\"\nvoid b();\nint main() { shared(); own(); b(); b(); }\n"),
        ("b.cpp", "#include \"h.h\"\nvoid b() { shared(); own(); }\n"),
        ("leaf.cpp", "void leaf() {}\n"),
    ]);
    let leaves = |input: &str| {
        sandbox.brief(&format!("llheat calls {input} --callee leaf"), "caller line count")
    };
    let expected = ["own() 3 3", "own() 3 3", "shared() 2 3"];
    sandbox.run("llheat run a.cpp b.cpp leaf.cpp");
    assert_eq!(leaves("llheat-out"), expected);
    assert!(
        sandbox
            .rows("llheat calls --callee shared --callee own")
            .iter()
            .all(|row| row["advice"] != "cannot")
    );

    // Here both functions have been inlined, and only the line tables tell of them.
    sandbox.run(
        "clang++-22 -fprofile-instr-generate a.cpp b.cpp leaf.cpp; LLVM_PROFILE_FILE=raw ./a.out
         llvm-profdata-22 merge raw -o counts; mkdir ir; cd ir
         clang++-22 -O1 -g -fprofile-instr-use=../counts -c -emit-llvm ../a.cpp ../b.cpp",
    );
    assert_eq!(leaves("ir"), expected);
    assert_eq!(sandbox.brief("llheat calls ir --callee leaf", "copies"), ["2"; 3]);
}
