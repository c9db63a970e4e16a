//! `llheat diff`.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, brief};

const BEFORE: &str = "volatile int sink;
static void gone(void) {
  for (int i = 0; i < 7; i++) sink++;
}
static void pair(int a, int b) {
  for (int i = 0; i < a; i++) sink++;
  for (int i = 0; i < b; i++) sink += sink * i;
}
int main(void) {
  gone();
  pair(10, 1000);
  pair(0, 0);
}
";

/// Lines have moved, a loop has come in front, and the two old ones have swapped their trips.
const AFTER: &str = "// A comment
// that moves it all.
volatile int sink;
static void pair(int a, int b) {
  for (int i = 0; i < 2; i++) if (sink == 77) sink--;

  for (int i = 0; i < a; i++) sink++;
  for (int i = 0; i < b; i++) sink += sink * i;
}
int main(void) {
  pair(1000, 10);
  pair(0, 0);
}
";

fn names(rows: &[Value]) -> Vec<&str> {
    rows.iter().map(|row| row["name"].as_str().unwrap()).collect()
}

#[test]
fn counts_match_across_edits_and_folders() {
    let sandbox = Sandbox::new(&[("one/app.c", BEFORE), ("two/renamed.c", AFTER)]);
    sandbox.run("llheat run one/app.c --out old; llheat run two/renamed.c --out new");
    let table =
        |flags: &str, fields| sandbox.brief(&format!("llheat diff old new {flags}"), fields);
    assert_eq!(
        table("--measure iterations", "name line old new change status verdict"),
        [
            "gone 3 7 0 -7 vanished real",
            "pair 5 0 4 4 new real",
            "pair 7 10 1000 990 changed real",
            "pair 8 1000 10 -990 changed real"
        ]
    );
    assert_eq!(
        table("--by function --measure entries", "name change"),
        ["gone -1", "main 0", "pair 0"]
    );
    assert_eq!(
        table("--by call", "name line status"),
        ["main → gone 10 vanished", "main → pair 11 same", "main → pair 12 same"]
    );
    assert_eq!(table("--function gone", "name"), ["gone"]);
    assert_eq!(table("--file ./app.c --function gone", "name"), ["gone"]);
    sandbox.run("llheat diff old new --function gone").assert_says(0, "gone on the new side");
    assert_eq!(table("--function gon", "name"), ["gone"]);
    sandbox
        .try_run("llheat diff old new --function absent")
        .assert_says(1, "absent on either side");

    // The total is the programs' work, and the loop with the longer body comes first.
    let work = |of: &str| {
        sandbox
            .rows(&format!("llheat functions {of}"))
            .iter()
            .map(|it| it["work"].as_i64().unwrap())
            .sum::<i64>()
    };
    let json = sandbox.run("llheat diff old new --format json --fail-above 0").json();
    assert_eq!([&json["total"]["old"], &json["total"]["new"]], [work("old"), work("new")]);
    assert_eq!(json["rows"][0]["line"], 8);
    sandbox.try_run("llheat diff new old --fail-above 5%").assert_says(3, "the total grew by");
    sandbox.run("llheat diff new old --fail-above 90; llheat diff old old --fail-above 0");
}

