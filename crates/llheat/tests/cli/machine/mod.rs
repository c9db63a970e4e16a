//! Machine counts: the tables that are made of them.

mod agreement;
mod corners;
pub mod oracle;
mod promises;
mod steps;

use serde_json::Value;

use crate::sandbox::{REPEAT, Sandbox, brief};

const KERNELS: &str =
    "__attribute__((noinline)) void axpy(float *y, const float *x, float a, int n) {
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}
__attribute__((noinline)) float dot(const float *x, const float *y, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] * y[i];
  return sum;
}
static float x[4096], y[4096];
int main(void) {
  float total = 0;
  for (int round = 0; round < 200; round++) {
    axpy(y, x, 2, 4096), axpy(y, x, 2, 7), axpy(y + 1, y, 1, 100);
    total += dot(x, y, 1024);
  }
  return total > 0;
}
";

fn copies(row: &Value, fields: &str) -> Vec<String> {
    brief(row["copies"].as_array().unwrap(), fields)
}

fn kernels() -> Sandbox {
    let sandbox = Sandbox::new(&[("k.c", KERNELS)]);
    sandbox.run("llheat run --machine k.c --cflags '-O3 -mavx2 -mfma'");
    sandbox
}

#[test]
fn a_loop_has_its_copies_with_their_roles_and_steps() {
    let sandbox = kernels();
    let axpy = sandbox.rows("llheat loops --function axpy");
    assert_eq!(
        brief(&axpy, "line column entries iterations flops quality"),
        ["2 3 600 840600 1681200 exact"]
    );
    assert_eq!(
        copies(&axpy[0], "role step entries header_count min max"),
        [
            "remainder 1 200 600 3 3",
            "unrolled 4 200 5000 25 25",
            "vector 32 200 25600 128 128",
            "vector-epilogue 4 200 200 1 1"
        ]
    );
    assert_eq!(axpy[0]["vector_share"], 820_000.0 / 840_600.0);
    assert_eq!(
        sandbox.brief("llheat loops --function dot", "line iterations vector_share"),
        ["6 204800 0.0"]
    );
    let functions = sandbox.run("llheat functions --function axpy --function dot --format json");
    assert_eq!(functions.json()["level"], "machine");
    assert_eq!(
        brief(&functions.rows(), "function instructions work"),
        ["axpy 480600 480600", "dot 565800 565800"]
    );
    assert!(sandbox.run("llheat loops").stdout.contains("Counts are of the machine loops"));
}

#[test]
fn every_compiler_accounts_for_the_iterations_of_a_vectorised_loop() {
    let source = "#include <stdlib.h>\nint all[5000];
        static inline void add(int n, int k) { for (int i = 0; i < n; i++) all[i] += k; }
        __attribute__((noinline)) void one(int n) { add(n, 1); }
        __attribute__((noinline)) void other(int n) { add(n, n); }
        int main(int argc, char **argv) { one(4096 * argc); other(1024 * argc); }";
    let sandbox = Sandbox::new(&[("a.c", source)]);
    for version in [14, 19, 22] {
        let rows = sandbox.rows(&format!("llheat run --machine --clang clang-{version} a.c"));
        assert_eq!(
            brief(&rows, "function line entries iterations vector_share"),
            ["add 3 2 5120 1.0"],
            "clang-{version}"
        );
        let mut functions = copies(&rows[0], "function");
        functions.dedup();
        assert_eq!(functions, ["one", "other"]);
        let rows =
            sandbox.rows(&format!("llheat run --machine --clang clang-{version} --cflags -O0 a.c"));
        assert_eq!(
            brief(&rows, "entries iterations header_count vector_share"),
            ["2 5120 5122 0.0"]
        );
    }
}

#[test]
fn unrolling_an_outer_loop_changes_no_step() {
    let source = "volatile int sink;\nint main(int argc, char **argv) {\n#pragma unroll\n  for (int k = 0; k < 3; k++)
        #pragma nounroll\n    for (int i = 0; i < 10 * argc + k; i++) sink = i;\n}";
    assert_eq!(
        Sandbox::new(&[("a.c", source)])
            .brief("llheat run --machine a.c", "line entries iterations min max"),
        ["6 3 33 10 12"]
    );
}

