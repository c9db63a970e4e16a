//! `llheat calls`: counts, thresholds, advice, remarks and replay files.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, brief, check_all, field};

const ELSEWHERE: &str = "int elsewhere(int x) { return x; }\n";
/// Offsets from the first line of `main`, which is 22.
const SAMPLES: &str = "main:400000:1\n 1: 90000\n 2: 90000 large:90000\n 3: 90000\n 5: 90000 left:70000 right:20000\n 8: 1 large:1\n";

fn sites() -> Sandbox {
    Sandbox::new(&[("p.c", include_str!("../calls/sites.c")), ("other.c", ELSEWHERE)])
}

fn recorded() -> Sandbox {
    let sandbox = sites();
    sandbox.run("llheat run p.c other.c");
    sandbox
}

fn on_line(rows: &[Value], line: u32) -> &Value {
    rows.iter().find(|row| row["line"] == line).unwrap_or_else(|| panic!("no call on line {line}"))
}

#[test]
fn a_recording_gives_each_site_its_count_and_advice() {
    let sandbox = recorded();
    let rows = sandbox.rows("llheat calls");
    let expected = [
        (20, "rarely small 1 cold keep", "cold; "),
        (24, "main large 100000 hot inline", "within the limit of 1,500"),
        (25, "main never 100000 hot cannot", "noinline"),
        (26, "main elsewhere 100000 hot cannot", "(other.c), so LTO is needed"),
        (27, "main null 100000 hot cannot", "indirect"),
        (28, "main first 100000 hot cannot", "variable arguments"),
        (30, "main large 1 cold keep", "over the limit of 22"),
        (31, "main rarely 1 cold no opinion", "within the limit of 22"),
        (11, "fib fib 2 warm cannot", "is recursive"),
        (13, "even odd 2 warm cannot", "mutually recursive"),
        (34, "main abort 0 cold cannot", "a library"),
    ];
    for (line, facts, reason) in expected {
        let row = on_line(&rows, line);
        assert_eq!(brief(std::slice::from_ref(row), "caller callee count hotness advice"), [facts]);
        assert!(field(row, "reason").contains(reason), "{row}");
    }
    assert_eq!(rows.len(), 15, "va_start and va_end are intrinsics, and have no rows");
    assert!(rows.iter().all(|row| row["quality"] == "exact"));
    assert!(rows.is_sorted_by(|a, b| a["count"].as_u64() >= b["count"].as_u64()));
    assert_eq!(on_line(&rows, 24)["loop"], json!({"header": "for.cond", "line": 23, "depth": 1}));
    assert_eq!(
        (&on_line(&rows, 30)["loop"], &on_line(&rows, 30)["column"]),
        (&Value::Null, &json!(3))
    );

    let chosen = sandbox.brief("llheat calls --callee large --hotness cold,warm", "line");
    assert_eq!(chosen, ["30"]);
    assert_eq!(sandbox.brief("llheat calls --advice inline", "line"), ["24"]);
    let csv = sandbox.run("llheat calls --format csv").stdout;
    assert_eq!(csv.lines().count(), 16);
    assert!(csv.contains(",for.cond,23,1,100000,"), "{csv}");
}

#[test]
fn thresholds_follow_the_flags() {
    let sandbox = recorded();
    let thresholds = |flags: &str| {
        let found = sandbox.run(&format!("llheat calls {flags} --format json")).json();
        brief(found["thresholds"].as_array().unwrap(), "program hot cold max_count source")
            .remove(0)
    };
    // The loop's header leads with 100,001. Its body's blocks, `left` and `right` follow.
    assert_eq!(thresholds("--cold-cutoff 99%"), "p 25000 25000 100001 counts");
    assert_eq!(
        thresholds("--hot-cutoff 0.01 --cold-cutoff 500000"),
        "p 100001 100000 100001 counts"
    );
    assert!(thresholds("--hot-fraction 0.5").starts_with("p 50001 "));
    let head = sandbox.run("llheat calls --cold-cutoff 99%").stdout;
    assert!(
        head.contains("maximum count 100,001; hot from 25,000 (99% cut-off), cold up to 25,000"),
        "{head}"
    );
    assert_eq!(
        sandbox
            .brief("llheat calls --hot-fraction 1 --callee never --cold-cutoff 0.999", "hotness"),
        ["warm"]
    );
    sandbox.try_run("llheat calls --hot-cutoff 99").assert_says(2, "as 99%");
    sandbox.try_run("llheat calls --hot-fraction 2").assert_says(2, "at most 1");
}

