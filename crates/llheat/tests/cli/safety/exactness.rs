use crate::sandbox::Sandbox;

/// The functions of a program with front-end PGO, after `import`.
fn imported(name: &str, source: &str, flags: &str) -> Vec<String> {
    let sandbox = Sandbox::new(&[(name, source)]);
    let compiler = if name.ends_with(".c") { "clang-22" } else { "clang++-22" };
    let command = format!("{compiler} -g -fprofile-instr-generate {flags} {name}");
    let entry = serde_json::json!([{"directory": sandbox.path(""), "file": name, "command": format!("{command} -c")}]);
    sandbox.write("compile_commands.json", &entry.to_string());
    let script = format!(
        "{command}; ./a.out >&2 || true; llheat import . >&2; llheat functions --hide-system"
    );
    sandbox.brief(&script, "function quality quality_reason")
}

#[test]
fn threads_spoil_counters_unless_those_are_atomic() {
    let source = "#include <pthread.h>
        void *work(void *p) { for (volatile int i = 0; i < 1000; i++); return 0; }
        int main(int argc, char **argv) { pthread_t t; if (argc == N) pthread_create(&t, 0, work, 0), pthread_join(t, 0); work(0); }";
    assert_eq!(imported("a.c", source, "-DN=1"), ["main exact null", "work inferred threads"]);
    for flags in ["-DN=2", "-DN=1 -fprofile-update=atomic"] {
        assert_eq!(imported("a.c", source, flags), ["main exact null", "work exact null"]);
    }
}

#[test]
fn any_kind_of_fork_spoils_counters() {
    let source = "#include <pty.h>\n#include <sys/wait.h>\n#include <unistd.h>
        void work(void) { for (volatile int i = 0; i < 10; i++); }
        int main(void) { int tty; work(); FORK; wait(0); work(); }";
    for fork in ["'-DFORK=fork()'", "'-DFORK=forkpty(&tty,0,0,0)'"] {
        let rows = imported("a.c", source, fork);
        assert!(
            rows.len() == 2 && rows.iter().all(|row| !row.contains("exact")),
            "{fork}: {rows:?}"
        );
    }
}

#[test]
fn a_branch_in_a_default_argument_inflates_entries() {
    for value in ["s ? 1 : 2", "s ? s + 1 : s", "s && s"] {
        let source = format!(
            "volatile int s = 1; int g(int n = {value}) {{ return n; }}
             void use() {{ for (int i = 0; i < 100; i++) g(); }} int main() {{ use(); }}"
        );
        let rows = imported("a.cpp", &source, "");
        assert!(
            rows[1] == "main exact null" && rows[2].starts_with("use() inferred"),
            "{value}: {rows:?}"
        );
    }
}

#[test]
fn a_library_may_throw_or_exit() {
    let throws = r#"#include <locale>
        void f(int k) { std::locale l(k & 1 ? "no-such" : "C"); for (volatile int j = 0; j < 3; j = j + 1); }
        void g(int k) { try { f(k); } catch (...) {} }
        int main() { for (int i = 0; i < 10; i++) g(i); }"#;
    let rows = imported("a.cpp", throws, "");
    assert_eq!(rows, ["f(int) inferred no-return", "g(int) inferred no-return", "main exact null"]);
    let exits = r#"#include <error.h>
        #include <stdio.h>
        void f(int k) { error(k == 3, 0, "k"); for (volatile int j = 0; j < 3; j++); }
        void say(void) { puts("known to return"); }
        int main(void) { say(); for (int i = 0; i < 10; i++) f(i); }"#;
    let rows = imported("a.c", exits, "");
    assert_eq!(
        rows,
        ["f inferred unknown-callee", "main inferred unknown-callee", "say exact null"]
    );
}

#[test]
fn a_rust_child_that_aborts_keeps_its_counts() {
    let source = r#"use std::{env, hint::black_box, process};
        fn work(n: u64) { for i in 0..n { black_box(i); } }
        fn main() {
            if let Some(how) = env::args().nth(2) { work(1000); if how == "abort" { process::abort() } return; }
            work(10);
            _ = process::Command::new(env::current_exe().unwrap()).arg("child").args(env::args().nth(1)).status();
        }"#;
    let manifest = "[package]\nname = \"r\"\nedition = \"2021\"\n[workspace]\n";
    let sandbox = Sandbox::new(&[("Cargo.toml", manifest), ("src/main.rs", source)]);
    let rows = |how| {
        sandbox.brief(
            &format!("llheat cargo run -- {how} >&2; llheat loops --function r::work"),
            "iterations quality quality_reason",
        )
    };
    assert_eq!(rows("abort"), ["1010 lower-bound killed"]);
    assert_eq!(rows("return"), ["1010 exact null"]);
}

#[test]
fn a_killed_run_says_why_and_does_not_pass_a_gate() {
    let source = "#include <signal.h>\nint main(int argc, char **argv) { for (volatile int i = 0; i < 10; i++) if (i == 5 && argc > 1) raise(SIGKILL); }";
    let sandbox = Sandbox::new(&[("a.c", source)]);
    let table =
        sandbox.try_run("llheat run a.c --out old >&2; llheat run a.c --out new -- die").stdout;
    assert!(
        table.ends_with("lower-bound: a run crashed, was killed or is still going\n"),
        "{table}"
    );
    assert_eq!(sandbox.try_run("llheat diff old new --fail-above 5%").status, 1);
}
