//! How fast a call tree comes from a perf.data, against `perf report` and `samply import`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use super::{in_turns, peak_megabytes, verdict};
use crate::packages::NEWEST_CLANG;
use crate::programs::{Program, Programs, workload_file};
use crate::shell::{self, CommandExt, cargo};

const ROUNDS: usize = 3;
const LEAST_BYTES: u64 = 100_000_000;
const SAMPLY_VERSION: &str = "0.13.1";

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    // The profiles and samply lie beside the scratch folder, and are kept between runs.
    let scratch = shell::fresh_folder("bench/tree/scratch")?;
    let samply = samply(&scratch.with_file_name("samply"))?;
    let of_clang = of_clang(&programs.lua, &scratch)?;
    let of_sqlite = of_program(&programs.sqlite, &scratch)?;
    let of_containers = of_program(&containers(), &scratch)?;
    let cases = [
        ("clang", of_clang, Some("--no-inline"), 3.0),
        ("SQLite with debug info", of_sqlite, None, 20.0),
        ("a C++ program with debug info", of_containers, None, 20.0),
    ];
    for (name, profile, perf_flag, target) in cases {
        let mut commands = [llheat, Path::new("perf"), &samply].map(Command::new);
        commands[0].arg("tree").arg(&profile);
        commands[1].args(["report", "--stdio"]).args(perf_flag).arg("-i").arg(&profile);
        commands[2]
            .args(["import", "--save-only", "-o"])
            .arg(scratch.join("samply.json"))
            .arg(&profile);
        let times = in_turns(ROUNDS, 3, |at| commands[at].stdout(Stdio::null()).read().map(drop))?;
        let peaks = commands.iter().map(|command| peak_megabytes(command, &scratch));
        let peaks = peaks.collect::<Result<Vec<_>>>()?;
        println!("A DWARF profile of {name}, {:.0} MB", fs::metadata(&profile)?.len() as f64 / 1e6);
        let perf = format!("perf report --stdio {}", perf_flag.unwrap_or(""));
        for (at, tool) in ["llheat tree", &perf, "samply import (no symbols)"].iter().enumerate() {
            println!(
                "  {tool:32} {:7.3} s {:5.0} MB {:6.1}x",
                times[at],
                peaks[at],
                times[at] / times[0]
            );
        }
        let (is_fast, is_small) = (times[1] / times[0] >= target, peaks[0] < peaks[1]);
        println!(
            "  {target}x faster than perf: {}; less memory: {}",
            verdict(is_fast),
            verdict(is_small)
        );
    }
    Ok(())
}

fn samply(folder: &Path) -> Result<PathBuf> {
    let path = folder.join("bin/samply");
    if !path.exists() {
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "-y", "-c", "conda-forge", "-p"]).arg(folder);
        // Building it takes minutes.
        if micromamba.arg(format!("samply={SAMPLY_VERSION}")).read().is_err() {
            cargo()
                .args(["install", "--locked", "samply", "--version", SAMPLY_VERSION, "--root"])
                .arg(folder)
                .run()?;
        }
    }
    Ok(path)
}

/// perf's own settings for DWARF stacks. The command to record comes after these.
fn recorder(frequency: u32, folder: &Path) -> Command {
    let mut perf = Command::new("perf");
    perf.current_dir(folder).args(["record", "-e", "cpu-clock", "--call-graph", "dwarf"]);
    perf.arg(format!("--freq={frequency}")).args(["-o", "perf.data", "--"]);
    perf
}

/// Clang as it compiles Lua, sampled often enough to fill the size that the target names.
fn of_clang(lua: &Program, scratch: &Path) -> Result<PathBuf> {
    let (profile, draft) = (scratch.with_file_name("clang.data"), scratch.join("perf.data"));
    for frequency in [2000, 4000, 8000, 16000] {
        if !profile.exists() {
            let mut perf = recorder(frequency, scratch);
            perf.args([NEWEST_CLANG, "-O2", "-w", "-c", "-I"])
                .arg(&lua.folder)
                .args(&lua.sources)
                .read()?;
            if fs::metadata(&draft)?.len() >= LEAST_BYTES {
                fs::rename(&draft, &profile)?;
            }
        }
    }
    ensure!(profile.exists(), "perf recorded less than {LEAST_BYTES} bytes of clang");
    Ok(profile)
}

/// C++ inlines far more deeply than C.
fn containers() -> Program {
    let sources = vec![workload_file("containers.cpp")];
    Program { name: "containers", folder: workload_file(""), sources, workload: "./program".into() }
}

fn of_program(program: &Program, scratch: &Path) -> Result<PathBuf> {
    let folder = scratch.with_file_name(program.name);
    let profile = folder.join("kept.data");
    if !profile.exists() {
        fs::create_dir_all(&folder)?;
        let mut clang = Command::new(NEWEST_CLANG);
        clang.current_dir(&folder).args(["-O2", "-g", "-w", "-o", "program", "-I"]);
        clang.arg(&program.folder).args(&program.sources).args(["-lm", "-lstdc++"]).read()?;
        recorder(4000, &folder).args(["sh", "-c", &program.workload]).read()?;
        fs::rename(folder.join("perf.data"), &profile)?;
    }
    Ok(profile)
}
