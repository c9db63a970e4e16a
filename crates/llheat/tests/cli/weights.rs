//! Counts recovered from the weights that real profiles leave in IR, and `llheat check`.

use std::fs;

use serde_json::Value;

use crate::sandbox::{Sandbox, brief, check_all, field};

const FRONT_END: [&str; 2] = ["-fprofile-instr-generate", "-fprofile-instr-use=profile"];
const IR: [&str; 2] = ["-fprofile-generate", "-fprofile-use=profile"];
const UNOPTIMISED: &str = "-Xclang -disable-llvm-passes";

/// Leaves a .ll file for each source. `more` are flags for that step alone.
fn annotate(compiler: &str, [generate, apply]: [&str; 2], sources: &str, more: &str) -> String {
    let version = compiler.split([' ', '-']).nth(1).unwrap();
    format!(
        "{compiler} -w {generate} {sources} -o profiled; LLVM_PROFILE_FILE=raw ./profiled
         llvm-profdata-{version} merge raw -o profile
         for it in {sources}; do {compiler} -w {apply} {more} -S -emit-llvm $it -o ${{it%.*}}.ll; done"
    )
}

fn case(name: &str) -> Sandbox {
    let source =
        fs::read_to_string(format!("{}/tests/loops/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    Sandbox::new(&[(name, &source)])
}

/// A row may say that it is inferred, unless `must_be_exact`. If it says exact, it must be right.
#[test]
fn an_exact_row_equals_the_counted_one() {
    let cases = [
        ("shapes.c", true),
        ("trips.c", true),
        ("jumps.c", false),
        ("leaving.c", false),
        ("throwing.cpp", false),
        ("unwinding.cpp", false),
        ("long_jumps.c", false),
        ("together.c", false),
    ];
    let builds = [
        (14, FRONT_END, "-O0"),
        (14, IR, "-O0"),
        (22, FRONT_END, "-O0"),
        (22, IR, "-O0"),
        (22, FRONT_END, "-O2"),
    ];
    let runs = cases.into_iter().flat_map(|case| builds.map(|build| (case, build)));
    check_all(runs.collect(), |((name, must_be_exact), (version, kind, level))| {
        let sandbox = case(name);
        let compiler = format!(
            "clang{}-{version} {level} -pthread",
            if name.ends_with("pp") { "++" } else { "" }
        );
        let more = format!("-g {}", if level == "-O0" { "" } else { UNOPTIMISED });
        let script =
            format!("{}; llheat loops *.ll --file {name}", annotate(&compiler, kind, name, &more));
        let rows = sandbox.rows(&script);
        let counted =
            sandbox.rows(&format!("llheat run --clang clang-{version} --cflags -w {name}"));
        let line = |row: &Value| {
            ["line", "column", "entries", "header_count"].map(|name| field(row, name))
        };
        let is_right = |row: &Value| {
            let is_same = |other: &Value| {
                line(row) == line(other)
                    && (row["iterations"] == other["iterations"] || row["iterations"].is_null())
            };
            counted.iter().any(is_same)
        };
        let is_fault = |row: &&Value| match row["quality"] == "exact" {
            true => !is_right(row) || !row["trips"]["max"].is_null(),
            false => must_be_exact,
        };
        let checked = sandbox.try_run("llheat check *.ll");
        match rows.iter().find(is_fault) {
            None if !rows.is_empty() && (checked.status == 0 || name == "together.c") => Ok(()),
            fault => Err(format!("{name}, {compiler} {kind:?}: {fault:?} {checked:#?}")),
        }
    });
}

#[test]
fn iterations_need_names_or_positions() {
    let sandbox = case("shapes.c");
    let iterations = |more| {
        let script = annotate("clang-22", FRONT_END, "shapes.c", more);
        sandbox.brief(&format!("{script}; llheat loops shapes.ll --function no_test --function two_tests --function test_at_bottom"), "function header_count iterations")
    };
    let known = ["no_test 10 10", "test_at_bottom 6 6", "two_tests 10 8"];
    assert_eq!(iterations("-gline-tables-only"), known);
    assert_eq!(iterations("-fno-discard-value-names"), known);
    assert_eq!(iterations(""), ["no_test 10 null", "test_at_bottom 6 6", "two_tests 10 null"]);
}

#[test]
fn counts_past_31_bits_are_exact_and_those_past_32_are_inferred() {
    let source = "volatile int sink;\nint main(void) { for (long i = 0; i < 777; i++) sink++; }";
    let runs =
        [(3_000_000_000u64, "exact"), (5_000_000_011, "inferred"), (900_000_000_000, "inferred")];
    check_all(
        [FRONT_END, IR].into_iter().flat_map(|kind| runs.map(|run| (kind, run))).collect(),
        |(kind, (count, quality))| {
            let sandbox = Sandbox::new(&[("long.c", source)]);
            let script = annotate("clang-22", kind, "long.c", "-g");
            let edit = format!(
                "merge raw --text -o - | sed 's/^777$/{count}/' > text; llvm-profdata-22 merge text"
            );
            let rows = sandbox.rows(&format!(
                "{}; llheat check long.ll >&2; llheat loops long.ll",
                script.replace("merge raw", &edit)
            ));
            let is_near = rows[0]["iterations"].as_u64().unwrap().abs_diff(count) <= count >> 32;
            if is_near && rows[0]["entries"] == 1 && rows[0]["quality"] == quality {
                Ok(())
            } else {
                Err(format!("{kind:?} {count}: {}", rows[0]))
            }
        },
    );
}

#[test]
fn optimised_and_sampled_counts_are_inferred() {
    let sandbox = case("shapes.c");
    let optimised = sandbox.run(&format!(
        "{}; llheat loops shapes.ll --format json",
        annotate("clang-22 -O2", IR, "shapes.c", "-g")
    ));
    optimised.assert_says(0, "the IR is optimised");
    assert!(optimised.rows().iter().all(|row| row["quality"] == "inferred"));

    sandbox.write("samples", "triangle:9000:10\n 1: 100\n 2: 4000\n 3: 4100\n");
    let script = "clang-22 -O1 -fno-inline -g -fprofile-sample-use=samples -S -emit-llvm shapes.c; llheat loops shapes.ll";
    assert_eq!(sandbox.brief(&format!("{script} --function triangle"), "quality"), ["inferred"; 2]);
    assert_eq!(
        sandbox.brief("llheat functions shapes.ll --function recurse", "entries hotness quality"),
        ["null unknown estimated"]
    );
}

#[test]
fn an_inline_function_counts_once_and_namesakes_are_doubted() {
    let header = "extern volatile int sink;\ninline void shared(int n) { while (n--) sink = n; }";
    let unit = |name, n| {
        format!(
            "#include \"../h.h\"\nstatic void own(int n) {{ while (n--) sink = n; }}\nvoid {name}() {{ own({n}), shared({n}); }}"
        )
    };
    let main = "volatile int sink; void x(), y(); int main() { x(), y(); }";
    let sandbox = Sandbox::new(&[
        ("h.h", header),
        ("x/u.cpp", &unit("x", 3)),
        ("y/u.cpp", &unit("y", 5)),
        ("main.cpp", main),
    ]);
    let rows = |kind| {
        let script = annotate("clang++-22", kind, "main.cpp x/u.cpp y/u.cpp", "-g");
        sandbox.brief(
            &format!("{script}; llvm-as-22 x/u.ll; llheat loops ."),
            "function entries iterations quality",
        )
    };
    assert_eq!(rows(IR), ["own(int) 1 3 exact", "own(int) 1 5 exact", "shared(int) 2 8 exact"]);
    assert_eq!(
        rows(FRONT_END),
        ["own(int) 2 8 inferred", "own(int) 2 8 inferred", "shared(int) 2 8 exact"]
    );
}

#[test]
fn a_weak_function_that_was_replaced_has_no_row() {
    let spin = "void spin(int n) { for (int i = 0; i < n; i++) {} }";
    let weak = format!("__attribute__((weak)) {spin}\nint main(void) {{ spin(3); }}");
    let sandbox = Sandbox::new(&[("weak.c", &weak), ("strong.c", spin)]);
    sandbox.run(&annotate("clang-22", FRONT_END, "weak.c strong.c", "-g"));
    let rows = sandbox.brief("llheat loops weak.ll strong.ll", "file iterations quality");
    assert_eq!(rows, ["strong.c 3 exact"]);
}

#[test]
fn an_exit_in_another_module_makes_its_callers_inferred() {
    let main = "void serve(int); volatile int sink;\nstatic void calm(void) { for (int i = 0; i < 3; i++) sink++; }\nint main(void) { calm(); for (int i = 0; i < 9; i++) serve(i); }";
    let sandbox = Sandbox::new(&[
        ("main.c", main),
        ("serve.c", "void exit(int);\nvoid serve(int i) { if (i == 4) exit(0); }"),
    ]);
    for kind in [FRONT_END, IR] {
        sandbox.run(&annotate("clang-22", kind, "main.c serve.c", "-g"));
        assert_eq!(
            sandbox.brief("llheat loops main.ll serve.ll", "program function quality"),
            ["main calm exact", "main main inferred"]
        );
        sandbox.run("mkdir -p b/CMakeFiles/app.dir b/CMakeFiles/lib.dir; cp main.ll b/*/app.dir; cp serve.ll b/*/lib.dir");
        assert_eq!(
            sandbox.brief("llheat loops b", "program function quality"),
            ["app calm exact", "app main inferred"]
        );
    }
}

/// In each, `work` is cut short by a way that no call by name shows.
#[test]
fn a_cut_is_followed_through_aliases_callbacks_and_handlers() {
    let work = |step: &str| {
        format!("void work() {{ for (int i = 0; i < 9; i++) {{ {step}; if (i & 1) sink++; }} }}")
    };
    let caught = "int main() { try { work(); } catch (...) {} }";
    let cases = [
        (
            "struct A { A(int); }; A::A(int i) { if (i == 4) throw 1; }",
            work("A a(i)"),
            caught,
            &[FRONT_END, IR][..],
        ),
        (
            "int order(const void *, const void *) { if (sink > 1) exit(0); return 0; }",
            work("int two[2]; qsort(two, 2, sizeof(int), order)"),
            "int main() { work(); }",
            &[FRONT_END, IR],
        ),
        (
            "void stop(int) { exit(0); }",
            work("if (i == 4) *(volatile int *)0 = 0"),
            "int main() { signal(SIGSEGV, stop); work(); }",
            &[FRONT_END, IR],
        ),
        // A throw in sight does not explain one from the library.
        (
            "void own() { throw 1; } void other() { try { own(); } catch (int) {} }",
            work("if (i == 4) operator delete(operator new(~0ul >> 1))"),
            "int main() { other(); try { work(); } catch (...) {} }",
            &[IR],
        ),
    ];
    check_all(cases.into(), |(before, work, main, kinds)| {
        let head = "#include <signal.h>\n#include <stdlib.h>\nvolatile int sink;";
        let sandbox = Sandbox::new(&[("c.cpp", &format!("{head}\n{before}\n{work}\n{main}"))]);
        for &kind in kinds {
            sandbox.run(&annotate("clang++-22", kind, "c.cpp", ""));
            let rows = sandbox.brief("llheat loops c.ll", "function quality");
            if rows != ["work() inferred"] {
                return Err(format!("{before}, {kind:?}: {rows:?}"));
            }
        }
        Ok(())
    });
}

#[test]
fn a_function_whose_profile_is_stale_may_have_cut_its_callers() {
    let source = "void exit(int);
void serve(int i) {
#ifdef EDITED
  if (i < 0) return;
#endif
  if (i == 4) exit(0);
}
int main(void) { for (int i = 0; i < 9; i++) serve(i); }";
    let sandbox = Sandbox::new(&[("s.c", source)]);
    for kind in [FRONT_END, IR] {
        sandbox.run(&annotate("clang-22", kind, "s.c", "-DEDITED"));
        assert_eq!(sandbox.brief("llheat loops s.ll", "function quality"), ["main inferred"]);
    }
}

#[test]
fn the_front_ends_own_wrong_weights_are_neither_damage_nor_believed() {
    let source = "volatile int sink;
int same(int i) { return i; }
struct T { ~T() { sink++; } operator bool() { return sink & 1; } };
struct Init { int x; Init(int a) : x(a > 2 ? a : sink) {} };
void chain(int a, int b) { sink = a > 3 ? a : b > 1 ? b : a; }
void argument(int a, int b) { if (same(a && b)) sink++; if (same(a || b)) sink--; }
void temporary(int a) { if (a > 2 && T()) sink++; }
void condition(int a, int b) { if (a & 1 ? b > 1 : b < 1) sink++; }
void range(int a) { switch (a * 100) { case 0 ... 300: sink++; break; case 400: sink--; } }
void guards(int a) { thread_local int t = same(a); if (a > 9) { static int s = same(t); } }
int main() {
  for (int a = 0; a < 7; a++)
    for (int b = 0; b < 4; b++)
      chain(a, b), argument(a, b), temporary(a), condition(a, b), range(a), guards(a), Init{a};
}";
    let sandbox = Sandbox::new(&[("e.cpp", source)]);
    sandbox.run("llheat run --clang clang-22 --cflags '-w -O0' e.cpp");
    let counted = sandbox.brief("llheat blocks", "symbol block count quality");
    for (kind, more) in [(FRONT_END, ""), (IR, ""), (FRONT_END, "-fno-discard-value-names")] {
        sandbox.run(&annotate("clang++-22", kind, "e.cpp", more));
        sandbox.run("llheat check e.ll");
        assert_eq!(
            sandbox.brief("llheat loops e.ll", "header_count quality"),
            ["35 exact", "8 exact"]
        );
    }
    for row in sandbox.brief("llheat blocks e.ll", "symbol block count quality") {
        assert!(!row.ends_with(" exact") || counted.contains(&row), "{row}");
    }
}

#[test]
fn check_finds_the_block_that_a_pass_damaged() {
    let sandbox = case("shapes.c");
    for (kind, weights, damaged) in [
        (FRONT_END, "i32 4951, i32 101", "i32 4951, i32 141"),
        (IR, "i32 4950, i32 100", "i32 4950, i32 140"),
    ] {
        sandbox.run(&annotate(
            "clang-22",
            kind,
            "shapes.c",
            "-g -fno-discard-value-names -Xclang -disable-O0-optnone",
        ));
        assert!(sandbox.rows("opt-22 -passes=mem2reg shapes.ll | llheat check -").is_empty());
        let outcome = sandbox.try_run(&format!("sed 's/{weights}/{damaged}/' shapes.ll > after.ll; llheat check shapes.ll after.ll --format json"));
        outcome.assert_says(3, "the profile is damaged at 2 blocks");
        let rows =
            brief(&outcome.rows(), "program function block inflow outflow amount legitimate");
        assert_eq!(
            rows,
            [
                "after triangle for.cond 141 101 40 false",
                "after triangle for.cond1 5050 5090 40 false"
            ]
        );
        sandbox.run("llheat check after.ll --tolerance 2%");
        assert_eq!(sandbox.try_run("llheat check after.ll --tolerance 0.005").status, 3);
        let rows = sandbox
            .brief("llheat loops after.ll --function triangle --function nest", "function quality");
        assert_eq!(rows, ["nest exact", "nest exact", "triangle inferred", "triangle inferred"]);
    }
    sandbox
        .try_run("clang-22 -S -emit-llvm shapes.c; llheat check shapes.ll")
        .assert_says(1, "shapes has no profile data");
}

#[test]
fn edges_without_weights_are_solved_where_they_can_be() {
    let ir = "define void @f(i1 %c) !prof !0 {
entry:
  br i1 %c, label %loop, label %split
loop:
  br i1 %c, label %loop, label %split, !prof !1
split:
  br i1 %c, label %left, label %right
left:
  br label %exit
right:
  br label %exit
exit:
  ret void
}
!0 = !{!\"function_entry_count\", i64 100}
!1 = !{!\"branch_weights\", i32 500, i32 30}";
    let sandbox = Sandbox::new(&[("f.ll", ir)]);
    assert_eq!(
        sandbox.brief("llheat loops f.ll", "entries header_count quality"),
        ["30 530 exact"]
    );
    let rows = sandbox.brief("llheat blocks f.ll", "block quality");
    assert_eq!(
        rows,
        [
            "entry exact",
            "exit exact",
            "left inferred",
            "loop exact",
            "right inferred",
            "split exact"
        ]
    );
    assert_eq!(
        sandbox.brief("llheat check f.ll", "block cause legitimate"),
        ["split no-weights true"]
    );
    assert!(sandbox.run("llheat check f.ll").stdout.contains("No damage. The compiler gave no"));
}

#[test]
fn weights_that_were_inlined_spoil_only_their_own_blocks() {
    let source = "volatile int sink;
static inline __attribute__((always_inline)) void pick(int n) { if (n % 3) sink++; else sink--; }
static void few(void) { for (int i = 0; i < 7; i++) pick(i); }
static void none(void) { pick(0); }
int main(void) { few(); for (int i = 0; i < 50; i++) pick(i); if (sink < 0) none(); }";
    let sandbox = Sandbox::new(&[("p.c", source)]);
    for (kind, more) in [(FRONT_END, "-g"), (IR, "-fno-discard-value-names"), (FRONT_END, "")] {
        sandbox.run(&annotate("clang-22", kind, "p.c", more));
        let rows = sandbox.brief("llheat loops p.ll", "function entries header_count quality");
        assert_eq!(rows, ["few 1 8 exact", "main 1 51 exact"], "{more}");
        assert_eq!(
            sandbox.brief("llheat functions p.ll --function none", "max_count quality"),
            ["0 exact"]
        );
        assert!(sandbox.brief("llheat check p.ll", "cause").iter().all(|cause| cause == "inlined"));
        let mut in_few = sandbox.brief("llheat blocks p.ll --function few", "quality count");
        in_few.retain(|row| row.starts_with("inferred"));
        assert_eq!(in_few, ["inferred 2", "inferred 5"]);
    }
}
