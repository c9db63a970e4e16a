//! The SVG of boxes and arrows, which the graph and its legend share.

use std::fmt::Arguments;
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
    let width = palette::thickness(stroke.heat);
    let (head, wing) = (6.0 + width, 2.8 + 0.9 * width);
    let mut points = stroke.points.clone();
    let Some(last) = points.last_mut() else { return Ok(()) };
    let Point { x, y, .. } = *last;
    if stroke.has_arrow {
        // A thick line would blunt the tip.
        last.y -= head - 1.0;
    }
    write!(out, r#"<path d=""#)?;
    path(&points, out)?;
    let dashes = dashes(stroke.heat);
    writeln!(out, r#"" fill="none" stroke="{colour}" stroke-width="{width:.1}"{dashes}/>"#)?;
    if stroke.has_arrow {
        let base = 2.0 * wing;
        writeln!(out, r#"<path d="M{x} {y}l-{wing:.1} -{head:.1}h{base:.1}z" fill="{colour}"/>"#)?;
    }
    Ok(())
}

fn path(points: &[Point], out: &mut impl Write) -> io::Result<()> {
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
