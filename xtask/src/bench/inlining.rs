//! What the call table costs, and what its advice is worth.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{in_turns, verdict};
use crate::packages::{NEWEST_CLANG, NEWEST_OPT};
use crate::programs::{self, Pgo, Program, Programs};
use crate::shell::{self, CommandExt};

const TABLE_TARGET: f64 = 1.5;
const BUILDS: [&str; 3] = ["-O2", "replay", "PGO"];

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    println!(
        "Run time and code size with {NEWEST_CLANG}. Each program is trained on the work that is timed"
    );
    advice(llheat, &programs.lua)?;
    let recording = advice(llheat, &programs.sqlite)?;
    tables(llheat, &programs.sqlite, &recording)
}

/// Returns the program's recording.
fn advice(llheat: &Path, program: &Program) -> Result<PathBuf> {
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
    Ok(replay.join("recording"))
}

/// What does not depend on llheat is kept between runs.
fn once(folder: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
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

fn tables(llheat: &Path, sqlite: &Program, recording: &Path) -> Result<()> {
    let folder = shell::fresh_folder("bench/inlining/tables")?;
    let kept = folder.with_extension("inputs");
    let (text, bitcode) = (kept.join("sqlite.ll"), kept.join("sqlite.bc"));
    once(&kept, |kept| {
        fs::rename(programs::annotate(sqlite, Pgo::FrontEnd, "20000", kept)?, &text)?;
        Command::new(NEWEST_OPT).arg(&text).arg("-o").arg(&bitcode).read().map(drop)
    })?;

    println!("`calls` over `loops`, on SQLite");
    for (name, input) in [("recording", recording), ("text", &text), ("bitcode", &bitcode)] {
        for format in ["table", "json", "csv"] {
            let times = in_turns(15, 2, |at| {
                let mut table = Command::new(llheat);
                table.arg(["calls", "loops"][at]).arg(input).args(["--format", format]);
                table.stdout(fs::File::create(folder.join("rows"))?).read().map(drop)
            })?;
            let ratio = times[0] / times[1];
            println!(
                "{name:9} {format:5} {ratio:.2}x ({:.3} s against {:.3} s), at most {TABLE_TARGET}x: {}",
                times[0],
                times[1],
                verdict(ratio <= TABLE_TARGET),
            );
        }
    }
    Ok(())
}
