//! States a repair as a circulation in which every observation is an arc with a convex cost.

use super::{Ending, Flow, Observation, Observed};
use crate::{Edge, Graph, Node, on_cycles};

/// Where flow comes from and goes to. As the network's entry, it reaches every node that has arcs.
pub(super) const OUTSIDE: Node = Node::ENTRY;

/// An arc costs `up` for each unit above `ideal`, and `down` for each unit below it.
#[derive(Clone, Copy)]
pub(super) struct Price {
    pub ideal: u64,
    /// 0, or 1 where the arc must carry flow. Never above `ideal`.
    pub floor: u64,
    pub up: u64,
    pub down: u64,
}

#[derive(Clone, Copy)]
enum Meaning {
    Entries,
    Node,
    Edge(Edge),
    Ending(Node),
}

pub(super) struct Network {
    pub arcs: Graph,
    pub prices: Vec<Price>,
    meanings: Vec<Meaning>,
}

impl Network {
    pub fn new(graph: &Graph, observed: &Observed) -> Self {
        let reachable = graph.reverse_postorder();
        let trapped = trapped(graph, &observed.endings, &reachable);
        // An unknown count costs 1, and a cycle has fewer arcs than this, so no saving on unknown
        // counts ever pays for a change to a known one.
        let unit = 2 * reachable.len() as u64 + 2;
        let cost = |trust: u32| u64::from(trust.max(1)) * unit;
        let extra = |up: u64| Price { ideal: 0, floor: 0, up, down: 0 };
        let price = |observation: Option<Observation>| match observation {
            Some(Observation { count, up, down }) => {
                Price { ideal: count, floor: 0, up: cost(up), down: cost(down) }
            }
            None => extra(1),
        };

        // A node with a count is split into two, with an arc between them.
        let mut halves = vec![(OUTSIDE, OUTSIDE); graph.node_count()];
        let mut count = 1;
        for &node in &reachable {
            let last = count + usize::from(observed.nodes[node].is_some());
            halves[node] = (Node::new(count), Node::new(last));
            count = last + 1;
        }

        let (mut ends, mut prices, mut meanings) = (Vec::new(), Vec::new(), Vec::new());
        let mut add = |source: Node, target: Node, price: Price, meaning: Meaning| {
            ends.push((source, target));
            prices.push(price);
            meanings.push(meaning);
        };
        add(OUTSIDE, halves[Node::ENTRY].0, price(observed.entries), Meaning::Entries);
        for &node in &reachable {
            let (first, last) = halves[node];
            if first != last {
                add(first, last, price(observed.nodes[node]), Meaning::Node);
            }
            for &edge in graph.outgoing(node) {
                let target = halves[graph.target(edge)].0;
                add(last, target, price(observed.edges[edge]), Meaning::Edge(edge));
            }
            let ending = match observed.endings[node] {
                Ending::Never => trapped[node].then_some(1),
                Ending::Exit => Some(1),
                Ending::Leak(trust) => Some(cost(trust)),
            };
            if let Some(up) = ending {
                add(last, OUTSIDE, extra(up), Meaning::Ending(node));
            }
        }
        Self { arcs: Graph::new(count, ends), prices, meanings }
    }

    /// Reads the arcs' counts as counts of the graph that the network was made from.
    pub fn flow(&self, graph: &Graph, counts: &[u128]) -> Flow {
        let mut flow = Flow::zero(graph);
        for (&meaning, &count) in self.meanings.iter().zip(counts) {
            match meaning {
                Meaning::Entries => flow.entries = count,
                Meaning::Node => {}
                Meaning::Edge(edge) => {
                    flow.edges[edge] = count;
                    flow.nodes[graph.target(edge)] += count;
                }
                Meaning::Ending(node) => flow.ended[node] = count,
            }
        }
        flow.nodes[Node::ENTRY] += flow.entries;
        flow
    }
}

/// Says for each node whether it lies in a cycle from which no exit or leak can be reached.
fn trapped(graph: &Graph, endings: &[Ending], reachable: &[Node]) -> Vec<bool> {
    let can_end = graph.leading_to(graph.nodes().filter(|&at| endings[at] != Ending::Never));
    let stuck: Vec<Node> = reachable.iter().copied().filter(|&node| !can_end[node]).collect();
    on_cycles(graph, &stuck)
}
