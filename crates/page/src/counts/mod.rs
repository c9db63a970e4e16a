//! The part of the page that comes from counted or estimated programs.

mod excerpt;
mod graphs;
mod index;
mod rows;
mod sources;

use std::cmp::{Ordering, Reverse};

use llheat_analysis::calls::CallRow;
use llheat_analysis::summary::{SummaryRow, summarise};
use llheat_analysis::{BlockRow, FunctionRow, IrInstructions, LoopRow, block_rows};
use llheat_model::{Program, Quality};
use llheat_report::Row;
use llheat_report::thresholds::OfProgram;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::value::RawValue;

pub use sources::ReadSource;

use crate::values::{Count, Text};
use crate::{Notes, Topic};
use graphs::Graph;
use index::Index;
use sources::{File, Listing};

#[derive(Serialize)]
pub struct Counts {
    /// Whether the counts are of machine code.
    machine: bool,
    /// The pass before which it was counted.
    before: Option<Text>,
    trips: Vec<ShortTrips>,
    programs: Vec<Summary>,
    /// This and `loops` come with the largest share of a program first.
    functions: Vec<Box<RawValue>>,
    loops: Vec<Box<RawValue>>,
    loop_details: Vec<(String, &'static str, bool)>,
    calls: Vec<Box<RawValue>>,
    files: Vec<File>,
    listings: Vec<Listing>,
    graphs: Vec<Graph>,
}

/// Of all of a program's rows, whatever the tables leave out.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    name: Text,
    hides_system: bool,
    work: Option<Count>,
    loop_work: Option<Count>,
    /// The count of its hottest block.
    max_count: Option<Count>,
    functions: usize,
    functions_run: Option<usize>,
    loops: usize,
    loops_run: Option<usize>,
    /// The counts from which a call is hot, and up to which it is cold.
    thresholds: Option<[Count; 2]>,
    /// The worst among the functions that have counts.
    quality: &'static str,
}

/// A row of `loops --summary`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ShortTrips {
    /// `None` for the suite.
    program: Option<Text>,
    max_trip: u64,
    /// Of entries, iterations, work and time.
    shares: [Option<f64>; 4],
    is_estimate: bool,
}

impl ShortTrips {
    fn new(row: SummaryRow) -> Self {
        Self {
            program: row.program.map(Text::from),
            max_trip: row.max_trip,
            shares: [row.entries_share, row.iterations_share, row.work_share, row.time_share],
            is_estimate: row.is_estimate || row.has_means,
        }
    }
}

/// The rows of some programs.
pub struct Rows<'a> {
    pub programs: &'a [Program],
    pub functions: &'a [FunctionRow],
    pub loops: &'a [LoopRow],
    pub calls: &'a [CallRow],
    /// For each program.
    pub thresholds: &'a [OfProgram<'a>],
}

impl Counts {
    /// Without `read_source`, the page holds no source text.
    pub fn new(all: &Rows, read_source: Option<ReadSource>, notes: &mut Notes) -> Self {
        let mut functions = Vec::from_iter(all.functions);
        functions.sort_by(|a, b| hotter((a.share, a.work), (b.share, b.work)));
        notes.cut(Topic::Functions, "functions", &mut functions);
        let mut loops = Vec::from_iter(all.loops);
        loops.sort_by(|a, b| hotter((a.share, a.work), (b.share, b.work)));
        let time = |row: &LoopRow| row.time_share().unwrap_or(0.0);
        loops.sort_by(|a, b| time(b).total_cmp(&time(a)));
        let names = Vec::from_iter(all.programs.iter().map(|program| &*program.name));
        let trips = summarise(&loops, &names, loops.iter().any(|row| row.time.is_some()));
        notes.cut(Topic::Loops, "loops", &mut loops);
        let mut calls = Vec::from_iter(all.calls);
        calls.sort_by_key(|row| Reverse(row.count));
        notes.cut(Topic::Calls, "calls", &mut calls);
        let blocks: Vec<Vec<BlockRow>> = all.programs.par_iter().map(block_rows).collect();
        let blocks: Vec<&[BlockRow]> = blocks.iter().map(Vec::as_slice).collect();

        let sites = (all.functions.iter().map(Row::site))
            .chain(all.loops.iter().map(Row::site))
            .chain(blocks.iter().copied().flatten().map(Row::site))
            .chain(all.calls.iter().map(Row::site));
        let index = Index::new(all.programs, &functions, sites);
        let (files, listings) = sources::collect(&blocks, &index, read_source, notes);
        let graphs = graphs::draw(&blocks, &loops, &index, notes);
        let (loops, loop_details) = rows::loops(&loops, &index);
        let (functions, calls) = (rows::functions(&functions, &index), rows::calls(&calls, &index));
        Self {
            machine: all.programs.iter().any(Program::is_machine),
            before: all.programs.iter().find_map(Program::stage).map(|it| Text::from(&it.pass)),
            trips: trips.into_iter().map(ShortTrips::new).collect(),
            programs: all.summaries(),
            functions,
            loops,
            loop_details,
            calls,
            files,
            listings,
            graphs,
        }
    }
}

/// Shares come first, so that a small program of a suite is not lost behind a large one.
fn hotter(a: (Option<f64>, IrInstructions), b: (Option<f64>, IrInstructions)) -> Ordering {
    b.0.unwrap_or(0.0).total_cmp(&a.0.unwrap_or(0.0)).then(b.1.compare(a.1))
}

/// The rows of each program, which stand together.
fn by_program<R: Row>(rows: &[R]) -> FxHashMap<&str, &[R]> {
    rows.chunk_by(|a, b| a.site().program == b.site().program)
        .map(|rows| (&*rows[0].site().program, rows))
        .collect()
}

impl Rows<'_> {
    fn summaries(&self) -> Vec<Summary> {
        let (functions, loops) = (by_program(self.functions), by_program(self.loops));
        let summary = |(program, (name, thresholds)): (&Program, &OfProgram)| {
            let functions = functions.get(name).copied().unwrap_or_default();
            let loops = loops.get(name).copied().unwrap_or_default();
            let counted = || functions.iter().filter(|row| row.entries.is_some());
            let has_counts = counted().next().is_some();
            let entered =
                loops.iter().flat_map(|row| &row.counts).filter(|counts| counts.entries > 0);
            Summary {
                name: Text::from(name),
                hides_system: program.hides_system(),
                work: has_counts
                    .then(|| Count(counted().filter_map(|row| row.work.counted()).sum())),
                loop_work: has_counts
                    .then(|| Count(loops.iter().filter_map(|row| row.work.counted()).sum())),
                max_count: counted().filter_map(|row| row.max_count).max().map(Count::from),
                functions: functions.len(),
                functions_run: has_counts
                    .then(|| counted().filter(|row| row.entries > Some(0)).count()),
                loops: loops.len(),
                loops_run: has_counts.then(|| entered.count()),
                thresholds: thresholds.map(|found| [found.hot, found.cold].map(Count::from)),
                quality: counted()
                    .map(|row| row.quality)
                    .max()
                    .unwrap_or(Quality::Estimated)
                    .name(),
            }
        };
        self.programs.iter().zip(self.thresholds).map(summary).collect()
    }
}