#[test]
fn the_other_commands_read_a_machine_recording() {
    let sandbox = kernels();
    assert_eq!(
        sandbox.brief("llheat calls", "callee count"),
        ["axpy 200", "axpy 200", "axpy 200", "dot 200"]
    );
    let blocks = sandbox.brief(
        "llheat blocks --function axpy --sort work --top 1",
        "block count instructions loads stores bytes",
    );
    assert_eq!(blocks, ["bb.8.vector.body 25600 384000 204800 102400 9830400"]);
    let listing = sandbox.run("llheat annotate axpy").stdout;
    assert!(
        listing.contains("25,600")
            && listing.contains("vfmadd213ps")
            && listing.contains("y[i] += a * x[i]"),
        "{listing}"
    );
    let instructions = sandbox.rows("llheat annotate llheat-out dot");
    assert_eq!(instructions.iter().map(|row| row["count"].as_u64().unwrap()).sum::<u64>(), 565_800);
    sandbox.run("llheat report -o page.html; llheat merge llheat-out -o sum; llheat check sum; llheat blocks --source");
    assert_eq!(sandbox.rows("llheat loops sum"), sandbox.rows("llheat loops"));
    let loops = llheat::open(sandbox.path("llheat-out")).unwrap().loops().unwrap().rows;
    assert_eq!(loops[1].field("flops"), Some(&llheat::Field::Integer(1_681_200)));
}

/// `merge` is split into a nest, `above` gets its body above its test, and `resume` has a `goto` loop.
#[test]
fn a_reshaped_loop_has_the_counts_of_its_source() {
    let sandbox = Sandbox::new(&[("r.c", include_str!("reshaped.c"))]);
    let loops = |how: &str| {
        sandbox.brief(&format!("llheat run {how} r.c --where 'line<26'"), "line entries iterations")
    };
    assert_eq!(loops(""), ["20 2 5", "25 1 5", "7 1 50"]);
    for clang in ["clang-19", "clang-22"] {
        // The `for` of `resume` shares a header with the `goto` loop, whose passes are not its own.
        assert_eq!(loops(&format!("--machine --clang {clang}")), ["20 2 5", "7 1 50"], "{clang}");
    }
}

#[test]
fn a_nest_with_one_header_has_no_iterations() {
    let source = "__attribute__((noinline)) int words(const char *at) {
  int found = 0;
  for (;;) {
    while (*at == ' ') at++;
    if (*at == '.') return found;
    found++, at++;
  }
}
int main(int count, char **all) { return !words(all[1]); }";
    let sandbox = Sandbox::new(&[("w.c", source)]);
    let rows = sandbox.rows("llheat run --machine w.c -- 'a  b c.' >&2; llheat loops");
    assert_eq!(brief(&rows, "merged header_count"), ["true 7"]);
    assert!(rows[0]["iterations"].is_null(), "{rows:?}");
}

#[test]
fn diff_sees_the_optimiser_and_keeps_the_levels_apart() {
    let sandbox = kernels();
    sandbox.run("llheat run --machine k.c --cflags '-O3 -mavx2 -mfma -fno-vectorize' --out scalar; llheat run k.c --out source");
    let changed = sandbox.brief(
        "llheat diff llheat-out scalar --top 1 --measure vector_instructions",
        "name line new",
    );
    assert_eq!(changed, ["axpy 2 0"]);
    assert_eq!(sandbox.try_run("llheat diff llheat-out scalar --fail-above 50").status, 3);
    sandbox.try_run("llheat diff source llheat-out").assert_says(1, "the other has source counts");
    sandbox
        .try_run("llheat diff source source --measure spills")
        .assert_says(2, "only machine counts have spills");
    sandbox.try_run("llheat annotate source").assert_says(1, "has no instructions");
    sandbox
        .try_run("llheat calls --emit-replay replay")
        .assert_says(1, "lack the calls that were inlined");
}

#[test]
fn objects_of_both_levels_are_never_summed() {
    let sandbox = Sandbox::new(&[
        ("a.c", REPEAT),
        (
            "b.c",
            "__attribute__((constructor)) void b(void) { for (volatile int i = 0; i < 3; i++); }",
        ),
    ]);
    let outcome = sandbox.run("llheat cc -c b.c; LLHEAT_COUNT=machine llheat cc a.c b.o; ./a.out; llheat loops --format json");
    outcome.assert_says(0, "left out of its machine counts");
    assert_eq!(brief(&outcome.rows(), "function iterations"), ["main 10"]);
    sandbox
        .try_run("LLHEAT_COUNT=both llheat cc a.c")
        .assert_says(2, "set it to source or machine");
}

#[test]
fn spills_and_reloads_are_counted() {
    let source = "volatile int sink;\nint main(int argc, char **argv) { for (int i = 0; i < 50; i++) {
        __asm__ volatile(\"\" ::: \"rax\", \"rbx\", \"rcx\", \"rdx\", \"rsi\", \"rdi\", \"rbp\", \"r8\", \"r9\", \"r10\", \"r11\", \"r12\", \"r13\", \"r14\", \"r15\"); sink = i; } }";
    let rows = Sandbox::new(&[("a.c", source)])
        .brief("llheat run --machine --cflags -O1 a.c", "iterations spills reloads");
    assert_eq!(rows, ["50 50 50"]);
}
