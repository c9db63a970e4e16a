//! What the call table's advice is worth.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::in_turns;
use crate::packages::NEWEST_CLANG;
use crate::programs::{Program, Programs};
use crate::shell::{self, CommandExt};

const BUILDS: [&str; 3] = ["-O2", "replay", "PGO"];

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    println!(
        "Run time and code size with {NEWEST_CLANG}. Each program is trained on the work that is timed"
    );
    advice(llheat, &programs.lua)?;
    advice(llheat, &programs.sqlite)
}

fn advice(llheat: &Path, program: &Program) -> Result<()> {
    let replay = shell::fresh_folder(&format!("bench/inlining/{}", program.name))?;
    let builds = [replay.with_extension("plain"), replay.clone(), replay.with_extension("pgo")];
    let clang = || Command::new(NEWEST_CLANG);
    let with_pgo = |folder: &Path| {
        build(clang(), program, &["-fprofile-generate"], folder)?;
        workload(program, folder).read()?;
        Command::new("llvm-profdata-22")
            .args(["merge", "raw", "-o", "profile"])
            .current_dir(folder)
            .read()?;
        build(clang(), program, &["-fprofile-use=profile"], folder)
    };
    std::thread::scope(|scope| {
        let pgo = scope.spawn(|| once(&builds[2], with_pgo));
        let mut counting = Command::new(llheat);
        counting.args(["cc", "--clang", NEWEST_CLANG]);
        build(counting, program, &[], &replay)?;
        workload(program, &replay).read()?;
        Command::new(llheat)
            .args(["calls", "recording", "--emit-replay", "advice"])
            .current_dir(&replay)
            .read()?;
        build(clang(), program, &["-mllvm", "-cgscc-inline-replay=advice"], &replay)?;
        once(&builds[0], |folder| build(clang(), program, &[], folder))?;
        pgo.join().ok().context("the PGO build panicked")?
    })?;

    let mut outputs = Vec::new();
    let times = in_turns(7, BUILDS.len(), |at| {
        outputs.push(workload(program, &builds[at]).read()?);
        Ok(())
    })?;
    ensure!(
        outputs.iter().all(|it| *it == outputs[0]),
        "{} printed different results",
        program.name
    );
    let sizes = builds.iter().map(|folder| code_bytes(folder)).collect::<Result<Vec<_>>>()?;
    for (at, name) in BUILDS.iter().enumerate() {
        println!(
            "{:8} {name:8} {:.3} s {:5.3}x {:9} bytes of code {:5.3}x",
            program.name,
            times[at],
            times[at] / times[0],
            sizes[at],
            sizes[at] / sizes[0],
        );
    }
    Ok(())
}

/// Fills a folder that is kept between runs.
pub(super) fn once(folder: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let mark = folder.join("complete");
    if !mark.exists() {
        fs::create_dir_all(folder)?;
        make(folder)?;
        fs::write(mark, "")?;
    }
    Ok(())
}

/// A replay file needs line tables, so all builds get them.
fn build(mut compiler: Command, program: &Program, flags: &[&str], folder: &Path) -> Result<()> {
    compiler.args(["-O2", "-w", "-gline-tables-only"]).args(flags).arg("-I").arg(&program.folder);
    compiler
        .args(&program.sources)
        .args(["-lm", "-o", "program"])
        .current_dir(folder)
        .read()
        .map(drop)
}

fn workload(program: &Program, folder: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &program.workload]).current_dir(folder);
    command.env("LLHEAT_OUT", "recording").env("LLVM_PROFILE_FILE", "raw");
    command
}

fn code_bytes(folder: &Path) -> Result<f64> {
    let sections = Command::new("llvm-size-22").arg("-A").arg(folder.join("program")).read()?;
    let sections = String::from_utf8(sections)?;
    let code = sections.lines().filter(|line| line.starts_with(".text"));
    code.map(|line| {
        Ok(line.split_whitespace().nth(1).context("a section has no size")?.parse::<f64>()?)
    })
    .sum()
}
