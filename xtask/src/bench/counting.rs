//! What counters cost: at run time, at build time and on the disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::{in_turns, verdict};
use crate::packages::NEWEST_CLANG;
use crate::programs::{Program, Programs};
use crate::shell::{self, CommandExt};

const PLAIN: usize = 0;
const LLHEAT: usize = 1;
const FRONT_END: usize = 2;
const IR: usize = 3;
const FLAGS: [&[&str]; 4] = [&[], &[], &["-fprofile-instr-generate"], &["-fprofile-generate"]];

const RUN_TARGET: f64 = 1.35;
const BUILD_TARGET: f64 = 1.5;

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    println!(
        "Run time over plain -O2, and build time over -fprofile-instr-generate, with {NEWEST_CLANG}"
    );
    println!(
        "{:8} {:>9} {:>8} {:>24} {:>18} {:>14}",
        "", "plain", "llheat", FLAGS[FRONT_END][0], FLAGS[IR][0], "llheat build"
    );
    let row = |name: &str, plain: String, [ours, front_end, ir, build]: [f64; 4]| {
        println!("{name:8} {plain:>9} {ours:>7.2}x {front_end:>23.2}x {ir:>17.2}x {build:>13.2}x");
    };
    let mut ratios = Vec::new();
    for program in [&programs.bzip2, &programs.lua, &programs.sqlite] {
        let folders =
            (0..FLAGS.len()).map(|at| shell::fresh_folder(&format!("bench/{}-{at}", program.name)));
        let folders = folders.collect::<Result<Vec<PathBuf>>>()?;
        let step = |contender: usize, step| {
            build_step(llheat, program, contender, step, &folders[contender])
        };
        // Step by step, so that a slow spell of the machine falls on both alike.
        let mut builds = [0.0; 2];
        for at in 0..=program.sources.len() {
            [PLAIN, IR].into_iter().try_for_each(|contender| step(contender, at))?;
            let times = in_turns(2, 2, |contender| step([LLHEAT, FRONT_END][contender], at))?;
            builds = [builds[0] + times[0], builds[1] + times[1]];
        }

        let mut outputs = Vec::new();
        let runs = in_turns(5, FLAGS.len(), |contender| {
            outputs.push(workload(&program.workload, &folders[contender]).read()?);
            Ok(())
        })?;
        ensure!(
            outputs.iter().all(|output| *output == outputs[0]),
            "{} printed different results",
            program.name
        );
        ratios.push([
            runs[LLHEAT] / runs[PLAIN],
            runs[FRONT_END] / runs[PLAIN],
            runs[IR] / runs[PLAIN],
            builds[0] / builds[1],
        ]);
        row(program.name, format!("{:.2} s", runs[PLAIN]), ratios[ratios.len() - 1]);
    }
    let mean = |at: usize| {
        ratios.iter().map(|row| row[at]).product::<f64>().powf(1.0 / ratios.len() as f64)
    };
    row("geomean", String::new(), std::array::from_fn(mean));
    println!("run time at most {RUN_TARGET}x: {}", verdict(mean(0) <= RUN_TARGET));
    println!(
        "each build at most {BUILD_TARGET}x: {}",
        verdict(ratios.iter().all(|row| row[3] <= BUILD_TARGET))
    );
    disk(llheat, &programs.bzip2)
}

/// Compiles the source with the number `step`, or after the last, links.
fn build_step(
    llheat: &Path,
    program: &Program,
    contender: usize,
    step: usize,
    folder: &Path,
) -> Result<()> {
    let mut compiler =
        Command::new(if contender == LLHEAT { llheat } else { Path::new(NEWEST_CLANG) });
    if contender == LLHEAT {
        compiler.args(["cc", "--clang", NEWEST_CLANG]);
    }
    compiler.args(["-O2", "-w"]).args(FLAGS[contender]).current_dir(folder);
    let object = |step: usize| format!("{step}.o");
    match program.sources.get(step) {
        Some(source) => compiler
            .arg("-I")
            .arg(&program.folder)
            .arg("-c")
            .arg(source)
            .args(["-o", &object(step)]),
        None => compiler.args((0..step).map(object)).args(["-lm", "-o", "program"]),
    };
    // A warning that a file has no counters must not pass as a good time.
    let output = compiler.output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success() && !said.contains("llheat: "), "{compiler:?}: {said}");
    Ok(())
}

fn workload(script: &str, folder: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(folder).env("LLHEAT_OUT", "recording");
    command
}

fn disk(llheat: &Path, program: &Program) -> Result<()> {
    let folder = shell::fresh_folder("bench/disk")?;
    (0..=program.sources.len())
        .try_for_each(|step| build_step(llheat, program, LLHEAT, step, &folder))?;
    let size_after = |runs: usize| -> Result<u64> {
        workload(&format!("seq {runs} | xargs -P 2 -I N sh -c 'echo N | ./program'"), &folder)
            .read()?;
        let files = ["counts", "maps"]
            .iter()
            .flat_map(|name| fs::read_dir(folder.join("recording").join(name)));
        files.flatten().map(|entry| Ok(entry?.metadata()?.len())).sum()
    };
    let (once, often) = (size_after(1)?, size_after(999)?);
    println!(
        "recording of {}: {once} bytes after 1 run, {often} after 1,000, two at a time",
        program.name
    );
    Ok(())
}
