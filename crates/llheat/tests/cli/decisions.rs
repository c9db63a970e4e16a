//! Time for each loop, what LLVM did with it, and the questions that need no script.

use crate::sandbox::{Sandbox, brief};

const WAITING: &str = include_str!("../../../../examples/waiting.c");
const TRIPS: &str = "volatile int sink;
void spin(int n) { for (int i = 0; i < n; i++) sink = i; }
void idle(int n) { while (n--) sink = n; }
int main(void) {
  for (int k = 0; k < 10; k++)
    for (int j = 0; j < 1; j++) spin(k < 9 ? 3 : 100);
}";

#[test]
fn a_loop_that_waits_for_memory_leads_by_time() {
    let sandbox = Sandbox::new(&[("waiting.c", WAITING)]);
    let rows = sandbox.rows("llheat run --machine --time waiting.c");
    assert_eq!(brief(&rows[..1], "function iterations"), ["chase 3000000"]);
    assert_eq!(sandbox.brief("llheat loops --sort work --top 1", "function"), ["mix"]);
    assert_eq!(sandbox.rows("llheat loops"), rows);
    let loops = llheat::open(sandbox.path("llheat-out")).unwrap().loops().unwrap().rows;
    let chase = loops.iter().find(|row| row.site.function == "chase").unwrap();
    assert!(matches!(chase.field("time_share"), Some(llheat::Field::Real(0.3..))), "{chase:?}");
    let outer = rows.iter().find(|row| row["line"] == 20).unwrap();
    assert!(outer["total_time_share"].as_f64() > outer["time_share"].as_f64());
    sandbox.run("llheat run --machine --add waiting.c").assert_says(0, "the loops have no time");
    sandbox.run("llheat run --machine --time --perf ./none waiting.c").assert_says(0, "linux-perf");
}

#[test]
fn loop_times_add_up_to_those_of_the_tree() {
    let sandbox = Sandbox::new(&[("waiting.c", WAITING)]);
    sandbox
        .run("clang-22 -O2 -g waiting.c -o plain; llheat record -- ./plain; llheat run waiting.c");
    let in_tree =
        sandbox.rows("llheat tree --where function=chase")[0]["samples"].as_u64().unwrap();
    for inputs in ["perf.data", "llheat-out perf.data"] {
        let rows = sandbox.rows(&format!("llheat loops {inputs} --top 1"));
        assert_eq!(brief(&rows, "function line"), ["chase 8"]);
        // The function's few instructions outside its loop run once.
        assert!(in_tree.abs_diff(rows[0]["samples"].as_u64().unwrap()) <= 1);
    }
}

#[test]
fn a_large_share_of_a_few_samples_does_not_lead() {
    let brief = "#include <time.h>
volatile int sink;
int main(void) {
  while (clock() < CLOCKS_PER_SEC / 80)
    for (int i = 0; i < 200000; i++) sink = i;
}";
    let sandbox = Sandbox::new(&[("waiting.c", WAITING), ("brief.c", brief)]);
    sandbox.run("clang-22 -O2 -g waiting.c -o long; clang-22 -O2 -g brief.c -o brief");
    sandbox.run("llheat record -- sh -c './brief; ./long'");
    let rows = sandbox.rows("llheat loops perf.data");
    assert!(rows.iter().any(|row| row["program"] == "brief"), "{rows:?}");
    assert!(rows.is_sorted_by_key(|row| row["time_quality"] == "few-samples"), "{rows:?}");
}

#[test]
fn conditions_columns_and_lines() {
    let sandbox = Sandbox::new(&[("a.c", TRIPS)]);
    assert!(
        sandbox.run("llheat run a.c").stdout.starts_with("4 loops in a, of which 1 never ran.")
    );
    assert_eq!(
        sandbox.brief("llheat loops --where 'trips_max<=10' --where innermost=true", "line"),
        ["6"]
    );
    assert_eq!(sandbox.brief("llheat functions --where 'entries>1'", "function"), ["spin"]);
    assert_eq!(sandbox.brief("llheat calls --where count=10", "callee"), ["spin"]);
    let table = sandbox.run("llheat loops --columns line,trips_max --top 1").stdout;
    assert!(table.contains("line  trips_max\n   2        100\n"), "{table}");
    let line = sandbox.run("llheat loops --format lines --top 1 --columns entries").stdout;
    assert_eq!(line, "a.c:2:20: spin: entries 10\n");
    for command in ["loops", "blocks", "diff llheat-out llheat-out", "run a.c"] {
        sandbox
            .try_run(&format!("llheat {command} --where nope=1"))
            .assert_says(2, "its fields are");
    }
}

#[test]
fn the_summary_weighs_each_program_the_same() {
    let long = "volatile int sink; int main(void) { for (int i = 0; i < 100000; i++) sink = i; }";
    let sandbox = Sandbox::new(&[("a.c", TRIPS), ("b.c", long)]);
    sandbox.run("llheat run a.c; llheat run --add b.c");
    let rows = sandbox.rows("llheat loops --summary --where innermost=true");
    let up_to_4: Vec<_> = rows.iter().filter(|row| row["max_trip"] == 4).collect();
    let shares =
        |field: &str| up_to_4.iter().map(|row| row[field].as_f64().unwrap()).collect::<Vec<_>>();
    assert_eq!(shares("entries_share"), [0.95, 0.0, 0.475]);
    assert_eq!(shares("iterations_share"), [37.0 / 137.0, 0.0, 37.0 / 274.0]);
    assert!(up_to_4[2]["program"].is_null());
    let table = sandbox.run("llheat loops").stdout;
    let shares = table
        .lines()
        .skip(2)
        .map(|line| line.split('%').next().unwrap().trim().parse::<f64>().unwrap());
    assert!(shares.is_sorted_by(|a, b| a >= b), "{table}");
}

