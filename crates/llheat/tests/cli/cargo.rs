//! `llheat cargo`, on the workspace in tests/workspace, whose comments have the answers.

use serde_json::Value;

use crate::machine::oracle::{CALLGRIND, DISASSEMBLE, by_function, callgrind_counts};
use crate::sandbox::{Sandbox, brief, field};

const MAIN: &str = include_str!("../workspace/app/src/main.rs");
const SHAPES: &str = include_str!("../workspace/shapes/src/lib.rs");

/// In a folder with a space in its name.
fn workspace() -> Sandbox {
    let app = "[package]\nname = 'app'\nedition = '2021'
        [dependencies]\nshapes.path = '../shapes'\n[build-dependencies]\nshapes.path = '../shapes'";
    Sandbox::new(&[
        ("my work/Cargo.toml", "[workspace]\nmembers = ['app', 'shapes']\nresolver = '2'"),
        (
            "my work/.cargo/config.toml",
            "build.rustflags = ['--cfg', 'from_rustflags']\nbuild.rustdocflags = '--cfg a_string'",
        ),
        ("my work/app/Cargo.toml", app),
        ("my work/app/build.rs", include_str!("../workspace/app/build.rs")),
        ("my work/app/src/main.rs", MAIN),
        ("my work/shapes/Cargo.toml", "[package]\nname = 'shapes'\nedition = '2021'"),
        ("my work/shapes/src/lib.rs", SHAPES),
    ])
}

const ENTER: &str = "cd 'my work'; unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_TARGET_DIR;";

fn assert_answers(rows: &[Value]) {
    let mut checked = 0;
    for (file, text) in [("main.rs", MAIN), ("lib.rs", SHAPES)] {
        for (line, text) in (1..).zip(text.lines()) {
            let Some((_, answer)) = text.split_once(" // ") else { continue };
            let is_traced = answer.starts_with("within: ");
            let is_here = |row: &&Value| {
                field(row, "file") == file
                    && row["line"] == line
                    && row["within"].is_string() == is_traced
            };
            let here: Vec<Value> = rows.iter().filter(is_here).cloned().collect();
            match answer {
                "merged" => assert_eq!(brief(&here, "merged"), ["true"], "{text}"),
                _ => assert_eq!(
                    brief(&here, "entries iterations merged"),
                    [format!("{} false", answer.trim_start_matches("within: "))],
                    "{text}"
                ),
            }
            checked += 1;
        }
    }
    assert!(checked > 15);
}

fn assert_exact(rows: &[Value]) {
    let doubted = Vec::from_iter(rows.iter().filter(|row| row["quality"] != "exact").cloned());
    assert_eq!(brief(&doubted, "function"), ["app::waits::{{closure}}"]);
}

#[test]
fn a_debug_run_is_exact() {
    let sandbox = workspace();
    let run = sandbox.run(&format!("{ENTER} llheat cargo run -q --format json"));
    assert!(run.stderr.contains("0 178"), "{run:#?}");
    let rows = run.rows();
    assert_answers(&rows);
    assert!(rows.iter().all(|row| row["system"] == false));
    assert!(rows.iter().filter(|row| row["trips"]["max"].is_u64()).count() > 15);
    assert_exact(&rows);
    // The build script's thousand passes are not the program's.
    let of = |table: &str| format!("{ENTER} llheat {table} --function shapes::count_down");
    assert_eq!(sandbox.brief(&of("loops"), "program entries"), ["app 0"]);
    assert!(sandbox.rows(&format!("{ENTER} llheat loops --all-code")).len() > rows.len());
    let generic =
        sandbox.brief(&format!("{ENTER} llheat functions --function shapes::generic"), "entries");
    assert_eq!(generic, ["1", "1"]);
    assert!(!sandbox.path("my work/target/debug").exists());

    // A second run compiles nothing, and starts from zero.
    let left = sandbox
        .try_run(&format!("{ENTER} llheat cargo run --function app::leaves --format json -- 7"));
    left.assert_says(1, "`cargo run` failed");
    assert!(!left.stderr.contains("Compiling"), "{left:#?}");
    assert_eq!(brief(&left.rows(), "entries quality"), ["1 exact"]);
    assert_eq!(
        sandbox.brief(&format!("{ENTER} llheat loops --function shapes::generic"), "iterations"),
        ["5"]
    );
}

