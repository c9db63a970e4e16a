//! `cargo xtask fuzz`: has the real tools make a corpus for each target in fuzz/, and runs it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::packages;
use crate::shell::{self, CommandExt, cargo, root};

const SECONDS: &str = "300";

/// Run before each of the scripts below.
const PRELUDE: &str = r#"
IR=$ROOT/crates/ir/tests/sources TESTS=$ROOT/crates/llheat/tests
trained() {
    echo "int elsewhere(int x) { return x; }" > more.c
    clang-$1 -w $2 "$TESTS/calls/sites.c" more.c -o trained; LLVM_PROFILE_FILE=raw ./trained
}
weighted() {
    trained $1 -fprofile-instr-generate; llvm-profdata-$1 merge raw -o indexed; version=$1; shift
    clang-$version -w -fprofile-instr-use=indexed -emit-llvm "$TESTS/calls/sites.c" "$@"
}
samples() {
    printf 'main:90:1\n 1.2: 50 f:7 g:2\n 2: f:40\n  1: 40\n  !CFGChecksum: 4\n !CFGChecksum: 3\n' > flat
    printf '[main:1 @ f]:9:1\n 1: 9\n !Attributes: 2\n[main]:3:1\n 1: 3 f:1\n' > nested
}
record() {
    perf record -qN --no-bpf-event -e cpu-clock:u -F 1500 "$@" -- \
        sh -c 'i=0; while [ $i -lt 5000 ]; do i=$((i+1)); done'
}
"#;

