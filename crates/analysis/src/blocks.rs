//! One row for each basic block.

use std::sync::Arc;

use llheat_model::machine::MixTotals;
use llheat_model::{ControlFlow, Edge, Frequency, LoopId, Magnitude, Node, Program, Quality};
use rayon::prelude::*;

use crate::copies::{self, Variant};
use crate::{IrInstructions, Rate, Site};

#[derive(Clone, Debug)]
pub struct BlockRow {
    pub site: Site,
    pub block: String,
    /// Its function's place among the program's, and its own in that. Copies of a function that
    /// were compiled to different blocks have different places.
    pub place: (usize, usize),
    /// The line of its function's definition.
    pub function_line: Option<u32>,
    /// Runs for each entry of its function. `None` if there was no entry.
    pub frequency: Option<Rate>,
    pub count: Option<u64>,
    pub work: IrInstructions,
    pub share: Option<f64>,
    /// `None` unless the counts are of machine code.
    pub mix: Option<MixTotals>,
    /// How many loops are around it.
    pub depth: u32,
    pub is_header: bool,
    /// Its innermost loop, and the last one in that.
    nest: Option<(LoopId, LoopId)>,
    /// The lines of its file that it has code on.
    pub lines: Vec<u32>,
    /// Those of the user's other files, as after inlining.
    other_lines: Vec<(String, u32)>,
    pub successors: Vec<Successor>,
    pub quality: Quality,
}

impl BlockRow {
    pub fn is_in_loop_of(&self, header: &Self) -> bool {
        self.nest
            .zip(header.nest)
            .is_some_and(|((own, _), (first, last))| first <= own && own <= last)
    }

    /// For a listing of the source: the block once more for each line that it has in another file.
    pub fn in_other_files(&self) -> impl Iterator<Item = Self> {
        self.other_lines.iter().map(|(file, line)| Self {
            site: Site {
                file: Some(file.clone()),
                line: Some(*line),
                column: None,
                is_system: false,
                ..self.site.clone()
            },
            block: String::new(),
            lines: vec![*line],
            other_lines: Vec::new(),
            successors: Vec::new(),
            share: None,
            ..*self
        })
    }
}

#[derive(Clone, Debug)]
pub struct Successor {
    pub block: String,
    /// Its place in the function.
    pub index: usize,
    /// `None` if the block never ran.
    pub probability: Option<Rate>,
    pub count: Option<u64>,
    pub is_back_edge: bool,
}

pub fn block_rows(program: &Program) -> Vec<BlockRow> {
    let functions = copies::find(program);
    let total = copies::total_work(&functions);
    let name: Arc<str> = program.name.as_str().into();
    let variants =
        functions.iter().flat_map(|copies| copies.variants.iter().map(move |it| (copies, it)));
    let variants: Vec<_> = variants.enumerate().collect();
    let rows = variants.into_par_iter();
    rows.flat_map_iter(|(number, (copies, variant))| {
        of_variant(variant, &copies.site(&name), number, total)
    })
    .collect()
}

fn of_variant(variant: &Variant, site: &Site, number: usize, total: u128) -> Vec<BlockRow> {
    let Variant { unit, profile, counts } = variant;
    let (blocks, loops) = (&profile.function.blocks, &profile.loops);
    let graph = ControlFlow::graph_of(&profile.function);
    let mut is_back_edge = vec![false; graph.edge_count()];
    loops.visit_arrivals(&graph, |_, edge, is_entry| is_back_edge[edge] |= !is_entry);

    let last_nested = loops.last_nested();
    let successor = |&edge: &Edge| {
        let count = counts.as_ref().map(|counts| counts.edges[edge]);
        let probability = match variant.estimate() {
            Some(it) => {
                Some(Rate::Solved(Frequency::Finite(Magnitude::from_f64(it.probabilities[edge]))))
            }
            None => counts
                .as_ref()
                .and_then(|it| Rate::ratio(it.edges[edge], it.blocks[graph.source(edge)])),
        };
        let target = graph.target(edge);
        Successor {
            block: blocks[target].name.to_string(),
            index: target.index(),
            probability,
            count,
            is_back_edge: is_back_edge[edge],
        }
    };
    let row = |(node, work): (Node, IrInstructions)| {
        let block = &blocks[node];
        // The entry has no position if it only jumps on.
        let position = block.position.or(profile.function.position.filter(|_| node == Node::ENTRY));
        let is_own = |file| position.is_some_and(|at| at.file == file);
        let own_lines = block.lines.iter().filter(|&&(file, _)| is_own(file));
        let other_lines = block
            .lines
            .iter()
            .filter(|&&(file, _)| !is_own(file) && !unit.files[file.0 as usize].is_system);
        let innermost = loops.innermost[node].map(|id| &loops.list[id]);
        BlockRow {
            site: site.at(unit, position),
            block: block.name.to_string(),
            place: (number, node.index()),
            function_line: site.line,
            frequency: variant.frequency(node),
            count: counts.as_ref().map(|counts| counts.blocks[node]),
            work,
            share: work.share(total),
            mix: profile
                .machine
                .as_ref()
                .zip(counts.as_ref())
                .map(|(code, counts)| code.blocks[node].mix().times(counts.blocks[node])),
            depth: innermost.map_or(0, |written| written.depth),
            is_header: innermost.is_some_and(|written| written.header == node),
            nest: loops.innermost[node].map(|id| (id, last_nested[id])),
            lines: own_lines.map(|&(_, line)| line).collect(),
            other_lines: other_lines
                .map(|&(file, line)| (unit.files[file.0 as usize].path.clone(), line))
                .collect(),
            successors: graph.outgoing(node).iter().map(successor).collect(),
            quality: variant.block_quality(node),
        }
    };
    graph.nodes().zip(variant.block_work()).map(row).collect()
}
