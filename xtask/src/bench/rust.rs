//! What counters cost in Rust's release builds.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::contest::{RUN_ROUNDS, geomean};
use super::{in_turns, verdict};
use crate::shell::{self, CommandExt, root};

const WORKLOADS: [&str; 4] = ["slices", "collections", "threads", "json"];
const MACHINE_MEAN_TARGET: f64 = 1.2;
const SOURCE_TARGET: f64 = 2.0;

pub fn run(llheat: &Path) -> Result<()> {
    let folder = shell::fresh_folder("bench/rust")?;
    let build = |at: usize| {
        let mut command = Command::new(if at == 0 { "cargo".as_ref() } else { llheat });
        command.args([&["run"][..], &["cargo", "run"], &["cargo", "run", "--machine"]][at]);
        command.args(["--release", "--locked", "-p", "workloads", "--target-dir"]).arg(&folder);
        command.current_dir(root()).env("LLHEAT_OUT", folder.join("recording")).read().map(drop)
    };
    let builds = in_turns(1, 3, build)?;
    println!(
        "Rust, over a plain release build\n{:12} {:>7} {:>7} {:>8}",
        "", "plain", "source", "machine"
    );
    let row = |name: &str, times: &[f64]| {
        let ratios = [times[1] / times[0], times[2] / times[0]];
        println!("{name:12} {:>5.2} s {:>6.2}x {:>7.2}x", times[0], ratios[0], ratios[1]);
        ratios
    };
    row("the build", &builds);
    let mut ratios = Vec::new();
    for name in WORKLOADS {
        let mut outputs = Vec::new();
        let times = in_turns(RUN_ROUNDS, 3, |at| {
            let program =
                folder.join(["", "llheat/source", "llheat/machine"][at]).join("release/workloads");
            Command::new(program)
                .arg(name)
                .env("LLHEAT_OUT", folder.join("runs"))
                .read()
                .map(|it| outputs.push(it))
        })?;
        ensure!(
            outputs.iter().all(|output| *output == outputs[0]),
            "{name} printed different results"
        );
        ratios.push(row(name, &times));
    }
    let [source, machine] = [0, 1].map(|at| geomean(ratios.iter().map(|row| row[at])));
    println!(
        "geomean {source:.2}x and {machine:.2}x; source each at most {SOURCE_TARGET}x: {}; machine mean at most {MACHINE_MEAN_TARGET}x: {}",
        verdict(ratios.iter().all(|row| row[0] <= SOURCE_TARGET)),
        verdict(machine <= MACHINE_MEAN_TARGET),
    );
    Ok(())
}
