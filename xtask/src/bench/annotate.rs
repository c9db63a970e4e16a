//! How fast one function is annotated, against `perf annotate` of that function alone.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::tree::recordings::{Recordings, megabytes};
use super::{in_turns, peak_megabytes, verdict};
use crate::programs::Programs;
use crate::shell::CommandExt;

const ROUNDS: usize = 5;
const TARGET: f64 = 3.0;
const INTERPRETER: &str = "luaV_execute";

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    let recordings = Recordings::new()?;
    let ours = |profile: &Path, function: &str| {
        let mut command = Command::new(llheat);
        command.args(["annotate", "--all"]).arg(profile).arg(function);
        command
    };
    // perf can show only what has a symbol, so for clang it is the hottest function with a C++ name.
    let cases = [
        ("clang", recordings.of_clang(&programs.lua)?, "_Z"),
        ("Lua -g", recordings.of_program(&programs.lua, 1)?, INTERPRETER),
    ];
    println!("One function's instructions, against perf annotate --stdio of that function");
    for (name, profile, function) in cases {
        let found = ours(&profile, function).args(["--format", "json"]).read()?;
        let found: Value = serde_json::from_slice(&found)?;
        let symbol = found["symbol"].as_str().context("the function has no symbol")?;
        let instructions = found["rows"].as_array().map_or(0, Vec::len);
        let mut commands = [ours(&profile, symbol), theirs(&profile, symbol)];
        let times = in_turns(ROUNDS, 2, |at| {
            let lines = commands[at].read()?.split(|&byte| byte == b'\n').count();
            ensure!(lines > instructions, "{:?} did not list the function", commands[at]);
            Ok(())
        })?;
        let peak = |at: usize| peak_megabytes(&commands[at], &recordings.scratch);
        let speed = times[1] / times[0];
        println!(
            "{name:7} {:4.0} MB, {instructions} instructions: {speed:4.1}x faster \
             ({:.3} s against {:.2} s), target {TARGET}x: {}; {:.0} MB against {:.0} MB",
            megabytes(&profile)?,
            times[0],
            times[1],
            verdict(speed >= TARGET),
            peak(0)?,
            peak(1)?,
        );
    }
    recordings.show_growth(&programs.lua, |profile| ours(profile, INTERPRETER))
}

fn theirs(profile: &Path, symbol: &str) -> Command {
    let mut perf = Command::new("perf");
    perf.args(["annotate", "--stdio", "--no-demangle", "-s", symbol, "-i"]).arg(profile);
    perf.env_remove("DEBUGINFOD_URLS");
    perf
}
