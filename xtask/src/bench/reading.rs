//! How fast the loop table comes from IR with weights, and how that grows with the input.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::shapes::{self, Shape};
use super::{in_turns, peak_megabytes, verdict};
use crate::packages::NEWEST_OPT;
use crate::programs::{self, Pgo, Program};
use crate::shell::{self, CommandExt};

const ROUNDS: usize = 7;

pub fn run(llheat: &Path, sqlite: &Program) -> Result<()> {
    let folder = shell::fresh_folder("bench/reading")?;
    let text = programs::annotate(sqlite, Pgo::FrontEnd, "20000", &folder)?;
    let bitcode = text.with_extension("bc");
    Command::new(NEWEST_OPT).arg(&text).arg("-o").arg(&bitcode).read()?;
    let loops = |input: &Path| {
        let mut command = Command::new(llheat);
        command.args(["loops", "--suite"]).arg(input);
        command
    };

    println!("The loop table of SQLite's annotated IR, against {NEWEST_OPT}'s block frequencies");
    for (name, input, target) in [("text", &text, 10.0), ("bitcode", &bitcode, 5.0)] {
        let mut opt = Command::new(NEWEST_OPT);
        opt.args(["-disable-output", "-disable-verify", "-passes=require<block-freq>"]).arg(input);
        let mut commands = [loops(input), opt];
        let times = in_turns(ROUNDS, 2, |at| commands[at].read().map(drop))?;
        let (ours, theirs) =
            (peak_megabytes(&commands[0], &folder)?, peak_megabytes(&commands[1], &folder)?);
        let (speed, size) = (times[1] / times[0], fs::metadata(input)?.len() as f64 / 1e6);
        println!(
            "{name:8} {size:5.1} MB: {speed:4.1}x faster ({:.3} s against {:.2} s), target {target}x: {}; \
             {ours:.0} MB against {theirs:.0} MB, at most half: {}",
            times[0],
            times[1],
            verdict(speed >= target),
            verdict(2.0 * ours <= theirs),
        );
    }

    println!("The time for ten times the input");
    let suite = folder.join("suite");
    fs::create_dir(&suite)?;
    (0..10).try_for_each(|copy| fs::hard_link(&text, suite.join(format!("{copy}.ll"))))?;
    let times = in_turns(3, 2, |at| loops([&text, &suite][at]).read().map(drop))?;
    println!("ten SQLites: {:.1}x", times[1] / times[0]);
    for (shape, size) in
        [(Shape::Diamonds, 100_000), (Shape::Nest, 10_000), (Shape::Dispatch, 10_000)]
    {
        for has_profile in [true, false] {
            let sizes = [size / 10, size, size * 10];
            let files = sizes.map(|size| folder.join(format!("{size}.ll")));
            for (file, size) in files.iter().zip(sizes) {
                fs::write(file, shapes::module(shape, size, has_profile))?;
            }
            let times = in_turns(3, 3, |at| loops(&files[at]).read().map(drop))?;
            println!(
                "{shape:?} of {size}, {}: {:.3} s; {:.1}x a tenth of it; ten times it takes {:.1}x",
                if has_profile { "counted" } else { "estimated" },
                times[1],
                times[1] / times[0],
                times[2] / times[1],
            );
        }
    }
    Ok(())
}
