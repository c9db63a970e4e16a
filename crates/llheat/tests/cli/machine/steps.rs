//! The short cuts by which a file gets its counters must give what the long way gives.

use super::KERNELS;
use crate::sandbox::Sandbox;

/// A clang that notes each start of its driver in `asked`.
const NOTING: &str =
    "#!/bin/sh\necho \"$*\" >> \"$(dirname \"$0\")/asked\"\nexec clang-22 \"$@\"\n";

#[test]
fn one_step_gives_the_loops_of_two() {
    let sandbox = Sandbox::new(&[("k.c", KERNELS)]);
    for clang in ["clang-19", "clang-22"] {
        // Any flag for printing IR rules out the dump.
        let [one, two] = ["", "-mllvm -print-module-scope"].map(|more| {
            sandbox.rows(&format!(
                "llheat --clang {clang} run --machine k.c --cflags '-O3 -mavx2 {more}'"
            ))
        });
        assert!(one.iter().any(|row| row["vector_width"] == 8), "{one:?}");
        assert_eq!(one, two);
    }
}

#[test]
fn a_file_starts_clang_once_after_its_driver_and_warns_as_that_would() {
    let source = "void g(char *); __attribute__((warning(\"no\"))) void h(void);
        void f(void) { char large[999]; int unused; g(large); h(); }";
    let sandbox = Sandbox::new(&[("a.c", source)]);
    let flags = "-O2 -Wall -Wframe-larger-than=99 -c a.c";
    let counted = sandbox.run(&format!(
        "LLHEAT_COUNT=machine LD_DEBUG=files LD_DEBUG_OUTPUT=loaded llheat cc {flags}"
    ));
    assert_eq!(counted.stderr.matches("warning: ").count(), 3, "{counted:?}");
    assert_eq!(counted, sandbox.run(&format!("clang-22 {flags}")));
    assert_eq!(sandbox.run("grep -l libclang-cpp loaded.*").stdout.lines().count(), 2);
}

#[test]
fn files_that_are_compiled_alike_share_the_drivers_answer_but_no_name() {
    let function =
        |name| format!("int {name}(int n) {{ int s = 0; while (n--) s += N ^ n; return s; }}");
    let main = "int first(int), second(int), third(int);
        int main(int n, char **v) { return first(n) + second(n) + third(n) != 1 + 1 + 2; }";
    let sandbox = Sandbox::new(&[("clang", NOTING), ("main.c", main)]);
    for name in ["first", "second", "third"] {
        sandbox.write(&format!("{name}.c"), &function(name));
    }
    // How often the driver was asked about the three.
    let asked = |flags: &str| {
        let makefile = format!(
            "app: first.o second.o third.o; $(CC) main.c $^ -o $@\nN = 1\nthird.o: N = 2\n\
             %.o: %.c; $(CC) -O1 -DN=$(N) {flags} -c $< -o $@\n"
        );
        sandbox.write("Makefile", &makefile);
        let script = "rm -f asked *.o *.d *.dwo; chmod +x clang
            llheat --clang ./clang run --machine --build make -- ./app >&2; llheat functions";
        let expected = ["first first.c", "main main.c", "second second.c", "third third.c"];
        assert_eq!(sandbox.brief(script, "function file"), expected);
        sandbox.read("asked").lines().filter(|it| it.contains("-### -O1")).count()
    };
    assert_eq!(asked("-MD -MT $@ -MF $*.d"), 2);
    assert_eq!(sandbox.read("second.d"), "second.o: second.c\n");
    assert_eq!(asked("-MMD"), 3);
    assert_eq!(sandbox.read("second.d"), "second.o: second.c\n");
    assert_eq!(asked("-g -gsplit-dwarf"), 3);
    assert!(sandbox.path("second.dwo").exists());
    assert_eq!(asked("-include stddef.h"), 3);
    let hip = "for n in first second; do $CXX -x hip --offload-host-only -nogpulib -nogpuinc -DN=1 -c $n.c -o $n.o; done
        echo 'int main() {}' > empty.cpp; $CXX empty.cpp first.o second.o -o app";
    sandbox.write("hip.sh", hip);
    sandbox.run("llheat run --build 'sh -e hip.sh' -- ./app");
}

#[test]
fn pipes_stay_pipes_and_are_read_once() {
    let sandbox = Sandbox::new(&[("a.c", "int f(void) { return 1; }")]);
    let cc = "LLHEAT_COUNT=machine llheat cc -O2 -c";
    let script =
        format!("ln -s /proc/self/fd/1 out; {cc} a.c -o out | cat > a.o; test -L out; nm a.o");
    assert!(sandbox.run(&script).stdout.contains("T f"));
    let script = format!("echo 'int f(void) {{ return oops; }}' | {cc} -x c /dev/fd/0 -o b.o");
    sandbox.try_run(&script).assert_says(1, "undeclared identifier");
}

#[test]
fn the_linker_can_wrap_a_tail_call_within_a_file() {
    let callee =
        "__attribute__((noinline, visibility(\"hidden\"))) int inner(int n) { return n + 1; }
        int outer(int n) { return inner(n * 2); }
        __attribute__((minsize)) int maybe(int n) { return n > 0 ? inner(n) : 7; }";
    let main = "int outer(int), maybe(int); int __wrap_inner(int n) { return 0; }
        int main(int n, char **v) { return outer(n) + maybe(n); }";
    let sandbox = Sandbox::new(&[("a.c", callee), ("main.c", main)]);
    for compiler in ["clang-22", "LLHEAT_COUNT=machine llheat cc"] {
        sandbox.run(&format!("{compiler} -O2 a.c main.c -fuse-ld=lld -Wl,--wrap=inner; ./a.out"));
    }
}
