//! `llheat compare`.

use serde_json::Value;

use crate::sandbox::{Sandbox, brief, field};

const KERNELS: &str = "#include <stdio.h>
float x[4096], y[4096];
volatile int n = 4096;
static unsigned hash(unsigned v) { v ^= v >> 16; v *= 0x7feb352d; return v ^ v >> 15; }
__attribute__((noinline)) void scale(int n) {
  for (int i = 0; i < n; i++) y[i] += 2 * x[i];
}
__attribute__((noinline)) unsigned chain(int n) {
  unsigned h = 1;
  for (int i = 0; i < n; i++) h = hash(h + i) + hash(i * h);
  return h;
}
__attribute__((noinline)) float total(int n) {
  float s = 0;
  for (int i = 0; i < n; i++) s += y[i];
  return s;
}
int main(void) {
  unsigned h = 0; float s = 0;
  for (int r = 0; r < 100; r++) { scale(n); h += chain(n); s += total(n) + total(n - 1); }
  printf(\"%u %g\\n\", h, s);
}
";

fn against(sandbox: &Sandbox, old: &str, flag: &str) -> Value {
    sandbox
        .run(&format!("llheat compare --old {old} --new 'clang-22 {flag}' k.c --format json"))
        .json()
}

#[test]
fn each_flag_puts_its_loop_first_with_the_reason() {
    let sandbox = Sandbox::new(&[("k.c", KERNELS)]);
    let same = against(&sandbox, "clang-22", "");
    assert_eq!(same["geomean"], 1.0);
    assert!(same["rows"].as_array().unwrap().iter().all(|row| row["change"] == 0));
    for (flag, line, why) in [
        ("-fno-vectorize", 6, "vector share 100% → 0%"),
        ("-fno-unroll-loops", 15, "unrolled by 4 → not"),
        ("-fno-inline-functions", 10, "`hash` is no longer inlined"),
    ] {
        let compared = against(&sandbox, "llheat-compare/old", flag);
        let (rows, program) = (compared["rows"].as_array().unwrap(), &compared["programs"][0]);
        assert!(
            rows[0]["line"] == line && rows[0]["why"].to_string().contains(why),
            "{flag}: {}",
            rows[0]
        );
        let changes: i64 = rows.iter().map(|row| row["change"].as_i64().unwrap()).sum();
        assert_eq!(changes, program["new"].as_i64().unwrap() - program["old"].as_i64().unwrap());
        // Code that only moved to another function is neither a loss nor a gain.
        assert!(rows.iter().all(|row| row["change"].as_i64().unwrap() > -changes / 10), "{flag}");
        assert_eq!(sandbox.rows("llheat diff llheat-compare/old llheat-compare/new"), *rows);
    }
}

#[test]
fn work_that_depends_on_addresses_is_the_same_on_both_sides() {
    let source = "#include <stdint.h>\n#include <stdlib.h>\nvolatile int sink;
int main(void) {
  uintptr_t key = (uintptr_t)malloc(1) ^ (uintptr_t)malloc(1 << 24) ^ (uintptr_t)&key;
  for (uintptr_t i = 0; i < key % 999983; i++) sink++;
}";
    assert_eq!(against(&Sandbox::new(&[("k.c", source)]), "clang-22", "")["geomean"], 1.0);
}

#[test]
fn both_sides_are_listed_gated_and_timed() {
    let sandbox = Sandbox::new(&[("k.c", KERNELS)]);
    let gated = sandbox.try_run("llheat compare --old clang-22 --new 'clang-22 -fno-vectorize' k.c --fail-above 1 --format markdown --time --runs 2");
    gated.assert_says(3, "more than 1%");
    assert!(gated.stdout.contains("| ") && gated.stdout.contains("plain builds"), "{gated:#?}");
    let pairs = sandbox.rows("llheat annotate llheat-compare k.c:6");
    let has = |side: &str, mnemonic: &str| {
        pairs.iter().any(|pair| pair[side]["instruction"].to_string().contains(mnemonic))
    };
    assert!(has("old", "addps") && !has("new", "addps") && has("new", "addss"), "{pairs:?}");
    let note = sandbox.run("llheat run --out a k.c >&2; llheat run --cflags -fno-vectorize --out b k.c >&2; llheat diff a b").stdout;
    assert!(note.contains("`llheat compare`"), "{note}");
}

#[test]
fn a_cmake_and_lit_suite_compares_but_for_what_breaks() {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(suite C)\nforeach(name k same wrong broken)\n  add_executable(${name} ${name}.c)
  file(WRITE ${CMAKE_BINARY_DIR}/${name}.test \"RUN: %S/${name}\\n\")\nendforeach()\nconfigure_file(lit.cfg lit.cfg)\n";
    let sandbox = Sandbox::new(&[
        ("CMakeLists.txt", lists),
        (
            "lit.cfg",
            "import lit.formats\nconfig.name = 'suite'\nconfig.suffixes = ['.test']\nconfig.test_format = lit.formats.ShTest()\n",
        ),
        ("k.c", KERNELS),
        ("same.c", "int main(void) {}"),
        ("wrong.c", "int main(void) {\n#ifdef PATCHED\n  return 1;\n#endif\n}"),
        ("broken.c", "#ifdef PATCHED\n#error\n#endif\nint main(void) {}"),
    ]);
    let said = sandbox.try_run(
        "llheat compare --old clang-22 --new 'clang-22 -DPATCHED -fno-vectorize' --format json \
         --build 'cmake -B b -G Ninja -DCMAKE_BUILD_TYPE=Release && ninja -C b' -- $(llvm-config-22 --bindir)/lit b",
    );
    assert_eq!(said.status, 1, "{said:#?}");
    let compared = said.json();
    let programs = compared["programs"].as_array().unwrap();
    assert_eq!(brief(&programs[..2], "program"), ["broken", "wrong"], "{programs:?}");
    assert!(
        said.stderr.contains("broken: failed to build on the new side")
            && said.stderr.contains("wrong: its test fails only"),
        "{said:#?}"
    );
    let of = |name: &str| programs.iter().find(|it| it["program"] == name).unwrap();
    assert_eq!(field(of("same"), "same_code"), "true");
    let ratio = 1.0 + of("k")["relative"].as_f64().unwrap();
    assert!(ratio > 1.05 && (compared["geomean"].as_f64().unwrap() - ratio.sqrt()).abs() < 1e-9);
    assert!(!sandbox.path("b").exists());
}

#[test]
fn programs_stay_apart_in_perf_profiles() {
    let script = |samples: [usize; 2]| {
        let of = |name: &str, count| {
            format!("{name} 7 1.000001: 1000 cycles:\n\t 401000 main+0x1 (/opt/{name})\n\n")
                .repeat(count)
        };
        of("a", samples[0]) + &of("b", samples[1])
    };
    let sandbox = Sandbox::new(&[("old", &script([100, 200])), ("new", &script([200, 100]))]);
    assert_eq!(
        sandbox.brief("llheat diff old new", "program name change"),
        ["a main 100000", "b main -100000"]
    );
    assert_eq!(
        sandbox.brief("llheat diff old new --by program --fail-above 5", "name change"),
        ["a 100000", "b -100000"]
    );
}

#[test]
fn a_loop_whose_mark_one_compiler_drops_is_still_one_loop() {
    let source = "volatile int sink;
__attribute__((noinline)) int next(void) { return ++sink % 5; }
__attribute__((noinline)) void walk(void) {
  for (;;) {
    sink = sink + 1;
    if (next() == 3) return;
  }
}
int main(void) { walk(); }";
    let sandbox = Sandbox::new(&[("k.c", source)]);
    sandbox.run("llheat compare --old clang-19 --new clang-22 k.c");
    for side in ["old", "new"] {
        assert_eq!(
            sandbox.brief(&format!("llheat loops llheat-compare/{side}"), "line depth"),
            ["4 1"]
        );
    }
}

#[test]
fn a_loop_without_a_keyword_is_the_same_at_another_column() {
    let source = "struct cursor { struct cursor *other; int state; };
volatile int sink;
__attribute__((noinline)) int step(struct cursor *at) { return at->state++, ++sink; }
__attribute__((noinline)) int retry(struct cursor *at, int last) {
again:
  if (at->state != last) {
    if (at->other) { at = at->other; goto again; }
    if (step(at)) goto again;
  }
  return at->state;
}
int main(void) { struct cursor b = {0}, a = {&b}; return !retry(&a, 7); }";
    let compared = against(&Sandbox::new(&[("k.c", source)]), "clang-19", "");
    let rows = compared["rows"].as_array().unwrap();
    assert!(rows.iter().any(|row| row["line"] == 6), "{compared}");
    assert!(rows.iter().all(|row| row["change"] == 0), "{compared}");
}

const COMPARE: &str = "llheat compare --old clang-22 --new";

#[test]
fn nothing_is_written_beside_the_copy_or_past_its_end() {
    let writer = "#include <stdio.h>\nint main(int c, char **v) { fopen(\"out/x/kept\", \"w\"); return !fopen(v[1], \"r\"); }";
    let sandbox = Sandbox::new(&[
        ("src/k.c", KERNELS),
        ("used/file", ""),
        ("many/w.c", writer),
        ("many/out/x/kept", "mine"),
        ("many/out/y/in", ""),
    ]);
    let into = |folder: &str| {
        let build = format!("test -e ../{folder}/app || $CC -O2 k.c -o ../{folder}/app");
        sandbox.try_run(&format!("mkdir -p empty; cd src; {COMPARE} 'clang-22 -fno-vectorize' --format json --build '{build}' -- ../{folder}/app"))
    };
    assert!(into("empty").json()["geomean"].as_f64() > Some(1.1));
    into("used").assert_says(1, "outside the copy");
    assert!(!sandbox.path("empty/app").exists() && !sandbox.path("used/app").exists());
    let said = sandbox
        .run(&format!("cd many; seq 5000 | xargs touch; {COMPARE} clang-22 w.c -- out/y/in"));
    assert!(said.stderr.contains("only those that its arguments name"), "{said:#?}");
    assert_eq!(sandbox.read("many/out/x/kept"), "mine");
}

#[test]
fn other_output_fails_every_view_and_an_edit_is_said() {
    let source = "#include <stdio.h>\nint main(void) { printf(\"test result: %d\\n\", V); }";
    let sandbox = Sandbox::new(&[("v.c", source), ("k.c", KERNELS)]);
    sandbox
        .try_run("llheat compare --old 'clang-22 -DV=1' --new 'clang-22 -DV=2' v.c --fail-above 5")
        .assert_says(1, "the output differs");
    sandbox
        .try_run("llheat diff llheat-compare --by program --fail-above 5")
        .assert_says(1, "the output differs");
    sandbox
        .try_run(&format!("{COMPARE} clang-22 k.c; echo >> k.c; llheat compare --old llheat-compare/old --new clang-22 k.c"))
        .assert_says(0, "different texts of");
}

#[test]
fn a_helper_that_folded_away_is_no_longer_inlined() {
    let source = "#include <vector>\nvolatile int n = 1000;
int main() { std::vector<int> all(n, 1); int sum = 0; for (int it : all) sum += it; return sum == 0; }";
    let rows = Sandbox::new(&[("v.cpp", source)])
        .rows(&format!("{COMPARE} 'clang-22 -fno-inline-functions' v.cpp --top 3"));
    assert!(
        rows.iter().all(|row| row["why"].to_string().contains("no longer inlined")),
        "{rows:#?}"
    );
}

#[test]
fn a_condition_that_stays_at_the_top_adds_no_iteration() {
    let source = "#include <ctype.h>
static int is_blank(char c) { return !(c & 0x80) && isspace(c); }
__attribute__((noinline)) const char *skip(const char *p, int *lines) {
  while (*p && is_blank(*p)) {
    if (*p == 10) ++*lines;
    ++p;
  }
  return p;
}
char text[] = \"   x\";
int main(void) { int lines = 0; for (volatile int i = 0; i < 10; i++) skip(text, &lines); }";
    let command = "llheat run --machine s.c --function skip";
    assert_eq!(
        Sandbox::new(&[("s.c", source)]).brief(command, "line entries iterations"),
        ["4 10 30"]
    );
}

#[test]
fn a_build_with_the_other_counters_is_refused() {
    let sandbox = Sandbox::new(&[("k.c", KERNELS)]);
    sandbox
        .try_run(
            "llheat run --build 'make k' -- ./k && llheat run --machine --build 'make k' -- ./k",
        )
        .assert_says(1, "clean the build");
}

#[test]
fn a_change_with_the_same_code_is_not_called_real() {
    let source = "#include <unistd.h>\nvolatile int sink;\nint main(void) { for (int i = getpid(); i > 0; i--) sink++; }";
    let said = Sandbox::new(&[("p.c", source)])
        .run(&format!("{COMPARE} clang-22 p.c --format json"))
        .json();
    assert!(
        said["total"]["verdict"] == "unknown" && said["rows"][0]["verdict"] == "unknown",
        "{said}"
    );
}
