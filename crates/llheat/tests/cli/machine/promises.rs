//! What holds for source counts must hold for machine counts.

use crate::sandbox::{Sandbox, brief, check_all};

/// At -O1 its loop stays one scalar loop.
const WORK: &str = "volatile int sink;\n__attribute__((noinline)) void work(int n) { for (int i = 0; i < n; i++) sink++; }\n";
const HEADERS: &str = "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <pthread.h>\n#include <sched.h>\n#include <setjmp.h>\n#include <signal.h>
#include <stdlib.h>\n#include <sys/prctl.h>\n#include <sys/wait.h>\n#include <unistd.h>\n";
const COUNTS: &str = "entries header_count min max quality";
const CC: &str = "export LLHEAT_COUNT=machine; cc() { llheat cc -w -O1 \"$@\"; };";

#[test]
fn counts_survive_what_a_program_does() {
    let programs = vec![
        ("void *run(void *p) { work(3000000); return 0; } int main(void) { pthread_t t[4]; for (int k = 0; k < 3; k++) {
            for (int i = 0; i < 4; i++) pthread_create(t + i, 0, run, 0); run(0); for (int i = 0; i < 4; i++) pthread_join(t[i], 0); } }",
            "15 45000000 3000000 3000000 exact"),
        ("int main(void) { work(5); if (!fork()) work(20), _exit(0); wait(0); work(7); exit(0); }", "3 32 5 20 exact"),
        ("int main(void) { work(5); if (!vfork()) execl(\"/bin/true\", \"true\", 0); wait(0); execl(\"/absent\", \"\", 0); work(6); execl(\"/bin/true\", \"true\", 0); }", "2 11 5 6 exact"),
        ("char stack[65536]; int child(void *p) { work(9000000); return 0; } int main(void) { clone(child, stack + 65536, SIGCHLD, 0); child(0); wait(0); }",
            "2 18000000 9000000 9000000 exact"),
        ("int main(void) { work(5); work(40); raise(SIGKILL); }", "2 45 5 40 lower-bound"),
        ("static int one(void) { return 0; } void *pick(void) { return one; } int chosen(void) __attribute__((ifunc(\"pick\"))); int main(void) { work(2); return chosen(); }", "1 2 2 2 exact"),
    ];
    let runs = programs.into_iter().flat_map(|program| {
        ["", "-fPIC", "-static -fPIC", "-fno-pic -no-pie"].map(|flags| (program, flags))
    });
    check_all(runs.collect(), |((main, expected), flags)| {
        let sandbox = Sandbox::new(&[("a.c", &format!("{HEADERS}{WORK}{main}"))]);
        let rows = sandbox.brief(
            &format!("{CC} cc {flags} a.c; ./a.out || test $? = 137; llheat loops --function work"),
            COUNTS,
        );
        (rows == [expected]).then_some(()).ok_or(format!("{flags} {main}: {rows:?}"))
    });
}

#[test]
fn a_loop_with_calls_has_its_trips_under_recursion_and_jumps() {
    let source = "jmp_buf out; volatile int sink, limit = 3;
        __attribute__((noinline)) void walk(int depth) { for (int i = 0; i < limit + depth; i++) { sink++; if (depth) walk(depth - 1); } }
        __attribute__((noinline)) void step(int i) { if (i == 6) longjmp(out, 1); if (i == 30) exit(0); }
        __attribute__((noinline)) void leave(int from, int to) { for (int i = from; i < to; i++) step(i); }
        int main(void) { walk(2); if (!setjmp(out)) leave(0, 10); leave(0, 4); leave(10, 28); leave(29, 40); }";
    let sandbox = Sandbox::new(&[("a.c", &format!("{HEADERS}{source}"))]);
    // The second run takes over a file in which a loop is still open.
    let rows = sandbox.brief(
        &format!("{CC} cc a.c; ./a.out; ./a.out; llheat loops"),
        "function entries header_count unfinished histogram quality",
    );
    assert_eq!(rows, ["leave 8 62 4 4:2,17:2 exact", "walk 52 170 0 3:40,4:10,5:2 exact"]);
}

