//! Traces the lines, once everything has its place.
//!
//! A trunk is traced once, however many edges share it. Each stretch of it is as hot as the
//! hottest edge that has joined so far.

use super::gaps::{Gap, Gaps};
use super::layers::{Layers, Trunk};
use super::ports::Ports;
use super::{CORNER, Point, Rect, Stroke};
use crate::Drawing;

pub fn strokes(
    drawing: &Drawing,
    layers: &Layers,
    ports: &Ports,
    gaps: &Gaps,
    boxes: &[Rect],
) -> Vec<Stroke> {
    let starts = drawing.edges.iter().zip(&ports.exits);
    let starts =
        starts.map(|(edge, &x)| Stroke::new(x, boxes[edge.from].bottom(), edge.heat, edge.is_back));
    let mut router = Router { drawing, layers, ports, gaps, strokes: starts.collect() };
    for (edge, _, entry) in ports.short_edges(layers) {
        let gap = gaps.below(router.source_rank(edge));
        router.strokes[edge].curve(gap.curve_top, entry, gap.curve_bottom);
        router.strokes[edge].arrive(gap);
    }
    for index in 0..layers.trunks.len() {
        router.trace(index);
    }
    router.strokes
}

struct Router<'a> {
    drawing: &'a Drawing,
    layers: &'a Layers,
    ports: &'a Ports,
    gaps: &'a Gaps,
    strokes: Vec<Stroke>,
}

impl Router<'_> {
    fn source_rank(&self, edge: usize) -> usize {
        self.layers.slots[self.drawing.edges[edge].from].rank
    }

    fn trace(&mut self, index: usize) {
        let trunk = &self.layers.trunks[index];
        // The stroke that is being drawn along the trunk, and the row that it is passing.
        let mut current = trunk.edges[0];
        let mut rank = self.join(index, current);
        for &edge in &trunk.edges[1..] {
            let next = self.join(index, edge);
            let Point { x, y, .. } = self.strokes[edge].end();
            self.follow(current, trunk, rank, next);
            self.strokes[current].upright(y);
            let (old, new) = (&self.strokes[current], &self.strokes[edge]);
            let heat = if new.heat > old.heat { new.heat } else { old.heat };
            let shared = Stroke::new(x, y, heat, old.is_back || new.is_back);
            // Edges that join at one point need no stretch between them.
            if old.points.len() == 1 {
                self.strokes.pop();
            }
            (current, rank) = (self.strokes.len(), next);
            self.strokes.push(shared);
        }

        let end = self.layers.slots[trunk.target].rank;
        self.follow(current, trunk, rank, if trunk.rises { end } else { end - 1 });
        let (gap, entry) = (self.gaps.above(end), self.ports.trunk_entry(index));
        let stroke = &mut self.strokes[current];
        if trunk.is_square() {
            stroke.run(gap.entering_y(index), entry);
        } else {
            stroke.curve(gap.curve_top, entry, gap.curve_bottom);
        }
        stroke.arrive(gap);
    }

    /// Leads `edge` onto its trunk. Returns the first row that it passes there.
    fn join(&mut self, index: usize, edge: usize) -> usize {
        let (trunk, source) = (&self.layers.trunks[index], self.source_rank(edge));
        let rank = source + usize::from(!trunk.rises);
        let (gap, x) = (self.gaps.below(source), self.layers.trunk_x(trunk, rank));
        let stroke = &mut self.strokes[edge];
        if trunk.is_square() {
            let y = gap.leaving_y(index);
            stroke.run(y, x);
            stroke.upright(if trunk.rises { y - CORNER } else { y + CORNER });
        } else {
            stroke.curve(gap.curve_top, x, gap.curve_bottom);
            stroke.upright(gap.curve_bottom);
        }
        rank
    }

    /// Draws the bends of `trunk` between two rows. The margin has none.
    fn follow(&mut self, stroke: usize, trunk: &Trunk, from: usize, to: usize) {
        if trunk.first.is_none() {
            return;
        }
        let (stroke, x) = (&mut self.strokes[stroke], |rank| self.layers.trunk_x(trunk, rank));
        for rank in from..to {
            let gap = self.gaps.below(rank);
            stroke.curve(gap.curve_top, x(rank + 1), gap.curve_bottom);
        }
        for rank in (to..from).rev() {
            let gap = self.gaps.below(rank);
            stroke.curve(gap.curve_bottom, x(rank), gap.curve_top);
        }
    }
}

impl Stroke {
    fn new(x: f64, y: f64, heat: Option<f64>, is_back: bool) -> Self {
        Self { points: vec![Point { x, y, is_curve: false }], heat, is_back, has_arrow: false }
    }

    pub fn end(&self) -> Point {
        self.points[self.points.len() - 1]
    }

    /// Straight up or down to `y`.
    fn upright(&mut self, y: f64) {
        let end = self.end();
        if end.y == y {
            return;
        }
        if matches!(self.points[..], [.., before, _] if before.x == end.x) {
            self.points.pop();
        }
        self.points.push(Point { x: end.x, y, is_curve: false });
    }

    /// Up or down to `y`, then level to `x`.
    fn run(&mut self, y: f64, x: f64) {
        self.upright(y);
        self.points.push(Point { x, y, is_curve: false });
    }

    /// Moves over to `x` between two heights, unless it is there already.
    fn curve(&mut self, from_y: f64, x: f64, y: f64) {
        if self.end().x != x {
            self.upright(from_y);
            self.points.push(Point { x, y, is_curve: true });
        }
    }

    fn arrive(&mut self, gap: &Gap) {
        self.upright(gap.bottom);
        self.has_arrow = true;
    }
}
