//! How fast one function is annotated, against `perf annotate` of that function alone.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{in_turns, verdict};
use crate::packages::NEWEST_CLANG;
use crate::programs::{Program, Programs};
use crate::shell::{self, CommandExt};

const ROUNDS: usize = 5;
const TARGET: f64 = 3.0;
const LEAST_CLANG_BYTES: u64 = 100_000_000;

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    let folder = shell::fresh_folder("bench/annotate")?;
    record(&programs.lua, &folder)?;
    println!("One function's instructions, against perf annotate --stdio of that function");
    // perf can show only what has a symbol, so for clang it is the hottest function with a C++ name.
    for (name, data, function) in
        [("clang", "clang.data", "_Z"), ("Lua -g", "lua.data", "luaV_execute")]
    {
        let mut ours = command(llheat, &folder);
        let found = ours.args(["annotate", data, function, "--format", "json"]).read()?;
        let found: Value = serde_json::from_slice(&found)?;
        let symbol = found["symbol"].as_str().context("the function has no symbol")?;
        let mut commands = [command(llheat, &folder), command("perf", &folder)];
        commands[0].args(["annotate", "--all", data, symbol]);
        commands[1].args(["annotate", "--stdio", "--no-demangle", "-i", data, "-s", symbol]);
        let instructions = found["rows"].as_array().map_or(0, Vec::len);
        let times = in_turns(ROUNDS, 2, |at| {
            let lines = commands[at].read()?.split(|&byte| byte == b'\n').count();
            ensure!(lines > instructions, "{:?} did not list the function", commands[at]);
            Ok(())
        })?;
        let (speed, size) =
            (times[1] / times[0], fs::metadata(folder.join(data))?.len() as f64 / 1e6);
        println!(
            "{name:7} {size:4.0} MB, {instructions} instructions: {speed:4.1}x faster \
             ({:.3} s against {:.2} s), target {TARGET}x: {}",
            times[0],
            times[1],
            verdict(speed >= TARGET),
        );
    }
    Ok(())
}

fn command(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_remove("DEBUGINFOD_URLS");
    command
}

/// Records clang as it builds Lua, and then Lua.
fn record(lua: &Program, folder: &Path) -> Result<()> {
    let perf = |data: &str, frequency: u32| {
        let mut perf = command("perf", folder);
        perf.args(["record", "--no-buildid-cache", "-e", "cpu-clock", "--call-graph", "dwarf"]);
        perf.args(["-F", &frequency.to_string(), "-o", data, "--"]);
        perf
    };
    // A faster machine needs more samples a second to fill the file.
    let size = || fs::metadata(folder.join("clang.data")).map_or(0, |it| it.len());
    for frequency in [3000, 6000, 12000].into_iter().take_while(|_| size() < LEAST_CLANG_BYTES) {
        let mut build = perf("clang.data", frequency);
        build.args([NEWEST_CLANG, "-O2", "-g", "-w", "-I"]).arg(&lua.folder).args(&lua.sources);
        build.args(["-lm", "-o", "program"]).read()?;
    }
    ensure!(size() >= LEAST_CLANG_BYTES, "the profile of clang has only {} bytes", size());
    perf("lua.data", 4000).args(["sh", "-c", &lua.workload]).read().map(drop)
}
