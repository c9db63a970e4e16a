//! `llheat import`, held against `llheat run` on the same suite.

mod build_files;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::sandbox::{Sandbox, brief, check_all, field};

const SUITE: &[(&str, &str)] = &[
    (
        "my src/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)
project(suite C CXX)
add_library(common STATIC common.c unlinked.c)
add_library(outer SHARED outer.c)
add_executable(one one.c)
add_executable(three three.c)
target_link_libraries(one common outer)
target_link_libraries(three common)
add_subdirectory(sub)",
    ),
    ("my src/sub/CMakeLists.txt", "add_executable(two two.cpp)\ntarget_link_libraries(two common)"),
    (
        "my src/common.c",
        "volatile int sink;\nvoid repeat(int n) {\n  for (int i = 0; i < n; i++) sink++;\n}\n",
    ),
    ("my src/unlinked.c", "void never(volatile int *n) {\n  while (*n) --*n;\n}\n"),
    (
        "my src/outer.c",
        "int halve(int n) {\n  int k = 0;\n  do k++; while (n /= 2);\n  return k;\n}\n",
    ),
    (
        "my src/one.c",
        "extern volatile int sink;
void repeat(int), other(void);
int halve(int);
static inline void small(int n) {
  while (n-- > 0) sink++;
}
static inline int length(const char *volatile *text) {
  const char *at = *text;
  while (*at++);
  return at - *text;
}
void other(void) {
  small(sink & 7);
}
int main(void) {
  const char *volatile word = \"seven\";
  for (int i = 0; i < 1000; i++) {
    small(i);
    other();
  }
  repeat(halve(1024) + length(&word));
}
",
    ),
    (
        "my src/sub/two.cpp",
        "#include <vector>
extern \"C\" void repeat(int);
template <class T> T sum(const std::vector<T> &all) {
  T total = 0;
  for (T one : all) total += one;
  return total;
}
int main(int argc, char **) {
  repeat(sum(std::vector<int>(300 * argc, 2)) + sum(std::vector<long>(7 * argc, 1)));
}
",
    ),
    (
        "my src/three.c",
        "#include <stdlib.h>
void repeat(int);
void until(int n) {
  for (int i = 0;; i++) {
    if (i == n) exit(0);
    repeat(2);
  }
}
int main(int argc, char **argv) {
  until(50 * argc);
}
",
    ),
];

const PROGRAMS: &str = "one sub/two three";

fn configure(folder: &str, clang: u32, generator: &str, flags: &str) -> String {
    format!(
        "cmake -S 'my src' -B {folder} -G '{generator}' -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
         -DCMAKE_C_COMPILER=clang-{clang} -DCMAKE_CXX_COMPILER=clang++-{clang} \
         -DCMAKE_C_FLAGS=\"{flags}\" -DCMAKE_CXX_FLAGS=\"{flags}\" >&2;"
    )
}

