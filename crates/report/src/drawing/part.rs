//! Draws only the hottest blocks of a function, in small boxes.

use llheat_analysis::BlockRow;
use llheat_draw::{Drawing, Node};
use llheat_model::text;

use super::ways;
use crate::{Options, decimal, source};

pub struct Part {
    pub drawing: Drawing,
    /// For each node, its block's place in the function. Rising, and the entry is always there.
    pub blocks: Vec<usize>,
}

impl Part {
    /// `rows` are all the blocks of one function. If they are more than `most`, those that ran
    /// least are left out, and an edge that is labelled "via N" stands for a way through N of them.
    pub fn new(rows: &[BlockRow], most: usize) -> Self {
        let mut whole = super::drawing(rows, Options::default());
        let branches = rows.iter().flat_map(|row| row.successors.iter().map(move |it| (row, it)));
        for (edge, (row, successor)) in whole.edges.iter_mut().zip(branches) {
            let probability = successor.probability.filter(|_| row.successors.len() > 1);
            edge.label = probability.map(|it| percent(it.to_f64())).unwrap_or_default();
        }
        let blocks = hottest(rows, most);
        let node = |&block: &usize| Node {
            details: vec![detail(&rows[block])],
            ..whole.nodes[block].clone()
        };
        let nodes = blocks.iter().map(node).collect();
        let edges = ways::edges(&whole, &blocks);
        Self { drawing: Drawing { title: whole.title, nodes, edges }, blocks }
    }
}

/// Only a branch that is always taken reads 100%.
fn percent(probability: f64) -> String {
    match probability {
        1.0 => "100%".into(),
        0.9995.. => ">99.9%".into(),
        _ => text::percent(probability),
    }
}

fn detail(row: &BlockRow) -> String {
    let frequency = || decimal::cell(row.frequency, Some(3));
    let runs = row.count.map_or_else(frequency, text::number);
    let line = row.site.line.map(|line| format!(" · L{line}")).unwrap_or_default();
    format!("{}{runs}{line}", source::mark(row.quality))
}

fn hottest(rows: &[BlockRow], most: usize) -> Vec<usize> {
    let mut blocks: Vec<usize> = (0..rows.len()).collect();
    if rows.len() > most {
        let log = |block: usize| rows[block].frequency.map_or(f64::NEG_INFINITY, |it| it.log10());
        blocks.retain(|&block| block == 0 || log(block) > f64::NEG_INFINITY);
        blocks[1..].sort_by(|&a, &b| log(b).total_cmp(&log(a)));
        blocks.truncate(most.max(1));
        blocks.sort_unstable();
    }
    blocks
}
