//! The perf recordings that `tree` and `annotate` are timed on. They are kept between runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::bench::{in_turns, peak_megabytes};
use crate::packages::NEWEST_CLANG;
use crate::programs::Program;
use crate::shell::{self, CommandExt};

const LEAST_CLANG_BYTES: u64 = 100_000_000;
const ROUNDS: usize = 5;

pub struct Recordings {
    /// Empty at first. What is kept lies beside it.
    pub scratch: PathBuf,
}

impl Recordings {
    pub fn new() -> Result<Self> {
        Ok(Self { scratch: shell::fresh_folder("bench/tree/scratch")? })
    }

    /// Clang as it compiles Lua, sampled often enough to fill the size that the target names.
    pub fn of_clang(&self, lua: &Program) -> Result<PathBuf> {
        let (profile, draft) =
            (self.scratch.with_file_name("clang.data"), self.scratch.join("perf.data"));
        for frequency in [2000, 4000, 8000, 16000].into_iter().take_while(|_| !profile.exists()) {
            let mut perf = recorder(frequency, &self.scratch);
            perf.args([NEWEST_CLANG, "-O2", "-w", "-c", "-I"]).arg(&lua.folder);
            perf.args(&lua.sources).read()?;
            if fs::metadata(&draft)?.len() >= LEAST_CLANG_BYTES {
                fs::rename(&draft, &profile)?;
            }
        }
        ensure!(profile.exists(), "perf recorded less than {LEAST_CLANG_BYTES} bytes of clang");
        Ok(profile)
    }

    /// So many runs of its workload, in a build with debug information.
    pub fn of_program(&self, program: &Program, runs: usize) -> Result<PathBuf> {
        let folder = self.scratch.with_file_name(program.name);
        if !folder.join("program").exists() {
            fs::create_dir_all(&folder)?;
            let mut clang = Command::new(NEWEST_CLANG);
            clang.current_dir(&folder).args(["-O2", "-g", "-w", "-o", "program", "-I"]);
            clang.arg(&program.folder).args(&program.sources).args(["-lm", "-lstdc++"]).read()?;
        }
        let profile = folder.join(format!("{runs}.data"));
        if !profile.exists() {
            let script = vec![&*program.workload; runs].join("\n");
            recorder(4000, &folder).args(["sh", "-ec", &script]).read()?;
            fs::rename(folder.join("perf.data"), &profile)?;
        }
        Ok(profile)
    }

    /// Prints what ten runs of a program cost the command, over one.
    pub fn show_growth(&self, program: &Program, command: impl Fn(&Path) -> Command) -> Result<()> {
        let profiles = [self.of_program(program, 1)?, self.of_program(program, 10)?];
        let times = in_turns(ROUNDS, 2, |at| command(&profiles[at]).read().map(drop))?;
        let peak = |at: usize| peak_megabytes(&command(&profiles[at]), &self.scratch);
        println!(
            "Ten runs of {}, {:.1}x the bytes: {:.1}x the time ({:.3} s); {:.0} MB against {:.0} MB",
            program.name,
            megabytes(&profiles[1])? / megabytes(&profiles[0])?,
            times[1] / times[0],
            times[1],
            peak(1)?,
            peak(0)?,
        );
        Ok(())
    }
}

pub fn megabytes(file: &Path) -> Result<f64> {
    Ok(fs::metadata(file)?.len() as f64 / 1e6)
}

/// perf's own settings for DWARF stacks. The command to record comes after these.
fn recorder(frequency: u32, folder: &Path) -> Command {
    let mut perf = Command::new("perf");
    perf.current_dir(folder).args(["record", "-e", "cpu-clock", "--call-graph", "dwarf"]);
    perf.arg(format!("--freq={frequency}")).args(["-o", "perf.data", "--"]);
    perf
}
