//! Each row is one loop with the right count, or else it is not exact.

use crate::sandbox::Sandbox;

const COUNTS: &str = "entries iterations quality";
const WORK: &str = "volatile int sink;\nvoid work(int n) { for (int i = 0; i < n; i++) sink++; }\n";

#[test]
fn two_libraries_may_each_hide_a_function_of_one_name() {
    let plugin = |trips| {
        format!(
            "static volatile int sink; struct Plugin {{ void run() {{ for (int i = 0; i < {trips}; i++) sink = i; }} }};
             extern \"C\" __attribute__((visibility(\"default\"))) void entry() {{ Plugin().run(); }}"
        )
    };
    let host = "#include <dlfcn.h>\nint main(int n, char **names) { while (--n) ((void (*)(void))dlsym(dlopen(names[n], RTLD_NOW), \"entry\"))(); }";
    let sandbox =
        Sandbox::new(&[("a/p.cpp", &plugin(3)), ("b/p.cpp", &plugin(70)), ("host.c", host)]);
    let script = "for p in a b; do llheat c++ -fPIC -shared -fvisibility=hidden $p/p.cpp -o $p.so; done; llheat run host.c --function run";
    assert_eq!(sandbox.run(&format!("{script} --format json -- ./a.so ./b.so")).rows().len(), 2);
    assert_eq!(sandbox.brief("llheat loops --function run", COUNTS), ["1 3 exact", "1 70 exact"]);
    assert_eq!(
        sandbox.brief("llheat functions --function run", "entries max_count"),
        ["1 4", "1 71"]
    );
}

#[test]
fn the_loops_of_a_macro_stay_apart_across_instances() {
    let source = "volatile int sink;
        #define EACH(n) for (int i = 0; i < n; i++) sink = i;
        #define BOTH if constexpr (N > 1) { EACH(3) } EACH(50)
        template <int N> void f() { BOTH }
        int main() { f<1>(); f<2>(); }";
    assert_eq!(
        Sandbox::new(&[("a.cpp", source)]).brief("llheat run a.cpp --group-templates", COUNTS),
        ["1 3 exact", "2 100 exact"]
    );
}

#[test]
fn a_condition_that_throws_begins_no_iteration() {
    let source = "void check(int i) { if (i == 2) throw 1; }\nint main() { int n = 0; try { while ((check(n), true)) n++; } catch (...) {} }";
    let sandbox = Sandbox::new(&[("a.cpp", source)]);
    for level in ["-O0", "-O2"] {
        assert_eq!(
            sandbox.brief(&format!("llheat run --cflags {level} a.cpp"), COUNTS),
            ["1 2 exact"]
        );
    }
}

#[test]
fn the_users_own_counters_change_no_count() {
    let source = "volatile int sink;
        static void copy(int n) { int rounds = (n + 3) / 4; switch (n % 4) { case 0: do { sink++; case 3: sink++; case 2: sink++; case 1: sink++; } while (--rounds > 0); } }
        int main(void) { copy(8); copy(7); do sink--; while (sink > 9); while (sink) if (sink-- == 3) break; }";
    let sandbox = Sandbox::new(&[("a.c", source)]);
    for flags in [
        "",
        "-fprofile-instr-generate",
        "-fprofile-instr-generate -fcoverage-mapping -O0",
        "-fprofile-generate",
        "--coverage",
    ] {
        let rows = sandbox.brief(&format!("llheat run --cflags '-w {flags}' a.c"), COUNTS);
        assert_eq!(rows, ["1 6 exact", "1 7 exact", "2 3 exact"], "{flags}");
    }
}

#[test]
fn prefix_maps_are_undone() {
    let header = "static inline int sum(int n) { int s = 0;\n  for (int i = 0; i < n; i++) s += i;\n  return s; }\n";
    let build = "mkdir -p x/a x/b; top=$PWD; for unit in a b; do (cd x/$unit; $CC -O2 -I$top/inc $MAP -c $top/$unit.c); done; $CC x/*/*.o";
    let sandbox = Sandbox::new(&[
        ("inc/h.h", header),
        ("a.c", "#include \"h.h\"\nint b(void); int main(void) { return sum(100) + b() < 0; }"),
        ("b.c", "#include \"h.h\"\nint b(void) { return sum(10); }"),
        ("build.sh", build),
    ]);
    for map in [
        "-ffile-prefix-map=$PWD=.",
        "-g -ffile-prefix-map=$PWD=.",
        "-g -fdebug-prefix-map=$PWD=/elsewhere",
    ] {
        sandbox.run(&format!("MAP=\"{map}\" llheat run --build 'sh build.sh' -- ./a.out"));
        assert_eq!(
            sandbox.brief("llheat loops", "file line entries iterations"),
            ["h.h 2 2 110"],
            "{map}"
        );
        assert!(
            sandbox.run("llheat blocks --source --function sum").stdout.contains("s += i"),
            "{map}"
        );
    }
}

