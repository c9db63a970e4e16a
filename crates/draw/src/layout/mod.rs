//! Decides where boxes, lines and labels go, in rows from the top down, after Sugiyama, Tagawa
//! and Toda. It knows no file format, and no step recurses.
//!
//! A line moves sideways only in the gap between two rows, and passes a row only where room was
//! kept for it. That is why none runs through a box.

mod crossings;
mod gaps;
mod layers;
mod order;
mod place;
mod ports;
mod rank;
mod route;

use super::words::{self, DETAIL_SIZE, LABEL_SIZE, NAME_SIZE};
use super::{Drawing, Edge, Node};
use gaps::Gaps;
use layers::Layers;
use ports::Ports;

/// The height of a line of details.
pub const LINE: f64 = 15.0;
/// What a loop header's ring takes on each side of its box.
pub const RING: f64 = 4.0;
/// The radius of a square turn.
pub const CORNER: f64 = 8.0;
const LABEL_HEIGHT: f64 = 15.0;
/// From a box to the labels under it.
const LABEL_DROP: f64 = 6.0;

#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn right(&self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(&self) -> f64 {
        self.y + self.height
    }

    pub fn centre(&self) -> f64 {
        self.x + self.width / 2.0
    }

    pub fn inset(&self, by: f64) -> Self {
        let (width, height) = (self.width - 2.0 * by, self.height - 2.0 * by);
        Self { x: self.x + by, y: self.y + by, width, height }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Reached by an S that is upright at both ends, and not by a straight line.
    pub is_curve: bool,
}

pub struct Stroke {
    pub points: Vec<Point>,
    pub heat: Option<f64>,
    pub is_back: bool,
    /// It ends going down into a box. Otherwise it ends where another stroke starts.
    pub has_arrow: bool,
}

pub struct Layout {
    pub width: f64,
    pub height: f64,
    /// One for each node.
    pub boxes: Vec<Rect>,
    /// First the start of each edge, in order; then the stretches that edges share.
    pub strokes: Vec<Stroke>,
    /// Each with the index of its edge.
    pub labels: Vec<(usize, Rect)>,
}

impl Layout {
    pub fn new(drawing: &Drawing) -> Self {
        Self::with_waypoints(drawing, 50_000 + 2 * drawing.nodes.len())
    }

    /// Edges that would need more than `budget` places inside rows go round by the margin.
    pub fn with_waypoints(drawing: &Drawing, budget: usize) -> Self {
        let mut layers = Layers::new(drawing, &rank::ranks(drawing), budget);
        order::untangle(&mut layers);
        layers.drop_turns();

        let mut boxes: Vec<_> = drawing.nodes.iter().map(text_box).collect();
        ports::make_room(drawing, &layers, &mut boxes);
        let width = place::across(&mut layers, &mut boxes);
        let ports = Ports::new(drawing, &layers, &boxes);
        let gaps = Gaps::new(drawing, &layers, &ports, &boxes);
        for (rect, slot) in boxes.iter_mut().zip(&layers.slots) {
            rect.y = gaps.above(slot.rank).bottom;
        }

        let strokes = route::strokes(drawing, &layers, &ports, &gaps, &boxes);
        let labelled = drawing.edges.iter().enumerate().filter(|(_, edge)| !edge.label.is_empty());
        let labels = labelled.map(|(index, edge)| {
            let (width, y) = (label_width(edge), boxes[edge.from].bottom() + LABEL_DROP);
            (index, Rect { x: ports.exits[index] - width / 2.0, y, width, height: LABEL_HEIGHT })
        });
        Self { width, height: gaps.height(), labels: labels.collect(), boxes, strokes }
    }
}

/// Even widths keep centres on whole pixels.
fn even(width: f64) -> f64 {
    (width / 2.0).ceil() * 2.0
}

fn text_box(node: &Node) -> Rect {
    let details = node.details.iter().map(|line| words::width(line, DETAIL_SIZE));
    let text = details.fold(words::width(&node.name, NAME_SIZE), f64::max);
    let ring = if node.is_header { 2.0 * RING } else { 0.0 };
    let height = 30.0 + LINE * node.details.len() as f64 + ring;
    Rect { x: 0.0, y: 0.0, width: even(text.max(56.0) + 24.0 + ring), height }
}

fn label_width(edge: &Edge) -> f64 {
    even(words::width(&edge.label, LABEL_SIZE) + 10.0)
}
