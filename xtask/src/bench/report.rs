//! How fast SQLite's report is written and opened, and how a table of 100,000 loops behaves.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::calls::{SQLITE_ROWS, record};
use super::inlining::once;
use super::{in_turns, peak_megabytes, verdict};
use crate::packages::NEWEST_CLANG;
use crate::page;
use crate::programs::{Program, Programs};
use crate::shell::{self, CommandExt};

const ROUNDS: usize = 3;
const MANY_LOOPS: usize = 100_000;

/// In milliseconds. A sort should feel like an answer to the click, and scrolling keep 30 frames a second.
const OPEN_TARGET: f64 = 1000.0;
const SORT_TARGET: f64 = 200.0;
const FRAME_TARGET: f64 = 33.0;

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    page::prepare()?;
    let folder = shell::fresh_folder("bench/report")?;
    let kept = folder.with_extension("inputs");
    once(&kept, |kept| {
        record(llheat, &programs.sqlite, &kept.join("llheat-out"))?;
        cover(&programs.sqlite, kept)
    })?;
    against_llvm_cov(llheat, &kept, &folder)?;
    many_loops(llheat, &folder)
}

fn against_llvm_cov(llheat: &Path, kept: &Path, folder: &Path) -> Result<()> {
    let mut commands = [Command::new(llheat), Command::new("llvm-cov-22")];
    commands[0]
        .arg("report")
        .arg(kept.join("llheat-out"))
        .arg("-o")
        .arg(folder.join("sqlite.html"));
    commands[1].args(["show", "-format=html", "-instr-profile"]).arg(kept.join("profile"));
    commands[1].arg("-o").arg(folder.join("cov")).arg(kept.join("covered"));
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
    let (ours, theirs) =
        (peak_megabytes(&commands[0], folder)?, peak_megabytes(&commands[1], folder)?);
    println!("{ours:.0} MB of memory against {theirs:.0} MB");
    let [open, ..] = in_browser(&folder.join("sqlite.html"))?;
    println!("usable after {open:.0} ms, target {OPEN_TARGET}: {}", verdict(open < OPEN_TARGET));
    Ok(())
}

fn many_loops(llheat: &Path, folder: &Path) -> Result<()> {
    let report = |loops: usize| -> Result<Command> {
        let ir = folder.join(format!("{loops}.ll"));
        fs::write(&ir, measure().arg("ir").arg(loops.to_string()).read()?)?;
        let mut command = Command::new(llheat);
        command.arg("report").arg(&ir).arg("-o").arg(ir.with_extension("html"));
        Ok(command)
    };
    let mut commands = [report(MANY_LOOPS / 10)?, report(MANY_LOOPS)?];
    let times = in_turns(ROUNDS, 2, |at| commands[at].read().map(drop))?;
    println!(
        "A table of {MANY_LOOPS} loops: written in {:.2} s and {:.0} MB, {:.1}x a tenth of it",
        times[1],
        peak_megabytes(&commands[1], folder)?,
        times[1] / times[0],
    );
    let [open, sort, frame, work] = in_browser(&folder.join(format!("{MANY_LOOPS}.html")))?;
    println!("usable after {open:.0} ms");
    println!("slowest sort {sort:.0} ms, target {SORT_TARGET}: {}", verdict(sort < SORT_TARGET));
    println!(
        "95% of scrolled frames within {frame:.0} ms, target {FRAME_TARGET}: {}",
        verdict(frame < FRAME_TARGET)
    );
    println!("their script, layout and paint within {work:.0} ms; a tick of the clock is 16.7 ms");
    Ok(())
}

/// Builds and runs it for llvm-cov, which finds `profile` beside the program.
fn cover(sqlite: &Program, folder: &Path) -> Result<()> {
    let (program, raw) = (folder.join("covered"), folder.join("raw"));
    let mut clang = Command::new(NEWEST_CLANG);
    clang.args(["-w", "-fprofile-instr-generate", "-fcoverage-mapping", "-I"]).arg(&sqlite.folder);
    clang.args(&sqlite.sources).args(["-lm", "-o"]).arg(&program).read()?;
    Command::new(&program).arg(SQLITE_ROWS).env("LLVM_PROFILE_FILE", raw).read()?;
    let mut merge = Command::new("llvm-profdata-22");
    merge.args(["merge", "raw", "-o", "profile"]).current_dir(folder).read().map(drop)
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

/// The milliseconds to open it, to sort its loops, to scroll them by a frame, and of work in that.
fn in_browser(file: &Path) -> Result<[f64; 4]> {
    let times: Value = serde_json::from_slice(&measure().arg("time").arg(file).read()?)?;
    let time = |name: &str| times[name].as_f64().with_context(|| format!("no {name} in {times}"));
    Ok([time("open")?, time("sort")?, time("scroll")?, time("work")?])
}
