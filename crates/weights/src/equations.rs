//! Solves a function's flow equations exactly, as far as its weights go.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use llheat_flow::{Edge, Graph, Node, conservation, spanning};
use llheat_ir::{Function, TerminatorKind};
use llheat_model::{Network, Part};

use crate::encoding::Observed;

/// Finding dead code lets counts be derived, which may show more dead code. Real functions need two
/// or three rounds; what is left after these goes to inference.
const MOST_ROUNDS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Assume {
    /// An `invoke` without weights never unwound.
    NoUnwinding,
    Nothing,
}

pub struct Equations<'a> {
    pub function: &'a Function,
    pub graph: &'a Graph,
    pub network: Network,
}

/// For each edge of the network, its count if that follows.
pub struct Propagated {
    pub flows: Vec<Option<i128>>,
    /// At the nodes whose edges are all known, what came in less what went out.
    pub surplus: Vec<i128>,
    /// A block that has flow, although none reaches it from the entry.
    pub unreachable: Option<Node>,
}

impl Propagated {
    /// How far the known counts are from conserving flow. It is 0 for a possible execution.
    pub fn error(&self) -> u128 {
        let negative = self.flows.iter().flatten().filter(|&&flow| flow < 0);
        let sum: u128 = self.surplus.iter().chain(negative).map(|flow| flow.unsigned_abs()).sum();
        sum + u128::from(self.unreachable.is_some())
    }

    pub fn is_complete(&self) -> bool {
        self.flows.iter().all(Option::is_some)
    }
}

impl<'a> Equations<'a> {
    pub fn new(function: &'a Function, graph: &'a Graph) -> Self {
        let is_dead_end = |&node: &Node| {
            let kind = function.blocks[node].terminator.kind;
            graph.outgoing(node).is_empty()
                && !matches!(kind, TerminatorKind::Return | TerminatorKind::Resume)
        };
        let dead_ends: Vec<Node> = graph.nodes().filter(is_dead_end).collect();
        Self { function, graph, network: Network::new(function, graph, &dead_ends) }
    }

    pub fn is_unwinding(&self, edge: Edge) -> bool {
        let terminator = &self.function.blocks[self.graph.source(edge)].terminator;
        terminator.kind == TerminatorKind::Invoke
            && terminator.successors[0] != self.graph.target(edge).0
    }

    /// The count of a control-flow edge, if it was observed or is assumed.
    pub fn given(&self, observed: &Observed, edge: Edge, assume: Assume) -> Option<u64> {
        let target = &self.function.blocks[self.graph.target(edge)];
        let is_impossible =
            target.terminator.kind == TerminatorKind::Unreachable && target.instructions == 1;
        let is_zero = is_impossible || (assume == Assume::NoUnwinding && self.is_unwinding(edge));
        observed.edges[edge].or(is_zero.then_some(0))
    }

    pub fn given_flows(&self, observed: &Observed, assume: Assume) -> Vec<Option<i128>> {
        let given = |edge: Edge| match self.network.part(edge) {
            Part::Enter => observed.entries,
            Part::Branch(edge) => self.given(observed, edge, assume),
            Part::Block(_) | Part::Return(_) | Part::AbnormalExit(_) => None,
        };
        self.network.graph.edges().map(|edge| given(edge).map(i128::from)).collect()
    }

    pub fn propagate(&self, observed: &Observed, assume: Assume) -> Propagated {
        let Network { graph, outside, .. } = &self.network;
        let mut flows = self.given_flows(observed, assume);
        let mut surplus = Vec::new();
        let mut unreachable = None;
        for round in 0..MOST_ROUNDS {
            let is_live = self.live_nodes(&flows);
            let mut is_changed = round == 0;
            for edge in graph.edges().filter(|&edge| !is_live[graph.source(edge)]) {
                is_changed |= flows[edge].is_none();
                if *flows[edge].get_or_insert(0) != 0 {
                    unreachable = unreachable.or(Some(Node(graph.source(edge).0 / 2)));
                }
            }
            if !is_changed {
                break;
            }
            surplus = conservation::propagate(graph, *outside, &mut flows);
        }
        surplus[*outside] = 0;
        for edge in graph.edges().filter(|&edge| flows[edge].is_none()) {
            (surplus[graph.source(edge)], surplus[graph.target(edge)]) = (0, 0);
        }
        Propagated { flows, surplus, unreachable }
    }

    /// The nodes that flow can reach, over edges that are not known to have none.
    fn live_nodes(&self, flows: &[Option<i128>]) -> Vec<bool> {
        self.network.graph.reached([self.network.outside], |edge| flows[edge] != Some(0))
    }

    /// Sets just enough unknown edges to `free(edge)` for the rest to follow. Returns what is left
    /// over at each node.
    pub fn complete(&self, flows: &mut [Option<i128>], free: impl Fn(Edge) -> i128) -> Vec<i128> {
        let Network { graph, outside, .. } = &self.network;
        let is_free =
            spanning::counted_edges(graph, graph.edges().filter(|&edge| flows[edge].is_none()));
        for edge in graph.edges().filter(|&edge| is_free[edge]) {
            flows[edge].get_or_insert_with(|| free(edge));
        }
        conservation::propagate(graph, *outside, flows)
    }

    /// For each edge of the network, whether it could have another count without breaking any
    /// equation. Such an edge moves when the free edges are given scrambled counts.
    pub fn open_edges(&self, flows: &[Option<i128>]) -> Vec<bool> {
        let scrambled =
            |edge: Edge| i128::from(BuildHasherDefault::<DefaultHasher>::new().hash_one(edge));
        let (mut still, mut moved) = (flows.to_vec(), flows.to_vec());
        self.complete(&mut still, |_| 0);
        self.complete(&mut moved, scrambled);
        still.iter().zip(moved).map(|(&still, moved)| still != moved).collect()
    }
}