#[test]
fn an_inline_function_may_lose_to_a_copy_without_counters() {
    let header = "extern volatile int sink; inline void f(int n) { for (int i = 0; i < n; i++) sink = i; }\n";
    let sandbox = Sandbox::new(&[
        ("plain.cpp", &format!("{header}volatile int sink; void (*volatile kept)(int) = f;")),
        (
            "main.cpp",
            &format!(
                "{header}void (*volatile pointer)(int) = f; int main() {{ f(10); pointer(100); }}"
            ),
        ),
    ]);
    let rows = |inputs| {
        sandbox.brief(&format!("rm -rf llheat-out; clang++-22 -O2 -c plain.cpp; llheat c++ -O2 {inputs}; ./a.out; llheat loops"), "iterations quality quality_reason")
    };
    assert_eq!(rows("plain.o main.cpp"), ["10 lower-bound uncounted-copy"]);
    assert_eq!(rows("main.cpp plain.o"), ["110 exact null"]);
}

#[test]
fn a_library_without_counters_may_move_fibers() {
    let library = "#include <ucontext.h>\nstatic ucontext_t fiber, home[2]; static char stack[1 << 16];
        void start(void (*f)(void)) { getcontext(&fiber); fiber.uc_stack.ss_sp = stack; fiber.uc_stack.ss_size = sizeof stack;
          fiber.uc_link = home + 1; makecontext(&fiber, f, 0); swapcontext(home, &fiber); }
        void yield(void) { swapcontext(&fiber, home); } void resume(void) { swapcontext(home + 1, &fiber); }";
    let main = "#include <pthread.h>\nvoid start(void (*)(void)), yield(void), resume(void); volatile int sink;
        static void body(void) { yield(); for (int i = 0; i < 100; i++) sink++; }
        static void *other(void *p) { resume(); return 0; }
        int main(void) { pthread_t t; start(body); pthread_create(&t, 0, other, 0); pthread_join(t, 0); }";
    let script = "clang-22 -shared -fPIC fibers.c -o libfibers.so; llheat cc -O2 main.c -L. -lfibers; LD_LIBRARY_PATH=. ./a.out; llheat loops";
    assert_eq!(
        Sandbox::new(&[("fibers.c", library), ("main.c", main)])
            .brief(script, "iterations quality_reason"),
        ["100 fibers"]
    );
}

#[test]
fn a_handler_that_runs_the_code_it_interrupts_is_noticed() {
    let main = "#include <signal.h>\nvoid work(int); static void on_alarm(int number) { work(5); }
        int main(int argc, char **argv) { signal(SIGALRM, on_alarm); if (argc > 1) raise(SIGALRM); work(10); }";
    let sandbox = Sandbox::new(&[("work.c", WORK), ("main.c", main)]);
    for (level, argument, expected) in
        [("-O0", "x", "15 signal-handler"), ("-O0", "", "10 null"), ("-O2", "x", "15 null")]
    {
        let script =
            format!("llheat run --cflags {level} main.c work.c -- {argument} >&2; llheat loops");
        assert_eq!(sandbox.brief(&script, "iterations quality_reason"), [expected]);
    }
}

#[test]
fn a_thread_that_idles_at_exit_brings_no_warning_about_loops() {
    let main = "#include <pthread.h>\n#include <unistd.h>\nvoid work(int); static pthread_barrier_t done;
        static void *pool(void *p) { work(7); pthread_barrier_wait(&done); pause(); return 0; }
        int main(void) { pthread_t t; pthread_barrier_init(&done, 0, 2); pthread_create(&t, 0, pool, 0); pthread_barrier_wait(&done); }";
    let outcome = Sandbox::new(&[("work.c", WORK), ("main.c", main)])
        .run("llheat run main.c work.c --format json");
    assert_eq!(
        (crate::sandbox::brief(&outcome.rows(), COUNTS), &*outcome.stderr),
        (vec!["1 7 exact".into()], "")
    );
}

#[test]
fn a_kill_leaves_no_accessor_exact() {
    let source = "#include <unistd.h>\nstatic int twice(int x) { return 2 * x; } int least(int a, int b) { if (a < b) return a; return b; }
        int all[999]; int main(int argc, char **argv) { ualarm(50000, 0);
          for (unsigned long i = 0; i < -argc; i++) all[i % 999] += least(twice(i), all[i % 7]); }";
    let outcome = Sandbox::new(&[("a.c", source)])
        .try_run("llheat run a.c >&2 || llheat functions --format json");
    assert_eq!(
        crate::sandbox::brief(&outcome.rows(), "function quality_reason"),
        ["least killed", "main killed", "twice killed"]
    );
}
