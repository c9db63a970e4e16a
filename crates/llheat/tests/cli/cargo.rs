//! `llheat cargo`, on the workspace in tests/workspace, whose comments have the answers.

use serde_json::Value;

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

#[test]
fn a_debug_run_is_exact() {
    let sandbox = workspace();
    let run = sandbox.run(&format!("{ENTER} llheat cargo run -q --format json"));
    assert!(run.stderr.contains("0 178"), "{run:#?}");
    let rows = run.rows();
    assert_answers(&rows);
    assert!(rows.iter().all(|row| row["system"] == false && row["trips"]["max"].is_null()));
    let doubted: Vec<Value> =
        rows.iter().filter(|row| row["quality"] != "exact").cloned().collect();
    assert_eq!(brief(&doubted, "function"), ["app::waits::{{closure}}"]);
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
    assert_eq!(brief(&left.rows(), "entries quality"), ["1 inferred"]);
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
    assert!(rows.iter().all(|row| row["quality"] == "inferred"));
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
fn a_panic_casts_doubt_only_on_what_it_cut() {
    let rows = package()
        .brief(&format!("{ENTER} llheat cargo test -q --test outer"), "program function quality");
    for row in [
        "my-app my_app::spin exact",
        "outer (tests) my_app::spin exact",
        "outer (tests) outer::panics inferred",
    ] {
        assert!(rows.iter().any(|it| it == row), "{row}: {rows:?}");
    }
}

#[test]
fn says_what_is_wrong() {
    let sandbox = workspace();
    sandbox.try_run("llheat cargo run").assert_says(1, "cargo finds no workspace");
    sandbox.try_run("llheat --clang x cargo run --release").assert_says(1, "finds no workspace");
    sandbox.try_run("llheat cargo build").assert_says(2, "start with run, test or bench");
    sandbox.write("my work/shapes/src/lib.rs", "fn");
    let broken = sandbox.try_run("llheat cargo test --manifest-path 'my work/Cargo.toml'");
    broken.assert_says(1, "left no counts");
    assert!(!sandbox.path("llheat-out").exists());
}