/// A function with one loop, of `trips` passes, under IR PGO.
fn counted(symbol: &str, trips: u32, id: u32) -> String {
    format!(
        "define void @\"{symbol}\"(i1 %c) !prof !{id} {{\nentry:\n  br label %top\ntop:\n  br i1 %c, label %top, label %end, !prof !{id}0\nend:\n  ret void\n}}
!{id} = !{{!\"function_entry_count\", i64 1}}\n!{id}0 = !{{!\"branch_weights\", i32 {}, i32 1}}\n",
        trips - 1
    )
}

#[test]
fn suffixes_and_hashes_do_not_matter() {
    let module = |suffix: u32, hash: &str, trips| {
        counted(&format!("_ZL4walki.llvm.{suffix}"), trips, 1)
            + &counted(&format!("_ZN3app3run17h{}E", hash.repeat(16)), 5, 2)
    };
    let sandbox =
        Sandbox::new(&[("a.ll", &module(123, "a", 10)), ("b.ll", &module(98765, "b", 30))]);
    let rows = sandbox.brief("llheat diff a.ll - --measure iterations < b.ll", "name old new");
    assert_eq!(rows, ["app::run 5 5", "walk(int) 10 30"]);
}

fn report(times: &[(&str, f64)]) -> String {
    let total: f64 = times.iter().map(|it| it.1).sum();
    let row = |&(name, time): &(&str, f64)| {
        format!("   {time:.4} ({:5.1}%)  {name}\n", 100.0 * time / total)
    };
    let rule = format!("==={}===\n", "-".repeat(73));
    format!(
        "{rule}  Pass execution timing report\n{rule}  Total Execution Time: {total:.4} seconds ({total:.4} wall clock)\n\n   ---Wall Time---  --- Name ---\n{}{}\n",
        times.iter().map(row).collect::<String>(),
        row(&("Total", total)),
    )
}

#[test]
fn several_runs_tell_change_from_noise() {
    let sandbox = Sandbox::new(&[]);
    for (run, wobble) in [0.0, 0.4, 0.2, 0.9].into_iter().enumerate() {
        let steady = wobble / 100.0;
        sandbox.write(
            &format!("old/{run}.log"),
            &report(&[("GVNPass", 1.0 + steady), ("SROAPass", 2.0 + wobble)]),
        );
        sandbox.write(
            &format!("new/{run}.log"),
            &report(&[("GVNPass", 1.2 + steady), ("SROAPass", 3.2 - wobble)]),
        );
    }
    let run = sandbox.run("llheat diff --old old/* --new new/* --fail-above 5 --format json");
    run.assert_says(0, "vary too much");
    assert_eq!(names(&run.rows()), ["SROAPass", "GVNPass"]);
    assert_eq!(
        brief(&run.rows(), "name change verdict"),
        ["GVNPass 0.2 real", "SROAPass 0.45 noise"]
    );
    assert_eq!(sandbox.rows("llheat diff old new --runs"), run.rows());

    assert_eq!(sandbox.brief("llheat diff old/0.log new/1.log --by file", "status"), ["changed"]);

    // A folder is one build, and one run has no verdict.
    let summed = sandbox.try_run("llheat diff old new --fail-above 5 --format json");
    summed.assert_says(3, "more than 5%");
    assert_eq!(brief(&summed.rows(), "change verdict"), ["0.8 unknown", "1.8 unknown"]);
}

#[test]
fn stacks_lead_to_the_deepest_function_that_explains() {
    let before = "main;parse 1000\nmain;optimise;fold 500\nmain;optimise;vectorise;reduce;a 50\nmain;emit;=cmd|<b>\u{1b}[2J 400\n";
    let after = "main;parse 1030\nmain;optimise;fold 490\nmain;optimise;vectorise;reduce;a 350\nmain;optimise;vectorise;reduce;b 280\nmain;vectorise;reduce 250\nmain;emit;=cmd|<b>\u{1b}[2J 401\n";
    let sandbox = Sandbox::new(&[("old", before), ("new", after)]);
    let json = sandbox.run("llheat diff old new --format json").json();
    assert_eq!(
        names(json["explanation"].as_array().unwrap()),
        ["main", "optimise", "vectorise", "reduce"]
    );
    let rows = &json["rows"].as_array().unwrap()[..4];
    assert_eq!(
        brief(rows, "name change verdict"),
        ["a 300 real", "b 280 real", "parse 30 noise", "reduce 250 real"]
    );
    assert_eq!(json["total"]["change"], json!(851));
    assert!(sandbox.run("llheat diff new old").stdout.contains("97.5% of the change is in reduce"));
    assert_eq!(
        sandbox.run("llheat diff old new --function optimise --format json").json()["total"]["old"],
        550
    );

    for format in ["table", "markdown"] {
        let text = sandbox.run(&format!("llheat diff old new --format {format}")).stdout;
        assert!(text.contains("=cmd") && !text.contains('\u{1b}'), "{text}");
    }
    assert!(sandbox.run("llheat diff old new --format markdown").stdout.contains("=cmd\\|"));
    assert!(sandbox.run("llheat diff old new --format csv").stdout.contains("'=cmd"));
}

#[test]
fn the_explanation_is_one_chain_of_calls() {
    let sandbox = Sandbox::new(&[
        ("old", "main;whole 1000\n"),
        ("new", "main;first 800\nmain;second 700\nmain;rare 2\n"),
    ]);
    let json = sandbox.run("llheat diff old new --format json").json();
    assert_eq!(names(json["explanation"].as_array().unwrap()), ["main", "first"]);
    // Two samples against none prove nothing.
    let rare = "llheat diff old new --function rare --fail-above 5";
    assert_eq!(sandbox.brief(rare, "name status verdict"), ["rare new noise"]);
}

#[test]
fn markdown_fits_in_a_comment() {
    let stacks = |count| -> String {
        (0..500).map(|at| format!("main;f{at}{} {count}\n", "x".repeat(900))).collect()
    };
    let sandbox = Sandbox::new(&[("old", &stacks(1)), ("new", &stacks(2))]);
    let text = sandbox.run("llheat diff old new --format markdown").stdout;
    assert!(text.len() < 65_536 && text.contains("400 more"), "{text}");
}

#[test]
fn traces_match_across_folders_and_moved_lines() {
    let source = |name: &str| {
        format!(
            "template <class F> int apply(F f) {{ return f(); }}
namespace {{ int {name}(int x) {{ return x * x; }} }}
int one(int x) {{ return apply([=] {{ return {name}(x); }}); }}
int two(int x) {{ return apply([=] {{ return x; }}); }}\n"
        )
    };
    let moved = format!("\n\n\n{}", source("step_twice"));
    let sandbox = Sandbox::new(&[("old/a.cc", &source("step")), ("new/a.cc", &moved)]);
    sandbox.run(
        "for side in old new; do
           clang-22 -ftime-trace -ftime-trace-granularity=0 -c $side/a.cc -o $side/a.o
         done",
    );
    let mut templates = sandbox.rows("llheat diff old new --by template");
    templates.retain(|row| row["name"].as_str().unwrap().contains("lambda at"));
    assert_eq!(brief(&templates, "line"), ["6", "7"]);
    assert!(templates.iter().all(|row| row["old"] != 0 && row["new"] != 0), "{templates:#?}");

    // The side that lacks `step` does not make do with `step_twice`.
    let step = sandbox.run("llheat diff old new --by function --function step --format json");
    step.assert_says(0, "step on the new side");
    assert_eq!(brief(&step.rows(), "status"), ["vanished"]);
    assert_eq!(sandbox.rows("llheat diff old new --by file --file a.cc").len(), 1);
    sandbox.try_run("llheat diff old new --file b.cc").assert_says(1, "either side");
}

#[test]
fn different_kinds_are_both_named() {
    let sandbox = Sandbox::new(&[
        ("a.folded", "main;f 10\n"),
        ("b.log", &report(&[("GVNPass", 1.0)])),
        ("c.ll", "define void @f() {\n  ret void\n}\n"),
    ]);
    sandbox
        .try_run("llheat diff a.folded b.log")
        .assert_says(1, "a.folded is a perf profile, but b.log is a timing report");
    sandbox.write("notes", "Nothing to see.\n");
    sandbox.try_run("llheat diff notes a.folded").assert_says(1, "notes is of no kind");
    sandbox.try_run("llheat report notes").assert_says(1, "give recordings");
    sandbox.try_run("llheat diff b.log b.log --program x").assert_says(2, "cannot narrow");
    sandbox.try_run("llheat diff a.folded a.folded --file x").assert_says(2, "cannot narrow");
    sandbox.try_run("llheat diff b.log b.log --by loop").assert_says(2, "pass wall");
    sandbox.try_run("llheat diff c.ll c.ll").assert_says(1, "c.ll has no counts");
    sandbox.try_run("llheat diff b.log absent").assert_says(1, "absent: No such file");
    sandbox.try_run("llheat diff b.log").assert_says(2, "NEW");
}

#[test]
fn a_program_that_was_not_sampled_is_named_by_our_flag() {
    let script = "app 7 [000] 1.000000: 1000 cpu-clock:\n\t401000 main+0x1 (/app)\n\n";
    let sandbox = Sandbox::new(&[("a", script)]);
    assert_eq!(sandbox.brief("llheat diff a a --program app", "name"), ["main"]);
    let outcome = sandbox.try_run("llheat diff a a --program other");
    outcome.assert_says(1, "no sample matches other");
    assert!(!outcome.stderr.contains("--comm"), "{outcome:#?}");
}

#[test]
fn rust_from_outside_the_workspace_is_hidden_only_from_people() {
    let main =
        "fn main() { for at in 0..9 * std::env::args().len() { std::hint::black_box(at); } }";
    let manifest = "[workspace]\n[package]\nname = 'app'\nedition = '2021'";
    let sandbox = Sandbox::new(&[("Cargo.toml", manifest), ("src/main.rs", main)]);
    sandbox.run(
        "unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_TARGET_DIR
         LLHEAT_OUT=old llheat cargo run -q; LLHEAT_OUT=new llheat cargo run -q -- more",
    );
    let diff = |flags: &str| sandbox.run(&format!("llheat diff old new --by function {flags}"));
    let (own, all) = (diff("").stdout, diff("--all-code").stdout);
    assert!(own.contains("--all-code adds") && own.contains("app::main"), "{own}");
    assert!(!own.contains("black_box") && all.contains("black_box"), "{own}{all}");
    assert_eq!(diff("--format json").rows(), diff("--format json --all-code").rows());
    assert!(!diff("--function '*black_box*' --format json").rows().is_empty());
}

/// Each store is held against all those before it, so the instruction scheduler takes quadratic time.
fn stores(count: usize) -> String {
    let body: String = (0..count).map(|at| format!("  a[{at}] = x;\n")).collect();
    let others: String = (0..20).map(|at| format!("int f{at}(int *p, int n) {{ int s = 0; for (int i = 0; i < n; i++) s += p[i] * {at}; return s; }}\n")).collect();
    format!("{others}void fill(long *a, long x) {{\n{body}}}\n")
}

#[test]
fn a_planted_regression_comes_first() {
    let sandbox = Sandbox::new(&[("old.c", &stores(10)), ("new.c", &stores(1500))]);
    sandbox.run(
        "for run in 1 2 3; do for side in old again new; do
           clang-22 -O2 -ftime-report -c $(echo $side | sed s/again/old/).c -o /dev/null 2> $side$run.log
         done; done",
    );
    // Wall time would depend on what else the machine is doing.
    let planted = sandbox.try_run(
        "llheat diff --old old?.log --new new?.log --measure cpu --fail-above 50 --format json --top 5",
    );
    planted.assert_says(3, "the total grew");
    assert!(names(&planted.rows())[0].contains("Scheduler"), "{planted:#?}");
    sandbox.run("llheat diff --old old?.log --new again?.log --measure cpu --fail-above 50");
}
