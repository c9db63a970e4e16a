//! `llheat record`.

use super::*;

#[test]
fn stacks_are_whole_where_perfs_default_cuts_them() {
    let source = "__attribute__((noinline)) void deep(int n) {
        volatile char room[1000];
        if (n) deep(n - 1); else for (volatile long i = 0; i < 50000000; i++);
        room[n] = 0;
    }
    int main(void) { deep(30); return 3; }";
    let sandbox = Sandbox::new(&[("deep.c", source)]);
    sandbox.run("clang-22 -O1 deep.c -o deep");
    sandbox
        .try_run("HOME=$PWD llheat record -- ./deep")
        .assert_says(1, "./deep failed (exit status: 3)");
    // Its names are now in the build-id cache alone.
    let rows = sandbox.rows("rm deep; clang-22 -O0 deep.c -o deep; HOME=$PWD llheat tree");
    assert!(total(&rows, "main;deep") > 0.5 && total(&rows, "[unknown callers];deep") == 0.0);
    sandbox.try_run(&format!("{RECORD} --call-graph dwarf ./deep"));
    let cut = sandbox.run("llheat tree --format json");
    cut.assert_says(0, "of the stacks are cut");
    cut.assert_says(0, "`llheat record` keeps 64 KB");
    assert!(number(&cut.json()["cut"]) > 0.5 && total(&cut.rows(), "[unknown callers];deep") > 0.5);
}

#[test]
fn what_stands_in_the_way_is_explained() {
    let refusing = "#!/bin/sh
[ \"$2\" = -h ] && exec echo --call-graph
echo 'Access to performance monitoring is limited. Consider adjusting perf_event_paranoid' >&2; exit 255";
    let sandbox = Sandbox::new(&[("refusing", refusing)]);
    sandbox.try_run("llheat record --perf ./none -- true").assert_says(1, "linux-perf");
    let outcome =
        sandbox.try_run("chmod +x refusing; llheat record --perf ./refusing -- touch ran");
    outcome.assert_says(1, "sysctl kernel.perf_event_paranoid");
    assert!(!sandbox.path("ran").exists());
    sandbox.try_run("llheat record -- ./none").assert_says(1, "cannot run ./none");
    sandbox.try_run("llheat record -e zebra -- true").assert_says(1, "perf list");
}

#[test]
fn a_stack_beyond_the_kernels_limit_is_not_blamed_on_the_settings() {
    let source = "__attribute__((noinline)) void deep(void) {
        volatile char room[100000];
        for (volatile long i = 0; i < 30000000; i++) room[i % 100000] = 0;
    }
    int main(void) { deep(); }";
    let sandbox = Sandbox::new(&[("deep.c", source)]);
    sandbox.run(&format!("clang-22 deep.c -o deep; {RECORD} --call-graph dwarf,65528 ./deep"));
    sandbox.run("llheat tree").assert_says(0, "the most that the kernel copies");
}
