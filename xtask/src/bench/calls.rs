//! What the call table costs beside the loop table, and how that grows with its inputs.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::inlining::once;
use super::{in_turns, peak_megabytes, verdict};
use crate::packages::{NEWEST_CLANG, NEWEST_OPT};
use crate::programs::{self, Pgo, Program, Programs};
use crate::shell::{self, CommandExt};

const ROUNDS: usize = 15;
const TARGET: f64 = 1.5;
pub(super) const SQLITE_ROWS: &str = "20000";

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    let bench = Bench { llheat, folder: &shell::fresh_folder("bench/calls")? };
    let kept = bench.folder.with_extension("inputs");
    once(&kept, |kept| make_inputs(llheat, &programs.sqlite, kept))?;

    println!("`calls` over `loops`, on SQLite");
    for input in ["recording", "sqlite.ll", "sqlite.bc"] {
        for format in ["table", "json", "csv"] {
            let [calls, loops] = bench.compare(
                ROUNDS,
                ["calls", "loops"].map(|table| bench.table(table, &kept.join(input), format)),
            )?;
            let ratio = calls.seconds / loops.seconds;
            println!(
                "{input:9} {format:5} {ratio:.2}x ({calls} against {loops}), at most {TARGET}x: {}",
                verdict(ratio <= TARGET),
            );
        }
    }
    println!("Ten times the input");
    bench.ten_programs(&kept.join("sqlite.bc"))?;
    bench.ten_times_the_remarks(&kept.join("sqlite.bc"))
}

fn make_inputs(llheat: &Path, sqlite: &Program, folder: &Path) -> Result<()> {
    let text = folder.join("sqlite.ll");
    fs::rename(programs::annotate(sqlite, Pgo::FrontEnd, SQLITE_ROWS, folder)?, &text)?;
    Command::new(NEWEST_OPT).arg(&text).arg("-o").arg(text.with_extension("bc")).read()?;
    record(llheat, sqlite, &folder.join("recording"))
}

pub(super) fn record(llheat: &Path, sqlite: &Program, out: &Path) -> Result<()> {
    let flags = format!("-O0 -w -I '{}'", sqlite.folder.display());
    let mut count = Command::new(llheat);
    count.args(["run", "--clang", NEWEST_CLANG, "--cflags", &flags, "--out"]).arg(out);
    count.args(&sqlite.sources).args(["--", SQLITE_ROWS]).read().map(drop)
}

struct Bench<'a> {
    llheat: &'a Path,
    folder: &'a Path,
}

struct Cost {
    seconds: f64,
    megabytes: f64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:.3} s and {:.0} MB", self.seconds, self.megabytes)
    }
}

impl Bench<'_> {
    fn table(&self, table: &str, input: &Path, format: &str) -> Command {
        let mut command = Command::new(self.llheat);
        command.arg(table).arg(input).args(["--suite", "--format", format]);
        command
    }

    /// Each writes to a new file, so that neither pays for freeing what the other wrote.
    fn compare(&self, rounds: usize, mut commands: [Command; 2]) -> Result<[Cost; 2]> {
        let outputs = self.folder.join("outputs");
        fs::create_dir(&outputs)?;
        let mut runs = 0;
        let times = in_turns(rounds, 2, |at| {
            runs += 1;
            commands[at].stdout(File::create(outputs.join(runs.to_string()))?).read().map(drop)
        })?;
        fs::remove_dir_all(outputs)?;
        let cost = |at: usize| -> Result<Cost> {
            Ok(Cost { seconds: times[at], megabytes: peak_megabytes(&commands[at], self.folder)? })
        };
        Ok([cost(0)?, cost(1)?])
    }

    fn ten_programs(&self, bitcode: &Path) -> Result<()> {
        let suite = self.folder.join("suite");
        fs::create_dir(&suite)?;
        (0..10).try_for_each(|copy| fs::hard_link(bitcode, suite.join(format!("{copy}.bc"))))?;
        let commands = [bitcode, &suite].map(|input| self.table("calls", input, "csv"));
        let [one, ten] = self.compare(3, commands)?;
        println!("ten SQLites as CSV: {:.1}x ({ten} against {one})", ten.seconds / one.seconds);
        Ok(())
    }

    fn ten_times_the_remarks(&self, bitcode: &Path) -> Result<()> {
        let remarks = refusals(&json(self.table("calls", bitcode, "json"))?)?;
        let with_copies = |copies: usize, format| -> Result<Command> {
            let path = self.folder.join(format!("{copies}.opt.yaml"));
            let mut file = File::create(&path)?;
            (0..copies).try_for_each(|_| file.write_all(remarks.as_bytes()))?;
            let mut command = self.table("calls", bitcode, format);
            command.arg("--remarks").arg(path);
            Ok(command)
        };
        let tally = &json(with_copies(1, "json")?)?["remarks"];
        ensure!(tally["unmatched"] == 0 && tally["matched"] != 0, "the remarks miss: {tally}");
        let [few, many] = self.compare(3, [with_copies(5, "table")?, with_copies(50, "table")?])?;
        println!(
            "{:.0} MB of remarks, against a tenth of them: {:.1}x ({many} against {few})",
            50.0 * remarks.len() as f64 / 1e6,
            many.seconds / few.seconds,
        );
        Ok(())
    }
}

fn json(mut command: Command) -> Result<Value> {
    Ok(serde_json::from_slice(&command.read()?)?)
}

/// A remark for each direct call of a table, as the inliner would refuse it.
fn refusals(table: &Value) -> Result<String> {
    let refusal = |row: &Value| {
        let (caller, callee) = (row["symbol"].as_str()?, row["callee_symbol"].as_str()?);
        let (file, line, column) = (&row["file"], row["line"].as_u64()?, row["column"].as_u64()?);
        Some(format!(
            "--- !Missed
Pass:            inline
Name:            TooCostly
DebugLoc:        {{ File: {file}, Line: {line}, Column: {column} }}
Function:        {caller}
Args:
  - Callee:          {callee}
  - String:          ' not inlined into '
  - Caller:          {caller}
  - Cost:            '300'
  - Threshold:       '225'
...
"
        ))
    };
    Ok(table["rows"].as_array().context("there are no rows")?.iter().filter_map(refusal).collect())
}
