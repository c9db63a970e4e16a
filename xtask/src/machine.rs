//! Holds the machine counts of real programs against Callgrind's counts of their plain builds, and against source counts.

#[path = "../../crates/llheat/tests/cli/machine/oracle.rs"]
mod callgrind;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use crate::packages::{self, NEWEST_CLANG};
use crate::programs::{self, Program, workload_file};
use crate::shell::{self, CommandExt};
use callgrind::{CALLGRIND, DISASSEMBLE, by_function, callgrind_counts, compare};

/// Lua and SQLite otherwise go by addresses, the time and random numbers, which differ between runs.
const REPEATABLE: &str = "-Dluai_makeseed(L)=0 -Dl_randomizePivot()=0 -DSTRCACHE_N=1 -DSTRCACHE_M=2 -DSQLITE_OMIT_RANDOMNESS";

pub fn check() -> Result<()> {
    packages::ensure(&packages::for_benchmarks())?;
    let (llheat, programs, [.., json]) =
        (shell::build_llheat("dev")?, programs::fetch()?, programs::cxx());
    let path = |file: &Path| file.display().to_string();
    let runs = [
        (&programs.bzip2, vec!["-c".into(), path(&programs.lua.folder.join("lvm.c"))]),
        (&programs.lua, vec![path(&workload_file("mix.lua")), "1".into()]),
        (&programs.sqlite, vec!["5000".into()]),
        (&json, vec!["few".into()]),
    ];
    for (program, arguments) in runs {
        hold_against_callgrind(&llheat, program, &arguments)?;
    }
    hold_against_source(&llheat, &programs.sqlite)
}

/// A machine loop may run fewer iterations than its source loop, since some are peeled, but never more.
fn hold_against_source(llheat: &Path, program: &Program) -> Result<()> {
    let folder = shell::fresh_folder("machine/source")?;
    let iterations = |level: &str, how: &[&str]| {
        let mut run = Command::new(llheat);
        run.args(["run", "--clang", NEWEST_CLANG, "--format", "json"]).args(how);
        run.arg(format!("--cflags={level} -w {REPEATABLE}"));
        run.args(["--cflags=-I", &format!("--cflags={}", program.folder.display())]);
        let table = run.args(&program.sources).args(["--", "5000"]).current_dir(&folder).read()?;
        let mut sums: BTreeMap<(String, Option<u64>), u64> = BTreeMap::new();
        for row in serde_json::from_slice::<Value>(&table)?["rows"].as_array().into_iter().flatten()
        {
            *sums.entry((row["function"].to_string(), row["line"].as_u64())).or_default() +=
                row["iterations"].as_u64().unwrap_or(0);
        }
        anyhow::Ok(sums)
    };
    let written = iterations("-O2", &[])?;
    for level in ["-O2", "-Os"] {
        let made = iterations(level, &["--machine"])?;
        let pairs =
            made.iter().filter_map(|(place, ours)| Some((place, ours, written.get(place)?)));
        let (same, other): (Vec<_>, Vec<_>) =
            pairs.filter(|it| *it.1 > 0).partition(|(_, ours, truth)| ours == truth);
        let more = Vec::from_iter(other.iter().filter(|(_, ours, truth)| ours > truth));
        ensure!(
            more.is_empty() && !same.is_empty(),
            "more iterations than in the source: {more:?}"
        );
        println!(
            "{} {level}: {} loops have their source's iterations, and {} fewer",
            program.name,
            same.len(),
            other.len()
        );
    }
    Ok(())
}

fn hold_against_callgrind(llheat: &Path, program: &Program, arguments: &[String]) -> Result<()> {
    let folder = shell::fresh_folder(&format!("machine/{}", program.name))?;
    let command = |words: &str| {
        let mut words = words.split_whitespace();
        let mut command = Command::new(words.next().map_or(llheat, Path::new));
        command
            .args(words)
            .current_dir(&folder)
            .env("LLHEAT_COUNT", "machine")
            .env("LLHEAT_OUT", "recording");
        command
    };
    // The two programs' names have one length, since bzip2 reads its own.
    let build = |mut compiler: Command, output: &str| {
        compiler.args(["-O2", "-w", "-I"]).arg(&program.folder).args(REPEATABLE.split(' '));
        compiler.args(&program.sources).args(["-lm", "-o", output]).run()
    };
    let (plain, counting) = if program.is_cxx() { ("clang++", "c++") } else { ("clang", "cc") };
    let mut counted = command("");
    counted.args([counting, "--clang", NEWEST_CLANG]);
    std::thread::scope(|scope| {
        let plain = scope.spawn(|| build(command(&NEWEST_CLANG.replace("clang", plain)), "plain"));
        build(counted, "count").and(plain.join().expect("a build does not panic"))
    })?;
    command(CALLGRIND).arg("./plain").args(arguments).read()?;
    command("env ./count").args(arguments).read()?;

    let table: Value =
        serde_json::from_slice(&command("").args(["functions", "--format", "json"]).read()?)?;
    let counts = callgrind_counts(&fs::read_to_string(folder.join("callgrind.out"))?, "plain");
    let truth =
        by_function(&String::from_utf8_lossy(&command(DISASSEMBLE).arg("plain").read()?), &counts);
    let rows = table["rows"].as_array().map_or(&[][..], Vec::as_slice);
    let ran = compare(rows, &truth).map_err(|fault| anyhow!("{}: {fault}", program.name))?;
    println!(
        "{}: all {} functions have Callgrind's count, and {ran} of them ran",
        program.name,
        rows.len()
    );
    Ok(())
}
