//! Lays a tree out in lines. Only branching indents, so that a deep stack stays narrow.

use llheat_perf::names::Role;
use llheat_perf::{Kind, Node};

use super::columns::label;
use super::nodes::{Extent, Nodes};

/// A call that hands on this much of its time tells little.
const PASSED_ON: f64 = 0.95;
/// Fewer such calls in a row are shown, unless none has a name.
const LEAST_RUN: usize = 3;

pub struct Line<'a> {
    /// `None` for a line that stands for several calls.
    pub node: Option<&'a Node>,
    pub guides: String,
    pub text: String,
}

/// With as many nodes as the extent has lines for.
pub fn fitted(roots: Nodes<'_>, extent: Extent) -> Nodes<'_> {
    let Some(most) = extent.most else { return roots };
    let fits = |shown| lines(Nodes { shown, ..roots }, extent.shortens_chains).len() <= most;
    let (mut low, mut high) = (most.min(roots.shown), roots.shown);
    while low < high {
        let middle = high - (high - low) / 2;
        (low, high) = if fits(middle) { (middle, high) } else { (low, middle - 1) };
    }
    Nodes { shown: low, ..roots }
}

pub fn lines(roots: Nodes<'_>, shortens_chains: bool) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    // Each is the head of a chain, with the guides of its own line and of those below.
    let mut work: Vec<(usize, String, String)> = Vec::new();
    let branch = |work: &mut Vec<_>, places: &[usize], guides: &str| {
        for (at, &place) in places.iter().enumerate().rev() {
            let (own, below) = match places.len() {
                1 => ("", ""),
                count if at + 1 == count => ("└─ ", "   "),
                _ => ("├─ ", "│  "),
            };
            work.push((place, format!("{guides}{own}"), format!("{guides}{below}")));
        }
    };
    branch(&mut work, roots.visible(), "");
    while let Some((mut place, own_guides, guides)) = work.pop() {
        lines.push(line(roots, place, own_guides));
        let mut run = Vec::new();
        let below = |place| match shortens_chains && is_called_by_libc(roots, place) {
            true => &[],
            false => roots.below(place).visible(),
        };
        while let &[child] = below(place) {
            if shortens_chains && tells_little(roots, child) {
                run.push(child);
            } else {
                add_run(roots, &std::mem::take(&mut run), &guides, &mut lines);
                lines.push(line(roots, child, guides.clone()));
            }
            place = child;
        }
        branch(&mut work, below(place), &guides);
    }
    lines
}

fn line(nodes: Nodes<'_>, place: usize, guides: String) -> Line<'_> {
    let node = &nodes.tree.nodes[place];
    Line { node: Some(node), guides, text: label(&nodes.profile.functions[node.function]) }
}

/// In a tree of callers, what starts `main` would end every branch with the same lines.
fn is_called_by_libc(nodes: Nodes, place: usize) -> bool {
    let name = |place: usize| &*nodes.profile.functions[nodes.tree.nodes[place].function].name;
    let &[next] = nodes.below(place).visible() else { return false };
    name(place) == "main" && name(next).starts_with("__libc_start_")
}

/// Passes, what calls them, and `main` are landmarks. A stripped pass is known by its class.
fn tells_little(nodes: Nodes, place: usize) -> bool {
    let &[child] = nodes.below(place).visible() else { return false };
    let [node, child] = [place, child].map(|place| &nodes.tree.nodes[place]);
    let [function, next] = [node, child].map(|node| &nodes.profile.functions[node.function]);
    child.total.period as f64 >= PASSED_ON * node.total.period as f64
        && function.class.is_none()
        && (function.kind == Kind::Unnamed
            || &*function.name != "main"
                && [function, next].iter().all(|it| it.short_name().1 != Role::Pass))
}

fn add_run<'a>(nodes: Nodes<'a>, run: &[usize], guides: &str, lines: &mut Vec<Line<'a>>) {
    let functions =
        run.iter().map(|&place| &nodes.profile.functions[nodes.tree.nodes[place].function]);
    let last_named = functions.rev().find(|function| function.kind != Kind::Unnamed);
    let text = match last_named {
        None if run.len() > 1 => format!("… {} unnamed calls", run.len()),
        Some(last) if run.len() >= LEAST_RUN => {
            format!("… {} calls, by way of {}", run.len(), last.name)
        }
        _ => return lines.extend(run.iter().map(|&place| line(nodes, place, guides.into()))),
    };
    lines.push(Line { node: None, guides: guides.into(), text });
}
