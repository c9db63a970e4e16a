//! How fast the loop table comes from IR with weights, and how that grows with the input.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::shapes::{self, Profile, Shape};
use super::{in_turns, peak_megabytes, verdict};
use crate::packages::NEWEST_OPT;
use crate::programs::{self, Pgo, Program};
use crate::shell::{self, CommandExt};

const ROUNDS: usize = 5;

/// Each is also timed at ten times its size.
const FUNCTIONS: [(Shape, usize, &[Profile]); 4] = [
    (Shape::Diamonds, 100_000, &Profile::ALL),
    (Shape::Nest, 10_000, &Profile::ALL),
    (Shape::Dispatch, 10_000, &Profile::ALL),
    (Shape::Tangle, 4_000, &[Profile::Absent, Profile::Noisy]),
];

pub fn run(llheat: &Path, sqlite: &Program) -> Result<()> {
    let folder = shell::fresh_folder("bench/reading")?;
    let [text, bitcode] = annotated(sqlite, &folder)?;
    println!("The loop table of SQLite's annotated IR, against {NEWEST_OPT}'s block frequencies");
    for (name, input, target) in [("text", &text, 10.0), ("bitcode", &bitcode, 5.0)] {
        let (figures, growth) =
            (against_opt(llheat, input, target, &folder)?, ten_copies(llheat, input, &folder)?);
        println!("{name:8} {figures}; ten copies take {growth:.1}x");
    }

    println!("One large function, and the same at ten times the size");
    for (shape, size, profiles) in FUNCTIONS {
        for &profile in profiles {
            let files = ["small.ll", "large.ll"].map(|name| folder.join(name));
            for (file, size) in files.iter().zip([size, 10 * size]) {
                fs::write(file, shapes::module(shape, size, profile))?;
            }
            let times = in_turns(2, 2, |at| loops(llheat, &files[at]).read().map(drop))?;
            let memory = peak_megabytes(&loops(llheat, &files[0]), &folder)?;
            let (time, growth) = (times[0], times[1] / times[0]);
            println!(
                "{shape:?} of {size}, profile {profile:?}: {time:.3} s, {memory:.0} MB; then {growth:.1}x"
            );
        }
    }
    Ok(())
}

fn loops(llheat: &Path, input: &Path) -> Command {
    let mut command = Command::new(llheat);
    command.args(["loops", "--suite"]).arg(input);
    command
}

/// As text and as bitcode. They are kept between runs, and the bitcode is made last.
fn annotated(sqlite: &Program, scratch: &Path) -> Result<[PathBuf; 2]> {
    let folder = scratch.with_file_name("reading-inputs");
    let [text, bitcode] = ["sqlite.ll", "sqlite.bc"].map(|name| folder.join(name));
    if !bitcode.exists() {
        fs::create_dir_all(&folder)?;
        fs::rename(programs::annotate(sqlite, Pgo::FrontEnd, "20000", scratch)?, &text)?;
        Command::new(NEWEST_OPT).arg(&text).arg("-o").arg(&bitcode).read()?;
    }
    Ok([text, bitcode])
}

fn against_opt(llheat: &Path, input: &Path, target: f64, scratch: &Path) -> Result<String> {
    let mut opt = Command::new(NEWEST_OPT);
    opt.args(["-disable-output", "-disable-verify", "-passes=require<block-freq>"]).arg(input);
    let mut commands = [loops(llheat, input), opt];
    let times = in_turns(ROUNDS, 2, |at| commands[at].read().map(drop))?;
    let (ours, theirs) =
        (peak_megabytes(&commands[0], scratch)?, peak_megabytes(&commands[1], scratch)?);
    let (speed, size) = (times[1] / times[0], fs::metadata(input)?.len() as f64 / 1e6);
    Ok(format!(
        "{size:5.1} MB: {speed:4.1}x faster ({:.3} s against {:.2} s), target {target}x: {}; \
         {ours:.0} MB against {theirs:.0} MB, at most half: {}",
        times[0],
        times[1],
        verdict(speed >= target),
        verdict(2.0 * ours <= theirs),
    ))
}

/// The time for a suite of ten copies, over that for one.
fn ten_copies(llheat: &Path, input: &Path, scratch: &Path) -> Result<f64> {
    let suite = scratch.join(input.extension().unwrap_or_default());
    fs::create_dir(&suite)?;
    (0..10).try_for_each(|copy| fs::hard_link(input, suite.join(copy.to_string())))?;
    let times = in_turns(3, 2, |at| loops(llheat, [input, &suite][at]).read().map(drop))?;
    Ok(times[1] / times[0])
}
