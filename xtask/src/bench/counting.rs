//! What counters cost: at run time, in memory, at build time and on the disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::{in_turns, peak_megabytes, verdict};
use crate::packages::NEWEST_CLANG;
use crate::programs::{Program, Programs, workload_file};
use crate::shell::{self, CommandExt};

const PLAIN: usize = 0;
const LLHEAT: usize = 1;
const FRONT_END: usize = 2;
const IR: usize = 3;
const FLAGS: [&[&str]; 4] = [&[], &[], &["-fprofile-instr-generate"], &["-fprofile-generate"]];

const RUN_TARGET: f64 = 1.35;
const BUILD_TARGET: f64 = 1.5;

const RUN_ROUNDS: usize = 5;
/// A compilation that takes this long has averaged out its own noise, and is not repeated.
const STEADY_SECONDS: f64 = 10.0;

/// One program, and the folder in which each contender builds it.
struct Contest<'a> {
    llheat: &'a Path,
    program: &'a Program,
    folders: [PathBuf; FLAGS.len()],
}

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    let inputs = shell::fresh_folder("bench/tenths")?;
    let contests = [&programs.bzip2, &programs.lua, &programs.sqlite]
        .map(|program| Contest::new(llheat, program, &inputs.with_file_name("")));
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
    let (mut ratios, mut counted_times) = (Vec::new(), Vec::new());
    for contest in &contests {
        contest.keep_built(PLAIN)?;
        contest.keep_built(IR)?;
        let build = contest.build_ratio()?;
        let runs = contest.run_times()?;
        let [ours, front_end, ir] = [LLHEAT, FRONT_END, IR].map(|it| runs[it] / runs[PLAIN]);
        row(contest.program.name, format!("{:.2} s", runs[PLAIN]), [ours, front_end, ir, build]);
        ratios.push([ours, front_end, ir, build]);
        counted_times.push(runs[LLHEAT]);
    }
    let mean = |at: usize| {
        ratios.iter().map(|row| row[at]).product::<f64>().powf(1.0 / ratios.len() as f64)
    };
    row("geomean", String::new(), std::array::from_fn(mean));
    println!("run time at most {RUN_TARGET}x: {}", verdict(mean(0) <= RUN_TARGET));
    println!("the aim, no more than {}: {}", FLAGS[FRONT_END][0], verdict(mean(0) <= mean(1)));
    let is_quick = ratios.iter().all(|row| row[3] <= BUILD_TARGET);
    println!("each build at most {BUILD_TARGET}x: {}", verdict(is_quick));

    for ((contest, tenth), time) in
        contests.iter().zip(tenths(programs, &inputs)?).zip(counted_times)
    {
        contest.print_memory_and_growth(tenth, time)?;
    }
    contests[0].print_disk_use()
}

/// A tenth of each program's workload. Its files go into `inputs`, which lies beside the builds.
fn tenths(programs: &Programs, inputs: &Path) -> Result<[&'static str; 3]> {
    let text = fs::read(programs.sqlite.folder.join("sqlite3.c"))?;
    fs::write(inputs.join("text"), &text[..text.len() / 10])?;
    fs::copy(workload_file("mix.lua"), inputs.join("mix.lua"))?;
    Ok([
        "./program -c ../tenths/text > packed && ./program -dc packed | cksum",
        "./program ../tenths/mix.lua 1",
        "./program 30000",
    ])
}

impl<'a> Contest<'a> {
    fn new(llheat: &'a Path, program: &'a Program, bench: &Path) -> Self {
        let folder = |at| bench.join(format!("{}-{at}", program.name));
        Self { llheat, program, folders: std::array::from_fn(folder) }
    }

    fn clear(&self, contender: usize) -> Result<()> {
        let folder = &self.folders[contender];
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        Ok(fs::create_dir_all(folder)?)
    }

    /// A build that is not timed stays until the compiler or a source changes.
    fn keep_built(&self, contender: usize) -> Result<()> {
        let mut inputs = Command::new(NEWEST_CLANG).arg("--version").read()?;
        inputs.extend(Command::new("cksum").args(&self.program.sources).read()?);
        inputs.extend(FLAGS[contender].concat().bytes());
        let stamp = self.folders[contender].join("inputs");
        if fs::read(&stamp).is_ok_and(|built| built == inputs) {
            return Ok(());
        }
        self.clear(contender)?;
        (0..=self.program.sources.len()).try_for_each(|step| self.build_step(contender, step))?;
        Ok(fs::write(stamp, inputs)?)
    }