#[test]
fn a_hint_for_the_callee_misjudges_its_cold_site() {
    let sandbox = recorded();
    let hints = |flags: &str| {
        sandbox.brief(
            &format!("llheat functions --function right --function small {flags}"),
            "function hint",
        )
    };
    assert_eq!(hints(""), ["right inlinehint", "small cold"]);
    // `right` has 25,000 of about 500,000 entries.
    assert_eq!(hints("--hint-share 6% --cold-share 0"), ["right none", "small none"]);

    let misjudged = |flags: &str| {
        let rows = sandbox.rows(&format!("llheat calls --by callee --callee large {flags}"));
        assert_eq!(brief(&rows, "entries sites hot_sites cold_sites"), ["100001 2 1 1"]);
        brief(rows[0]["misjudged"].as_array().unwrap(), "line hotness")
    };
    assert_eq!(misjudged(""), ["30 cold"]);
    assert_eq!(misjudged("--hint-share 50%"), ["24 hot"]);
    let table = sandbox.run("llheat calls --by callee").stdout;
    assert!(table.contains("1 cold site: p.c:30"), "{table}");
}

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
             clang-{version} {apply} -g -c -emit-llvm p.c
             llvm-profdata-{version} show --detailed-summary --detailed-summary-cutoffs=990000,999999 counts"
            ));
            let found = sandbox.run("llheat calls p.bc --format json");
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
            r#"printf '[{{"directory": "%s", "file": "p.c", "command": "clang-22 {flags} -c p.c"}}]' "$PWD" > compile_commands.json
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
        ("p.cpp", include_str!("../calls/leaving.cpp")),
        ("p.c", include_str!("../calls/forks.c")),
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

#[test]
fn remarks_say_why_hot_calls_were_not_inlined() {
    let sandbox = recorded();
    for version in [13, 22] {
        sandbox.run(&format!("mkdir -p build; cd build; clang-{version} -O2 -c -fsave-optimization-record ../p.c ../other.c"));
        let found = sandbox.run("llheat calls --remarks build --missed --format json");
        let rows = found.rows();
        assert_eq!(
            brief(&rows, "callee inlined"),
            ["elsewhere no", "first no", "large no", "never no"]
        );
        assert!(field(on_line(&rows, 24), "remark").starts_with("too costly (cost="));
        assert_eq!(on_line(&rows, 25)["remark"], "noinline function attribute");
        assert_eq!(found.json()["remarks"]["unmatched"], 0, "{found:?}");
    }
    assert_eq!(
        sandbox.brief("llheat calls --remarks - --callee rarely < build/p.opt.yaml", "inlined"),
        ["yes"]
    );
    let table = sandbox.run("llheat calls --remarks build").stdout;
    assert!(table.contains("4 hot calls not inlined"), "{table}");

    sandbox.run("mkdir old; cd old; (yes '' | head -50; cat ../p.c) > p.c; clang-22 -O2 -c -fsave-optimization-record p.c");
    let remarks = sandbox.read("old/p.opt.yaml").matches("Pass:            inline\n").count();
    let stale = sandbox.run("llheat calls --remarks old --format json");
    stale.assert_says(0, &format!("{remarks} of {remarks} remarks on calls are unmatched"));
    assert!(stale.rows().iter().all(|row| row["inlined"].is_null()));

    sandbox
        .try_run("llheat calls --remarks p.c")
        .assert_says(1, "p.c: this is not a file of remarks");
    sandbox.try_run("llheat calls --remarks llheat-out").assert_says(1, "holds no remarks");
    let cut = sandbox.try_run("head -n -2 build/p.opt.yaml > cut; llheat calls --remarks cut");
    cut.assert_says(1, "is cut short");
    assert!(cut.stdout.contains("hot calls not inlined"));
    sandbox.run("clang-22 -O2 -c -fsave-optimization-record=bitstream p.c");
    sandbox.try_run("llheat calls --remarks p.opt.bitstream").assert_says(1, "bitstream2yaml");
}

const LOOPS: &str = "int a[1000];
__attribute__((noinline)) void chain(int n) {
  for (int i = 1; i < n; i++) a[i] = a[a[i - 1] & 7] + 1;
}
__attribute__((noinline)) void clear(int n) {
  for (int i = 0; i < n; i++) a[i] ^= n;
}
int main(void) {
  for (int n = 501; n <= 1000; n++) chain(n), clear(n);
}
";

#[test]
fn run_collects_remarks_and_lists_the_loops_that_were_not_vectorised() {
    let sandbox = Sandbox::new(&[("p.c", LOOPS)]);
    let rows = sandbox.rows("llheat run --remarks p.c");
    let inner = [3, 6].map(|line| on_line(&rows, line).clone());
    assert_eq!(
        brief(&inner, "line hotness vectorized min max"),
        ["3 hot no 500 999", "6 hot yes 501 1000"]
    );
    assert!(field(&inner[0], "remark").len() > "loop not vectorized".len(), "{}", inner[0]);
    assert_eq!(sandbox.rows("llheat loops --remarks llheat-out"), rows);

    let table =
        sandbox.run("llheat run --remarks --html p.html --build 'cc -O2 p.c' -- ./a.out").stdout;
    assert!(
        table.contains("1 hot loop not vectorised") && table.contains("hot calls not inlined"),
        "{table}"
    );
    assert!(sandbox.read("p.html").contains("<html"));
    assert_eq!(sandbox.brief("llheat calls --remarks llheat-out", "inlined"), ["no"; 2]);

    sandbox
        .run("llheat run --remarks --build true -- ./a.out")
        .assert_says(0, "there are no remarks");
    sandbox.run("llheat run p.c");
    sandbox.try_run("llheat loops --remarks llheat-out").assert_says(1, "holds no remarks");
}

