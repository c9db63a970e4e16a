//! Draws one function's control-flow graph, coloured by heat, as SVG or as Graphviz's DOT.
//!
//! An inner part of llheat, with no stable API.

mod dot;
mod layout;
mod legend;
mod palette;
mod plan;
mod shapes;
mod svg;
#[cfg(test)]
mod tests;
mod words;

pub use dot::write_dot;
pub use plan::Plan;
pub use svg::write_svg;
pub use words::for_xml;

#[derive(Clone, Debug)]
pub struct Drawing {
    pub title: String,
    /// In source order, the entry first. Some may be unreachable.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    /// Lines under the name.
    pub details: Vec<String>,
    /// From 0, the coldest, to 1, the hottest. `None` if it never ran.
    pub heat: Option<f64>,
    /// Whether it heads a loop.
    pub is_header: bool,
}

/// One that names a node which is not there is not drawn.
#[derive(Clone, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// A probability, or empty.
    pub label: String,
    /// As for a node.
    pub heat: Option<f64>,
    /// Whether it goes to the header of a loop that holds its source.
    pub is_back: bool,
}

impl Drawing {
    /// With text that is safe to show, heats that are in range, and edges that have both ends.
    fn tidied(&self) -> Self {
        let in_range = |heat: f64| if heat.is_nan() { 0.0 } else { heat.clamp(0.0, 1.0) };
        let nodes = self.nodes.iter().map(|node| Node {
            name: words::shown(&node.name, words::NAME_COLUMNS),
            details: words::details(&node.details),
            heat: node.heat.map(in_range),
            ..*node
        });
        let edges = self.edges.iter().filter(|edge| edge.from.max(edge.to) < self.nodes.len());
        let edges = edges.map(|edge| Edge {
            label: words::shown(&edge.label, words::LABEL_COLUMNS),
            heat: edge.heat.map(in_range),
            ..*edge
        });
        let title = words::shown(&self.title, words::TITLE_COLUMNS);
        Self { title, nodes: nodes.collect(), edges: edges.collect() }
    }
}
