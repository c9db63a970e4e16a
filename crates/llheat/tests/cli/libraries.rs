//! Shared libraries, and code that is compiled more than once.

use crate::sandbox::Sandbox;

const LIBRARY: &str = "#include <unistd.h>
volatile int sink;
void work(int n) { while (n--) sink++; }
void leave(void) { _exit(0); }
";

const HOST: &str = "#include <dlfcn.h>
int main(void) {
  for (int i = 0; i < 50; i++) {
    void *library = dlopen(\"./libwork.so\", RTLD_NOW | RTLD_LOCAL);
    ((void (*)(int))dlsym(library, \"work\"))(4);
    dlclose(library);
  }
}
";

#[test]
fn a_shared_library_counts_for_each_program_that_loads_it() {
    let user = "#include <unistd.h>\nvoid work(int), leave(void);
        int main(void) { fork() ? wait(0) : 0; for (int i = 0;; i++) i < 2 ? work(N) : leave(); }";
    let sandbox = Sandbox::new(&[
        ("work.c", LIBRARY),
        ("user.c", user),
        ("map", "{ global: work; leave; local: *; };"),
    ]);
    sandbox.run(
        "llheat cc -O2 -shared -fPIC work.c -Wl,--no-undefined,--version-script=map -o libwork.so
         for n in 3 8; do llheat cc -include sys/wait.h -DN=$n user.c ./libwork.so -o user$n; ./user$n; done",
    );
    let rows = sandbox.brief("llheat loops", "program function entries iterations quality");
    assert_eq!(
        rows,
        [
            "user3 main 2 6 exact",
            "user3 work 4 12 exact",
            "user8 main 2 6 exact",
            "user8 work 4 32 exact"
        ]
    );
}

#[test]
fn a_plugin_counts_however_often_it_is_loaded() {
    let sandbox = Sandbox::new(&[("work.c", LIBRARY), ("host.c", HOST)]);
    sandbox.run(
        "llheat cc -O2 -shared -fPIC work.c -o libwork.so
         llheat cc host.c -o counted; ./counted; test $(ls llheat-out/counts | wc -l) = 2
         clang-22 host.c -o plain; ./plain",
    );
    let fields = "program function entries iterations quality";
    let rows = sandbox.brief("llheat loops", fields);
    assert_eq!(
        rows,
        ["counted main 1 50 exact", "counted work 50 200 exact", "plain work 50 200 exact"]
    );

    sandbox.run(
        "sed -i 's/n--/n-- > 1/' work.c; llheat cc -O2 -shared -fPIC work.c -o libwork.so; ./plain",
    );
    assert_eq!(sandbox.brief("llheat loops --program plain", fields), ["plain work 50 150 exact"]);
}

#[test]
fn copies_of_an_inline_function_are_summed_and_statics_are_not() {
    let header = "extern volatile int sink;
        inline void shared(int n) { for (int i = 0; i < n; i++) { int local = i; sink = local; } }
        static inline void each(int n) { while (n--) sink = n; }";
    let unit = |name, n| {
        format!(
            "#include \"../both.h\"\nstatic void own() {{ for (int i = 0; i < {n}; i++) sink = i; }}\nvoid {name}() {{ own(), shared({n}), each({n}); }}"
        )
    };
    let main = "volatile int sink; void x(), y(); int main() { x(), y(); }";
    let sandbox = Sandbox::new(&[
        ("both.h", header),
        ("x/u.cpp", &unit("x", 3)),
        ("y/u.cpp", &unit("y", 5)),
        ("main.cpp", main),
    ]);
    for (x, y) in [("-O0", "-O0"), ("-O2", "-O2"), ("-O2", "-O0")] {
        sandbox.run(&format!("rm -rf llheat-out; llheat c++ {x} -c x/u.cpp -o x.o; llheat c++ {y} y/u.cpp main.cpp x.o; ./a.out"));
        let rows = sandbox.brief("llheat loops", "function entries iterations min max");
        assert_eq!(
            rows,
            ["each(int) 2 8 3 5", "own() 1 3 3 3", "own() 1 5 5 5", "shared(int) 2 8 3 5"]
        );
        assert_eq!(
            sandbox.brief("llheat functions --function shared", "entries max_count"),
            ["2 10"]
        );
    }
    let table = sandbox.run("llheat loops").stdout;
    assert!(table.contains(" x/u.cpp:2 ") && table.contains(" y/u.cpp:2 "), "{table}");
}

#[test]
fn a_c99_inline_function_and_a_const_one_keep_every_call() {
    let header =
        "inline int twice(int n) { int sum = 0; for (int i = 0; i < 2; i++) sum += n; return sum; }
        __attribute__((const)) int bits(int n);";
    let home = "#include \"h.h\"\nextern int twice(int);\nint bits(int n) { int c = twice(0); while (n) n >>= 1, c++; return c; }";
    let main = "#include \"h.h\"\nint main(void) { bits(7); return bits(7) + bits(7) - twice(3); }";
    let sandbox = Sandbox::new(&[("h.h", header), ("home.c", home), ("main.c", main)]);
    for version in [14, 22] {
        let rows = sandbox.brief(
            &format!("llheat run --clang clang-{version} --cflags -w main.c home.c"),
            "function entries iterations",
        );
        assert_eq!(rows, ["bits 3 9", "twice 4 8"]);
    }
}

#[test]
fn one_object_in_an_executable_and_in_its_library_has_one_row_for_each_loop() {
    let common = "volatile int sink;\nstatic void spin(int n) { while (n--) sink++; }\nvoid common(int n) { spin(n); }";
    let library = "void common(int); __attribute__((visibility(\"default\"))) void library(void) { common(3); }";
    let main = "void common(int), library(void); int main(void) { common(5), library(); }";
    let sandbox = Sandbox::new(&[("common.c", common), ("library.c", library), ("main.c", main)]);
    sandbox.run(
        "llheat cc -fPIC -fvisibility=hidden -c common.c library.c
         llheat cc -shared library.o common.o -o lib.so; llheat cc main.c common.o ./lib.so; ./a.out",
    );
    assert_eq!(sandbox.brief("llheat loops", "function entries iterations"), ["spin 2 8"]);
}
