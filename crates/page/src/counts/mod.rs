//! The part of the page that comes from counted or estimated programs.

mod excerpt;
mod graphs;
mod index;
mod rows;
mod sources;

use std::cmp::{Ordering, Reverse};

use llheat_analysis::calls::{CallRow, Calls, calls};
use llheat_analysis::thresholds::Policy;
use llheat_analysis::{BlockRow, FunctionRow, IrInstructions, LoopRow, Site};
use llheat_model::{Program, Quality};
use rayon::prelude::*;
use serde::Serialize;

pub use sources::{ReadSource, SourceText};

use crate::values::{Count, Text};
use crate::{Notes, Topic};
use graphs::Graph;
use index::Index;
use rows::{Call, Function, Loop};
use sources::{File, Listing};

#[derive(Serialize)]
pub struct Counts {
    programs: Vec<Summary>,
    /// This and `loops` come with the largest share of a program first.
    functions: Vec<Function>,
    loops: Vec<Loop>,
    calls: Vec<Call>,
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

/// One program's rows.
struct Rows {
    functions: Vec<FunctionRow>,
    loops: Vec<LoopRow>,
    blocks: Vec<BlockRow>,
    calls: Calls,
}

impl Counts {
    /// Without `read_source`, the page holds no source text.
    pub fn new(programs: &[Program], read_source: Option<ReadSource>, notes: &mut Notes) -> Self {
        let rows: Vec<Rows> = programs.par_iter().map(Rows::new).collect();
        let mut functions: Vec<&FunctionRow> = rows.iter().flat_map(|it| &it.functions).collect();
        functions.sort_by(|a, b| hotter((a.share, a.work), (b.share, b.work)));
        notes.cut(Topic::Functions, "functions", &mut functions);
        let mut loops: Vec<&LoopRow> = rows.iter().flat_map(|it| &it.loops).collect();
        loops.sort_by(|a, b| hotter((a.share, a.work), (b.share, b.work)));
        notes.cut(Topic::Loops, "loops", &mut loops);
        let mut calls: Vec<&CallRow> = rows.iter().flat_map(|it| &it.calls.rows).collect();
        calls.sort_by_key(|row| Reverse(row.count));
        notes.cut(Topic::Calls, "calls", &mut calls);
        let blocks: Vec<&[BlockRow]> = rows.iter().map(|it| &it.blocks[..]).collect();

        let index = Index::new(programs, &functions, rows.iter().flat_map(Rows::sites));
        let (files, listings) = sources::collect(&blocks, &loops, &index, read_source, notes);
        Self {
            programs: programs.iter().zip(&rows).map(|(it, rows)| rows.summary(it)).collect(),
            graphs: graphs::draw(&blocks, &loops, &index, notes),
            functions: functions.par_iter().map(|row| Function::new(row, &index)).collect(),
            loops: loops.par_iter().map(|row| Loop::new(row, &index)).collect(),
            calls: calls.par_iter().map(|row| Call::new(row, &index)).collect(),
            files,
            listings,
        }
    }
}

/// Shares come first, so that a small program of a suite is not lost behind a large one.
fn hotter(a: (Option<f64>, IrInstructions), b: (Option<f64>, IrInstructions)) -> Ordering {
    b.0.unwrap_or(0.0).total_cmp(&a.0.unwrap_or(0.0)).then(b.1.compare(a.1))
}

impl Rows {
    fn new(program: &Program) -> Self {
        Self {
            functions: llheat_analysis::function_rows(program),
            loops: llheat_analysis::loop_rows(program),
            blocks: llheat_analysis::block_rows(program),
            calls: calls(program, Policy::default()),
        }
    }

    fn sites(&self) -> impl Iterator<Item = &Site> {
        (self.functions.iter().map(|row| &row.site))
            .chain(self.loops.iter().map(|row| &row.site))
            .chain(self.blocks.iter().map(|row| &row.site))
            .chain(self.calls.rows.iter().map(|row| &row.site))
    }

    fn summary(&self, program: &Program) -> Summary {
        let counted = || self.functions.iter().filter(|row| row.entries.is_some());
        let has_counts = counted().next().is_some();
        let loop_counts = self.loops.iter().flat_map(|row| &row.counts);
        let loop_work = self.loops.iter().filter_map(|row| row.work.counted());
        Summary {
            name: Text::from(&program.name),
            hides_system: program.hides_system(),
            work: has_counts.then(|| Count(counted().filter_map(|it| it.work.counted()).sum())),
            loop_work: has_counts.then(|| Count(loop_work.sum())),
            max_count: counted().filter_map(|row| row.max_count).max().map(Count::from),
            functions: self.functions.len(),
            functions_run: has_counts.then(|| counted().filter(|it| it.entries > Some(0)).count()),
            loops: self.loops.len(),
            loops_run: has_counts.then(|| loop_counts.filter(|it| it.entries > 0).count()),
            thresholds: self.calls.thresholds.map(|it| [it.hot, it.cold].map(Count::from)),
            quality: counted().map(|row| row.quality).max().unwrap_or(Quality::Estimated).name(),
        }
    }
}
