//! `llheat cc` takes whatever clang takes, and says what clang says.

use crate::sandbox::{REPEAT, Sandbox, check_all};

const HELPER: &str = "#include \"helper.h\"\nint helper(int n) { int sum = 0; while (n--) sum += STEP; return sum; }\n";
const CALLER: &str =
    "int helper(int);\nint main(void) { for (int i = 0; i < 3; i++) helper(5); return 0; }\n";

fn two_files() -> Sandbox {
    Sandbox::new(&[("helper.c", HELPER), ("helper.h", "#define STEP 2\n"), ("main.c", CALLER)])
}

#[test]
fn every_way_of_building_counts() {
    let scripts = vec![
        "llheat cc main.c helper.c",
        "llheat cc -c main.c helper.c; llheat cc main.o helper.o",
        "llheat cc -O2 -Wall -Wextra -Werror -pedantic -pipe main.c helper.c",
        "llheat cc -S -O2 helper.c; llheat cc main.c helper.s",
        "llheat cc -S -o - helper.c > h.s; llheat cc main.c h.s",
        "llheat cc -emit-llvm -c helper.c; llheat cc main.c helper.bc",
        "clang-22 -g -S -emit-llvm helper.c; llheat cc main.c helper.ll",
        "llheat cc -E helper.c -o helper.i; llheat cc main.c helper.i",
        "cp helper.c helper.txt; llheat cc main.c -x c helper.txt",
        "llheat cc -c -x c - -o h.o < helper.c; llheat cc main.c h.o",
        "echo 'main.c \"helper.c\" -O1' > flags; llheat cc @flags",
        "llheat cc -- main.c helper.c",
        "llheat cc -x c-header helper.h -o h.pch; llheat cc -include-pch h.pch main.c helper.c",
        "llheat cc -O2 -flto -fuse-ld=lld main.c helper.c",
        "llheat cc -O2 -flto=thin -c main.c helper.c; llheat cc -flto=thin -fuse-ld=lld main.o helper.o",
        "llheat cc -c helper.c; ar rcs libh.a helper.o; llheat cc main.c -L. -lh",
        "llheat cc -r main.c helper.c -o both.o; llheat cc both.o",
        "llheat cc -static -O2 main.c helper.c",
        "llheat cc -static-pie -O2 main.c helper.c",
        "llheat cc -no-pie -fno-pic -O2 -s main.c helper.c",
        "llheat cc -O2 -ffunction-sections -fdata-sections -fuse-ld=lld -Wl,--gc-sections,--icf=all main.c helper.c",
        "llheat cc -fuse-ld=gold -Wl,--gc-sections main.c helper.c",
        "llheat cc main.c helper.c -Wl,--warn-common,--fatal-warnings",
        "llheat cc -save-temps -O2 main.c helper.c",
        "llheat cc -fno-integrated-as -g -gsplit-dwarf main.c helper.c",
        "llheat cc -O1 -fsanitize=address,undefined main.c helper.c",
        "llheat cc --coverage main.c helper.c",
        "llheat cc -O2 -fprofile-instr-generate -fcoverage-mapping main.c helper.c",
        "llheat cc -ffile-prefix-map=$PWD=. -g3 -Ofast -w main.c helper.c",
        "llheat cc --clang clang-14 -O2 -fsanitize=address main.c helper.c",
        "llheat --clang=clang-19 c++ -x c++ main.c helper.c",
    ];
    check_all(scripts, |script| {
        let sandbox = two_files();
        let built = sandbox.try_run(&format!("{script}; ./a.out"));
        if built.status != 0 || !built.stderr.is_empty() {
            return Err(format!("{script}: {built:#?}"));
        }
        match sandbox.brief("llheat loops", "line entries iterations quality") {
            rows if rows == ["2 1 3 exact", "2 3 15 exact"] => Ok(()),
            rows => Err(format!("{script}: {rows:?}")),
        }
    });
}