/// Each target, and a shell script that puts small sound inputs into `$OUT`.
const TARGETS: &[(&str, &str)] = &[
    (
        "ir_text",
        r#"cp "$IR"/*.ll "$TESTS"/blocks/*.ll "$OUT"
        weighted 13 -S -o "$OUT/old"; weighted 22 -S -O1 -gline-tables-only -o "$OUT/new""#,
    ),
    (
        "bitcode",
        r#"llvm-as-22 "$IR/corners.ll" -o "$OUT/corners"; llvm-as-22 "$IR/profiled.ll" -o p.bc
        weighted 13 -c -g -o "$OUT/old"; weighted 22 -c -O1 -g -o "$OUT/new"
        clang-22 -c -fembed-bitcode "$IR/inlined.c" -o "$OUT/native"
        clang-22 -c --target=arm64-apple-macos -flto "$IR/unwind.cpp" -o "$OUT/wrapped"
        llvm-ar-22 rc "$OUT/archive" p.bc"#,
    ),
    (
        "instrument",
        r#"for source in "$TESTS"/loops/jumps.c "$TESTS"/loops/pure.c "$TESTS"/loops/long_jumps.c \
            "$TESTS"/loops/tail_calls.c "$IR/unwind.cpp"; do
            clang-22 -w -S -emit-llvm -O1 -Xclang -disable-llvm-passes -gline-tables-only \
                -fno-discard-value-names "$source" -o "$OUT/${source##*/}"
        done"#,
    ),
    (
        "recording",
        r#"for name in trips jumps crash long_jumps; do
            "$LLHEAT" run "$TESTS/loops/$name.c" --out $name || test -d $name/maps
            { cat "$(ls $name/counts/* | head -1)"; printf '<map>'; cat $name/maps/*; } > "$OUT/$name"
        done
        cp "$TESTS"/released/imported/counts/* "$OUT""#,
    ),
    (
        "raw_profile",
        r#"for version in 13 16 19 22; do for kind in instr-generate generate; do
            trained $version -fprofile-$kind; mv raw "$OUT/$version-$kind"
        done; done"#,
    ),
    (
        "indexed_profile",
        r#"for version in 13 16 19 22; do for kind in instr-generate generate; do
            trained $version -fprofile-$kind; llvm-profdata-$version merge raw -o "$OUT/$version-$kind"
        done; done"#,
    ),
    (
        "sample_profile",
        r#"samples; for text in flat nested; do
            for form in '' --use-md5 --compress-all-sections; do
                llvm-profdata-22 merge --sample --extbinary $form $text -o "$OUT/$text$form"
            done
        done
        grep -v '!' flat | llvm-profdata-22 merge --sample --binary - -o "$OUT/plain""#,
    ),
    (
        "text_profile",
        r#"samples; cp flat nested "$OUT"; for kind in instr-generate generate; do
            trained 22 -fprofile-$kind; llvm-profdata-22 merge --text raw -o "$OUT/$kind"
        done"#,
    ),
    (
        "remarks",
        r#"clang-22 -w -c -O2 -g -fsave-optimization-record "$ROOT/examples/sort.c"
        split -l 60 sort.opt.yaml "$OUT/""#,
    ),
    (
        "timing_log",
        r#"cp "$TESTS"/passes/*.txt "$OUT"; source=$ROOT/examples/random.c
        for compiler in clang-13 clang-22 gcc; do
            $compiler -c -ftime-report "$source" 2> "$OUT/$compiler"
        done
        clang-22 -c -ftime-report-json "$source" 2> "$OUT/timers"
        echo 'fn main() {}' > main.rs
        for form in text json; do
            RUSTC_BOOTSTRAP=1 rustc -Z time-passes -Z time-passes-format=$form main.rs 2> "$OUT/$form"
        done"#,
    ),
    (
        "trace",
        r#"printf '#include <stddef.h>\ntemplate <int N> int f() { return N; } int g() { return f<1>(); }' > a.cpp
        for version in 13 22; do
            clang-$version -c -O1 -ftime-trace -ftime-trace-granularity=40 a.cpp; mv a.json "$OUT/$version"
        done"#,
    ),
    (
        "perf_data",
        r#"record --call-graph dwarf,512 -o dwarf; record -g -o - > piped; record -gz -o packed
        cp dwarf piped packed "$OUT""#,
    ),
    (
        "perf_text",
        r#"cp "$TESTS"/stacks/pasted.txt "$OUT"; head -5 "$TESTS"/stacks/slp.folded > "$OUT/folded"
        record -g -o perf.data; perf script --no-inline > "$OUT/script"
        perf report --stdio --no-inline > "$OUT/report"
        perf report --stdio --no-inline --no-children > "$OUT/self""#,
    ),
    (
        "elf",
        r#"for form in -gdwarf-4 -gdwarf-5 -gz --target=aarch64-linux-gnu; do
            clang-22 -w -O2 -g $form -fPIC -shared -nostdlib -fuse-ld=lld \
                "$ROOT/crates/binary/tests/programs/sources/loops.c" -o "$OUT/form$form"
        done"#,
    ),
    (
        "build_files",
        r#"printf '[{"directory": ".", "file": "a.c", "command": "ccache cc -o a.o -c @build.ninja a.c"},
            {"directory": "x", "file": "../b.c", "arguments": ["clang", "-o", "../b.o", "b.c"]}]' > database
        { cat database; printf '\0build app: C_LINKER a.o | l.a || x\nbuild l.a: C_LINKER b$ .o $\n b.o\ninclude build.ninja\n'; } > "$OUT/ninja"
        { cat database; printf '\0\0ar qc l.a b.o\ncc "a.o" -o app l.a -lm\n'; } > "$OUT/make"
        clang-22 '-###' '-DA="b c"' "$ROOT/examples/sort.c" 2> "$OUT/jobs""#,
    ),
    ("rust_source", r#"cp "$TESTS"/workspace/*/src/*.rs "$OUT""#),
];

/// Runs the targets named, or all, each for `$LLHEAT_FUZZ_SECONDS` or five minutes.
pub fn run(only: &[&str]) -> Result<()> {
    let names: Vec<&str> = TARGETS.iter().map(|(name, _)| *name).collect();
    ensure!(only.iter().all(|name| names.contains(name)), "the targets are: {}", names.join(", "));
    packages::ensure(&packages::for_tests())?;
    if cargo().args(["fuzz", "--version"]).read().is_err() {
        cargo().args(["install", "--locked", "cargo-fuzz"]).run()?;
    }
    let llheat = shell::build_llheat("dev")?;
    let seconds = std::env::var("LLHEAT_FUZZ_SECONDS").unwrap_or(SECONDS.into());
    for (name, script) in TARGETS.iter().filter(|it| only.is_empty() || only.contains(&it.0)) {
        make_corpus(name, script, &llheat)?;
        // The readers are safe Rust, so a sanitizer would only slow them, and need a nightly compiler.
        cargo()
            .args(["fuzz", "run", "--sanitizer=none", name, "--", "-timeout=10", "-verbosity=0"])
            .args(["-print_funcs=0", "-print_final_stats=1"])
            .arg(format!("-max_total_time={seconds}"))
            .env("CARGO_PROFILE_RELEASE_LTO", "off")
            .run()?;
    }
    Ok(())
}

fn make_corpus(name: &str, script: &str, llheat: &Path) -> Result<()> {
    let corpus = root().join("fuzz/corpus").join(name);
    fs::create_dir_all(&corpus)?;
    Command::new("sh")
        .args(["-ec", &format!("{PRELUDE}{script}")])
        .envs([("ROOT", root()), ("OUT", &corpus), ("LLHEAT", llheat)])
        .current_dir(shell::fresh_folder("fuzz")?)
        .read()
        .map(drop)
}