#[test]
fn a_release_run_has_the_same_loops() {
    let flags = "RUSTFLAGS='--cfg from_rustflags -Cinstrument-coverage'";
    let rows =
        workspace().rows(&format!("{ENTER} rm -r .cargo; {flags} llheat cargo run -q --release"));
    assert_answers(&rows);
    assert_exact(&rows);
}

#[test]
fn each_test_executable_is_a_program() {
    let rows = workspace().brief(
        &format!("{ENTER} llheat cargo test -q -p shapes --function shapes::count_down"),
        "program entries iterations quality",
    );
    assert_eq!(rows, ["shapes (doc tests) 1 6 exact", "shapes (tests) 4 2000000 exact"]);
}

/// With a hyphen in its name, and a library whose files have no hash in theirs.
fn package() -> Sandbox {
    let library = "pub fn spin(mut n: u32) { while std::hint::black_box(n) > 0 { n -= 1 } }";
    let tests = "#[test] fn runs() { std::process::Command::new(env!(\"CARGO_BIN_EXE_my-app\")).status().unwrap(); }
#[test] #[should_panic] fn panics() { my_app::spin(3); for i in 0..9 { assert!(i < 4) } }";
    Sandbox::new(&[
        (
            "my work/Cargo.toml",
            "[workspace]\n[package]\nname = 'my-app'\nedition = '2021'\n[lib]\ncrate-type = ['cdylib', 'rlib']",
        ),
        ("my work/src/lib.rs", library),
        ("my work/src/main.rs", "fn main() { my_app::spin(7) }"),
        ("my work/tests/outer.rs", tests),
    ])
}

#[test]
fn debug_and_release_builds_keep_apart() {
    let script =
        "for flag in '' --release; do llheat cargo run -q $flag >&2; done; llheat cargo run -q";
    assert_eq!(package().brief(&format!("{ENTER} {script}"), "iterations quality"), ["7 exact"]);
}

#[test]
fn a_panic_leaves_counts_exact() {
    let rows = package()
        .brief(&format!("{ENTER} llheat cargo test -q --test outer"), "program function quality");
    for row in [
        "my-app my_app::spin exact",
        "outer (tests) my_app::spin exact",
        "outer (tests) outer::panics exact",
    ] {
        assert!(rows.iter().any(|it| it == row), "{row}: {rows:?}");
    }
}

#[test]
fn says_what_is_wrong() {
    let sandbox = workspace();
    sandbox.try_run("llheat cargo run").assert_says(1, "cargo finds no workspace");
    sandbox.try_run("llheat --clang x cargo run --release").assert_says(1, "finds no workspace");
    sandbox.try_run("llheat cargo build").assert_says(2, "start with run, test");
    sandbox.write("my work/shapes/src/lib.rs", "fn");
    let broken = sandbox.try_run("llheat cargo test --manifest-path 'my work/Cargo.toml'");
    broken.assert_says(1, "left no counts");
    assert!(!sandbox.path("llheat-out").exists());
}

fn manifest(name: &str, more: &str) -> String {
    format!("[package]\nname = '{name}'\nedition = '2021'\n{more}\n")
}

const SPIN: &str = "pub fn spin(mut n: u32) { while std::hint::black_box(n) > 0 { n -= 1 } }";