#[test]
fn a_loop_whose_body_never_ran_is_not_listed_as_missed() {
    let sandbox = Sandbox::new(&[("p.c", &LOOPS.replace("chain(n), clear(n)", "chain(a[n - 1])"))]);
    let table = sandbox.run("llheat run --remarks --function chain p.c").stdout;
    assert!(table.contains("0 hot loops not vectorised"), "{table}");
    let facts = "hotness vectorized iterations";
    assert_eq!(
        sandbox.brief("llheat loops --remarks llheat-out --function chain", facts),
        ["hot no 0"]
    );
}

#[test]
fn clang_follows_the_replay_file() {
    let cases = vec![
        (14, "c", "-g"),
        (19, "c", ""),
        (22, "c", ""),
        (22, "c++", "-g"),
        (22, "c++", "-gline-tables-only"),
    ];
    check_all(cases, |(version, language, debug)| {
        let sandbox = sites();
        // In C++ the name of a caller depends on the kind of debug information.
        sandbox.run("sed -i 's/^int main(int argc, char \\*\\*argv)/int work(int argc)/' p.c");
        sandbox
            .write("other.c", &format!("{ELSEWHERE}int work(int);\nint main() {{ work(1); }}\n"));
        sandbox.run("sed -i 's/abort();/abort(); return 0;/' p.c");
        sandbox.run(&format!(
            "llheat cc -O2 -x {language} p.c other.c; ./a.out; llheat calls --emit-replay advice"
        ));
        let inlined = |flags: &str| {
            sandbox.run(&format!("clang-{version} -O2 -x {language} {debug} {flags} -c p.c -fsave-optimization-record"));
            sandbox.brief(
                "llheat calls --remarks p.opt.yaml --callee large --callee small",
                "line inlined",
            )
        };
        assert_eq!(inlined(""), ["20 yes", "24 no", "30 no"]);
        let replayed = inlined("-mllvm -cgscc-inline-replay=advice");
        assert!(
            replayed[1] == "24 yes"
                && !replayed[0].contains("yes")
                && !replayed[0].contains("partly"),
            "{replayed:?}"
        );
        let said = sandbox.run(&format!("clang-{version} -O2 -x {language} {debug} -c p.c -Rpass=inline -mllvm -cgscc-inline-replay=advice 2>&1 | grep remark:"));
        let inlinings = |callee: &str| {
            said.stdout
                .lines()
                .filter(|line| line.split('\'').nth(1).is_some_and(|it| it.contains(callee)))
                .count()
        };
        assert_eq!(
            ["large", "small", "never", "first", "rarely"].map(inlinings),
            [1, 0, 0, 0, 1],
            "{said:?}"
        );
        Ok(())
    });
}

#[test]
fn the_replay_file_keeps_to_its_budget() {
    let sandbox = recorded();
    let size = sandbox.rows("llheat calls --advice inline")[0]["callee_size"].as_u64().unwrap();
    let replay = |budget: &str| {
        let found = sandbox
            .run(&format!("llheat calls --emit-replay r --growth-budget {budget} --format json"))
            .json();
        (
            brief(&[found["replay"].clone()], "inline over_budget growth").remove(0),
            sandbox.read("r").contains("' inlined into"),
        )
    };
    assert_eq!(replay("100%"), (format!("1 0 {}", size - 1), true));
    assert_eq!(replay("5%"), ("0 1 0".into(), false));
    let piped = sandbox.run("llheat calls --hotness hot --emit-replay -").stdout;
    assert_eq!(piped, "llheat: 'large' inlined into 'main' at callsite main:2:5;\n");
}

#[test]
fn code_for_another_processor_is_never_forced_inline() {
    let source = "volatile int sink;
__attribute__((target(\"sse3\"))) void wide(void) { sink++; }
int main(void) { for (int i = 0; i < 100; i++) wide(); }
";
    let source = source.replace("sse3", if cfg!(target_arch = "x86_64") { "sse3" } else { "+crc" });
    let sandbox = Sandbox::new(&[("p.c", &source)]);
    assert_eq!(
        sandbox.brief("llheat run p.c >&2; llheat calls --emit-replay r", "hotness advice"),
        ["hot no opinion"]
    );
    assert_eq!(sandbox.read("r"), "");
}
