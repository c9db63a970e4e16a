//! The one line under the title that says what colours and shapes mean.

use std::io::{self, Write};

use super::layout::Rect;
use super::palette::{self, FILLS, MUTED};
use super::shapes;
use super::words::DETAIL_SIZE;

pub const WIDTH: f64 = 524.0;

pub fn write(x: f64, y: f64, out: &mut impl Write) -> io::Result<()> {
    write!(out, r#"<linearGradient id="llheat-scale">"#)?;
    for (index, colour) in FILLS.iter().enumerate() {
        let offset = index as f64 / (FILLS.len() - 1) as f64;
        write!(out, r#"<stop offset="{offset}" stop-color="{colour}"/>"#)?;
    }
    writeln!(out, "</linearGradient>")?;
    writeln!(
        out,
        r#"<g transform="translate({x} {y})" font-size="{DETAIL_SIZE}" fill="{MUTED}">"#
    )?;

    let scale = Rect { x: 33.0, y: 3.0, width: 96.0, height: 10.0 };
    shapes::rect(&scale, 3.0, format_args!(r#"fill="url(#llheat-scale)""#), out)?;
    shapes::block(&Rect { x: 178.0, y: 2.0, width: 22.0, height: 12.0 }, None, false, out)?;
    shapes::block(&Rect { x: 290.0, y: 0.0, width: 26.0, height: 16.0 }, Some(0.25), true, out)?;
    let back = palette::line(Some(0.7), true);
    writeln!(out, r#"<path d="M420 8h20" stroke="{back}" stroke-width="2.5"/>"#)?;
    writeln!(out, r#"<path d="M447 8l-8 -4.5v9z" fill="{back}"/>"#)?;
    let captions =
        [(0, "cold"), (135, "hot"), (206, "never ran"), (322, "loop header"), (453, "back edge")];
    for (x, caption) in captions {
        writeln!(out, r#"<text x="{x}" y="12">{caption}</text>"#)?;
    }
    writeln!(out, "</g>")
}