#[test]
fn a_vector_copy_that_is_passed_over_says_why() {
    let source = "#define LOOP(name) __attribute__((noinline)) void name(float *y, float *x, int n) { for (int i = 0; i < n; i++) y[i] += x[i]; }
        LOOP(brief)
        LOOP(overlapping)
        float x[999], y[999];
        int main(void) { for (int k = 0; k < 50; k++) brief(y, x, 3), overlapping(y + 1, y, 100); }";
    let sandbox = Sandbox::new(&[("a.c", source)]);
    assert_eq!(
        sandbox.brief(
            "llheat run --machine a.c --where 'vector_width>1' --sort source",
            "vector_width interleave why"
        ),
        [
            "4 2 its trips are shorter than the step of 8",
            "4 2 the overlap check failed in 50 of 50 entries"
        ]
    );
}

#[test]
fn remarks_are_right_however_the_code_is_built() {
    let source = "int a[1000], b[1000], scale(int);
        __attribute__((noinline)) int sum(int n) { int s = 0; for (int i = 0; i < n; i++) s += scale(a[i]); return s; }
        __attribute__((noinline)) void add(int *restrict x, int *restrict y) { for (int i = 0; i < 8; i++) x[i] += y[i]; }
        __attribute__((noinline)) void chain(int n) {
        #pragma clang loop vectorize(enable)
          for (int i = 1; i < n; i++) b[i] = b[a[i]] * 3 + 1; }
        int main(int c, char **v) { a[c] = c; add(a, b); chain(900 * c); return sum(900 * c) < 0; }";
    let sandbox =
        Sandbox::new(&[("a.c", source), ("b.c", "int scale(int x) { return 3 * x + 1; }")]);
    let run = |flags: &str, function: &str, fields| {
        sandbox.brief(
            &format!("llheat run --remarks a.c b.c --cflags '{flags}' --function {function}"),
            fields,
        )
    };
    for flags in ["-flto -fuse-ld=lld", "-flto=thin -fuse-ld=lld"] {
        assert_eq!(run(flags, "sum", "vectorized vector_width"), ["yes 4"], "{flags}");
    }
    assert_eq!(run("", "add", "vectorized unroll slp"), ["yes full true"]);
    for flags in ["-save-temps", "-fsave-optimization-record=bitstream"] {
        assert_eq!(run(flags, "chain", "remark"), ["cannot identify array bounds"], "{flags}");
    }
    sandbox.run("clang-22 -O2 -c a.c -fsave-optimization-record=bitstream; clang-22 -O2 -c a.c -fsave-optimization-record");
    assert_eq!(
        sandbox.rows("llheat loops llheat-out a.opt.bitstream"),
        sandbox.rows("llheat loops llheat-out a.opt.yaml")
    );
    let yaml = sandbox.read("a.opt.yaml");
    for damaged in
        [yaml.replacen("...\n--- !Passed\n", "...\n", 1), yaml.replacen("Args", "\0\0\0\0", 1)]
    {
        sandbox.write("a.opt.yaml", &damaged);
        sandbox.try_run("llheat loops llheat-out a.opt.yaml").assert_says(1, "a.opt.yaml: line ");
    }
}

#[test]
fn a_profile_counts_once_and_misses_its_destructors() {
    let source = "volatile int sink; void spin(int n) { for (int i = 0; i < n; i++) sink = i; }
        __attribute__((destructor)) void last(void) { spin(1000); }
        int main(void) { spin(10); }";
    let entry = r#"[{"directory": ".", "file": "a.c", "command": "clang-22 -g -fprofile-instr-generate -c a.c"}]"#;
    let sandbox = Sandbox::new(&[("a.c", source), ("compile_commands.json", entry)]);
    sandbox.run("clang-22 -fprofile-instr-generate a.c; for n in 1 2; do LLVM_PROFILE_FILE=runs/$n.profraw ./a.out; done
        llheat merge runs -o runs/all.profdata; for n in 1 2; do llheat import . --profile runs/1.profraw --out i$n; done");
    assert_eq!(sandbox.brief("llheat functions runs/* --function main", "entries"), ["2"]);
    assert_eq!(
        sandbox.brief("llheat loops i1 i2", "iterations quality quality_reason"),
        ["10 lower-bound destructor"]
    );
}

#[test]
fn a_killed_side_stops_the_gate_and_a_typo_keeps_the_profile() {
    let sandbox = Sandbox::new(&[("waiting.c", WAITING), ("perf.data.old", "notes")]);
    sandbox.run("clang-22 -O2 waiting.c; llheat record -- ./a.out; llheat record -- ./a.out; cp perf.data good.data");
    sandbox.try_run("llheat record -- sh -c ./typo").assert_says(1, "is as it was");
    sandbox.run("cmp perf.data good.data; grep -q notes perf.data.old; llheat record -o killed.data -- sh -c './a.out; kill -9 $$' || true");
    sandbox
        .try_run("llheat diff good.data killed.data --fail-above 500")
        .assert_says(1, "was killed");
    sandbox.run("llheat passes --build '$CC -c waiting.c' --out whole; llheat passes --build '$CC -c waiting.c; false' --out part || true");
    sandbox.try_run("llheat diff whole part --fail-above 500").assert_says(1, "its build failed");
}
