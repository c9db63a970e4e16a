//! A drawing's geometry without its paint, for a viewer that has colours of its own.

use serde::Serialize;

use super::layout::{Layout, Rect};
use super::{Drawing, palette, shapes};

#[derive(Serialize)]
pub struct Plan {
    width: f64,
    height: f64,
    /// One for each node.
    boxes: Vec<Plate>,
    labels: Vec<Plate>,
    /// The coldest first, so that the hotter line is on top where two meet.
    wires: Vec<Wire>,
}

/// Lines of text in a rectangle.
#[derive(Serialize)]
struct Plate {
    /// Left, top, width and height.
    rect: [f64; 4],
    lines: Vec<String>,
    heat: Option<f32>,
}

#[derive(Serialize)]
struct Wire {
    /// This and `arrow` are SVG path data.
    line: String,
    arrow: Option<String>,
    width: f32,
    heat: Option<f32>,
    back: bool,
}

impl Plan {
    pub fn new(drawing: &Drawing) -> Self {
        let drawing = drawing.tidied();
        let Layout { width, height, boxes, mut strokes, labels } = Layout::new(&drawing);
        strokes.sort_by(|a, b| a.heat.unwrap_or(-1.0).total_cmp(&b.heat.unwrap_or(-1.0)));
        let boxes = drawing.nodes.into_iter().zip(&boxes).map(|(node, rect)| {
            Plate::new(rect, [node.name].into_iter().chain(node.details).collect(), node.heat)
        });
        let labels = labels.iter().map(|(edge, rect)| {
            let edge = &drawing.edges[*edge];
            Plate::new(rect, vec![edge.label.clone()], edge.heat)
        });
        let wires = strokes.iter().map(|stroke| Wire {
            line: shapes::line(stroke),
            arrow: shapes::arrow(stroke),
            width: hundredths(palette::thickness(stroke.heat)),
            heat: stroke.heat.map(hundredths),
            back: stroke.is_back,
        });
        Self {
            width,
            height,
            boxes: boxes.collect(),
            labels: labels.collect(),
            wires: wires.collect(),
        }
    }
}

impl Plate {
    fn new(&Rect { x, y, width, height }: &Rect, lines: Vec<String>, heat: Option<f64>) -> Self {
        Self { rect: [x, y, width, height], lines, heat: heat.map(hundredths) }
    }
}

fn hundredths(value: f64) -> f32 {
    ((value * 100.0).round() / 100.0) as f32
}
