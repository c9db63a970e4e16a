//! How fast raw profiles are merged, and whether memory grows with their number.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::{in_turns, peak_megabytes, verdict};
use crate::packages::NEWEST_CLANG;
use crate::programs::{Program, Programs};
use crate::shell::{self, CommandExt};

const PEER: &str = "llvm-profdata-22";
const FILES: usize = 200;
const ROUNDS: usize = 9;

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    let folder = shell::fresh_folder("bench/merging")?;
    let cores = std::thread::available_parallelism()?;
    println!("Merging {FILES} raw profiles of SQLite on {cores} cores, against {PEER}");
    for (kind, flag) in [("front-end", "-fprofile-instr-generate"), ("IR", "-fprofile-generate")] {
        let raw = raw_profiles(&programs.sqlite, flag, &folder.with_file_name("merging-inputs"))?;
        let [ours, theirs] = ["ours", "theirs"].map(|name| folder.join(name));
        let merge = |input: &Path| {
            let mut command = Command::new(llheat);
            command.args(["merge", "--clang", NEWEST_CLANG, "-o"]).arg(&ours).arg(input);
            command
        };
        let mut peer = Command::new(PEER);
        peer.args(["merge", &format!("--num-threads={cores}"), "-o"]).arg(&theirs).arg(&raw);
        let mut commands = [merge(&raw), peer];
        let times = in_turns(ROUNDS, 2, |at| commands[at].read().map(drop))?;
        let as_text =
            |file| Command::new(PEER).args(["merge", "--text", "-o", "-"]).arg(file).read();
        ensure!(as_text(&ours)? == as_text(&theirs)?, "the two sums differ");

        // Without a compiler to ask, the peak is llheat's own.
        let peak = |input: &Path| peak_megabytes(merge(input).arg("--for-llvm=22"), &folder);
        let copies = ten_times(&raw, &folder.join(kind))?;
        let (few, many) = (peak(&raw)?, peak(&copies)?);
        let growth = in_turns(3, 2, |at| merge([&raw, &copies][at]).read().map(drop))?;
        let speed = times[1] / times[0];
        println!(
            "{kind:9} {speed:4.1}x faster ({:.3} s against {:.3} s), target 2x: {}; \
             {few:.0} MB against {:.0} MB",
            times[0],
            times[1],
            verdict(speed >= 2.0),
            peak_megabytes(&commands[1], &folder)?,
        );
        println!(
            "{:9} ten times the files take {:.1}x, and {many:.0} MB, at most a fifth more: {}",
            "",
            growth[1] / growth[0],
            verdict(many <= 1.2 * few),
        );
    }
    Ok(())
}

/// Each from a run of another length. They are kept for the next time.
fn raw_profiles(sqlite: &Program, flag: &str, store: &Path) -> Result<PathBuf> {
    let raw = store.join(flag.trim_start_matches('-'));
    let file = |run: usize| raw.join(format!("{run}.profraw"));
    if file(FILES).exists() {
        return Ok(raw);
    }
    fs::create_dir_all(&raw)?;
    let program = raw.with_extension("exe");
    let mut clang = Command::new(NEWEST_CLANG);
    clang.args(["-w", flag, "-I"]).arg(&sqlite.folder).args(&sqlite.sources);
    clang.args(["-lm", "-o"]).arg(&program).read()?;
    for run in 1..=FILES {
        Command::new(&program)
            .arg((100 + run).to_string())
            .env("LLVM_PROFILE_FILE", file(run))
            .read()?;
    }
    Ok(raw)
}

fn ten_times(raw: &Path, copies: &Path) -> Result<PathBuf> {
    fs::create_dir(copies)?;
    for (at, file) in fs::read_dir(raw)?.enumerate() {
        let file = file?.path();
        (0..10).try_for_each(|copy| fs::hard_link(&file, copies.join(format!("{at}-{copy}"))))?;
    }
    Ok(copies.into())
}
