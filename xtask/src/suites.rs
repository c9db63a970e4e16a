//! Builds zstd and GoogleTest from Debian's sources with counters, and runs their own tests.

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::packages::{self, NEWEST_CLANG};
use crate::shell::{self, CommandExt};

/// Uses the machine's own mirrors, and leaves its package lists alone. Only the authors' own archive
/// is needed, which the release has as well as its security updates.
const FETCH_ZSTD: &str = r#"mkdir -p apt/sources apt/lists/partial
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/*; do
      [ ! -f "$list" ] || sed 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$list" > "apt/sources/${list##*/}"
    done
    apt() { apt-get -q -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/apt/sources" \
      -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt" "$@"; }
    apt update; . /etc/os-release; apt source --download-only "libzstd/$VERSION_CODENAME"
    mkdir zstd; tar -xf libzstd_*.orig.tar.?z --strip-components=1 -C zstd"#;

const GTEST_PARTS: &str =
    "gtest_unittest googletest-death-test-test gtest_throw_on_failure_ex_test gtest_stress_test";

/// Each has a name, a build and a command that tests.
fn suites() -> [(&'static str, String, String); 2] {
    [
        (
            "zstd",
            "make -j2 -C zstd/tests zstd datagen fuzzer CFLAGS=-O2".into(),
            "cd zstd/tests; ZSTD_BIN=../programs/zstd DATAGEN_BIN=./datagen ./playTests.sh && ./fuzzer -s1 -i300 --no-big-tests".into(),
        ),
        (
            "GoogleTest",
            format!("cmake -S /usr/src/googletest -B gtest -G Ninja -Dgtest_build_tests=ON -DBUILD_GMOCK=OFF -DCMAKE_CXX_FLAGS=-O2 && ninja -C gtest {GTEST_PARTS}"),
            format!("ctest --test-dir gtest --output-on-failure --no-tests=error -R '^({})$'", GTEST_PARTS.replace(' ', "|")),
        ),
    ]
}

/// `flags` are for `llheat run`.
pub fn check(flags: &[&str]) -> Result<()> {
    packages::ensure(&packages::for_suites())?;
    let (llheat, folder) = (shell::build_llheat("dev")?, shell::fresh_folder("suites")?);
    Command::new("sh").args(["-ec", FETCH_ZSTD]).current_dir(&folder).read()?;
    for (name, build, test) in suites() {
        let mut run = Command::new(&llheat);
        run.args([
            "run",
            "--clang",
            NEWEST_CLANG,
            "--format",
            "json",
            "--out",
            &format!("{name}-out"),
        ])
        .args(flags);
        let table =
            run.args(["--build", &build, "--", "sh", "-ec", &test]).current_dir(&folder).read()?;
        let table: Value = serde_json::from_slice(&table)?;
        let ran = table["rows"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|row| row["entries"] != 0)
            .count();
        ensure!(ran > 100, "only {ran} loops of {name} ran");
        println!(
            "{name} passes its tests with counters, and {ran} loops ran; warnings: {}",
            table["warnings"]
        );
    }
    Ok(())
}
