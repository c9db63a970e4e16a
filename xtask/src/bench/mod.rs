//! `cargo xtask bench`. Every figure is a ratio to a peer that ran in turns with it.

mod counting;
mod reading;
mod shapes;

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::{packages, programs, shell};

const NAMES: [&str; 2] = ["counting", "reading"];

/// Runs the benchmarks named, or all.
pub fn run(only: &[&str]) -> Result<()> {
    ensure!(
        only.iter().all(|name| NAMES.contains(name)),
        "the benchmarks are: {}",
        NAMES.join(", ")
    );
    packages::ensure(&packages::for_benchmarks())?;
    let llheat = shell::build_llheat("release")?;
    let programs = programs::fetch()?;
    let is_wanted = |name| only.is_empty() || only.contains(&name);
    if is_wanted("counting") {
        counting::run(&llheat, &programs)?;
    }
    if is_wanted("reading") {
        reading::run(&llheat, &programs.sqlite)?;
    }
    Ok(())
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

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}
