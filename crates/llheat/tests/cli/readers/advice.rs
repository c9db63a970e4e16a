//! Advice that LLVM can follow.

use crate::sandbox::Sandbox;

const SANITISED: &str = r#"#include <stdlib.h>
__attribute__((no_sanitize("address"))) static long peek(const char *p) { return *(volatile const long *)p; }
#define R(x) x x x x x x x x x x x x x x x x
volatile int g;
int big(int x) { R(g += x;) R(g ^= x;) R(g *= x;) return g; }
int main(void) { char *p = calloc(3, 1); long t = 0;
  for (int i = 0; i < 100000; i++) t += (peek(p) & 1) + big(i);
  free(p); return t == 1; }
"#;

#[test]
fn a_replay_forces_nothing_forbidden_and_holds_with_discriminators() {
    let sandbox = Sandbox::new(&[("p.c", SANITISED)]);
    let calls = sandbox.brief(
        "ASAN_OPTIONS=detect_leaks=0 llheat run --cflags -fsanitize=address p.c >&2; llheat calls",
        "callee advice",
    );
    assert!(
        calls.contains(&"peek cannot".into()) && calls.contains(&"big inline".into()),
        "{calls:?}"
    );
    sandbox.run("llheat calls --emit-replay replay");
    for flags in ["-g", "-g -fdebug-info-for-profiling"] {
        let said = sandbox.run(&format!(
            "clang-22 -O2 {flags} -fsanitize=address -mllvm -cgscc-inline-replay=replay -Rpass=inline p.c; ASAN_OPTIONS=detect_leaks=0 ./a.out"
        ));
        assert!(
            said.stderr.contains("'big' inlined") && !said.stderr.contains("'peek' inlined"),
            "{said:#?}"
        );
    }
    let ir = "clang-22 -O2 -fsanitize=address -Xclang -disable-llvm-passes -emit-llvm -c p.c; llheat calls p.bc";
    assert!(sandbox.brief(ir, "callee advice").contains(&"peek cannot".into()));
}

fn callee_of(statements: usize) -> String {
    let body = "  x = (x ^ y) * 3u; y += x >> 1;\n".repeat(statements);
    format!(
        "unsigned mix(unsigned x, unsigned y) {{\n{body}  return x + y; }}\nint main(int n, char **v) {{ unsigned t = 0;\n  for (int i = 0; i < 100000; i++)\n    t += mix(i, n);\n  return t == 1; }}\n"
    )
}

#[test]
fn a_hot_callee_outweighs_optsize() {
    let rows = Sandbox::new(&[("p.c", &callee_of(8))])
        .brief("llheat run --cflags -Os p.c >&2; llheat calls", "callee advice");
    assert_eq!(rows, ["mix inline"]);
}

#[test]
fn one_size_gets_one_advice_from_samples_and_from_counts() {
    let database = r#"[{"directory": ".", "file": "p.c", "command": "clang-22 -O2 -c p.c"}]"#;
    let samples = "main:300000:1\n 0: 1\n 1: 100000\n 2: 100000 mix:100000\n 3: 1\nmix:100000:100000\n 1: 100000\n";
    let sandbox = Sandbox::new(&[
        ("p.c", &callee_of(200)),
        ("compile_commands.json", database),
        ("samples", samples),
    ]);
    sandbox.run("clang-22 -O2 -fprofile-generate p.c; LLVM_PROFILE_FILE=raw ./a.out");
    for profile in ["samples", "raw"] {
        let rows = sandbox.brief(
            &format!("llheat import . --profile {profile} >&2; llheat calls"),
            "callee advice",
        );
        assert_eq!(rows, ["mix keep"], "{profile}");
    }
}
