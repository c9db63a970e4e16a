//! The SVG of boxes and arrows, which the graph and its legend share.

use std::fmt::{self, Arguments};
use std::io::{self, Write};

use super::layout::{CORNER, Point, RING, Rect, Stroke};
use super::palette::{self, LOOP, PAPER};

fn dashes(heat: Option<f64>) -> &'static str {
    if heat.is_none() { r#" stroke-dasharray="4 3""# } else { "" }
}

pub fn rect(rect: &Rect, radius: f64, paint: Arguments, out: &mut impl Write) -> io::Result<()> {
    let Rect { x, y, width, height } = rect;
    writeln!(
        out,
        r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}" {paint}/>"#
    )
}

pub fn block(
    at: &Rect,
    heat: Option<f64>,
    is_header: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let radius = (at.height / 4.0).min(6.0);
    if is_header {
        let paint = format_args!(r#"fill="{PAPER}" stroke="{LOOP}" stroke-width="2""#);
        rect(&at.inset(1.0), radius + 2.0, paint, out)?;
    }
    let inner = at.inset(if is_header { RING } else { 0.0 });
    let (fill, border, dashes) = (palette::fill(heat), palette::border(heat), dashes(heat));
    rect(&inner, radius, format_args!(r#"fill="{fill}" stroke="{border}"{dashes}"#), out)
}

pub fn stroke(stroke: &Stroke, out: &mut impl Write) -> io::Result<()> {
    let colour = palette::line(stroke.heat, stroke.is_back);
    let (width, dashes) = (palette::thickness(stroke.heat), dashes(stroke.heat));
    let line = line(stroke);
    write!(out, r#"<path d="{line}" fill="none" "#)?;
    writeln!(out, r#"stroke="{colour}" stroke-width="{width:.1}"{dashes}/>"#)?;
    arrow(stroke).map_or(Ok(()), |arrow| writeln!(out, r#"<path d="{arrow}" fill="{colour}"/>"#))
}

fn arrow_length(stroke: &Stroke) -> f64 {
    6.0 + palette::thickness(stroke.heat)
}

/// The path data of a stroke's head, if it has one.
pub fn arrow(stroke: &Stroke) -> Option<String> {
    let Point { x, y, .. } = stroke.points.last().filter(|_| stroke.has_arrow)?;
    let (head, wing) = (arrow_length(stroke), 2.8 + 0.9 * palette::thickness(stroke.heat));
    Some(format!("M{x} {y}l-{wing:.1} -{head:.1}h{:.1}z", 2.0 * wing))
}

/// The path data of a stroke, without its head.
pub fn line(stroke: &Stroke) -> String {
    let mut points = stroke.points.clone();
    let Some(last) = points.last_mut() else { return String::new() };
    if stroke.has_arrow {
        // A thick line would blunt the tip.
        last.y -= arrow_length(stroke) - 1.0;
    }
    let mut data = String::new();
    // Writing to a string cannot fail.
    _ = path(&points, &mut data);
    data
}

fn path(points: &[Point], out: &mut impl fmt::Write) -> fmt::Result {
    write!(out, "M{} {}", points[0].x, points[0].y)?;
    for (index, pair) in points.windows(2).enumerate() {
        let (from, Point { x, y, is_curve }) = (pair[0], pair[1]);
        let (is_level, next) = (from.y == y, points.get(index + 2));
        match next {
            _ if is_curve => write!(out, "C{} {1} {x} {1} {x} {y}", from.x, (from.y + y) / 2.0)?,
            Some(next) if is_level != (next.y == y) => {
                // The other end of a level run is a corner too.
                let run = if is_level { x - from.x } else { next.x - x };
                let radius = CORNER.min(run.abs() / 2.0);
                let step = |length: f64| length.clamp(-radius, radius);
                write!(out, "L{} {}", x + step(from.x - x), y + step(from.y - y))?;
                write!(out, "Q{x} {y} {} {}", x + step(next.x - x), y + step(next.y - y))?;
            }
            _ => write!(out, "L{x} {y}")?,
        }
    }
    Ok(())
}