#[test]
fn output_diagnostics_and_status_are_clangs() {
    let files = [
        ("warn.c", "int main(void) { int unused; for (;;) {} }\n"),
        ("wrong.c", "int main(void) { return missing; }\n"),
        ("asm.c", "void f(void) { for (;;) __asm__(\"no_such_instruction\"); }\n"),
        ("frame.c", "void g(char *); void f(void) { char big[4000]; for (;;) g(big); }\n"),
        (
            "pragma.c",
            "void f(int *a, int n) {\n#pragma clang loop vectorize(enable)\nfor (int i = 0; i < n; i++) if (a[i] > 3) a[i] = 7 * i; }\n",
        ),
    ];
    let commands = vec![
        "-Wall -c warn.c -o out",
        "-Wall -Werror -c warn.c -o out",
        "-Wno-such-warning -Lunused -c warn.c -o out",
        "-Wall warn.c wrong.c frame.c -o out",
        "-c asm.c -o out",
        "-Wframe-larger-than=100 -c frame.c -o out",
        "-Wframe-larger-than=100 -Werror -c frame.c -o out",
        "-O2 -Werror -c pragma.c -o out",
        "-O2 -Rpass=. -c pragma.c -o out",
        "-Wall -fsyntax-only warn.c",
        "-E helper.c",
        "-MM helper.c",
        "-MD -MF - -MT target -MP -c helper.c -o out",
        "-MMD -c helper.c -o out; cat out.d",
        "-MJ entry.json -c helper.c -o out; grep -c '\"file\": \"helper.c\"' entry.json",
        "-H -c helper.c -o out",
        "warn.c -lno_such_library -o out",
        "-c absent.c",
        "--no-such-flag",
        "--version",
        "-dumpmachine",
        "",
    ];
    let runs = commands.into_iter().flat_map(|command| [(14, command), (22, command)]);
    check_all(runs.collect(), |(version, command)| {
        let sandbox = two_files();
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        let run = |compiler: &str| {
            let outcome = sandbox.try_run(&format!(
                "rm -f out out.d entry.json; {compiler}clang-{version} {command}"
            ));
            (outcome, sandbox.path("out").exists())
        };
        let (theirs, ours) = (run(""), run("llheat cc --clang "));
        if ours == theirs {
            Ok(())
        } else {
            Err(format!("{version} {command}: {ours:#?} {theirs:#?}"))
        }
    });
}

#[test]
fn debug_information_is_there_only_if_asked_for() {
    let sandbox = two_files();
    let sections =
        |flags| sandbox.run(&format!("llheat cc {flags} -c helper.c; readelf -S helper.o")).stdout;
    assert!(!sections("-O2").contains(".debug_"));
    assert!(sections("-O2 -g").contains(".debug_info"));
}

#[test]
fn a_program_keeps_its_errno_descriptors_and_own_library_functions() {
    let source = r#"#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
static char heap[1 << 20] __attribute__((aligned(16)));
static unsigned long used;
void *malloc(unsigned long size) { for (size = (size + 15) / 16; size--;) used += 16; return heap + sizeof heap - used; }
void free(void *block) {}
char *getenv(const char *name) { return 0; }
static int fast(void) { return 7; }
static void *choose(void) { return fast; }
int chosen(void) __attribute__((ifunc("choose")));
__attribute__((used)) static const char kept[] = "x, !dbg !1";
__attribute__((naked)) static int bare(void) { __asm__("mov $5, %eax; ret"); }
int main(void) {
  int before = errno;
  printf("%d %d %d %d %s\n", before, open("/dev/null", O_RDONLY), chosen(), bare(), kept);
}"#;
    let sandbox = Sandbox::new(&[("own.c", source)]);
    let run = |compiler| sandbox.run(&format!("{compiler} -O1 -fno-builtin own.c; ./a.out"));
    assert_eq!(run("llheat cc"), run("clang-22"));
    assert_eq!(sandbox.brief("llheat loops", "function quality"), ["malloc exact"]);
}

#[test]
fn what_cannot_be_counted_is_compiled_with_a_warning() {
    let sandbox = two_files();
    sandbox
        .try_run("llheat cc --target=wasm32 -c helper.c")
        .assert_says(0, "helper.c is compiled without counters");
    assert!(sandbox.path("helper.o").exists());
    sandbox
        .try_run("llheat cc -fsanitize=dataflow main.c helper.c")
        .assert_says(0, "main.c is compiled without counters");
    sandbox.run(
        "llheat cc --target=aarch64-linux-gnu -O2 -c helper.c; grep -q llheat_modules helper.o",
    );
}

#[test]
fn a_missing_or_wrong_compiler_is_named() {
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT)]);
    sandbox
        .try_run("llheat run --clang no-such-clang repeat.c")
        .assert_says(1, "no-such-clang was not found");
    sandbox.try_run("llheat cc --clang gcc repeat.c").assert_says(1, "does not behave like clang");
    let without = "program=$(command -v llheat); LLHEAT_CLANG= PATH=/nowhere $program cc repeat.c";
    sandbox.try_run(without).assert_says(1, "there is no clang on PATH");
}

#[test]
fn an_object_defines_no_name_that_libtool_would_declare() {
    let sandbox = two_files();
    let names = |compiler| {
        sandbox.run(&format!("{compiler} -c main.c; nm -gj --defined-only main.o | grep -vF ."))
    };
    assert_eq!(names("llheat cc"), names("clang-22"));
}
