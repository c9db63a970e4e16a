//! `cargo xtask bench`. Every figure is a ratio to a peer that ran in turns with it.

mod annotate;
mod calls;
mod contest;
mod counting;
mod crowds;
mod inlining;
mod machine;
mod merging;
mod passes;
mod questions;
mod reading;
mod rebuilding;
mod report;
mod rust;
mod shapes;
mod tree;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::programs::{self, Programs};
use crate::shell::CommandExt;
use crate::{packages, shell};

type Benchmark = fn(&Path, &Programs) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("counting", counting::run),
    ("crowds", crowds::run),
    ("machine", machine::run),
    ("rust", |llheat, _| rust::run(llheat)),
    ("rebuilding", rebuilding::run),
    ("reading", |llheat, programs| reading::run(llheat, &programs.sqlite)),
    ("merging", merging::run),
    ("calls", calls::run),
    ("inlining", inlining::run),
    ("passes", passes::run),
    ("tree", tree::run),
    ("questions", questions::run),
    ("annotate", annotate::run),
    ("report", report::run),
];

/// Runs the benchmarks named, or all.
pub fn run(only: &[&str]) -> Result<()> {
    let names: Vec<&str> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    ensure!(
        only.iter().all(|name| names.contains(name)),
        "the benchmarks are: {}",
        names.join(", ")
    );
    packages::ensure(&packages::for_benchmarks())?;
    let llheat = shell::build_llheat("release")?;
    let programs = programs::fetch()?;
    let mut wanted = BENCHMARKS.iter().filter(|(name, _)| only.is_empty() || only.contains(name));
    wanted.try_for_each(|(_, run)| run(&llheat, &programs))
}

/// Times each of `count` contenders once a round, and returns each one's least time in seconds.
/// Other work on the machine can only add to a time.
fn in_turns(
    rounds: usize,
    count: usize,
    mut contend: impl FnMut(usize) -> Result<()>,
) -> Result<Vec<f64>> {
    let mut least = vec![f64::INFINITY; count];
    for _ in 0..rounds {
        for (contender, least) in least.iter_mut().enumerate() {
            let start = Instant::now();
            contend(contender)?;
            *least = least.min(start.elapsed().as_secs_f64());
        }
    }
    Ok(least)
}

fn peak_megabytes(command: &Command, scratch: &Path) -> Result<f64> {
    let report = scratch.join("memory");
    let mut timed = Command::new("time");
    timed.args(["-f", "%M", "-o"]).arg(&report).arg(command.get_program());
    timed.args(command.get_args()).stdout(Stdio::null()).read()?;
    Ok(fs::read_to_string(report)?.trim().parse::<f64>()? * 1024.0 / 1e6)
}

fn recording_bytes(recording: &Path) -> Result<u64> {
    let files = ["counts", "maps"].into_iter().flat_map(|name| fs::read_dir(recording.join(name)));
    files.flatten().map(|entry| Ok(entry?.metadata()?.len())).sum()
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}
