//! Draws only the hottest blocks of a function, in small boxes.

use std::collections::{BTreeMap, BinaryHeap};

use llheat_hotness::BlockRow;

use crate::graph::{Drawing, Edge, Node};
use crate::{Options, blocks, source, text};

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
        let mut places = vec![None; rows.len()];
        blocks.iter().enumerate().for_each(|(place, &block)| places[block] = Some(place));

        let node = |&block: &usize| Node {
            details: vec![detail(&rows[block])],
            ..whole.nodes[block].clone()
        };
        let nodes = blocks.iter().map(node).collect();
        let edges = Ways::new(&whole, &places).edges(&blocks);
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
    let frequency = || blocks::rate(row.frequency, Options { precision: Some(3), edges: false });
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

/// Searches the blocks that are left out for ways between those that are kept.
struct Ways<'a> {
    places: &'a [Option<usize>],
    outgoing: Vec<Vec<&'a Edge>>,
    incoming: Vec<Vec<&'a Edge>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forwards,
    Backwards,
}

impl<'a> Ways<'a> {
    fn new(whole: &'a Drawing, places: &'a [Option<usize>]) -> Self {
        let mut outgoing = vec![Vec::new(); places.len()];
        let mut incoming = outgoing.clone();
        for edge in &whole.edges {
            outgoing[edge.from].push(edge);
            incoming[edge.to].push(edge);
        }
        Self { places, outgoing, incoming }
    }

    fn edges(&self, kept: &[usize]) -> Vec<Edge> {
        let leaving = || kept.iter().flat_map(|&block| &self.outgoing[block]);
        let mut edges: Vec<Edge> = leaving().filter_map(|edge| self.renumbered(edge)).collect();
        let mut bridges: BTreeMap<(usize, usize), Edge> = BTreeMap::new();
        let onward = leaving().filter(|edge| self.places[edge.to].is_none());
        for bridge in onward.filter_map(|edge| self.bridge(vec![edge], Direction::Forwards)) {
            let known = bridges.entry((bridge.from, bridge.to)).or_insert_with(|| bridge.clone());
            if bridge.heat > known.heat {
                *known = bridge;
            }
        }
        edges.extend(bridges.into_values());

        // A block that nothing leads down to would float at the top.
        let mut is_entered = vec![false; kept.len()];
        edges.iter().for_each(|edge| is_entered[edge.to] |= !edge.is_back && edge.from != edge.to);
        for (&block, _) in kept.iter().zip(is_entered).skip(1).filter(|(_, is_entered)| !is_entered)
        {
            edges.extend(self.bridge(self.incoming[block].clone(), Direction::Backwards));
        }
        edges
    }

    fn renumbered(&self, edge: &Edge) -> Option<Edge> {
        Some(Edge { from: self.places[edge.from]?, to: self.places[edge.to]?, ..edge.clone() })
    }

    /// The widest way from one of `starts` to a kept block, as one edge. It is as hot as its
    /// coldest step, and takes no step that never ran.
    fn bridge(&self, starts: Vec<&'a Edge>, direction: Direction) -> Option<Edge> {
        let is_forwards = direction == Direction::Forwards;
        let is_open = |edge: &&Edge| edge.heat.is_some() && (is_forwards || !edge.is_back);
        // Heats are not negative, so their bits sort as they do.
        let bits = |edge: &Edge| edge.heat.unwrap_or(0.0).to_bits();
        // Each step with the first one of its way, and the number of blocks passed.
        let mut steps: Vec<_> = starts.into_iter().filter(is_open).map(|it| (it, it, 0)).collect();
        let mut agenda: BinaryHeap<_> =
            steps.iter().enumerate().map(|(at, (edge, ..))| (bits(edge), at)).collect();
        let mut is_seen = vec![false; self.places.len()];
        while let Some((heat, at)) = agenda.pop() {
            let (edge, start, passed) = steps[at];
            let block = if is_forwards { edge.to } else { edge.from };
            if self.places[block].is_some() {
                let (first, last) = if is_forwards { (start, edge) } else { (edge, start) };
                let (label, heat) = (format!("via {passed}"), Some(f64::from_bits(heat)));
                return self.renumbered(&Edge { from: first.from, label, heat, ..last.clone() });
            }
            if !std::mem::replace(&mut is_seen[block], true) {
                let next = if is_forwards { &self.outgoing[block] } else { &self.incoming[block] };
                for edge in next.iter().copied().filter(is_open) {
                    agenda.push((heat.min(bits(edge)), steps.len()));
                    steps.push((edge, start, passed + 1));
                }
            }
        }
        None
    }
}
