//! The rarer things that a raw or indexed profile can hold.

use super::{PROGRAM, assert_same_summary, profiled};
use crate::sandbox::{Sandbox, check_all};

const AS_TEXT: &str = "llvm-profdata-22 merge --text $P -o -";

/// Merges `inputs` both ways, then has us read their file too. Returns the sum as text.
#[track_caller]
fn assert_merges_alike(sandbox: &Sandbox, inputs: &str) -> String {
    sandbox
        .run(&format!("llvm-profdata-22 merge {inputs} -o theirs; llheat merge {inputs} -o ours"));
    sandbox.assert_same_with_both("llvm-profdata-22 show --binary-ids --show-vtables $P | sort");
    sandbox.assert_same_with_both(AS_TEXT);
    sandbox.run("llheat merge theirs --text -o text; llheat merge text -o ours");
    sandbox.assert_same_with_both(AS_TEXT)
}

#[test]
fn variants_merge_as_in_llvm() {
    let cases = vec![
        ("-fprofile-generate -mllvm -pgo-instrument-entry", ":entry_first"),
        ("-fprofile-generate -mllvm -pgo-instrument-loop-entries", ":instrument_loop_entries"),
        ("-fprofile-generate -mllvm -enable-name-compression=false", "branchy"),
        ("-fprofile-generate -fprofile-continuous", "branchy"),
        ("-O2 -fcs-profile-generate", ":csir"),
    ];
    check_all(cases, |(flags, mark)| {
        let sandbox = profiled(&format!("clang-22 {flags}"));
        let text = assert_merges_alike(&sandbox, "one.profraw two.profraw");
        text.contains(mark).then_some(()).ok_or(text)
    });
}

#[test]
fn entries_are_known_only_where_the_first_counter_is_the_entry() {
    for (flags, entries) in [("", "null"), ("-mllvm -pgo-instrument-entry", "86")] {
        let sandbox = profiled(&format!("clang-22 -fprofile-generate {flags}"));
        let row =
            sandbox.brief("llheat functions two.profraw --function loopy", "file symbol entries");
        assert_eq!(row, [format!("p.c loopy {entries}")]);
    }
}

#[test]
fn counts_from_after_inlining_have_their_own_summary() {
    let sandbox = profiled("clang-22 -O2 -fprofile-generate");
    sandbox.run(
        "llheat merge one.profraw -o first
         clang-22 -w -O2 -fprofile-use=first -fcs-profile-generate p.c -o p
         LLVM_PROFILE_FILE=second ./p 5000",
    );
    assert_merges_alike(&sandbox, "first second");
    for (part, flag) in ["", "--showcs"].into_iter().enumerate() {
        let theirs =
            sandbox.run(&format!("llvm-profdata-22 show --detailed-summary {flag} theirs"));
        assert_same_summary(&sandbox.functions("theirs"), part, &theirs.stdout);
    }
    let script = "clang-22 -w -O2 -fprofile-use=$P -S -emit-llvm p.c -o -";
    assert!(sandbox.assert_same_with_both(script).contains("CSProfileSummary"));
}

#[test]
fn one_file_holds_a_program_and_its_library() {
    let sandbox = Sandbox::new(&[
        ("lib.c", "int f(int n) { int s = 0; while (n--) s += n; return s; }"),
        ("main.c", "int f(int); int main(void) { return f(9) < 0; }"),
    ]);
    sandbox.run(
        "clang-22 -fprofile-instr-generate -shared -fPIC lib.c -o lib.so
         clang-22 -fprofile-instr-generate main.c ./lib.so; ./a.out
         LLVM_PROFILE_FILE=apart/%m.profraw ./a.out; test $(ls apart | wc -l) = 2",
    );
    assert_merges_alike(&sandbox, "default.profraw");
    for (path, program) in [("default.profraw", "default"), ("apart", "apart")] {
        let rows = sandbox.brief(&format!("llheat functions {path}"), "program symbol max_count");
        assert_eq!(rows, [format!("{program} f 9"), format!("{program} main 1")]);
    }
}

#[test]
fn bitmaps_and_virtual_tables_are_kept_where_there_is_room() {
    let source =
        "struct A { virtual int f() { return 1; } }; struct B : A { int f() { return 2; } };
        int main(int n, char **) { A a; B b; A *volatile all[] = {&a, &b, &b}; int s = 0;
          for (int i = 0; i < 30; i++) if (i > n && i % 4) s += all[i % 3]->f();
          return s < 0; }";
    let sandbox = Sandbox::new(&[("v.cpp", source)]);
    for (flags, mark, loss) in [
        ("-fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc", "Bitmap", "MC/DC bitmaps"),
        ("-fprofile-generate -mllvm -enable-vtable-value-profiling", "_ZTV1B:", "vtable profiles"),
    ] {
        sandbox.run(&format!("clang++-22 {flags} v.cpp; LLVM_PROFILE_FILE=raw ./a.out"));
        let inputs = "raw raw";
        sandbox.run(&format!(
            "llvm-profdata-22 merge --keep-vtable-symbols {inputs} -o theirs
             llheat merge {inputs} -o direct; llheat merge direct --text -o text; llheat merge text -o ours"
        ));
        let text =
            sandbox.assert_same_with_both(&AS_TEXT.replace("merge", "merge --keep-vtable-symbols"));
        assert!(text.contains(mark), "{text}");
        let older =
            sandbox.run("llheat merge theirs --for-llvm 16 -o old; llvm-profdata-16 show old");
        older.assert_says(0, &format!("{loss} are left out"));
    }
}

#[test]
fn a_temporal_profile_gives_its_counts() {
    let sandbox = profiled("clang-22 -fprofile-generate -ftemporal-profile");
    sandbox.run("llvm-profdata-22 merge one.profraw -o theirs; llvm-profdata-22 merge --text theirs -o text");
    let theirs = sandbox.run("llvm-profdata-22 show --detailed-summary theirs").stdout;
    for file in ["one.profraw", "theirs", "text"] {
        assert_same_summary(&sandbox.functions(file), 0, &theirs);
    }
    sandbox.run("llheat merge theirs -o ours").assert_says(0, "temporal traces are left out");
}

#[test]
fn what_holds_no_counts_is_refused_by_name() {
    let cases = vec![
        ("-fprofile-generate -mllvm -pgo-block-coverage", "single-byte coverage"),
        ("-fprofile-generate -mllvm -pgo-function-entry-coverage", "function-entry coverage"),
        (
            "-fprofile-generate -g -mllvm -profile-correlate=debug-info -mllvm -disable-vp",
            "debug-info correlation",
        ),
        ("-fprofile-instr-generate -mllvm -profile-correlate=binary", "binary correlation"),
    ];
    check_all(cases, |(flags, name)| {
        let sandbox = profiled(&format!("clang-22 {flags}"));
        sandbox.try_run("llheat functions one.profraw").assert_says(1, name);
        Ok(())
    });
    let sandbox = Sandbox::new(&[("p.c", PROGRAM)]);
    sandbox.run("clang-22 -w --coverage p.c -o p; ./p 1");
    sandbox.try_run("llheat functions *.gcda").assert_says(1, "gcov format");
}