    /// Step by step, so that a slow spell of the machine falls on both alike.
    fn build_ratio(&self) -> Result<f64> {
        let timed = [LLHEAT, FRONT_END];
        timed.into_iter().try_for_each(|contender| self.clear(contender))?;
        let (mut ours, mut theirs) = (0.0, 0.0);
        for step in 0..=self.program.sources.len() {
            let round = || in_turns(1, 2, |at| self.build_step(timed[at], step));
            let first = round()?;
            let second = if first[1] < STEADY_SECONDS { round()? } else { first.clone() };
            ours += first[0].min(second[0]);
            theirs += first[1].min(second[1]);
        }
        Ok(ours / theirs)
    }

    /// Compiles the source with the number `step`, or after the last, links.
    fn build_step(&self, contender: usize, step: usize) -> Result<()> {
        let mut compiler = Command::new(NEWEST_CLANG);
        if contender == LLHEAT {
            compiler = Command::new(self.llheat);
            compiler.args(["cc", "--clang", NEWEST_CLANG]);
        }
        compiler.args(["-O2", "-w"]).args(FLAGS[contender]).current_dir(&self.folders[contender]);
        let object = |step: usize| format!("{step}.o");
        if let Some(source) = self.program.sources.get(step) {
            compiler.arg("-I").arg(&self.program.folder);
            compiler.arg("-c").arg(source).args(["-o", &object(step)]);
        } else {
            compiler.args((0..step).map(object)).args(["-lm", "-o", "program"]);
        }
        // A warning that a file has no counters must not pass as a good time.
        let output = compiler.output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success() && !said.contains("llheat: "), "{compiler:?}: {said}");
        Ok(())
    }

    /// The folder is among its arguments, which are all that `peak_megabytes` keeps.
    fn shell(&self, contender: usize, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-ec", &format!("cd \"$0\"; export LLHEAT_OUT=recording; {script}")]);
        command.arg(&self.folders[contender]);
        command
    }

    fn run_times(&self) -> Result<Vec<f64>> {
        let mut outputs = Vec::new();
        let times = in_turns(RUN_ROUNDS, FLAGS.len(), |contender| {
            outputs.push(self.shell(contender, &self.program.workload).read()?);
            Ok(())
        })?;
        let agree = outputs.iter().all(|output| *output == outputs[0]);
        ensure!(agree, "{} printed different results", self.program.name);
        Ok(times)
    }

    /// `time` is that of the counted program's whole workload.
    fn print_memory_and_growth(&self, tenth: &str, time: f64) -> Result<()> {
        let [ours, plain, front_end] = [LLHEAT, PLAIN, FRONT_END]
            .map(|it| peak_megabytes(&self.shell(it, &self.program.workload), &self.folders[it]));
        let short = in_turns(RUN_ROUNDS, 1, |_| self.shell(LLHEAT, tenth).read().map(drop))?[0];
        println!(
            "{:8} peak memory {:.1} MB, against {:.1} plain and {:.1} with {}; \
             ten times the work takes {:.1}x",
            self.program.name,
            ours?,
            plain?,
            front_end?,
            FLAGS[FRONT_END][0],
            time / short,
        );
        Ok(())
    }

    fn print_disk_use(&self) -> Result<()> {
        let recording = self.folders[LLHEAT].join("recording");
        fs::remove_dir_all(&recording)?;
        let size_after = |runs: usize| -> Result<u64> {
            let script = format!("seq {runs} | xargs -P 2 -I N sh -c 'echo N | ./program'");
            self.shell(LLHEAT, &script).read()?;
            let files = ["counts", "maps"].iter().flat_map(|it| fs::read_dir(recording.join(it)));
            files.flatten().map(|entry| Ok(entry?.metadata()?.len())).sum()
        };
        let (once, often) = (size_after(1)?, size_after(999)?);
        println!(
            "recording of {}: {once} bytes after 1 run, {often} after 1,000, two at a time",
            self.program.name
        );
        Ok(())
    }
}
