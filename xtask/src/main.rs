//! `cargo xtask`: everything that a fresh machine needs, in one command each.

mod bench;
mod fuzz;
mod install;
mod machine;
mod oracle;
mod packages;
mod page;
mod programs;
mod real;
mod shell;
mod suites;
mod versions;

use std::process::Command;

use anyhow::{Result, bail};

use shell::{CommandExt, cargo, root};

const USAGE: &str = "usage: cargo xtask TASK
  demo             count the loops of the suite in examples/
  test             check formatting and lints, and run all tests, `real` and `page` included
  real             count SQLite, Lua and bzip2, and hold SQLite against an independent count
  machine          hold the machine counts of SQLite, Lua, bzip2 and a C++ program against Callgrind
  suites [FLAG...] run the tests of zstd and GoogleTest with counters; the flags are for `run`
  versions [N...]  run the loop and profile cases with clang 17, 18, 20, 21 and 23 from conda-forge
  page             lint and type-check the report's script, and drive the page in Chromium and Firefox
  install          install from a git URL and from the packaged crates, and use what was installed
  bench [NAME...]  measure llheat against LLVM's own tools
  fuzz [NAME...]   run each reader's fuzz target for five minutes";

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["demo"] => demo(),
        ["test"] => test(),
        ["real"] => real::check(),
        ["machine"] => machine::check(),
        ["suites", flags @ ..] => suites::check(flags),
        ["versions", only @ ..] => versions::check(only),
        ["page"] => page::check(),
        ["install"] => install::check(),
        ["bench", only @ ..] => bench::run(only),
        ["fuzz", only @ ..] => fuzz::run(only),
        _ => bail!(USAGE),
    }
}

fn demo() -> Result<()> {
    packages::ensure(&packages::for_demo())?;
    let llheat = shell::build_llheat("release")?;
    let build = "cmake -S \"$EXAMPLES\" -B . -G Ninja -DCMAKE_BUILD_TYPE=Release && ninja";
    Command::new(llheat)
        .args(["run", "--build", build, "--group-templates", "--top", "12", "--", "ctest", "-Q"])
        .env("EXAMPLES", root().join("examples"))
        .env_remove("LLHEAT_OUT")
        .current_dir(shell::fresh_folder("demo")?)
        .run()
}

fn test() -> Result<()> {
    packages::ensure(&packages::for_tests())?;
    cargo().args(["fmt", "--all", "--check"]).run()?;
    cargo()
        .args(["clippy", "--locked", "--workspace", "--all-targets", "--", "-D", "warnings"])
        .run()?;
    let docs = ["doc", "--locked", "--no-deps", "--lib", "--package", "llheat"];
    cargo().args(docs).env("RUSTDOCFLAGS", "-D warnings").run()?;
    lint_c()?;
    real::check()?;
    cargo().args(["test", "--locked", "--workspace"]).run()?;
    install::check_crates()?;
    page::check()
}

/// Clang's warnings are the linter of our C, and of the examples that use no library.
fn lint_c() -> Result<()> {
    let sources = [
        "crates/count/runtime/runtime.c",
        "crates/driver/src/rust/llvm.c",
        "examples/kernels.c",
        "examples/shift.c",
        "examples/sites.c",
        "examples/random.c",
        "examples/sort.c",
        "examples/search.c",
        "examples/paths.cpp",
    ];
    Command::new(packages::NEWEST_CLANG)
        .args(["-fsyntax-only", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror"])
        .args(sources)
        .current_dir(root())
        .run()
}
