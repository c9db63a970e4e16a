//! Calling conventions, LTO's inputs, and loops whose passes are not all whole.

use crate::sandbox::Sandbox;

#[test]
fn unusual_conventions_keep_their_registers() {
    let source = r#"volatile int sink;
        __attribute__((preserve_none, noinline)) long sum(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l) {
          sink++; return a + b + c + d + e + f + g + h + i + j + k + l; }
        __attribute__((no_caller_saved_registers, noinline, target("general-regs-only"))) void keep(int n) { for (int i = 0; i < n; i++) sink++; }
        int main(int c, char **v) {
          register long held __asm__("r11") = 77;
          __asm__ volatile("" : "+r"(held)); keep(3 * c); __asm__ volatile("" : "+r"(held));
          return held != 77 || sum(c, c, c, c, c, c, c, c, c, c, c, c) != 12; }"#;
    let sandbox = Sandbox::new(&[("a.c", source)]);
    let script = "llheat run --machine a.c --cflags '-fPIC -O1' --function keep";
    assert_eq!(sandbox.brief(script, "iterations"), ["3"]);
}

#[test]
fn each_input_of_an_lto_link_is_taken_once() {
    let sandbox = Sandbox::new(&[
        (
            "start.c",
            "int starts; __attribute__((constructor)) static void start(void) { for (volatile int i = 0; i < 5; i++); starts++; }",
        ),
        ("native.c", "int native(void) { return 1; }"),
        (
            "main.c",
            "extern int starts; int native(void); int main(void) { return starts != native(); }",
        ),
    ]);
    sandbox.run(
        "export LLHEAT_COUNT=machine; llheat cc -O2 -flto -c start.c; llheat cc -O2 -c native.c; cp start.o start.pic
         llvm-ar-22 rcT libthin.a start.o native.o; llvm-ar-22 rc libmixed.a start.o native.o; clang-22 -shared native.c -o libmixed.so",
    );
    let whole = |input| format!("-Wl,--whole-archive {input} -Wl,--no-whole-archive");
    for inputs in [
        "start.pic native.o".into(),
        "libthin.a".into(),
        whole("libthin.a"),
        whole("-L. -Wl,-Bstatic -lmixed -Wl,-Bdynamic"),
    ] {
        let script = format!(
            "rm -rf llheat-out; LLHEAT_COUNT=machine llheat cc -O2 -flto -fuse-ld=lld main.c {inputs} && ./a.out && llheat loops"
        );
        assert_eq!(sandbox.brief(&script, "iterations"), ["5"], "{inputs}");
    }
}

#[test]
fn more_files_than_threads_are_compiled() {
    let sandbox = Sandbox::new(&[
        ("a.c", "void b(void); void a(void) {} int main(void) { a(), b(); }"),
        ("b.c", "void c(void) {} void b(void) { for (volatile int i = 0; i < 3; i++); }"),
    ]);
    let script = "RAYON_NUM_THREADS=1 timeout -s KILL 120 llheat run --machine a.c b.c";
    assert_eq!(sandbox.brief(script, "iterations"), ["3"]);
}

#[test]
fn iterations_are_right_or_null() {
    let source = "float a[5000], b[5000]; int c[5000]; char text[5000]; volatile int sink;
        #define APART __attribute__((noinline))
        APART void masked(int n) {
        #pragma clang loop vectorize_predicate(enable) vectorize(enable)
          for (int i = 0; i < n; i++) a[i] = b[i] * 3; }
        APART void nested(int n) { for (int i = 0; i < n; i++)
          for (int j = 0; j < 4; j++) a[4 * i + j] *= b[j]; }
        APART void unswitched(int n, int flag) { for (int i = 0; i < n; i++) { if (flag) c[i] += 2; else sink++; } }
        APART void merged(char *at, char *end) { for (; at != end; at++) *at ^= 5; }
        APART void uneven(void) { for (int j = 0; j < 1009; j++) sink += j; }
        APART void wraps(unsigned k) { do { sink++; k += 1u << 24; } while (k); }
        int main(int argc, char **argv) { int n = 1023 + argc;
          masked(n - 1); nested(n); unswitched(n, 1); unswitched(n, 0); merged(text, text + n); uneven(); wraps(argc - 1); }";
    let sandbox = Sandbox::new(&[("a.c", source)]);
    let truths = [
        ("masked", 1, 1023),
        ("nested", 1, 1024),
        ("unswitched", 2, 2048),
        ("merged", 1, 1024),
        ("uneven", 1, 1009),
        ("wraps", 1, 256),
    ];
    for flags in ["--cflags -O1", "--cflags -Os", "--cflags '-O3 -mavx2'", "--clang clang-14"] {
        let rows = sandbox.rows(&format!("llheat run --machine a.c {flags} --where depth=1"));
        let mut known = 0;
        for (function, entries, iterations) in truths {
            let row = rows.iter().find(|row| row["function"] == function).unwrap();
            assert_eq!(row["entries"], entries, "{function}, {flags}");
            assert!(
                row["iterations"].is_null() || row["iterations"] == iterations,
                "{function}, {flags}: {}",
                row["iterations"]
            );
            known += usize::from(!row["iterations"].is_null());
        }
        assert!(known >= 4, "{flags}");
    }
}
