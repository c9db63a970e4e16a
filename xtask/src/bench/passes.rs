//! How fast traces are summed, against Python's `json.load`, and in how much memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{in_turns, peak_megabytes, verdict};
use crate::packages::NEWEST_CLANG;
use crate::programs::{Program, Programs};
use crate::shell::{self, CommandExt};

const ROUNDS: usize = 3;
const LEAST_BYTES: u64 = 300_000_000;
const TARGET: f64 = 9.0;
const LOAD: &str = "import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob('*.json'):
    with open(path) as file: json.load(file)";

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    let folder = shell::root().join("target/xtask/bench/passes");
    let traces = folder.join("traces");
    make_traces(llheat, &programs.lua, &traces)?;
    let passes = |view: &str, path: &Path| {
        let mut command = Command::new(llheat);
        command.args(["passes", "--by", view]).arg(path);
        command
    };

    let (files, bytes) = size(&traces)?;
    println!(
        "{:.0} MB in {} traces of Lua and the C++ example, against json.load",
        bytes as f64 / 1e6,
        files.len()
    );
    let views = ["pass", "file", "function", "header", "template", "all"];
    let mut python = Command::new("python3");
    python.args(["-c", LOAD]).arg(&traces);
    let mut commands: Vec<Command> =
        views.iter().map(|view| passes(view, &traces)).chain([python]).collect();
    let times = in_turns(ROUNDS, commands.len(), |at| commands[at].read().map(drop))?;
    let theirs = times[views.len()];
    let their_memory = peak_megabytes(&commands[views.len()], &folder)?;
    for (at, view) in views.iter().enumerate() {
        let (speed, memory) = (theirs / times[at], peak_megabytes(&commands[at], &folder)?);
        println!(
            "--by {view:8} {speed:4.1}x faster ({:.3} s against {theirs:.2} s), target {TARGET}x: {}; \
             {memory:.0} MB against {their_memory:.0} MB",
            times[at],
            verdict(speed >= TARGET),
        );
    }

    let copies = shell::fresh_folder("bench/passes/copies")?;
    for (at, file) in files.iter().cycle().take(10 * files.len()).enumerate() {
        fs::hard_link(file, copies.join(format!("{at}.json")))?;
    }
    let mut commands = [&traces, &copies].map(|path| passes("all", path));
    let times = in_turns(2, 2, |at| commands[at].read().map(drop))?;
    let [once, tenfold] = commands.map(|command| peak_megabytes(&command, &folder));
    let (once, tenfold) = (once?, tenfold?);
    println!(
        "ten times the bytes with the same names take {:.1}x, and {tenfold:.0} MB against {once:.0} MB, \
         at most half more: {}",
        times[1] / times[0],
        verdict(tenfold <= 1.5 * once)
    );
    Ok(())
}

/// Builds with one set of flags after another until there is enough. Finished builds are kept.
fn make_traces(llheat: &Path, lua: &Program, traces: &Path) -> Result<()> {
    fs::create_dir_all(traces)?;
    let example = fs::read_dir(shell::root().join("examples/templates"))?;
    let mut example: Vec<PathBuf> = example.flatten().map(|entry| entry.path()).collect();
    example.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    for flags in ["-O2", "-O3 -g", "-O1", "-Os", "-O2 -g", "-O3"] {
        for (name, sources) in [("lua", &lua.sources), ("example", &example)] {
            let out = traces.join(format!("{name}{}", flags.replace(' ', "")));
            if size(traces)?.1 >= LEAST_BYTES || out.join(".llheat-passes").exists() {
                continue;
            }
            let list: Vec<u8> = sources
                .iter()
                .flat_map(|it| [it.as_os_str().as_encoded_bytes(), b"\0"].concat())
                .collect();
            let scratch = shell::fresh_folder("bench/passes/build")?;
            fs::write(scratch.join("sources"), list)?;
            let build = format!("xargs -0 -n 1 -P 2 clang -c -w {flags} -I \"$LUA\" < sources");
            Command::new(llheat)
                .args([
                    "--clang",
                    NEWEST_CLANG,
                    "passes",
                    "--granularity",
                    "0",
                    "--build",
                    &build,
                    "--out",
                ])
                .arg(out)
                .env("LUA", &lua.folder)
                .current_dir(scratch)
                .read()?;
        }
    }
    anyhow::ensure!(size(traces)?.1 >= LEAST_BYTES, "the builds gave too few bytes of traces");
    Ok(())
}

/// The traces below `path`, and their bytes.
fn size(path: &Path) -> Result<(Vec<PathBuf>, u64)> {
    if !path.is_dir() {
        let is_trace = path.extension().is_some_and(|extension| extension == "json");
        return Ok(if is_trace {
            (vec![path.into()], path.metadata()?.len())
        } else {
            (Vec::new(), 0)
        });
    }
    fs::read_dir(path)?.try_fold((Vec::new(), 0), |(files, bytes), entry| {
        let below = size(&entry?.path())?;
        Ok(([files, below.0].concat(), bytes + below.1))
    })
}