/// Leaves a raw profile of each program in `raw`.
fn generate(clang: u32, generator: &str, flags: &str) -> Sandbox {
    let sandbox = Sandbox::new(SUITE);
    sandbox.run(&format!(
        "{} cmake --build build
         for p in {PROGRAMS}; do LLVM_PROFILE_FILE=raw/${{p#sub/}}-%m.profraw build/$p; done",
        configure("build", clang, generator, flags)
    ));
    sandbox
}

type Loops = BTreeMap<String, (String, String)>;

/// The counts and the quality of each of the suite's own loops.
fn by_place(rows: &[Value]) -> Loops {
    let fields = |row: &Value, names| brief(std::slice::from_ref(row), names).remove(0);
    let own = rows.iter().filter(|row| row["system"] == false);
    own.map(|row| {
        (
            fields(row, "program file line function"),
            (fields(row, "entries iterations depth"), field(row, "quality")),
        )
    })
    .collect()
}

#[test]
fn agrees_with_counting() {
    let counted = by_place(&Sandbox::new(SUITE).rows(&format!(
        "llheat run --build \"cmake -S 'my src' -B b -G Ninja && ninja -C b && for p in {PROGRAMS}; do b/\\$p; done\" >&2
         llheat loops"
    )));
    assert_eq!(counted["one one.c 5 small"].0.split(' ').next(), Some("2000"));
    let cases = vec![
        (22, "Ninja", "-O2 -g -fprofile-instr-generate -fcoverage-mapping -ftime-trace", true),
        (14, "Unix Makefiles", "-fprofile-instr-generate", true),
        (22, "Unix Makefiles", "-O0 -fprofile-generate -save-temps=obj", true),
        (16, "Ninja", "-fprofile-generate", true),
        (22, "Ninja", "-O2 -fprofile-generate", false),
        (14, "Ninja", "-O3 -fprofile-generate", false),
    ];
    check_all(cases, |(clang, generator, flags, is_exact)| {
        let sandbox = generate(clang, generator, flags);
        let listing = "find build -printf '%p %T@\\n' | sort";
        let before = sandbox.run(listing).stdout;
        let account =
            sandbox.brief("llheat import build --profile raw", "program mismatched lost_share");
        assert_eq!(account, ["one 0 0.0", "three 0 0.0", "two 0 0.0"], "{clang} {flags}");
        assert_eq!(sandbox.run(listing).stdout, before);
        let rows = sandbox.rows("rm -r build raw 'my src'; llheat loops");
        assert!(rows.iter().all(|row| row["trips"]["histogram"].is_null()));
        let imported = by_place(&rows);
        assert!(imported.keys().eq(counted.keys()), "{clang} {flags}: {imported:#?}");
        let is_wrong = |(place, (counts, quality)): &(&String, &(String, String))| match () {
            () if place.ends_with("until") => quality != "inferred",
            () => *counts != counted[*place].0 || (is_exact && quality != "exact"),
        };
        let wrong: Vec<_> = imported.iter().filter(is_wrong).collect();
        if wrong.is_empty() { Ok(()) } else { Err(format!("{clang} {flags}: {wrong:?}")) }
    });
}

#[test]
fn finds_the_profiles_of_a_suite() {
    let sandbox = generate(22, "Ninja", "-fprofile-instr-generate");
    let of_library = |script: &str| {
        sandbox.brief(&format!("{script} >&2; llheat loops --file common.c"), "program iterations")
    };
    sandbox.try_run("llheat import build").assert_says(1, "name one with --profile");

    assert_eq!(of_library("llheat import build --profile raw --program one"), ["one 17"]);
    // Beside the executables, under a pattern's names.
    sandbox.run("cp raw/one-* build; cp raw/two-* build/sub");
    assert_eq!(of_library("llheat import build"), ["one 17", "two 607"]);
    sandbox.run("rm build/*.profraw build/sub/*.profraw");

    // As LLVM's test suite leaves them: only for the tests that passed.
    sandbox.run("for p in one sub/two; do llvm-profdata-22 merge raw/${p#sub/}-* -o build/$p.profdata; done");
    sandbox.try_run("llheat import build").assert_says(0, "three has no profile of its own");
    assert_eq!(of_library("llheat import build"), ["one 17", "two 607"]);
    assert_eq!(of_library("llheat import build/compile_commands.json --program 't*'"), ["two 607"]);
    assert_eq!(
        of_library(
            "touch build/sub/two.profdata; llheat import build -o a >&2; llheat merge a a/../llheat-out -o llheat-out"
        ),
        ["one 17", "two 1214"]
    );

    // One profile of all cannot say whose the library's counts are; one of a single program can.
    sandbox.run("rm build/*.profdata build/sub/*.profdata; llvm-profdata-22 merge raw -o all.profdata; cp raw/two* app.profraw");
    assert_eq!(of_library("llheat import build --profile all.profdata"), ["libcommon.a 724"]);
    assert_eq!(of_library("llheat import build --profile app.profraw"), ["two 607"]);
    sandbox
        .try_run("llheat import build --profile all.profdata --program one")
        .assert_says(0, "links some of the same code");

    // Configured to use a profile, and never built.
    let uses = configure(
        "uses",
        22,
        "Unix Makefiles",
        "-O2 -Werror -Wno-profile-instr-unprofiled -Wno-profile-instr-out-of-date -fprofile-instr-use=$PWD/all.profdata",
    );
    assert_eq!(of_library(&format!("{uses} llheat import uses")), ["libcommon.a 724"]);
}

/// A build with no links to read, as Bear describes one.
fn plain_build(flags: &str, source: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("app/main.c", source)]);
    let entry = serde_json::json!([{
        "directory": sandbox.path("app"),
        "file": "main.c",
        "command": format!("ccache clang-22 {flags} -MD -MF main.d -c main.c -o main.o"),
    }]);
    sandbox.write("app/compile_commands.json", &entry.to_string());
    sandbox
}

const TWO_LOOPS: &str = "volatile int sink;
void kept(int n) {
  for (int i = 0; i < n; i++) sink++;
}
void edited(int n) {
  for (int i = 0; i < n; i++) sink++; // here
}
int main(void) {
  kept(99);
  edited(299);
}
";

