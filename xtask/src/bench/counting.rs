//! What source counters cost: at run time, in memory, at build time and on the disk.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::contest::{Build, Contest, RUN_ROUNDS, geomean};
use super::{in_turns, peak_megabytes, verdict};
use crate::packages::NEWEST_CLANG;
use crate::programs::{self, Program, Programs, workload_file};
use crate::shell::{self, CommandExt};

const C_TARGET: f64 = 1.15;
const CXX_TARGET: f64 = 1.4;
const WORST_TARGET: f64 = 2.0;
const BUILD_TARGET: f64 = 1.5;

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    println!(
        "Run time over plain -O2, and build time over -fprofile-instr-generate, with {NEWEST_CLANG}"
    );
    println!(
        "{:10} {:>9} {:>8} {:>24} {:>18} {:>14}",
        "", "plain", "llheat", "-fprofile-instr-generate", "-fprofile-generate", "llheat build"
    );
    let c = [&programs.bzip2, &programs.lua, &programs.sqlite];
    compare(llheat, &c, C_TARGET)?;
    compare(llheat, &programs::cxx().each_ref(), CXX_TARGET)?;

    for (program, tenth) in c.into_iter().zip(tenths(programs)?) {
        print_memory_and_growth(&Contest { llheat, program }, tenth)?;
    }
    print_disk_use(&Contest { llheat, program: &programs.bzip2 })
}

fn compare(llheat: &Path, programs: &[&Program], target: f64) -> Result<()> {
    let row = |name: &str, plain: String, [ours, front_end, ir, build]: [f64; 4]| {
        println!("{name:10} {plain:>9} {ours:>7.2}x {front_end:>23.2}x {ir:>17.2}x {build:>13.2}x");
    };
    let mut ratios = Vec::new();
    for program in programs {
        let contest = Contest { llheat, program };
        contest.keep_built(Build::Plain)?;
        contest.keep_built(Build::IrPgo)?;
        let build = contest.build_ratio([Build::Source, Build::FrontEndPgo])?;
        let runs =
            contest.run_times(&[Build::Plain, Build::Source, Build::FrontEndPgo, Build::IrPgo])?;
        let all = [runs[1] / runs[0], runs[2] / runs[0], runs[3] / runs[0], build];
        row(program.name, format!("{:.2} s", runs[0]), all);
        ratios.push(all);
    }
    let means: [f64; 4] = std::array::from_fn(|at| geomean(ratios.iter().map(|row| row[at])));
    row("geomean", String::new(), means);
    println!(
        "mean at most {target}x: {}; each at most {WORST_TARGET}x: {}; each build at most {BUILD_TARGET}x: {}",
        verdict(means[0] <= target),
        verdict(ratios.iter().all(|row| row[0] <= WORST_TARGET)),
        verdict(ratios.iter().all(|row| row[3] <= BUILD_TARGET)),
    );
    Ok(())
}

/// A tenth of each program's workload. Its files lie beside the builds.
fn tenths(programs: &Programs) -> Result<[&'static str; 3]> {
    let inputs = shell::fresh_folder("bench/tenths")?;
    let text = fs::read(programs.sqlite.folder.join("sqlite3.c"))?;
    fs::write(inputs.join("text"), &text[..text.len() / 10])?;
    fs::copy(workload_file("mix.lua"), inputs.join("mix.lua"))?;
    Ok([
        "./program -c ../tenths/text > packed && ./program -dc packed | cksum",
        "./program ../tenths/mix.lua 1",
        "./program 30000",
    ])
}

fn print_memory_and_growth(contest: &Contest, tenth: &str) -> Result<()> {
    let workload = &*contest.program.workload;
    let [ours, plain] = [Build::Source, Build::Plain]
        .map(|build| peak_megabytes(&contest.shell(build, workload), &contest.folder(build)));
    let times = in_turns(RUN_ROUNDS, 2, |at| {
        contest.shell(Build::Source, [workload, tenth][at]).read().map(drop)
    })?;
    println!(
        "{:8} peak memory {:.1} MB, against {:.1} plain; ten times the work takes {:.1}x",
        contest.program.name,
        ours?,
        plain?,
        times[0] / times[1],
    );
    Ok(())
}

fn print_disk_use(contest: &Contest) -> Result<()> {
    let recording = contest.folder(Build::Source).join("recording");
    fs::remove_dir_all(&recording)?;
    let size_after = |runs: usize| -> Result<u64> {
        let script = format!("seq {runs} | xargs -P 2 -I N sh -c 'echo N | ./program'");
        contest.shell(Build::Source, &script).read()?;
        super::recording_bytes(&recording)
    };
    let (once, often) = (size_after(1)?, size_after(999)?);
    println!(
        "recording of {}: {once} bytes after 1 run, {often} after 1,000, two at a time",
        contest.program.name
    );
    Ok(())
}