#[test]
fn libraries_count_on_threads_that_began_before_them() {
    let host = "static pthread_barrier_t step; static void (*work[3])(int);
        static void *run(void *p) { for (int k = 0; k < 5; k++) { pthread_barrier_wait(&step); for (int i = 0; i < 3; i++) work[i](400000); pthread_barrier_wait(&step); } return 0; }
        int main(void) { pthread_t t[2]; void *open[3]; char name[] = \"./0.so\"; pthread_barrier_init(&step, 0, 3);
          for (int i = 0; i < 2; i++) pthread_create(t + i, 0, run, 0);
          for (int k = 0; k < 5; k++) {
            for (int i = 0; i < 3; i++) name[2] = '0' + (i + k) % 3, work[i] = dlsym(open[i] = dlopen(name, RTLD_NOW), \"work\");
            pthread_barrier_wait(&step), pthread_barrier_wait(&step);
            for (int i = 0; i < 3; i++) dlclose(open[i]); }
          for (int i = 0; i < 2; i++) pthread_join(t[i], 0); }";
    let sandbox = Sandbox::new(&[("work.c", WORK), ("host.c", &format!("{HEADERS}{host}"))]);
    sandbox.run(&format!("{CC} cc -fPIC -shared work.c -o 0.so; cp 0.so 1.so; cp 0.so 2.so; cc host.c -o counted; cc -no-pie host.c -o fixed; clang-22 host.c -o plain"));
    for (at, host) in
        ["./counted", "./fixed", "./plain", "setarch -R ./counted"].into_iter().enumerate()
    {
        let rows = sandbox.brief(
            &format!("export LLHEAT_OUT=out{at}; {host}; llheat loops --function work"),
            "entries header_count quality",
        );
        assert_eq!(rows, ["30 12000000 exact"], "{host}");
    }
}

#[test]
fn a_cmake_project_builds_with_archives_and_lto() {
    let project = "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_library(work STATIC work.c)\nadd_executable(app main.c)\ntarget_link_libraries(app work)\nenable_testing()\nadd_test(NAME app COMMAND app)\n";
    check_all(
        vec![
            "-O1 -g",
            "-O1 -flto=thin -fuse-ld=lld",
            "-O1 -flto -fuse-ld=lld",
            "-O1 -save-temps",
            "-O1 -fno-integrated-as -gdwarf-4",
        ],
        |flags| {
            let main = "void work(int); int main(int argc, char **argv) { work(50 * argc); }";
            let sandbox =
                Sandbox::new(&[("CMakeLists.txt", project), ("work.c", WORK), ("main.c", main)]);
            let build = format!(
                "CFLAGS=\"-Qunused-arguments {flags}\" cmake -B build -G Ninja -DCMAKE_AR=$(command -v llvm-ar-22) && ninja -C build"
            );
            let outcome = sandbox.run(&format!(
                "llheat run --machine --format json --build '{build}' -- ctest --test-dir build"
            ));
            let rows = brief(&outcome.rows(), "file line iterations quality");
            (rows == ["work.c 2 50 exact"] && outcome.json()["warnings"] == serde_json::json!([]))
                .then_some(())
                .ok_or(format!("{flags}: {rows:?} {}", outcome.stderr))
        },
    );
}

#[test]
fn what_cannot_be_counted_is_named_and_still_runs() {
    let source = r#"__attribute__((naked)) int seven(void) { __asm__("movl $7, %eax; ret"); }
        __attribute__((noinline)) int spin(int n) { __asm__ volatile("1: decl %0; jnz 1b" : "+r"(n)); return n; }
        int main(void) { return seven() + spin(5) - 7; }"#;
    let sandbox = Sandbox::new(&[("a.c", source)]);
    sandbox.run("llheat run --machine a.c").assert_says(0, "seven is not counted");
    assert_eq!(
        sandbox.brief("llheat functions", "function quality_reason"),
        ["main null", "spin inline-assembly"]
    );
    sandbox
        .run(&format!("{CC} cc -fpatchable-function-entry=5 -c a.c"))
        .assert_says(0, "cannot go with -fpatchable");
}

#[test]
fn the_object_has_debug_information_only_if_asked_and_diagnostics_are_clangs() {
    let sandbox =
        Sandbox::new(&[("a.c", WORK), ("b.c", "int f(void) { int unused; __asm__(\"absent\"); }")]);
    let sections = |flags| sandbox.run(&format!("{CC} cc {flags} -c a.c; readelf -SW a.o")).stdout;
    assert!(
        !sections("").contains(".debug_")
            && sections("-g").contains(".debug_info")
            && sections("-masm=intel").contains("llheat_counters")
    );
    assert_eq!(
        sandbox.try_run("LLHEAT_COUNT=machine llheat cc -Wall -c b.c"),
        sandbox.try_run("clang-22 -Wall -c b.c")
    );
}

#[test]
fn a_stack_can_be_unwound_from_every_counter() {
    let source = r#"#include <execinfo.h>
        #include <sys/time.h>
        static volatile int ticks, cut, sink; static void *start;
        static void on_tick(int number) { void *frames[64]; int count = backtrace(frames, 64), found = 0;
          while (count--) found |= frames[count] == start; cut += !found; ticks++; }
        __attribute__((noinline)) int leaf(volatile int *p, int n) { int i = 0; for (; i < n; i++) { if (p[i & 1] < i) return -1; if (p[i & 1] > 50 + i) break; } return i; }
        __attribute__((noinline)) void nest(int depth) { for (int i = 0; i < 3 + sink; i++) depth ? nest(depth - 1) : (void)leaf((int[]){30, 40}, 18 + i); }
        __attribute__((noinline)) void spin(void) { start = __builtin_return_address(0); struct itimerval often = {{0, 100}, {0, 100}}, never = {};
          setitimer(ITIMER_REAL, &often, 0); while (ticks < 3000) nest(2); setitimer(ITIMER_REAL, &never, 0); }
        int main(void) { void *first; backtrace(&first, 1); signal(SIGALRM, on_tick); spin(); return cut > 0; }"#;
    Sandbox::new(&[("a.c", &format!("{HEADERS}{source}"))]).run(&format!("{CC} cc a.c; ./a.out"));
}
