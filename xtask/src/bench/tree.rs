//! How fast a call tree comes from a perf.data, against `perf report` and `samply import`.

pub mod recordings;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use self::recordings::{Recordings, megabytes};
use super::{in_turns, peak_megabytes, verdict};
use crate::programs::{Program, Programs, workload_file};
use crate::shell::{CommandExt, cargo};

const ROUNDS: usize = 5;
const SAMPLY_VERSION: &str = "0.13.1";

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    let recordings = Recordings::new()?;
    let scratch = &recordings.scratch;
    let samply = samply(&scratch.with_file_name("samply"))?;
    let of_clang = recordings.of_clang(&programs.lua)?;
    let of_sqlite = recordings.of_program(&programs.sqlite, 1)?;
    let of_containers = recordings.of_program(&containers(), 1)?;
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
        let peaks = commands.iter().map(|command| peak_megabytes(command, scratch));
        let peaks = peaks.collect::<Result<Vec<_>>>()?;
        println!("A DWARF profile of {name}, {:.0} MB", megabytes(&profile)?);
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
    recordings.show_growth(&programs.sqlite, |profile| {
        let mut command = Command::new(llheat);
        command.arg("tree").arg(profile);
        command
    })
}

/// C++ inlines far more deeply than C.
fn containers() -> Program {
    let sources = vec![workload_file("containers.cpp")];
    Program { name: "containers", folder: workload_file(""), sources, workload: "./program".into() }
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
