//! How fast SQLite's report is written and opened, and how a table of 100,000 loops behaves.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{in_turns, verdict};
use crate::packages::NEWEST_CLANG;
use crate::page;
use crate::programs::{Program, Programs};
use crate::shell::{self, CommandExt};

const ROUNDS: usize = 3;
const SQLITE_ROWS: &str = "20000";
const MANY_LOOPS: &str = "100000";

/// In milliseconds. A sort should feel like an answer to the click, and scrolling keep 30 frames a second.
const OPEN_TARGET: f64 = 1000.0;
const SORT_TARGET: f64 = 200.0;
const FRAME_TARGET: f64 = 33.0;

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    page::prepare()?;
    let folder = shell::fresh_folder("bench/report")?;
    let command = |program: &Path| {
        let mut command = Command::new(program);
        command.current_dir(&folder).env("LLHEAT_CLANG", NEWEST_CLANG).env_remove("LLHEAT_OUT");
        command
    };
    let sqlite = &programs.sqlite;
    let flags = format!("-O0 -w -I '{}'", sqlite.folder.display());
    let mut count = command(llheat);
    count
        .args(["run", "--cflags", &flags])
        .args(&sqlite.sources)
        .args(["--", SQLITE_ROWS])
        .read()?;
    let covered = cover(sqlite, &folder)?;

    let mut commands = [command(llheat), command(Path::new("llvm-cov-22"))];
    commands[0].args(["report", "-o", "sqlite.html"]);
    commands[1].args(["show", "-format=html", "-instr-profile=profile", "-o", "cov"]).arg(covered);
    let times = in_turns(ROUNDS, 2, |at| commands[at].read().map(drop))?;
    let (ours, theirs) = (megabytes(&folder.join("sqlite.html"))?, megabytes(&folder.join("cov"))?);
    println!("SQLite's report, against llvm-cov-22's pages of its source");
    println!(
        "written in {:.2} s against {:.2} s, {:.1}x faster, target 2 s: {}",
        times[0],
        times[1],
        times[1] / times[0],
        verdict(times[0] < 2.0)
    );
    println!("{ours:.1} MB against {theirs:.1} MB, target 10 MB: {}", verdict(ours < 10.0));
    let [open, ..] = in_browser(&folder.join("sqlite.html"))?;
    println!("usable after {open:.0} ms, target {OPEN_TARGET}: {}", verdict(open < OPEN_TARGET));

    fs::write(folder.join("many.ll"), measure().args(["ir", MANY_LOOPS]).read()?)?;
    command(llheat).args(["report", "many.ll", "-o", "many.html"]).read()?;
    let [open, sort, frame] = in_browser(&folder.join("many.html"))?;
    println!("A table of {MANY_LOOPS} loops, usable after {open:.0} ms");
    println!("slowest sort {sort:.0} ms, target {SORT_TARGET}: {}", verdict(sort < SORT_TARGET));
    println!(
        "95% of scrolled frames within {frame:.0} ms, target {FRAME_TARGET}: {}",
        verdict(frame < FRAME_TARGET)
    );
    Ok(())
}

/// Builds and runs it for llvm-cov, which finds `profile` beside the program.
fn cover(sqlite: &Program, folder: &Path) -> Result<PathBuf> {
    let (program, raw) = (folder.join("covered"), folder.join("raw"));
    let mut clang = Command::new(NEWEST_CLANG);
    clang.args(["-w", "-fprofile-instr-generate", "-fcoverage-mapping", "-I"]).arg(&sqlite.folder);
    clang.args(&sqlite.sources).args(["-lm", "-o"]).arg(&program).read()?;
    Command::new(&program).arg(SQLITE_ROWS).env("LLVM_PROFILE_FILE", raw).read()?;
    let mut merge = Command::new("llvm-profdata-22");
    merge.args(["merge", "raw", "-o", "profile"]).current_dir(folder).read()?;
    Ok(program)
}

fn megabytes(path: &Path) -> Result<f64> {
    if !path.is_dir() {
        return Ok(fs::metadata(path)?.len() as f64 / 1e6);
    }
    fs::read_dir(path)?.map(|entry| megabytes(&entry?.path())).sum()
}

fn measure() -> Command {
    let mut command = page::command("node");
    command.arg("tests/measure.js");
    command
}

/// The milliseconds to open it, to sort its loops, and to scroll them by a frame.
fn in_browser(file: &Path) -> Result<[f64; 3]> {
    let times: Value = serde_json::from_slice(&measure().arg("time").arg(file).read()?)?;
    let time = |name: &str| times[name].as_f64().with_context(|| format!("no {name} in {times}"));
    Ok([time("open")?, time("sort")?, time("scroll")?])
}
