//! Writes a drawing as one SVG page that needs nothing else.

use std::io::{self, BufWriter, Write};

use super::layout::{self, Layout, Rect};
use super::palette::{self, INK, PAPER, RULE};
use super::words::{self, DETAIL_SIZE, FONTS, LABEL_SIZE, NAME_SIZE, TITLE_SIZE, for_xml};
use super::{Drawing, Node, legend, shapes};

const MARGIN: f64 = 28.0;
/// The title and the legend are at the top, where a viewer opens a long page.
const HEAD: f64 = 92.0;

pub fn write_svg(drawing: &Drawing, out: &mut dyn Write) -> io::Result<()> {
    let drawing = drawing.tidied();
    let layout = Layout::new(&drawing);
    let out = &mut BufWriter::new(out);
    let inner = layout.width.max(legend::WIDTH).max(words::width(&drawing.title, TITLE_SIZE));
    let width = (inner + 2.0 * MARGIN).ceil();
    let height = (HEAD + layout.height + MARGIN).ceil();
    let title = for_xml(&drawing.title);

    write!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" "#)?;
    writeln!(out, r#"viewBox="0 0 {width} {height}" font-family="{FONTS}">"#)?;
    writeln!(out, "<title>{title}</title>")?;
    writeln!(out, r#"<rect width="{width}" height="{height}" fill="{PAPER}"/>"#)?;
    write!(out, r#"<text x="{MARGIN}" y="38" font-size="{TITLE_SIZE}" font-weight="bold" "#)?;
    writeln!(out, r#"fill="{INK}">{title}</text>"#)?;
    legend::write(MARGIN, 54.0, out)?;
    writeln!(out, r#"<path d="M{MARGIN} {}h{inner}" stroke="{RULE}"/>"#, HEAD - 10.0)?;

    let left = ((width - layout.width) / 2.0).round();
    writeln!(out, r#"<g transform="translate({left} {HEAD})" text-anchor="middle">"#)?;
    write_graph(&drawing, &layout, out)?;
    writeln!(out, "</g>\n</svg>")?;
    out.flush()
}

fn write_graph(drawing: &Drawing, layout: &Layout, out: &mut impl Write) -> io::Result<()> {
    // Where lines meet, the hotter one is on top.
    let mut strokes: Vec<_> = layout.strokes.iter().collect();
    strokes.sort_by(|a, b| a.heat.unwrap_or(-1.0).total_cmp(&b.heat.unwrap_or(-1.0)));
    for stroke in strokes {
        shapes::stroke(stroke, out)?;
    }
    writeln!(out, r#"<g font-size="{DETAIL_SIZE}">"#)?;
    for (node, rect) in drawing.nodes.iter().zip(&layout.boxes) {
        write_node(node, rect, out)?;
    }
    writeln!(out, "</g>\n<g font-size=\"{LABEL_SIZE}\" fill=\"{INK}\">")?;
    for (edge, rect) in &layout.labels {
        let edge = &drawing.edges[*edge];
        let colour = palette::line(edge.heat, edge.is_back);
        shapes::rect(rect, 7.0, format_args!(r#"fill="{PAPER}" stroke="{colour}""#), out)?;
        let (x, y) = (rect.centre(), rect.y + 11.0);
        writeln!(out, r#"<text x="{x}" y="{y}">{}</text>"#, for_xml(&edge.label))?;
    }
    writeln!(out, "</g>")
}

fn write_node(node: &Node, rect: &Rect, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, r#"<g fill="{}">"#, palette::text(node.heat))?;
    shapes::block(rect, node.heat, node.is_header, out)?;
    let below_name = layout::LINE * node.details.len() as f64;
    let (x, mut y) = (rect.centre(), rect.y + (rect.height - below_name) / 2.0 + 4.0);
    write!(out, r#"<text x="{x}" y="{y}" font-size="{NAME_SIZE}" font-weight="bold">"#)?;
    writeln!(out, "{}</text>", for_xml(&node.name))?;
    for line in &node.details {
        y += layout::LINE;
        writeln!(out, r#"<text x="{x}" y="{}">{}</text>"#, y + 1.0, for_xml(line))?;
    }
    writeln!(out, "</g>")
}
