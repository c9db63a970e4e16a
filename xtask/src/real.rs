//! `cargo xtask real`: llheat on SQLite, Lua and bzip2.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::oracle::{self, Block, Truth};
use crate::packages::{self, NEWEST_CLANG};
use crate::programs::{self, Pgo, Program, workload_file};
use crate::shell::{self, CommandExt};

const SQLITE_ROWS: &str = "5000";

pub fn check() -> Result<()> {
    packages::ensure(&packages::for_real_programs())?;
    let llheat = shell::build_llheat("dev")?;
    let programs = programs::fetch()?;
    let trial = |name: &str| {
        Ok::<_, anyhow::Error>(Trial { llheat: llheat.clone(), folder: shell::fresh_folder(name)? })
    };
    bzip2(&trial("bzip2")?, &programs.bzip2)?;
    lua(&trial("lua")?, &programs.lua)?;
    sqlite(&trial("sqlite")?, &programs.sqlite)
}

struct Trial {
    llheat: PathBuf,
    folder: PathBuf,
}

impl Trial {
    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.llheat);
        command.args([name, "--format", "json"]).current_dir(&self.folder);
        command.env("LLHEAT_CLANG", NEWEST_CLANG).env_remove("LLHEAT_OUT");
        command
    }

    /// Builds `program` from its files, and runs it.
    fn run(&self, program: &Program, level: &str, arguments: &[&Path]) -> Result<Vec<Value>> {
        let flags = format!("{level} -w -I '{}'", program.folder.display());
        exact_rows(
            self.command("run")
                .args(["--cflags", &flags])
                .args(&program.sources)
                .arg("--")
                .args(arguments),
        )
    }
}

fn table(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_slice(&command.read()?)?)
}

fn exact_rows(command: &mut Command) -> Result<Vec<Value>> {
    let table = table(command)?;
    let rows = table["rows"].as_array().context("no rows")?;
    ensure!(
        table["warnings"] == Value::Array(Vec::new()),
        "{command:?} warns: {}",
        table["warnings"]
    );
    if let Some(row) = rows.iter().find(|row| row["quality"] != "exact") {
        anyhow::bail!("{command:?} gives a row that is not exact: {row}");
    }
    Ok(rows.clone())
}

fn block_of(row: &Value, field: &str) -> Block {
    let text = |name: &str| row[name].as_str().unwrap_or_default().to_owned();
    (text("symbol"), text(field))
}

fn ran(rows: &[Value]) -> usize {
    rows.iter().filter(|row| row["entries"] != 0).count()
}

/// With its own Makefile, whose test compresses three files and decompresses them.
fn bzip2(trial: &Trial, program: &Program) -> Result<()> {
    for entry in fs::read_dir(&program.folder)?.flatten() {
        fs::copy(entry.path(), trial.folder.join(entry.file_name()))?;
    }
    let rows =
        exact_rows(trial.command("run").args(["--build", "make -j2 bzip2", "--", "make", "test"]))?;
    let is_irreducible =
        |row: &Value| row["function"] == "BZ2_decompress" && row["irreducible"] == true;
    ensure!(ran(&rows) > 100 && rows.iter().any(is_irreducible), "bzip2's loops are missing");
    println!("bzip2: {} loops, {} ran, all exact", rows.len(), ran(&rows));
    Ok(())
}

/// It has a computed goto, and leaves loops by `longjmp` on each error and each yield.
fn lua(trial: &Trial, program: &Program) -> Result<()> {
    let rows = trial.run(program, "-O2", &[&workload_file("mix.lua"), Path::new("1")])?;
    let dispatch = rows
        .iter()
        .find(|row| block_of(row, "header") == ("luaV_execute".into(), "indirectgoto".into()));
    let dispatch = dispatch.context("Lua's dispatch loop is missing")?;
    // The script yields 30,000 times and raises 10,000 errors. Each error leaves one frame of the
    // interpreter, and so does each yield.
    ensure!(dispatch["unfinished"] == 40_000, "Lua's dispatch loop is wrong: {dispatch}");
    println!("Lua: {} loops, {} ran, all exact", rows.len(), ran(&rows));
    Ok(())
}

