//! Writes a drawing for Graphviz to lay out.

use std::io::{self, BufWriter, Write};

use super::words::for_dot;
use super::{Drawing, palette};

pub fn write_dot(drawing: &Drawing, out: &mut dyn Write) -> io::Result<()> {
    let drawing = drawing.tidied();
    let mut out = BufWriter::new(out);
    let (title, paper) = (for_dot(&drawing.title), palette::PAPER);
    writeln!(out, "digraph cfg {{")?;
    writeln!(
        out,
        r#"  graph [label="{title}", labelloc=t, fontname=monospace, bgcolor="{paper}"];"#
    )?;
    writeln!(out, r#"  node [shape=box, fontname=monospace, fontsize=11, margin="0.15,0.08"];"#)?;
    writeln!(out, "  edge [fontname=monospace, fontsize=9, arrowsize=0.7];")?;
    for (index, node) in drawing.nodes.iter().enumerate() {
        let lines = [&node.name].into_iter().chain(&node.details);
        let label = lines.map(|line| for_dot(line)).collect::<Vec<_>>().join("\\n");
        let (fill, text) = (palette::fill(node.heat), palette::text(node.heat));
        let border = if node.is_header { palette::LOOP } else { palette::border(node.heat) };
        let dashed = if node.heat.is_none() { ",dashed" } else { "" };
        let ring = if node.is_header { ", peripheries=2" } else { "" };
        write!(out, r#"  n{index} [label="{label}", style="rounded,filled{dashed}", "#)?;
        writeln!(out, r#"fillcolor="{fill}", fontcolor="{text}", color="{border}"{ring}];"#)?;
    }
    for edge in &drawing.edges {
        let (colour, width) =
            (palette::line(edge.heat, edge.is_back), palette::thickness(edge.heat));
        // A back edge must not pull its loop's header down.
        let rank = if edge.is_back { ", constraint=false" } else { "" };
        write!(
            out,
            r#"  n{} -> n{} [color="{colour}", penwidth={width:.1}{rank}"#,
            edge.from, edge.to
        )?;
        if !edge.label.is_empty() {
            write!(out, r#", label=" {}""#, for_dot(&edge.label))?;
        }
        writeln!(out, "{}];", if edge.heat.is_none() { ", style=dashed" } else { "" })?;
    }
    writeln!(out, "}}")?;
    out.flush()
}