#[test]
fn what_is_counted_is_what_cargo_built() {
    let main = "fn main() {
    if env!(\"MODE\") == \"fast\" && env!(\"LEVEL\") == \"2\" { for _ in 0..10 { middle::relay(7) } }
    else { for _ in 0..99 { middle::relay(1) } }
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| middle::relay(250_000))));
    std::process::abort()
}";
    let script = "fn main() { println!(\"cargo::rustc-env=MODE=fast\");
        let mut cargo = std::process::Command::new(std::env::var(\"CARGO\").unwrap());
        cargo.args([\"build\", \"-q\", \"--manifest-path=../middle/Cargo.toml\", \"--target-dir\"]);
        assert!(cargo.arg(std::env::var(\"OUT_DIR\").unwrap()).status().unwrap().success()) }";
    let sandbox = Sandbox::new(&[
        (
            "my work/Cargo.toml",
            &manifest(
                "app",
                "[dependencies]\nmiddle.path = '../middle'\n[workspace]\nmembers = ['inner']",
            ),
        ),
        ("my work/.cargo/config.toml", "env.LEVEL = '2'\nbuild.build-dir = 'elsewhere'"),
        ("my work/build.rs", script),
        ("my work/src/main.rs", main),
        ("my work/inner/Cargo.toml", &manifest("inner", "")),
        ("my work/inner/src/lib.rs", SPIN),
        (
            "middle/Cargo.toml",
            &manifest("middle", "[dependencies]\ninner.path = '../my work/inner'\n[workspace]"),
        ),
        ("middle/src/lib.rs", "pub fn relay(n: u32) { for _ in 0..2 { inner::spin(n / 2) } }"),
    ]);
    let flags = "--remap-path-prefix=/tmp=/build --codegen symbol-mangling-version=v0 -C instrument_coverage";
    let said = sandbox.try_run(&format!(
        "{ENTER} ulimit -c 0; MODE=slow RUSTFLAGS='{flags}' cargo llheat -q run --format json"
    ));
    let rows = brief(&said.rows(), "file line entries iterations");
    for row in ["main.rs 2 1 10", "main.rs 3 0 0", "lib.rs 1 28 1000060"] {
        assert!(rows.iter().any(|it| it == row), "{row}: {rows:?}");
    }
    let table = sandbox.run(&format!("{ENTER} llheat loops")).stdout;
    assert!(
        table.contains("middle <0.1%") && table.contains("prebuilt") && !table.contains("relay"),
        "{table}"
    );
}

const KERNELS: &str = "#[inline(never)]
fn scale(v: &mut [f32]) {
    for x in v.iter_mut() { *x *= 2.0 }
}
#[inline(never)]
fn chain(v: &mut [f32]) {
    for i in 1..v.len() { v[i] += v[i - 1] * v[i] }
}
#[inline(never)]
fn total(v: &[u32]) -> u32 {
    v.iter().map(|x| x ^ 5).sum()
}
fn main() {
    let (mut v, w) = (vec![0.0; std::hint::black_box(1000)], vec![1; std::hint::black_box(64)]);
    for _ in 0..100 { scale(&mut v); chain(&mut v); helper::spin(total(&w) % 7) }
}
";

fn kernels() -> Sandbox {
    Sandbox::new(&[
        (
            "my work/Cargo.toml",
            &manifest("app", "[dependencies]\nhelper.path = 'helper'\n[workspace]"),
        ),
        ("my work/src/main.rs", KERNELS),
        ("my work/helper/Cargo.toml", &manifest("helper", "")),
        ("my work/helper/src/lib.rs", &format!("#[inline(never)] {SPIN}")),
    ])
}

#[test]
fn machine_counts_are_callgrinds_with_any_units_and_lto() {
    for setting in ["CODEGEN_UNITS=16", "CODEGEN_UNITS=1", "LTO=thin", "LTO=fat"] {
        let sandbox = kernels();
        let functions = sandbox.rows(&format!(
            "{ENTER} export CARGO_PROFILE_RELEASE_{setting}; cargo build -q --release; cp target/release/app plain
             {CALLGRIND} ./plain; {DISASSEMBLE} plain > plain.s
             llheat cargo run -q --release --machine >&2; llheat functions --hide-system"
        ));
        let counts = callgrind_counts(&sandbox.read("my work/callgrind.out"), "plain");
        let truth = by_function(&sandbox.read("my work/plain.s"), &counts);
        assert_eq!(
            crate::machine::oracle::compare(&functions, &truth).map(|ran| ran >= 5),
            Ok(true),
            "{setting}"
        );
        let loops = sandbox.brief(
            &format!("{ENTER} llheat loops --file main.rs --where 'line<14'"),
            "line iterations vector_share",
        );
        assert_eq!(loops, ["11 6400 1.0", "3 100000 1.0", "7 99900 0.0"], "{setting}");
    }
}

#[test]
fn an_inlined_dependency_keeps_its_file_and_its_share() {
    let main = "#[inline(never)]
fn sum(v: &[u32]) -> u32 { v.iter().fold(0, |a, &b| a.wrapping_add(b)) }
fn main() { std::thread::scope(|s| { s.spawn(|| helper::spin(99 + sum(std::hint::black_box(&[1; 1003])))); }) }";
    let sandbox = Sandbox::new(&[
        (
            "my work/Cargo.toml",
            &manifest("app", "[dependencies]\nhelper.path = '../helper'\n[workspace]"),
        ),
        ("my work/.cargo-ok", ""),
        ("my work/src/main.rs", main),
        ("my work/src/lib.rs", ""),
        ("helper/Cargo.toml", &manifest("helper", "")),
        ("helper/src/lib.rs", &format!("#[inline] {SPIN}")),
    ]);
    let said =
        sandbox.run(&format!("{ENTER} llheat cargo run -q --release --machine --format json"));
    let sum = Vec::from_iter(said.rows().into_iter().filter(|row| row["function"] == "app::sum"));
    assert_eq!(brief(&sum, "iterations quality"), ["1003 exact"]);
    let first = &said.json()["dependencies"][0];
    assert!(first["package"] == "helper" && first["share"].as_f64() > Some(0.5), "{said:#?}");
}

#[test]
fn a_condition_with_several_exits_adds_no_iteration() {
    let main = "#[inline(never)]
fn next(left: &mut u32) -> Result<Option<u32>, u32> {
    let item = left.checked_sub(1);
    *left = item.unwrap_or(0);
    std::hint::black_box(Ok(item))
}
#[inline(never)]
fn drain(mut left: u32, all: &mut Vec<u32>) -> Result<(), u32> {
    while let Some(item) = next(&mut left)? {
        all.push(item);
    }
    Ok(())
}
fn main() { drain(std::hint::black_box(7), &mut Vec::new()).unwrap() }";
    let sandbox = Sandbox::new(&[
        ("my work/Cargo.toml", &manifest("app", "[workspace]")),
        ("my work/src/main.rs", main),
    ]);
    let command = format!("{ENTER} llheat cargo run -q --release --machine --function drain");
    assert_eq!(sandbox.brief(&command, "line iterations header_count"), ["9 7 8"]);
}

#[test]
fn time_is_that_of_the_program_and_not_of_its_build() {
    let sandbox = kernels();
    sandbox.write("my work/src/main.rs", &KERNELS.replace("0..100 ", "0..50000 "));
    let rows = sandbox.rows(&format!("{ENTER} llheat cargo run -q --release --machine --time"));
    assert!(rows[0]["line"] == 7 && rows[0]["time_share"].as_f64() > Some(0.5), "{}", rows[0]);
    let compilers = sandbox.run(&format!(
        "{ENTER} zcat llheat-out/counts/llheat-samples | grep -c rustc_driver || true"
    ));
    assert_eq!(compilers.stdout, "0\n");
}

#[test]
fn remarks_and_comparisons_work_as_for_c() {
    let sandbox = kernels();
    let rows = sandbox.brief(
        &format!("{ENTER} llheat cargo run -q --release --remarks --file main.rs --where 'line<9'"),
        "line vectorized",
    );
    assert_eq!(rows, ["3 yes", "7 no"]);
    let rows = sandbox.rows(&format!(
        "{ENTER} llheat compare --old rustc --new 'rustc -Cno-vectorize-loops' --build 'cargo run -q --release'"
    ));
    assert!(
        rows[0]["line"] == 3 && rows[0]["why"].to_string().contains("vector share 100% → 0%"),
        "{}",
        rows[0]
    );
}

#[test]
fn a_library_counts_under_the_test_that_loads_it() {
    let test = "#[test] fn loads() { let library = std::env::current_exe().unwrap().with_file_name(\"libplug.so\");
        let code = format!(\"import ctypes; ctypes.CDLL({library:?}).spin(40)\");
        assert!(std::process::Command::new(\"python3\").args([\"-c\", &code]).status().unwrap().success()) }";
    let sandbox = Sandbox::new(&[
        (
            "my work/Cargo.toml",
            &manifest("plug", "[lib]\ncrate-type = ['cdylib', 'rlib']\n[workspace]"),
        ),
        ("my work/src/lib.rs", &SPIN.replace("pub fn", "#[no_mangle] pub extern \"C\" fn")),
        ("my work/tests/python.rs", test),
    ]);
    let rows = sandbox.brief(
        &format!("{ENTER} llheat cargo test -q --where 'iterations>9'"),
        "program iterations",
    );
    assert_eq!(rows, ["python (tests) 40"]);
}
