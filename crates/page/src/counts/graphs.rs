//! The control-flow graphs of the hottest functions, laid out, with the blocks of their loops.

use llheat_analysis::{BlockRow, IrInstructions, LoopRow};
use llheat_draw::Plan;
use llheat_model::text;
use llheat_report::drawing::Part;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::index::Index;
use crate::limits::{GRAPH_BLOCKS, GRAPHS};
use crate::{Notes, Topic};

#[derive(Serialize)]
pub struct Graph {
    #[serde(rename = "fn")]
    function: usize,
    blocks: usize,
    /// How many sets of blocks the function was compiled to. This is the hottest.
    forms: usize,
    /// With ever more blocks.
    levels: Vec<Level>,
}

#[derive(Serialize)]
struct Level {
    plan: Plan,
    /// For each box, its file and line.
    places: Vec<Option<(usize, u32)>>,
    /// What its blocks did of the function's work.
    share: Option<f64>,
    /// Those whose headers are drawn.
    loops: Vec<Cycle>,
}

#[derive(Serialize)]
struct Cycle {
    /// This and `members` are places of boxes.
    header: usize,
    members: Vec<usize>,
    /// Its row in the table of loops.
    row: Option<usize>,
}

/// Rows of the table of loops, by function and header.
type LoopRows<'a> = FxHashMap<(usize, &'a str), usize>;

pub fn draw(
    blocks: &[&[BlockRow]],
    loops: &[&LoopRow],
    index: &Index,
    notes: &mut Notes,
) -> Vec<Graph> {
    let forms = blocks.iter().flat_map(|rows| rows.chunk_by(|a, b| a.place.0 == b.place.0));
    let forms = forms.filter(|rows| rows.len() > 1 && rows[0].count != Some(0));
    let mut forms: Vec<(usize, &[BlockRow])> =
        forms.filter_map(|rows| Some((index.function(&rows[0].site)?, rows))).collect();
    // Functions are numbered from the hottest.
    forms.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| work(b.1.iter()).compare(work(a.1.iter()))));
    let mut functions: Vec<_> = forms.chunk_by(|a, b| a.0 == b.0).collect();
    functions.sort_by_key(|forms| index.is_hidden(&forms[0].1[0].site));
    if functions.len() > GRAPHS {
        let rest = text::counted(functions.len() - GRAPHS, "others");
        let note = format!(
            "The {GRAPHS} hottest functions are drawn, and not {rest}. \
             `llheat blocks --function NAME --format svg` draws any."
        );
        notes.add(Topic::Graph, note);
        functions.truncate(GRAPHS);
    }
    let [.., most] = GRAPH_BLOCKS;
    let large = functions.iter().filter(|forms| forms[0].1.len() > most).count();
    if large > 0 {
        let large = text::counted(large, "functions");
        notes.add(
            Topic::Graph,
            format!(
                "A graph shows at most {most} blocks. Those that ran least are left out of {large}."
            ),
        );
    }

    let keys = loops.iter().map(|row| Some((index.function(&row.id.site)?, &*row.header)));
    let loop_rows: LoopRows = keys.enumerate().filter_map(|(at, key)| Some((key?, at))).collect();
    functions.par_iter().map(|forms| Graph::new(forms, &loop_rows, index)).collect()
}

fn work<'a>(rows: impl Iterator<Item = &'a BlockRow>) -> IrInstructions {
    rows.map(|row| row.work).sum()
}

impl Graph {
    fn new(forms: &[(usize, &[BlockRow])], loop_rows: &LoopRows, index: &Index) -> Self {
        let (function, rows) = forms[0];
        let mut parts: Vec<Part> = Vec::new();
        for most in GRAPH_BLOCKS {
            if parts.last().is_none_or(|last| last.blocks.len() < rows.len()) {
                parts.push(Part::new(rows, most));
            }
        }
        parts.dedup_by_key(|part| part.blocks.len());

        let level = |Part { drawing, blocks }: &Part| {
            let shown = || blocks.iter().map(|&block| &rows[block]);
            let cycle = |(header, row): (usize, &BlockRow)| {
                let members =
                    (0..blocks.len()).filter(|&at| rows[blocks[at]].is_in_loop_of(row)).collect();
                Cycle { header, members, row: loop_rows.get(&(function, &row.block)).copied() }
            };
            Level {
                plan: Plan::new(drawing),
                places: shown().map(|row| index.file(&row.site).zip(row.site.line)).collect(),
                share: work(rows.iter()).counted().and_then(|total| work(shown()).share(total)),
                loops: shown().enumerate().filter(|(_, row)| row.is_header).map(cycle).collect(),
            }
        };
        let levels = parts.iter().map(level).collect();
        Self { function, blocks: rows.len(), forms: forms.len(), levels }
    }
}
