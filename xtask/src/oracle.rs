//! Counts a program's loops with none of llheat's code and none of its methods.
//!
//! Every block reports itself to a tracer, which counts each pair of consecutive blocks in a
//! frame. `opt` says which blocks make a loop, and debug locations say where its body begins.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::packages::{NEWEST_CLANG, NEWEST_OPT};
use crate::programs::workload_file;
use crate::shell::CommandExt;

/// A function's symbol and a block's name.
pub type Block = (String, String);

#[derive(Debug, PartialEq)]
pub struct Loop {
    pub entries: u64,
    pub iterations: u64,
    pub header_count: u64,
}

pub struct Truth {
    pub blocks: HashMap<Block, u64>,
    /// The natural loops, by their headers.
    pub loops: HashMap<Block, Loop>,
}

/// Traces `library`, linked with `main` and run with `argument`, at -O0.
pub fn count(library: &Path, main: &Path, argument: &str, folder: &Path) -> Result<Truth> {
    let clang = || {
        let mut command = Command::new(NEWEST_CLANG);
        command.current_dir(folder).arg("-w").arg("-I").arg(library.with_file_name(""));
        command
    };
    let flags =
        ["-S", "-emit-llvm", "-gline-tables-only", "-fno-discard-value-names", "-o", "plain.ll"];
    clang()
        .args(flags)
        .args(["-Xclang", "-disable-O0-optnone", "-Xclang", "-disable-llvm-passes"])
        .arg(library)
        .read()?;
    let plain = fs::read_to_string(folder.join("plain.ll"))?;
    let (traced, blocks) = add_tracing(&plain);
    fs::write(folder.join("traced.ll"), traced)?;
    clang().args(["-O2", "-c"]).arg(workload_file("tracer.c")).read()?;
    clang().arg(main).args(["traced.ll", "tracer.o", "-lm", "-o", "traced"]).read()?;
    Command::new(folder.join("traced")).arg(argument).current_dir(folder).read()?;

    let mut arrivals: HashMap<&Block, Vec<(Option<&str>, u64)>> = HashMap::new();
    for line in fs::read_to_string(folder.join("trace"))?.lines() {
        let numbers = line.split(' ').map(str::parse).collect::<Result<Vec<usize>, _>>()?;
        let from = numbers[0].checked_sub(1).map(|from| blocks[from].1.as_str());
        arrivals.entry(&blocks[numbers[1] - 1]).or_default().push((from, numbers[2] as u64));
    }
    let arrivals = |block: &Block| arrivals.get(block).into_iter().flatten();
    let count = |block: &Block| arrivals(block).map(|(_, count)| count).sum();

    let bodies = bodies(&plain);
    let mut loops = HashMap::new();
    for (header, members) in natural_loops(folder)? {
        let from_outside =
            arrivals(&header).filter(|(from, _)| from.is_none_or(|it| !members.contains(it)));
        let found = Loop {
            entries: from_outside.map(|(_, count)| count).sum(),
            iterations: count(bodies.get(&header).unwrap_or(&header)),
            header_count: count(&header),
        };
        loops.insert(header, found);
    }
    Ok(Truth { blocks: blocks.iter().map(|block| (block.clone(), count(block))).collect(), loops })
}

/// Each line, with the function and block that it is in.
fn placed_lines(ir: &str) -> impl Iterator<Item = (&str, Option<(&str, &str)>)> {
    let (mut function, mut block) = ("", None);
    ir.lines().map(move |line| {
        if line.starts_with("define ") {
            function = line
                .split(['@', '('])
                .find(|part| line.contains(&format!("@{part}(")))
                .unwrap_or("");
        } else if line == "}" {
            block = None;
        } else if !function.is_empty() && line.starts_with(char::is_alphabetic) {
            block = line.split(' ').next().and_then(|label| label.strip_suffix(':'));
        }
        (line, block.map(|block| (function, block)))
    })
}

/// Blocks are numbered from 1, in the order returned.
fn add_tracing(ir: &str) -> (String, Vec<Block>) {
    let (mut traced, mut blocks) = (String::new(), Vec::new());
    let mut last = None;
    for (line, place) in placed_lines(ir) {
        let is_code = line.starts_with("  ") && !line.contains(" = phi ");
        if let Some((function, block)) = place.filter(|_| is_code && place != last) {
            if block == "entry" {
                traced += "  %.previous = alloca i32\n  store i32 0, ptr %.previous\n";
            }
            blocks.push((function.into(), block.into()));
            _ = writeln!(traced, "  call void @trace_block(ptr %.previous, i32 {})", blocks.len());
            last = place;
        }
        _ = writeln!(traced, "{line}");
    }
    (traced + "declare void @trace_block(ptr, i32)\n", blocks)
}

/// For each loop with a test at its top, where the test leads. Clang gives the test's branch the
/// loop's own location; that of a `do` stands at the bottom.
fn bodies(ir: &str) -> HashMap<Block, Block> {
    let nodes: HashMap<&str, &str> = ir
        .lines()
        .filter_map(|line| line.split_once(" = "))
        .filter(|it| it.0.starts_with('!'))
        .collect();
    let after = |line: &'_ str, mark: &str| {
        Some(line.split_once(mark)?.1.split([',', '}']).next()?.to_owned())
    };
    let branches: Vec<_> =
        placed_lines(ir).filter_map(|(line, place)| Some((line, place?))).collect();
    let mut bodies = HashMap::new();
    for function in branches.chunk_by(|a, b| a.1.0 == b.1.0) {
        let symbol = function[0].1.0;
        for (latch, _) in function.iter().filter(|(line, _)| line.starts_with("  br label")) {
            let start = after(latch, "!llvm.loop ").and_then(|id| after(nodes.get(&*id)?, ", "));
            let (Some(start), Some(header)) = (start, after(latch, "label %")) else { continue };
            let from_header = function.iter().skip_while(|(_, (_, block))| *block != header);
            let mut tests = from_header.filter(|(line, _)| line.starts_with("  br i1"));
            // In a macro, the branches of `&&` have that location too.
            let is_test = |line: &str| {
                after(line, "!dbg ").as_ref() == Some(&start) && line.contains(".body")
            };
            if let Some(body) =
                tests.find(|(line, _)| is_test(line)).and_then(|it| after(it.0, "label %"))
            {
                bodies.insert((symbol.into(), header), (symbol.into(), body));
            }
        }
    }
    bodies
}

fn natural_loops(folder: &Path) -> Result<Vec<(Block, HashSet<String>)>> {
    let mut opt = Command::new("sh");
    opt.args(["-c", &format!("{NEWEST_OPT} -disable-output '-passes=print<loops>' plain.ll 2>&1")]);
    let printed = String::from_utf8(opt.current_dir(folder).read()?)?;
    let (mut function, mut loops) = ("", Vec::new());
    for line in printed.lines() {
        if let Some(rest) = line.strip_prefix("Loop info for function '") {
            function = rest.trim_end_matches("':");
        } else if let Some((_, list)) = line.split_once("containing: ") {
            let name = |member: &str| member[1..].split('<').next().unwrap_or("").to_owned();
            let header =
                list.split(',').find(|member| member.contains("<header>")).context("no header")?;
            loops.push(((function.into(), name(header)), list.split(',').map(name).collect()));
        }
    }
    Ok(loops)
}
