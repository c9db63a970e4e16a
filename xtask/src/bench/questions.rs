//! What time for each loop costs beside `tree`, and a summary beside the table.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;

use super::tree::recordings::Recordings;
use super::{in_turns, verdict};
use crate::programs::Programs;
use crate::shell::CommandExt;

const ROUNDS: usize = 7;
const TIME_TARGET: f64 = 1.5;
const SUMMARY_TARGET: f64 = 1.2;
const LOOPS: usize = 100_000;

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    let recordings = Recordings::new()?;
    let race = |name: &str, input: &Path, [ours, peer]: [&[&str]; 2], target: f64| -> Result<()> {
        let run = |at: usize| {
            Command::new(llheat)
                .args([ours, peer][at])
                .arg(input)
                .stdout(Stdio::null())
                .read()
                .map(drop)
        };
        let times = in_turns(ROUNDS, 2, run)?;
        let (ratio, [ours, peer]) =
            (times[0] / times[1], [ours, peer].map(|words| words.join(" ")));
        println!(
            "{name:14} {ours} {:.3} s, {peer} {:.3} s: {ratio:.2}x; at most {target}x: {}",
            times[0],
            times[1],
            verdict(ratio <= target)
        );
        Ok(())
    };
    for program in [&programs.bzip2, &programs.lua, &programs.sqlite] {
        race(
            program.name,
            &recordings.of_program(program, 1)?,
            [&["loops"], &["tree"]],
            TIME_TARGET,
        )?;
    }
    let file = recordings.scratch.join("loops.ll");
    fs::write(&file, many_loops()?)?;
    race("100,000 loops", &file, [&["loops", "--summary"], &["loops"]], SUMMARY_TARGET)
}

fn many_loops() -> Result<String> {
    const TRIPS: usize = 40;
    let mut text = format!("!{TRIPS} = !{{!\"function_entry_count\", i64 1}}\n");
    for at in 0..LOOPS {
        writeln!(
            text,
            "define void @f{at}(i1 %c) !prof !{TRIPS} {{\nentry:\n  br label %loop\nloop:"
        )?;
        writeln!(
            text,
            "  br i1 %c, label %loop, label %done, !prof !{}\ndone:\n  ret void\n}}",
            at % TRIPS
        )?;
    }
    (0..TRIPS)
        .try_for_each(|at| writeln!(text, "!{at} = !{{!\"branch_weights\", i32 {at}, i32 1}}"))?;
    Ok(text)
}
