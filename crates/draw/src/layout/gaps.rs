//! Gives everything a y, by sharing out the gap under each row.
//!
//! From the top, a gap holds labels, level runs that leave the row, curves, level runs that enter
//! the next row, and arrowheads.

use super::layers::Layers;
use super::ports::Ports;
use super::{LABEL_DROP, LABEL_HEIGHT, Rect};
use crate::Drawing;

/// Between level runs.
const TRACK: f64 = 10.0;
const ARROW: f64 = 11.0;
/// More runs than this in a gap get a track each, as sharing takes quadratic time.
const MAX_SHARING: usize = 64;

/// Level runs on one side of a row: at most one for each trunk, in the trunks' order.
#[derive(Clone, Default)]
struct Runs(Vec<Run>);

#[derive(Clone)]
struct Run {
    trunk: usize,
    left: f64,
    right: f64,
    /// From 1, which is nearest to the row.
    track: usize,
}

impl Runs {
    fn cover(&mut self, trunk: usize, a: f64, b: f64) {
        let (left, right) = (a.min(b), a.max(b));
        match self.0.last_mut().filter(|run| run.trunk == trunk) {
            Some(run) => (run.left, run.right) = (run.left.min(left), run.right.max(right)),
            None => self.0.push(Run { trunk, left, right, track: 0 }),
        }
    }

    /// Puts short runs nearest the row, so that turns nest. Returns the height that they take.
    fn stack(&mut self) -> f64 {
        let runs = &mut self.0;
        runs.sort_by(|a, b| (a.right - a.left).total_cmp(&(b.right - b.left)));
        for index in 0..runs.len() {
            let Run { left, right, .. } = runs[index];
            let met = runs[..index]
                .iter()
                .filter(|run| run.left < right + TRACK && left < run.right + TRACK);
            let under =
                if index < MAX_SHARING { met.map(|run| run.track).max() } else { Some(index) };
            runs[index].track = under.unwrap_or(0) + 1;
        }
        runs.sort_by_key(|run| run.trunk);
        TRACK * runs.iter().map(|run| run.track).max().unwrap_or(0) as f64
    }

    fn offset(&self, trunk: usize) -> f64 {
        TRACK * self.0[self.0.partition_point(|run| run.trunk < trunk)].track as f64
    }
}

#[derive(Clone, Default)]
pub struct Gap {
    /// Under the labels.
    top: f64,
    pub curve_top: f64,
    pub curve_bottom: f64,
    /// The top of the next row.
    pub bottom: f64,
    leaving: Runs,
    entering: Runs,
    /// The furthest that a curve moves sideways.
    swing: f64,
}

impl Gap {
    pub fn leaving_y(&self, trunk: usize) -> f64 {
        self.top + self.leaving.offset(trunk)
    }

    pub fn entering_y(&self, trunk: usize) -> f64 {
        self.bottom - ARROW - self.entering.offset(trunk)
    }

    fn curve(&mut self, from: f64, to: f64) {
        self.swing = self.swing.max((from - to).abs());
    }
}

pub struct Gaps(Vec<Gap>);

impl Gaps {
    pub fn new(drawing: &Drawing, layers: &Layers, ports: &Ports, boxes: &[Rect]) -> Self {
        let mut gaps = traffic(drawing, layers, ports);
        let mut heights: Vec<_> = boxes.iter().map(|rect| rect.height).collect();
        for edge in drawing.edges.iter().filter(|edge| !edge.label.is_empty()) {
            heights[edge.from] = boxes[edge.from].height + LABEL_DROP + LABEL_HEIGHT;
        }
        let mut y = 0.0;
        for (rank, (gap, row)) in gaps.iter_mut().zip(&layers.rows).enumerate() {
            let is_between_rows = rank > 0 && rank + 2 < layers.rows.len();
            let curves = (16.0 + gap.swing / 7.0).min(160.0).round();
            let tallest =
                row.iter().filter_map(|&slot| heights.get(slot)).fold(0.0, |a, &b| b.max(a));
            gap.top = y + tallest + 2.0;
            gap.curve_top = gap.top + gap.leaving.stack();
            gap.curve_bottom = gap.curve_top + if is_between_rows { curves } else { 0.0 };
            gap.bottom = gap.curve_bottom + gap.entering.stack() + ARROW;
            y = gap.bottom;
        }
        Self(gaps)
    }

    pub fn above(&self, rank: usize) -> &Gap {
        &self.0[rank - 1]
    }

    pub fn below(&self, rank: usize) -> &Gap {
        &self.0[rank]
    }

    pub fn height(&self) -> f64 {
        self.0.last().map_or(0.0, |gap| gap.curve_bottom)
    }
}

/// Notes what moves sideways in each gap.
fn traffic(drawing: &Drawing, layers: &Layers, ports: &Ports) -> Vec<Gap> {
    let mut gaps = vec![Gap::default(); layers.rows.len() - 1];
    let source = |edge: usize| layers.slots[drawing.edges[edge].from].rank;
    for (edge, exit, entry) in ports.short_edges(layers) {
        gaps[source(edge)].curve(exit, entry);
    }
    for (index, trunk) in layers.trunks.iter().enumerate() {
        let x = |rank| layers.trunk_x(trunk, rank);
        for &edge in &trunk.edges {
            let rank = source(edge);
            if trunk.is_square() {
                gaps[rank].leaving.cover(index, ports.exits[edge], x(rank));
            } else {
                gaps[rank].curve(ports.exits[edge], x(rank + 1));
            }
        }
        if trunk.first.is_some() {
            trunk.ranks.clone().skip(1).for_each(|rank| gaps[rank - 1].curve(x(rank - 1), x(rank)));
        }
        let end = layers.slots[trunk.target].rank;
        if trunk.is_square() {
            gaps[end - 1].entering.cover(index, x(end), ports.trunk_entry(index));
        } else {
            gaps[end - 1].curve(x(end - 1), ports.trunk_entry(index));
        }
    }
    gaps
}
