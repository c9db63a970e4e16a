//! What the commands cost that build several times, or in several steps: `compare`, `--before` and `audit`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{in_turns, verdict};
use crate::packages::NEWEST_CLANG;
use crate::programs::{Program, Programs};
use crate::shell::{self, CommandExt, root};

const COMPARE_TARGET: f64 = 1.3;
const BEFORE_TARGET: f64 = 2.0;
const AUDIT_TARGET: f64 = 60.0;
const MAKEFILE: &str =
    "program: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) $^ -lm -o $@\nCFLAGS = -O2 -w\n";
const MAKE: &str = "make -s -j$(nproc)";
const CMAKE: &str = "cmake -B b -G Ninja -DCMAKE_BUILD_TYPE=Release && ninja -C b";

/// A copy of its sources, with a Makefile.
fn project(program: &Program) -> Result<PathBuf> {
    let folder = shell::fresh_folder("bench/rebuilding/tree")?;
    let all = fs::read_dir(&program.folder)?.flatten().map(|entry| entry.path());
    let headers = all.filter(|path| path.extension().is_some_and(|ending| ending == "h"));
    Command::new("cp").args(headers).args(&program.sources).arg(&folder).run()?;
    fs::write(folder.join("Makefile"), MAKEFILE)?;
    Ok(folder)
}

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    // `ours` gets the build and the work as $1 and $2, and its peer does both `times` times.
    let race = |name: &str,
                tree: &Path,
                [build, work, ours]: [&str; 3],
                times: f64,
                rounds,
                target: f64| {
        let plain = "sh -c \"$1\" && sh -c \"$2\"";
        let seconds = in_turns(rounds, 2, |at| {
            let copy = shell::fresh_folder("bench/rebuilding/copy")?;
            Command::new("cp").arg("-r").arg(tree.join(".")).arg(&copy).run()?;
            let mut command = Command::new("sh");
            command
                .args(["-ec", [ours, plain][at]])
                .arg(llheat)
                .args([build, work])
                .current_dir(copy);
            command.env("LLHEAT_CLANG", NEWEST_CLANG).env("CC", NEWEST_CLANG);
            command.env("CXX", NEWEST_CLANG.replace("clang", "clang++")).read().map(drop)
        })?;
        let ratio = seconds[0] / (times * seconds[1]);
        println!(
            "{name:24} {:.1} s, {ratio:.2}x plain; at most {target}x: {}",
            seconds[0],
            verdict(ratio <= target)
        );
        anyhow::Ok(())
    };
    let compare = "\"$0\" compare --old $CC --new $CC --build \"$1\" -- sh -c \"$2\"";
    let before = "\"$0\" run --before loop-vectorize --build \"$1\" -- sh -c \"$2\"";
    let audit = "\"$0\" audit --build \"$1\" -- sh -c \"$2\"";
    let Programs { lua, bzip2, .. } = programs;
    let tree = project(lua)?;
    race("compare, Lua", &tree, [MAKE, &lua.workload, compare], 2.0, 5, COMPARE_TARGET)?;
    race(
        "--before, Lua's build",
        &tree,
        [MAKE, "./program /dev/null 0", before],
        1.0,
        2,
        BEFORE_TARGET,
    )?;
    let suite = [CMAKE, "ctest --test-dir b", compare];
    race("compare, a CMake suite", &root().join("examples"), suite, 2.0, 5, COMPARE_TARGET)?;
    let tree = project(bzip2)?;
    race("--before, bzip2's build", &tree, [MAKE, "./program -h", before], 1.0, 2, BEFORE_TARGET)?;
    race("audit, bzip2", &tree, [MAKE, &bzip2.workload, audit], 1.0, 1, AUDIT_TARGET)
}
