//! Builds one program in several ways, and runs those builds in turns.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::in_turns;
use crate::packages::NEWEST_CLANG;
use crate::programs::Program;
use crate::shell::{self, CommandExt};

pub const RUN_ROUNDS: usize = 5;
/// A compilation that takes this long has averaged out its own noise, and is not repeated.
const STEADY_SECONDS: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Build {
    Plain,
    Source,
    Machine,
    FrontEndPgo,
    IrPgo,
    /// The plain build, as `llvm-bolt -instrument` rewrites it.
    Bolt,
}

pub struct Contest<'a> {
    pub llheat: &'a Path,
    pub program: &'a Program,
}

pub fn geomean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    ratios.product::<f64>().powf(1.0 / count)
}

impl Contest<'_> {
    pub fn folder(&self, build: Build) -> PathBuf {
        shell::folder("bench").join(format!("{}-{build:?}", self.program.name))
    }

    fn clear(&self, build: Build) -> Result<()> {
        shell::fresh_folder(&format!("bench/{}-{build:?}", self.program.name)).map(drop)
    }

    /// A build that is not timed stays until the compiler or a source changes.
    pub fn keep_built(&self, build: Build) -> Result<()> {
        let mut inputs = Command::new(NEWEST_CLANG).arg("--version").read()?;
        inputs.extend(Command::new("cksum").args(&self.program.sources).read()?);
        let stamp = self.folder(build).join("inputs");
        if fs::read(&stamp).is_ok_and(|built| built == inputs) {
            return Ok(());
        }
        self.clear(build)?;
        if build == Build::Bolt {
            let flags = "-instrument -instrumentation-file=bolt.fdata -o program";
            let mut bolt = Command::new("llvm-bolt-22");
            bolt.arg(self.folder(Build::Plain).join("program")).args(flags.split(' '));
            bolt.current_dir(self.folder(build)).read()?;
        } else {
            (0..=self.program.sources.len()).try_for_each(|step| self.build_step(build, step))?;
        }
        Ok(fs::write(stamp, inputs)?)
    }

    /// The first build's time over the second's. It goes step by step, so that a slow spell of the
    /// machine falls on both alike.
    pub fn build_ratio(&self, timed: [Build; 2]) -> Result<f64> {
        timed.into_iter().try_for_each(|build| self.clear(build))?;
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
    fn build_step(&self, build: Build, step: usize) -> Result<()> {
        let is_cxx = self.program.is_cxx();
        let mut compiler = Command::new(if is_cxx {
            NEWEST_CLANG.replace("clang", "clang++")
        } else {
            NEWEST_CLANG.into()
        });
        if matches!(build, Build::Source | Build::Machine) {
            compiler = Command::new(self.llheat);
            compiler.args([if is_cxx { "c++" } else { "cc" }, "--clang", NEWEST_CLANG]);
            compiler
                .env("LLHEAT_COUNT", if build == Build::Machine { "machine" } else { "source" });
        }
        compiler.args(["-O2", "-w"]).current_dir(self.folder(build)).args(match build {
            Build::FrontEndPgo => Some("-fprofile-instr-generate"),
            Build::IrPgo => Some("-fprofile-generate"),
            _ => None,
        });
        let object = |step: usize| format!("{step}.o");
        if let Some(source) = self.program.sources.get(step) {
            compiler.arg("-I").arg(&self.program.folder);
            compiler.arg("-c").arg(source).args(["-o", &object(step)]);
        } else {
            // BOLT needs the relocations.
            compiler.args((0..step).map(object)).args(["-lm", "-Wl,-q", "-o", "program"]);
        }
        // A warning that a file has no counters must not pass as a good time.
        let output = compiler.output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success() && !said.contains("llheat: "), "{compiler:?}: {said}");
        Ok(())
    }

    /// The folder is among its arguments, which are all that `peak_megabytes` keeps.
    pub fn shell(&self, build: Build, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-ec", &format!("cd \"$0\"; export LLHEAT_OUT=recording; {script}")]);
        command.arg(self.folder(build));
        command
    }

    pub fn run_times(&self, builds: &[Build]) -> Result<Vec<f64>> {
        let mut outputs = Vec::new();
        let times = in_turns(RUN_ROUNDS, builds.len(), |at| {
            outputs.push(self.shell(builds[at], &self.program.workload).read()?);
            Ok(())
        })?;
        let agree = outputs.iter().all(|output| *output == outputs[0]);
        ensure!(agree, "{} printed different results", self.program.name);
        Ok(times)
    }
}
