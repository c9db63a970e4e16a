//! The control-flow graph of machine code. It has only edges that the code shows.

use std::ops::Range;

use llheat_flow::{Graph, Node};

use super::endless::is_endless;
use super::table::Tables;
use super::{Code, Control, Destination};
use crate::Binary;

pub struct Blocks {
    /// Node 0 has no code. It leads to the first block, and to each that nothing else leads to,
    /// such as a landing pad.
    pub graph: Graph,
    /// For each node, the indices of its instructions.
    pub spans: Vec<Range<usize>>,
    pub ways_out: Vec<WayOut>,
    /// Whether there is both a jump whose targets are not known, and code that it may lead to.
    pub has_unknown_jumps: bool,
}

/// Whether control may go from a block to somewhere that the graph does not show.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum WayOut {
    #[default]
    None,
    /// A return, or a jump to another function.
    Ordinary,
    /// A trap, or a call that does not return.
    Abrupt,
    UnknownJump,
}

/// Where control goes after the last instruction of a block.
#[derive(Default)]
struct Exit {
    targets: Vec<usize>,
    way_out: WayOut,
}

impl Blocks {
    pub const FIRST: Node = Node(1);

    pub fn new(binary: &Binary, code: &Code) -> Self {
        let mut tables = Tables::new(binary, code);
        let count = code.instructions.len();
        let exits: Vec<_> = (0..count).map(|at| exit(binary, code, at, &mut tables)).collect();
        let spans = spans(&exits);
        let mut successors = vec![vec![Self::FIRST]];
        let mut ways_out = vec![WayOut::None];
        for span in &spans[1..] {
            let exit = exits[span.end - 1].as_ref();
            let targets = exit.map_or(std::slice::from_ref(&span.end), |exit| &exit.targets);
            let inside = targets.iter().filter(|&&at| at < count);
            successors.push(inside.map(|&at| node_of(&spans, at)).collect());
            let way_out = exit.map_or(WayOut::None, |exit| exit.way_out);
            ways_out.push(if targets.contains(&count) { WayOut::Abrupt } else { way_out });
        }
        let is_padding =
            |node: Node| code.instructions[spans[node].clone()].iter().all(|it| it.is_padding);
        let ends = edges(successors, is_padding);
        let graph = Graph::new(spans.len(), ends);
        let has_unknown_jumps =
            graph.outgoing(Node::ENTRY).len() > 1 && ways_out.contains(&WayOut::UnknownJump);
        Self { graph, spans, ways_out, has_unknown_jumps }
    }

    pub fn node_of(&self, instruction: usize) -> Node {
        node_of(&self.spans, instruction)
    }
}

fn node_of(spans: &[Range<usize>], instruction: usize) -> Node {
    Node::new(spans.partition_point(|span| span.end <= instruction))
}

/// `None` where control just goes on.
fn exit(binary: &Binary, code: &Code, at: usize, tables: &mut Tables) -> Option<Exit> {
    let to = |address| {
        let target = code.starting_at(address);
        let way_out = if target.is_some() { WayOut::None } else { WayOut::Ordinary };
        Exit { targets: target.into_iter().collect(), way_out }
    };
    let out = |way_out| Exit { targets: Vec::new(), way_out };
    Some(match code.instructions[at].control {
        Control::Call(callee) if is_endless(binary, callee) => out(WayOut::Abrupt),
        Control::Next | Control::Call(_) => return None,
        Control::Branch(address) => {
            let mut exit = to(address);
            exit.targets.push(at + 1);
            exit
        }
        Control::Jump(Destination::Address(address)) => to(address),
        Control::Jump(Destination::Table(table)) => match tables.targets(table) {
            targets if targets.is_empty() => out(WayOut::UnknownJump),
            targets => Exit { targets, ..Exit::default() },
        },
        Control::Jump(Destination::Unknown) => out(WayOut::UnknownJump),
        Control::Jump(Destination::Slot(_)) | Control::Return => out(WayOut::Ordinary),
        Control::Trap => out(WayOut::Abrupt),
    })
}

fn spans(exits: &[Option<Exit>]) -> Vec<Range<usize>> {
    let mut bounds = vec![0, exits.len()];
    for (at, exit) in exits.iter().enumerate() {
        bounds.extend(exit.iter().flat_map(|exit| exit.targets.iter().copied().chain([at + 1])));
    }
    bounds.sort_unstable();
    bounds.dedup();
    bounds.insert(0, 0);
    bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Joins the entry to all code that it does not reach. Padding that is never run gets no edges.
fn edges(successors: Vec<Vec<Node>>, is_padding: impl Fn(Node) -> bool) -> Vec<(Node, Node)> {
    let mut has_predecessor = vec![false; successors.len()];
    successors.iter().flatten().for_each(|&node| has_predecessor[node] = true);
    let mut roots: Vec<Node> = (Blocks::FIRST.index()..successors.len()).map(Node::new).collect();
    // The middle of some code is a root only if nothing leads to its beginning.
    roots.sort_by_key(|&node| (node != Blocks::FIRST, has_predecessor[node]));
    let (mut ends, mut is_reached) = (Vec::new(), vec![false; successors.len()]);
    for root in roots {
        if is_reached[root] || (root != Blocks::FIRST && is_padding(root)) {
            continue;
        }
        let mut pending = vec![(Node::ENTRY, root)];
        while let Some((source, target)) = pending.pop() {
            ends.push((source, target));
            if !std::mem::replace(&mut is_reached[target], true) {
                pending.extend(successors[target].iter().map(|&next| (target, next)));
            }
        }
    }
    ends
}
