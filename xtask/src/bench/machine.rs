//! What machine counters cost, beside the other tools that count machine code exactly.

use std::path::Path;

use anyhow::Result;

use super::contest::{Build, Contest, geomean};
use super::{in_turns, verdict};
use crate::packages::NEWEST_CLANG;
use crate::programs::{self, Programs};
use crate::shell::CommandExt;

const MEAN_TARGET: f64 = 1.15;
const WORST_TARGET: f64 = 1.5;
const BUILD_TARGET: f64 = 1.5;
const CALLGRIND: &str = "valgrind -q --tool=callgrind --callgrind-out-file=/dev/null ./program";

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    println!("Run time and build time over plain -O2, with {NEWEST_CLANG}");
    println!(
        "{:10} {:>9} {:>8} {:>10} {:>10} {:>13}",
        "", "plain", "llheat", "llvm-bolt", "Callgrind", "llheat build"
    );
    let row = |name: &str, plain: String, [ours, bolt, callgrind, build]: [f64; 4]| {
        println!("{name:10} {plain:>9} {ours:>7.2}x {bolt:>9.2}x {callgrind:>9.0}x {build:>12.2}x");
    };
    let (cxx, mut ratios) = (programs::cxx(), Vec::new());
    for program in [&programs.bzip2, &programs.lua, &programs.sqlite].into_iter().chain(&cxx) {
        let contest = Contest { llheat, program };
        let build = contest.build_ratio([Build::Machine, Build::Plain])?;
        contest.keep_built(Build::Bolt)?;
        let runs = contest.run_times(&[Build::Plain, Build::Machine])?;
        // These two take so long that one run will do.
        let scripts = [
            (Build::Bolt, program.workload.clone()),
            (Build::Plain, program.workload.replace("./program", CALLGRIND)),
        ];
        let peers =
            in_turns(1, 2, |at| contest.shell(scripts[at].0, &scripts[at].1).read().map(drop))?;
        let all = [runs[1] / runs[0], peers[0] / runs[0], peers[1] / runs[0], build];
        row(program.name, format!("{:.2} s", runs[0]), all);
        ratios.push(all);
    }
    let means: [f64; 4] = std::array::from_fn(|at| geomean(ratios.iter().map(|row| row[at])));
    row("geomean", String::new(), means);
    println!(
        "mean at most {MEAN_TARGET}x: {}; each at most {WORST_TARGET}x: {}; each build at most {BUILD_TARGET}x: {}",
        verdict(means[0] <= MEAN_TARGET),
        verdict(ratios.iter().all(|row| row[0] <= WORST_TARGET)),
        verdict(ratios.iter().all(|row| row[3] <= BUILD_TARGET)),
    );
    Ok(())
}