fn sqlite(trial: &Trial, program: &Program) -> Result<()> {
    let [main, library] = &program.sources[..] else { anyhow::bail!("SQLite has two sources") };
    let truth = oracle::count(library, main, SQLITE_ROWS, &trial.folder)?;
    let unoptimised = trial.run(program, "-O0", &[Path::new(SQLITE_ROWS)])?;
    let confirmed = confirm_loops(&unoptimised, &truth)?;
    for row in exact_rows(trial.command("blocks").args(["--file", "sqlite3.c"]))? {
        ensure!(
            row["count"].as_u64().as_ref() == truth.blocks.get(&block_of(&row, "block")),
            "wrong count: {row}"
        );
    }

    // Blocks have other names at -O2, so there the rows are held against those at -O0.
    let optimised = trial.run(program, "-O2", &[Path::new(SQLITE_ROWS)])?;
    ensure_same(&unoptimised, &optimised, &["iterations", "trips"]).context("at -O2")?;
    for kind in [Pgo::FrontEnd, Pgo::Ir] {
        let annotated = programs::annotate(program, kind, SQLITE_ROWS, &trial.folder)?;
        let table = table(trial.command("loops").arg(&annotated))?;
        let rows = table["rows"].as_array().context("no rows")?;
        let in_library: Vec<Value> =
            unoptimised.iter().filter(|row| is_in_library(row)).cloned().collect();
        ensure_same(&in_library, rows, &["header_count"])
            .with_context(|| format!("from {kind:?} weights"))?;
        let exact: Vec<Value> =
            rows.iter().filter(|row| row["quality"] == "exact").cloned().collect();
        let known = exact.iter().filter(|row| row["entries"] != 0 && !row["iterations"].is_null());
        let counted = lines(&in_library, &["iterations"]);
        let wrong: Vec<_> = lines(&known.cloned().collect::<Vec<_>>(), &["iterations"])
            .into_keys()
            .filter(|it| !counted.contains_key(it))
            .collect();
        ensure!(wrong.is_empty(), "wrong iterations from {kind:?} weights: {wrong:#?}");
        trial.command("check").arg(&annotated).read()?;
        println!(
            "SQLite from {kind:?} weights: all {} loops that ran agree, {} marked exact",
            ran(rows),
            ran(&exact)
        );
    }
    println!(
        "SQLite: {} loops, {} ran; a tracer confirms {confirmed}, and -O2 agrees",
        unoptimised.len(),
        ran(&unoptimised)
    );
    Ok(())
}

fn is_in_library(row: &Value) -> bool {
    row["file"].as_str().is_some_and(|file| file.ends_with("/sqlite3.c"))
}

/// The loops that ran, each as its place, its entries and `more` fields, with how many are alike.
fn lines(rows: &[Value], more: &[&str]) -> BTreeMap<String, usize> {
    let mut lines = BTreeMap::new();
    for row in rows.iter().filter(|row| row["entries"] != 0) {
        let fields = ["symbol", "line", "column", "entries"].iter().chain(more);
        *lines.entry(fields.map(|&name| format!("{} ", row[name])).collect()).or_default() += 1;
    }
    lines
}

fn ensure_same(ours: &[Value], theirs: &[Value], more: &[&str]) -> Result<()> {
    let (ours, theirs) = (lines(ours, more), lines(theirs, more));
    let differs = |line: &&String| ours.get(*line) != theirs.get(*line);
    let differing: Vec<_> = ours.keys().chain(theirs.keys()).filter(differs).collect();
    ensure!(differing.is_empty(), "these loops differ from those counted at -O0: {differing:#?}");
    Ok(())
}

/// Returns how many loops that ran were confirmed.
fn confirm_loops(rows: &[Value], truth: &Truth) -> Result<usize> {
    let rows: BTreeMap<Block, &Value> =
        rows.iter().map(|row| (block_of(row, "header"), row)).collect();
    for (header, expected) in &truth.loops {
        let row = rows.get(header).with_context(|| format!("no row for {header:?}"))?;
        let [entries, iterations, header_count] = ["entries", "iterations", "header_count"]
            .map(|name| row[name].as_u64().unwrap_or(u64::MAX));
        let ours = oracle::Loop { entries, iterations, header_count };
        // Where a jump into a loop makes it irreducible, `opt` sees only a part of it.
        ensure!(ours == *expected || row["irreducible"] == true, "{row} should have {expected:?}");
    }
    for (header, row) in rows.iter().filter(|(_, row)| is_in_library(row)) {
        ensure!(
            row["header_count"].as_u64().as_ref() == truth.blocks.get(header),
            "wrong header count: {row}"
        );
        ensure!(
            truth.loops.contains_key(header) || row["irreducible"] == true,
            "opt has no such loop: {row}"
        );
    }
    Ok(truth
        .loops
        .iter()
        .filter(|(header, found)| found.entries > 0 && rows[*header]["irreducible"] == false)
        .count())
}
