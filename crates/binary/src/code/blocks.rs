//! The control-flow graph of machine code. It has only edges that the code shows.

use std::ops::Range;

use llheat_flow::{Graph, Node};

use super::endless::EndlessCalls;
use super::{Code, Control, Destination};
use crate::Binary;

pub struct Blocks {
    /// Node 0 has no code. It leads to the first block, and to each that nothing else leads to,
    /// such as a landing pad.
    pub graph: Graph,
    /// For each node, the indices of its instructions.
    pub spans: Vec<Range<usize>>,
    /// For each node, whether control may go from it to somewhere that the graph does not show.
    pub leaves: Vec<bool>,
    /// Whether there is both a jump whose targets are not known, and code that it may lead to.
    pub has_unknown_jumps: bool,
}

/// Where control goes after the last instruction of a block.
#[derive(Default)]
struct Exit {
    targets: Vec<usize>,
    leaves: bool,
    is_unknown: bool,
}

impl Blocks {
    pub const FIRST: Node = Node(1);

    pub fn new(binary: &Binary, code: &Code) -> Self {
        let mut endless = EndlessCalls::new(binary);
        let count = code.instructions.len();
        let exits: Vec<_> = (0..count).map(|at| exit(binary, code, at, &mut endless)).collect();
        let spans = spans(&exits);
        let mut successors = vec![vec![Self::FIRST]];
        let mut leaves = vec![false];
        for span in &spans[1..] {
            let exit = exits[span.end - 1].as_ref();
            let targets = exit.map_or(std::slice::from_ref(&span.end), |exit| &exit.targets);
            let inside = targets.iter().filter(|&&at| at < count);
            successors.push(inside.map(|&at| node_of(&spans, at)).collect());
            leaves.push(exit.is_some_and(|exit| exit.leaves) || targets.contains(&count));
        }
        let is_padding =
            |node: Node| code.instructions[spans[node].clone()].iter().all(|it| it.is_padding);
        let ends = edges(successors, is_padding);
        let graph = Graph::new(spans.len(), ends);
        let has_unknown_jumps =
            graph.outgoing(Node::ENTRY).len() > 1 && exits.iter().flatten().any(|it| it.is_unknown);
        Self { graph, spans, leaves, has_unknown_jumps }
    }

    pub fn node_of(&self, instruction: usize) -> Node {
        node_of(&self.spans, instruction)
    }
}

fn node_of(spans: &[Range<usize>], instruction: usize) -> Node {
    Node::new(spans.partition_point(|span| span.end <= instruction))
}

/// `None` where control just goes on.
fn exit(binary: &Binary, code: &Code, at: usize, endless: &mut EndlessCalls) -> Option<Exit> {
    let to = |address| {
        let target = code.starting_at(address);
        Exit { targets: target.into_iter().collect(), leaves: target.is_none(), is_unknown: false }
    };
    let out = |is_unknown| Exit { targets: Vec::new(), leaves: true, is_unknown };
    Some(match code.instructions[at].control {
        Control::Call(callee) if endless.contains(callee) => out(false),
        Control::Next | Control::Call(_) => return None,
        Control::Branch(address) => {
            let mut exit = to(address);
            exit.targets.push(at + 1);
            exit
        }
        Control::Jump(Destination::Address(address)) => to(address),
        Control::Jump(Destination::Table(table)) => match table.targets(binary, code) {
            targets if targets.is_empty() => out(true),
            targets => Exit { targets, ..Exit::default() },
        },
        Control::Jump(Destination::Unknown) => out(true),
        Control::Jump(Destination::Slot(_)) | Control::Return | Control::Trap => out(false),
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