#[test]
fn a_stale_function_is_unknown_and_named() {
    check_all(vec!["-fprofile-instr-generate", "-fprofile-generate"], |flag| {
        let sandbox = plain_build(flag, TWO_LOOPS);
        sandbox.run(&format!(
            "cd app; clang-22 {flag} main.c; ./a.out; cd ..; llheat import app; llheat check"
        ));
        let edited =
            TWO_LOOPS.replace("sink++; // here", "if (i & 1) sink++;") + "void added(void) {}";
        sandbox.write("app/main.c", &edited);
        let import = sandbox.run("llheat import app --format json");
        import.assert_says(0, "1 mismatched function is unknown");
        let account = &import.rows()[0];
        assert_eq!(brief(&import.rows(), "program matched mismatched missing"), ["app 2 1 1"]);
        assert_eq!(
            brief(account["functions"].as_array().unwrap(), "function status lost"),
            ["added missing 0", "edited mismatched 300"]
        );
        assert_eq!(account["lost_share"], 300.0 / 401.0);
        assert_eq!(
            sandbox.brief("llheat loops", "function iterations quality"),
            ["edited null estimated", "kept 99 exact"]
        );

        let check = sandbox.try_run("llheat check --format json");
        check.assert_says(3, "did not apply to 1 program");
        assert_eq!(check.json()["applied"][0], *account);
        assert!(
            sandbox
                .run("llheat check --tolerance 75%")
                .stdout
                .contains("mismatched in app: edited")
        );

        // The same of IR that the user made.
        sandbox.run("llvm-profdata-22 merge app/*.profraw -o p; cd app; clang-22 -w -fprofile-use=../p -S -emit-llvm main.c");
        let of_ir = |flags| {
            sandbox.try_run(&format!("llheat check app/main.ll --format json {flags}")).json()["applied"].clone()
        };
        assert_eq!(of_ir("--profile p")[0]["functions"], account["functions"]);
        assert_eq!(
            brief(of_ir("").as_array().unwrap(), "without_counts mismatched lost_share"),
            ["2 null null"]
        );
        Ok(())
    });
}

#[test]
fn a_break_in_a_macro_is_no_condition() {
    let source = "volatile int sink;
#define UNTIL(n) while ((char)1) { if (++sink > n) break; sink++; }
#define BELOW(n) while (sink < n) { sink++; }
int main(void) {
  UNTIL(8)
  BELOW(12)
}
";
    check_all(vec![14, 22], |clang| {
        let rows = plain_build("-O2", source).brief(
            &format!(
                "cd app; clang-{clang} -O2 -fprofile-generate main.c; ./a.out
                 llheat --clang clang-{clang} import . >&2; llheat loops --sort source"
            ),
            "line iterations",
        );
        assert_eq!(rows, ["5 5", "6 3"], "{clang}");
        Ok(())
    });
}

#[test]
fn samples_are_inferred() {
    check_all(vec!["-O2", "-O0 -fprofile-sample-use=../p"], |flags| {
        let sandbox = plain_build(flags, TWO_LOOPS);
        sandbox.write(
            "p",
            "kept:9000:10\n 1: 10\n 1.2: 3000\n 1.4: 3000\n 2: 10\ngone:1000:1\n 1: 1000\n",
        );
        let account =
            sandbox.brief("llheat import app --profile p", "matched missing unused lost_share");
        assert_eq!(account, ["1 2 1 0.1"]);
        let rows = sandbox.rows("llheat loops");
        assert_eq!(brief(&rows, "function quality"), ["edited estimated", "kept inferred"]);
        assert!((2_900..3_100).contains(&rows[0]["iterations"].as_u64().unwrap()), "{rows:?}");
        Ok(())
    });
}

#[test]
fn a_failure_leaves_the_recording() {
    let sandbox = plain_build("", TWO_LOOPS);
    sandbox.run("clang-22 -fprofile-generate app/main.c; LLVM_PROFILE_FILE=p ./a.out; llheat import app --profile p");
    let fails = |script: &str, words: &str| {
        sandbox.try_run(script).assert_says(1, words);
        assert_eq!(sandbox.brief("llheat loops", "iterations"), ["299", "99"]);
    };
    fails("llheat import .", "CMAKE_EXPORT_COMPILE_COMMANDS");
    fails("echo '[{' > compile_commands.json; llheat import .", "line 2");
    fails("head -c 200 p > cut; llheat import app --profile cut", "cut, byte");
    fails("llheat import app --profile p --program x", "no executable x");
    fails(
        "echo 'int other;int f(){return 1;}' > app/main.c; llheat import app --profile p",
        "no function of the build matches",
    );
    fails("echo 'int f(' > app/main.c; llheat import app --profile p", "main.c:1:7: error");
    fails(
        "cp -r llheat-out cut-out; truncate -s -9 cut-out/counts/*; llheat loops cut-out",
        ".imported, byte",
    );
}
