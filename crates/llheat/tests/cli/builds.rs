//! `llheat run`, on loose files and on real build systems.

mod stopping;

use crate::sandbox::{REPEAT, Sandbox};

const FIELDS: &str = "program entries iterations";

#[test]
fn loose_files_may_mix_languages_and_have_any_name() {
    let main = "#include <iostream>\nextern \"C\" int root(int);\nint main(int, char **argv) { std::cout << argv[1] << root(N); }";
    let root = "#include <math.h>\nint root(int n) { int class = 0; while (class < sqrt(n)) class++; return class; }";
    let sandbox = Sandbox::new(&[("it's $é/a b.cpp", main), ("-root.c", root)]);
    let outcome = sandbox.run(r#"llheat run --cflags "-std=c++17 '-DN=40 + 9'" "it's \$é/a b.cpp" ./-root.c --format json -- '$x; y'"#);
    assert_eq!(outcome.stderr, "$x; y7");
    assert_eq!(
        crate::sandbox::brief(&outcome.rows(), "program file iterations"),
        ["a b -root.c 7"]
    );
}

#[test]
fn make_is_counted_even_where_it_names_gcc() {
    let makefile = "CC = gcc\nrepeat: repeat.o\n\t$(CC) -o $@ $<\n\t./repeat 999\ncheck: repeat\n\t./repeat 4\n\tcd /; env -i $(CURDIR)/repeat 6\n";
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT), ("Makefile", makefile)]);
    assert_eq!(
        sandbox.brief("sh -c 'llheat run --build make \"$@\" -- make check' -", FIELDS),
        ["repeat 2 10"]
    );
    // Now the build is up to date, and the recording elsewhere.
    sandbox.run("llheat run --build make --out second -- make check");
    assert_eq!(sandbox.brief("llheat loops second", FIELDS), ["repeat 2 10"]);
    assert_eq!(sandbox.brief("llheat loops", FIELDS), ["repeat 2 10"]);
}

#[test]
fn cmake_with_ninja_and_ccache_gives_one_table_for_the_suite() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
    let sandbox = Sandbox::new(&[]);
    sandbox.run(&format!("cp -r '{examples}' source"));
    let build =
        "cmake -S source -B build -G Ninja -DCMAKE_C_COMPILER_LAUNCHER=ccache && ninja -C build";
    for _ in 0..2 {
        sandbox.run(&format!("rm -rf build; CCACHE_DIR=$PWD/ccache llheat run --build '{build}' -- ctest --test-dir build -j2"));
        let rows = sandbox.brief("llheat loops --file random.c", FIELDS);
        assert_eq!(rows, ["paths 1 120000", "search 1 250000", "sort 1 200000"]);
    }
}

#[test]
fn a_lit_suite_works_unchanged() {
    let config = "import lit.formats\nconfig.name = 'suite'\nconfig.suffixes = ['.c']\nconfig.test_format = lit.formats.ShTest()\n";
    let test = |runs: &str| format!("{REPEAT}// RUN: clang -O2 %s -o %t\n// RUN: {runs}\n");
    let sandbox = Sandbox::new(&[
        ("t/lit.cfg", config),
        ("t/one.c", &test("%t 3")),
        ("t/two.c", &test("%t 4 && %t 5")),
    ]);
    sandbox.run("llheat run --build true -- $(llvm-config-22 --bindir)/lit t");
    assert_eq!(sandbox.brief("llheat loops", FIELDS), ["one.c.tmp 1 3", "two.c.tmp 2 9"]);
}

#[test]
fn an_empty_recording_is_explained() {
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT), ("other.c", "int other;")]);
    let plain = sandbox.try_run("llheat run --build '/usr/bin/gcc repeat.c' -- ./a.out");
    plain.assert_says(1, "nothing was compiled with counters");
    sandbox
        .try_run("llheat run --build '$CC repeat.c' -- true")
        .assert_says(1, "but no counted program ran");
    sandbox
        .try_run("llheat run --add --build true -- ./absent")
        .assert_says(1, "cannot run `./absent`");
    let stale =
        sandbox.try_run("gcc -c other.c; llheat run --build 'cc repeat.c other.o' -- ./a.out");
    stale.assert_says(0, "objects without counters were linked (other.o)");
    let build = "cc --target=wasm32 -c other.c 2> /dev/null; cc repeat.c";
    sandbox
        .try_run(&format!("llheat run --build '{build}' -- ./a.out"))
        .assert_says(0, "sources were compiled without counters (other.c)");
}

#[test]
fn a_failed_build_keeps_the_last_recording_and_a_failed_run_prints_its_table() {
    let failing = "int main(void) { for (int i = 0;; i++) if (i == 2) return 7; }";
    let sandbox = Sandbox::new(&[("failing.c", failing), ("wrong.c", "int main(void) { ? }")]);
    let failed = sandbox.try_run("llheat run failing.c");
    failed.assert_says(1, "failing failed (exit status: 7)");
    assert!(failed.stdout.contains("failing.c:1"));
    sandbox.try_run("llheat run wrong.c").assert_says(1, "wrong.c:1:18: error");
    sandbox
        .try_run("llheat run --build 'exit 4' -- true")
        .assert_says(1, "the build `exit 4` failed");
    assert_eq!(sandbox.brief("llheat loops", FIELDS), ["failing 1 3"]);
    assert_eq!(sandbox.try_run("llheat run").status, 2);
}

