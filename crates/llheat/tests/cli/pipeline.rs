//! `run --before` and `llheat audit`.

use crate::sandbox::{REPEAT, Sandbox, brief, field};

const INLINED: &str = "unsigned char x[4096], y[4096];
static inline int sse(int n) { int s = 0;
  for (int i = 0; i < n; i++) s += (x[i] - y[i]) * (x[i] - y[i]);
  return s; }
volatile int few = 3, many = 1000;
__attribute__((noinline)) int small(void) { return sse(few); }
__attribute__((noinline)) int fixed(void) { return sse(512); }
__attribute__((noinline)) int large(void) { return sse(many); }
int main(void) { int s = 0;
  for (int r = 0; r < 100; r++) { x[r]++; s += small() + fixed() + large(); }
  return s == 0; }
";
const SHIFT: &str = include_str!("../../../../examples/shift.c");

#[test]
fn each_inlined_copy_has_its_trips_beside_llvms_belief() {
    let sandbox = Sandbox::new(&[("p.c", INLINED)]);
    let expected = [
        "fixed 100 51200 512 512 constant",
        "large 100 100000 1000 32 guess",
        "small 100 300 3 32 guess",
    ];
    for how in [
        "--cflags -O3 p.c",
        "--clang clang-19 --cflags -O3 p.c",
        "--build '$CC -O3 -c p.c && $CC p.o && ./a.out'",
    ] {
        let rows =
            sandbox.rows(&format!("llheat run --before loop-vectorize {how} --where line=3"));
        assert_eq!(
            brief(&rows, "function entries iterations max llvm_trip llvm_trip_from"),
            expected,
            "{how}"
        );
        assert!(rows.iter().all(
            |row| row["quality"] == "exact" && row["inline_chain"].to_string().contains("sse")
        ));
    }
    let loops = llheat::open(sandbox.path("llheat-out")).unwrap().loops().unwrap().rows;
    assert!(matches!(loops[0].field("llvm_trip_from"), Some(llheat::Field::Text(_))));
    let summary = sandbox.run("llheat loops --summary --where line=3 --format json").json();
    let all = summary["beliefs"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["program"].is_null() && it["llvm_trip_from"].is_null())
        .unwrap();
    let shares = ["within_share", "too_high_share", "too_low_share"]
        .map(|key| (all[key].as_f64().unwrap() * 100.0).round());
    assert_eq!(shares, [34.0, 0.0, 66.0]);
    let wrong = sandbox.try_run("llheat run --before vectorise p.c");
    assert!(wrong.status != 0 && wrong.stderr.contains("slp-vectorizer"), "{wrong:#?}");
    let inner = sandbox.rows("llheat run --before loop-rotate p.c");
    assert!(inner.iter().all(|row| row["quality_reason"] == "pipeline"), "{inner:?}");
}

#[test]
fn the_vectoriser_is_blamed_for_its_overlap_check_and_opt_shows_it() {
    let sandbox = Sandbox::new(&[("p.c", SHIFT)]);
    let said = sandbox
        .try_run("llheat audit --build '$CC -O2 p.c' --fail-above 10 --format json -- ./a.out");
    said.assert_says(3, "loop-vectorize adds an error");
    let first = &said.rows()[0];
    assert_eq!(
        brief(std::slice::from_ref(first), "pass function cause reproduces"),
        ["loop-vectorize shift guess true"]
    );
    let body =
        first["blocks"].as_array().unwrap().iter().find(|it| it["block"] == "vector.body").unwrap();
    assert!(body["actual"] == 0 && body["expected"].as_u64() > Some(100_000), "{body}");
    let shown = sandbox.run(&format!(
        "cd llheat-audit/{}; grep ^opt README.md | PATH=$(llvm-config-22 --bindir):$PATH sh",
        field(first, "reproducer")
    ));
    let count = format!("count = {}", body["expected"]);
    assert!(
        (shown.stdout + &shown.stderr)
            .lines()
            .any(|line| line.contains("vector.body") && line.contains(&count))
    );
    assert!(!sandbox.path("a.out").exists());
}

#[test]
fn a_profile_that_is_kept_has_no_findings() {
    let sandbox = Sandbox::new(&[("p.c", REPEAT)]);
    let said = sandbox.run("llheat audit --cflags -fno-unroll-loops --fail-above 0 p.c -- 100000");
    assert!(said.stdout.contains("No pass spoils the profile."), "{said:#?}");
}

#[test]
fn a_run_that_differs_each_time_is_not_laid_on_a_pass() {
    let source = "#include <sys/stat.h>\n#include <unistd.h>\nvolatile int sink;
__attribute__((noinline)) void spin(long n) { for (long i = 0; i < n; i++) sink++; }
int main(int c, char **v) { char run[] = {1, 0}; chdir(v[1]); while (mkdir(run, 0700)) run[0]++; spin(10000 * run[0]); }";
    let outside = tempfile::tempdir().unwrap();
    let said = Sandbox::new(&[("p.c", source)])
        .try_run(&format!("llheat audit p.c --format json -- '{}'", outside.path().display()));
    assert!(said.stderr.contains("not deterministic"), "{said:#?}");
    assert!(
        said.stdout.is_empty() || said.rows().iter().all(|row| row["function"] != "spin"),
        "{said:#?}"
    );
}

#[test]
fn a_seed_from_the_clock_is_noticed() {
    let source = "#include <time.h>\nvolatile int sink;
__attribute__((noinline)) void spin(long n) { for (long i = 0; i < n; i++) sink++; }
int main(void) { spin(100000 + time(0) % 997 * 389 % 997 * 1000); }";
    Sandbox::new(&[("p.c", source)])
        .try_run("llheat audit p.c --fail-above 5")
        .assert_says(1, "not deterministic");
}

#[test]
fn one_source_with_two_sets_of_flags_is_two_modules() {
    let source = "volatile int sink;\nint main(void) { for (int i = 0; i < 99999; i++) sink++; return STATUS; }";
    let sandbox =
        Sandbox::new(&[("p.c", source), ("a.h", "#define STATUS 0"), ("b.h", "#define STATUS 1")]);
    let build = "for it in a b; do $CC -O1 -include $it.h p.c -o $it; done";
    let said = sandbox
        .run(&format!("llheat audit --format json --build '{build}' -- sh -c './a && ! ./b'"));
    // With the wrong object, a later run would end otherwise than the training did.
    assert!(said.rows().is_empty() && !said.stderr.contains("failed"), "{said:#?}");
}

#[test]
fn lto_is_refused_since_its_passes_run_in_the_link() {
    let sandbox = Sandbox::new(&[("p.c", REPEAT)]);
    let flags = "--cflags '-flto=thin -fuse-ld=lld' p.c -- 10";
    sandbox.try_run(&format!("llheat audit {flags}")).assert_says(1, "build without -flto");
    sandbox
        .try_run(&format!("llheat run --before instcombine {flags}"))
        .assert_says(2, "leave out -flto");
}