#[test]
fn ctrl_c_ends_the_program_and_prints_the_table() {
    let source = "#include <signal.h>\n#include <unistd.h>
        int main(void) { signal(SIGINT, SIG_DFL); for (int i = 0;; i++) if (i == 41) kill(getppid(), SIGINT), raise(SIGINT); }";
    let outcome = Sandbox::new(&[("stop.c", source)]).try_run("llheat run stop.c --format json");
    assert_eq!(crate::sandbox::brief(&outcome.rows(), "iterations quality"), ["42 lower-bound"]);
}

#[test]
fn a_run_takes_no_counts_from_one_that_is_still_going() {
    let first =
        "./a.out 1; llheat run --build true --format json -- ./a.out 20 > inner; ./a.out 300";
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT)]);
    sandbox.run(&format!("llheat run --build 'cc repeat.c' -- sh -c '{first}'"));
    assert_eq!(crate::sandbox::brief(&sandbox.run("cat inner").rows(), FIELDS), ["a.out 1 20"]);
    assert_eq!(sandbox.brief("llheat loops", FIELDS), ["a.out 2 301"]);
}

#[test]
fn runs_that_overlap_keep_apart_without_the_environment() {
    let sandbox = Sandbox::new(&[
        ("repeat.c", REPEAT),
        (
            "one",
            "echo > started; read _ < go; env -i ./a.out 1; echo > ran; read _ < ended; env -i ./a.out 20",
        ),
        ("two", "echo > go; read _ < ran; env -i ./a.out 300"),
    ]);
    sandbox.run(
        "mkfifo started go ran ended; llheat run --build 'cc repeat.c' --out first -- sh one &
         read _ < started; llheat run --build true --out second -- sh two; echo > ended; wait",
    );
    assert_eq!(sandbox.brief("llheat loops first", FIELDS), ["a.out 2 21"]);
    assert_eq!(sandbox.brief("llheat loops second", FIELDS), ["a.out 1 300"]);
}

#[test]
fn assembly_is_no_stale_object_but_an_archive_can_be() {
    let sandbox = Sandbox::new(&[
        ("repeat.c", REPEAT),
        ("other.c", "int other;"),
        ("fast.S", ".section .note.GNU-stack,\"\",@progbits\n.text\nfast: ret\n"),
    ]);
    let assembled = sandbox
        .run("llheat run --build 'cc -g -c fast.S; cc repeat.c fast.o' -- sh -c './a.out 3'");
    assert!(!assembled.stderr.contains("warning"), "{assembled:#?}");
    assembled.assert_says(0, "running `sh -c './a.out 3'`");
    sandbox
        .run("gcc -c other.c; ar rc old.a other.o; llheat run --build 'cc repeat.c old.a' -- ./a.out")
        .assert_says(0, "objects without counters were linked (old.a)");
    sandbox
        .run("clang-22 -fno-ident -c other.c; llheat run --build 'cc repeat.c other.o' -- ./a.out")
        .assert_says(0, "objects without counters were linked (other.o)");
}

/// As CMake and configure remember them.
#[test]
fn remembered_stand_ins_serve_the_run_that_calls_them() {
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT)]);
    let build = |from: &str| {
        format!("--build 'CCACHE_DIR=$PWD/cache ccache $(cat {from}) -c repeat.c; cc repeat.o'")
    };
    sandbox.run("llheat run --build 'echo $CC > counting; cc repeat.c' -- ./a.out");
    sandbox.run("llheat passes --build 'echo $CC > timing; cc -c repeat.c'");
    let timed = format!("llheat passes {} --by file", build("counting"));
    assert_eq!(sandbox.brief(&timed, "name"), ["repeat.c"]);
    assert!(!sandbox.run("nm repeat.o").stdout.contains("llheat"));

    // The cache has the plain object when the counted one is asked for.
    sandbox.run("CCACHE_DIR=$PWD/cache ccache $(cat timing) -c repeat.c");
    sandbox.run(&format!("llheat run {} -- ./a.out 7", build("timing")));
    assert_eq!(sandbox.brief("llheat loops", FIELDS), ["a.out 1 7"]);
}

#[test]
fn what_is_no_source_gets_advice() {
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT), ("main.rs", "fn main() {}")]);
    sandbox
        .try_run("gcc repeat.c; llheat run ./a.out")
        .assert_says(1, "has to build what it counts");
    sandbox.try_run("llheat run main.rs").assert_says(1, "llheat cargo run");
    assert!(!sandbox.path("llheat-out").exists());
}
