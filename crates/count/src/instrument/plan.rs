//! Decides what to count in one function, and where the code for it goes.
//!
//! A function's entries and each loop's entries and iterations are counted directly, so that they
//! hold even after a kill. Every way out of a loop is known too, so that a disturbance in one loop
//! cannot spoil another. The rest comes from as few and as cold counters as will do.

use llheat_flow::{Edge, LoopId, Node, spanning};
use llheat_ir::text::FunctionText;
use llheat_ir::{Function, TerminatorKind, Traits};
use llheat_outline::{Control, Loops, Network, Part, guess};

use super::scan;
use super::span::Spans;
use super::survey::{Facts, Survey};
use crate::map::Counters;

pub struct Plan {
    pub control: Control,
    pub loops: Loops,
    pub network: Network,
    /// With the first word and record still to be given.
    pub counters: Counters,
    /// For each control-flow edge.
    pub crossings: Vec<Crossing>,
    /// For each loop.
    pub styles: Vec<LoopStyle>,
    /// For each block with a call that returns twice, the loops that it stands in.
    pub rejoins: Vec<(Node, Vec<LoopId>)>,
}

pub struct Crossing {
    pub place: Place,
    pub left: Vec<LoopId>,
    pub entered: Vec<LoopId>,
}

/// Where code goes that must run whenever an edge is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    EndOfSource,
    StartOfTarget,
    NewBlock,
    /// At the start of the target, under a phi that tells which edge was taken.
    UnderPhi,
}

#[derive(Clone, Copy, Default)]
pub struct LoopStyle {
    /// A call in it may fork.
    pub may_fork: bool,
    /// Its iterations are added up when it ends, so that it can still be vectorised.
    pub is_tight: bool,
}

impl Plan {
    pub fn new(
        text: &[u8],
        function: &Function,
        place: &FunctionText,
        survey: &Survey,
        facts: &Facts,
    ) -> Self {
        let control = Control::new(function);
        let loops = Loops::new(function, &control);
        let planner = Planner::new(text, function, place, survey, facts, &control);
        let spans = Spans::new(function, &control, &loops, &planner.may_stop());
        let crossings = planner.crossings(&spans);
        let styles = planner.styles(&spans, &crossings);
        let (network, counters) = planner.choose(&loops, &crossings);
        let returns_twice = |&node: &Node| {
            let mut calls = function.blocks[node].calls.iter();
            calls.any(|call| survey.traits_of(call).contains(Traits::RETURNS_TWICE))
        };
        let rejoins = control.graph.nodes().filter(returns_twice);
        let rejoins = rejoins.map(|node| (node, spans.around(node).collect())).collect();
        Self { control, loops, network, counters, crossings, styles, rejoins }
    }
}

struct Planner<'a> {
    text: &'a [u8],
    function: &'a Function,
    place: &'a FunctionText,
    survey: &'a Survey<'a>,
    facts: &'a Facts,
    control: &'a Control,
    /// For each block: whether one of its calls may not return.
    leaky: Vec<bool>,
    /// For each block: whether it only tells the optimiser that it is never reached.
    never_runs: Vec<bool>,
}

impl<'a> Planner<'a> {
    fn new(
        text: &'a [u8],
        function: &'a Function,
        place: &'a FunctionText,
        survey: &'a Survey<'a>,
        facts: &'a Facts,
        control: &'a Control,
    ) -> Self {
        let blocks = &function.blocks;
        let leaky: Vec<bool> = blocks
            .iter()
            .map(|block| block.calls.iter().any(|call| survey.may_leak(call)))
            .collect();
        let never_runs = control.graph.nodes().map(|node| {
            let is_bare = blocks[node].terminator.kind == TerminatorKind::Unreachable
                && blocks[node].instructions == 1;
            !control.dominators.is_reachable(node) || is_bare
        });
        let never_runs = never_runs.collect();
        Self { text, function, place, survey, facts, control, leaky, never_runs }
    }

    /// Whether this is the way that a coroutine takes when it suspends. It does not leave a loop
    /// by that, and must not touch its frame there.
    fn is_suspension(&self, edge: Edge) -> bool {
        let graph = &self.control.graph;
        let block = &self.function.blocks[graph.source(edge)];
        self.facts.is_coroutine
            && block.terminator.kind == TerminatorKind::Switch
            && block.terminator.successors[0] == graph.target(edge).0
            && block.calls.last().and_then(|call| call.callee.symbol()) == Some("llvm.coro.suspend")
    }

    /// The blocks with a call that may not return, and after which a trip could still be filed.
    fn may_stop(&self) -> Vec<bool> {
        let mut may_stop = self.leaky.clone();
        self.facts.tail_calls.iter().for_each(|tail| may_stop[tail.block] = false);
        for (may_stop, block) in may_stop.iter_mut().zip(&self.function.blocks) {
            *may_stop &=
                !matches!(block.terminator.kind, TerminatorKind::Return | TerminatorKind::Resume);
        }
        may_stop
    }

    fn is_never_taken(&self, edge: Edge) -> bool {
        let graph = &self.control.graph;
        self.never_runs[graph.source(edge)]
            || self.never_runs[graph.target(edge)]
            || self.is_suspension(edge)
    }

    fn crossings(&self, spans: &Spans) -> Vec<Crossing> {
        let graph = &self.control.graph;
        let terminator = |edge: Edge| &self.function.blocks[graph.source(edge)].terminator;
        let is_jump = |edge: Edge| {
            terminator(edge).kind == TerminatorKind::Branch
                && graph.outgoing(graph.source(edge)).len() == 1
        };
        let can_split = |edge: Edge| match terminator(edge).kind {
            TerminatorKind::Branch | TerminatorKind::Switch => true,
            TerminatorKind::Invoke => terminator(edge).successors[0] == graph.target(edge).0,
            _ => false,
        };
        // A new block would have to be named in its target's phis, so none is made where there
        // are any, be they the program's or ours.
        let needs_phi = graph.nodes().map(|node| {
            graph.incoming(node).len() > 1
                && (!graph.incoming(node).iter().all(|&edge| can_split(edge))
                    || scan::has_phi(self.text, &self.place.blocks[node]))
        });
        let needs_phi: Vec<bool> = needs_phi.collect();
        let crossing = |edge: Edge| {
            let (source, target) = (graph.source(edge), graph.target(edge));
            let place = match () {
                () if is_jump(edge) => Place::EndOfSource,
                () if graph.incoming(target).len() == 1 => Place::StartOfTarget,
                () if needs_phi[target] => Place::UnderPhi,
                () => Place::NewBlock,
            };
            if self.is_never_taken(edge) {
                return Crossing { place, left: Vec::new(), entered: Vec::new() };
            }
            Crossing {
                place,
                left: spans.left(source, target),
                entered: spans.entered(source, target),
            }
        };
        graph.edges().map(crossing).collect()
    }

    fn styles(&self, spans: &Spans, crossings: &[Crossing]) -> Vec<LoopStyle> {
        let Control { graph, forest, .. } = self.control;
        let is_optimised = !self.function.traits.contains(Traits::OPT_NONE);
        let mut styles = vec![LoopStyle { may_fork: false, is_tight: is_optimised }; forest.len()];
        let mut exits = vec![0; forest.len()];
        for crossing in crossings {
            for &id in &crossing.left {
                exits[id] += 1;
                styles[id].is_tight &= crossing.place != Place::UnderPhi;
            }
        }
        for node in graph.nodes() {
            for (height, id) in spans.around(node).enumerate() {
                let style = &mut styles[id];
                style.may_fork |= self.leaky[node] && !self.facts.is_coroutine;
                style.is_tight = style.is_tight
                    && height == 0
                    && exits[id] == 1
                    && !self.leaky[node]
                    && graph.successors(node).filter(|&next| forest.contains(id, next)).count()
                        == 1
                    && !scan::is_observable(self.text, &self.place.blocks[node]);
            }
        }
        styles
    }

    /// A guess at how often each block and each edge runs.
    fn heat(&self) -> (Vec<f64>, Vec<f64>) {
        let Control { graph, forest, .. } = self.control;
        let weights =
            guess::edge_weights(self.function, self.control, |it| self.survey.traits_of(it));
        let mut blocks = vec![0.0; graph.node_count()];
        let mut edges = vec![0.0; graph.edge_count()];
        blocks[Node::ENTRY] = 1.0;
        for node in graph.reverse_postorder() {
            if forest.headed_by(node).is_some() {
                blocks[node] = f64::min(blocks[node] * 16.0, 1e100);
            }
            let total: f64 = graph.outgoing(node).iter().map(|&edge| weights[edge]).sum();
            for &edge in graph.outgoing(node) {
                edges[edge] = blocks[node] * weights[edge] / total;
                let target = graph.target(edge);
                if forest.headed_by(target).is_none_or(|id| !forest.contains(id, node)) {
                    blocks[target] += edges[edge];
                }
            }
        }
        (blocks, edges)
    }

    /// The blocks that get a leak edge. Where a `ret` follows, its edge serves for both.
    fn leaks(&self, ends_in_tail_call: &[bool]) -> Vec<Node> {
        let has_own_edge = |&node: &Node| match self.function.blocks[node].terminator.kind {
            _ if self.never_runs[node] || ends_in_tail_call[node] => false,
            TerminatorKind::Return => self.leaky[node] && self.facts.is_handler,
            TerminatorKind::Resume => false,
            TerminatorKind::Unreachable => true,
            _ => self.leaky[node] || self.control.graph.outgoing(node).is_empty(),
        };
        self.control.graph.nodes().filter(has_own_edge).collect()
    }

    fn choose(&self, loops: &Loops, crossings: &[Crossing]) -> (Network, Counters) {
        let graph = &self.control.graph;
        let mut counters = Counters::default();
        let mut ends_in_tail_call = vec![false; graph.node_count()];
        let mut follows_tail_call = vec![false; graph.node_count()];
        for tail in &self.facts.tail_calls {
            ends_in_tail_call[tail.block] = true;
            tail.way_out.iter().for_each(|&node| follows_tail_call[node] = true);
            if self.leaky[tail.block] {
                counters.after_tail_call.extend(&tail.way_out);
            }
        }
        counters.after_tail_call.sort_unstable();
        counters.after_tail_call.dedup();
        counters.leaks = self.leaks(&ends_in_tail_call);
        let network = Network::new(self.function, graph, &counters.leaks);

        let (block_heat, edge_heat) = self.heat();
        let mut roles: Vec<Role> = (network.graph.edges().map(|edge| network.part(edge)))
            .map(|part| match part {
                Part::Block(Node::ENTRY) => Role::Counted,
                Part::Block(node) if self.never_runs[node] => Role::NeverTaken,
                Part::Block(node) if follows_tail_call[node] => Role::DERIVED,
                Part::Block(node)
                    if graph.incoming(node).iter().any(|&it| self.is_suspension(it)) =>
                {
                    Role::DERIVED
                }
                Part::Block(node) => Role::Open(block_heat[node]),
                Part::Branch(edge) if self.is_never_taken(edge) => Role::NeverTaken,
                Part::Branch(edge) => {
                    let (source, crossing) = (graph.source(edge), &crossings[edge]);
                    match crossing.place {
                        _ if !crossing.left.is_empty() || !crossing.entered.is_empty() => {
                            Role::Counted
                        }
                        _ if ends_in_tail_call[source] || follows_tail_call[source] => {
                            Role::DERIVED
                        }
                        Place::UnderPhi => Role::Open(block_heat[graph.target(edge)] * 1.5),
                        Place::NewBlock => Role::Open(edge_heat[edge] * 1.2),
                        Place::EndOfSource | Place::StartOfTarget => {
                            Role::Open(edge_heat[edge] * 1.01)
                        }
                    }
                }
                Part::Return(node) if counters.leaks.binary_search(&node).is_ok() => Role::Counted,
                Part::Enter | Part::Return(_) | Part::Leak(_) => Role::DERIVED,
            })
            .collect();

        let mut exits = vec![Vec::new(); loops.list.len()];
        for edge in graph.edges() {
            crossings[edge].left.iter().for_each(|&id| exits[id].push(edge));
        }
        for (written, exits) in loops.list.iter().zip(&mut exits) {
            roles[network.block(written.iteration_block())] = Role::Counted;
            let is_plain =
                |edge: Edge| crossings[edge].left.len() == 1 && crossings[edge].entered.is_empty();
            let plain = (0..exits.len()).filter(|&at| is_plain(exits[at]));
            if let Some(hottest) =
                plain.max_by(|&a, &b| edge_heat[exits[a]].total_cmp(&edge_heat[exits[b]]))
            {
                exits.swap(0, hottest);
                roles[network.branch(exits[0])] = Role::FromTrips;
            }
            counters.exits.push(exits.iter().map(|&edge| network.branch(edge)).collect());
        }

        let mut open: Vec<(f64, Edge)> = (network.graph.edges())
            .filter_map(
                |edge| if let Role::Open(cost) = roles[edge] { Some((cost, edge)) } else { None },
            )
            .collect();
        open.sort_by(|a, b| b.0.total_cmp(&a.0));
        let is_chord =
            spanning::counted_edges(&network.graph, open.into_iter().map(|(_, edge)| edge));
        for edge in network.graph.edges().filter(|&edge| is_chord[edge]) {
            match roles[edge] {
                Role::Counted | Role::Open(_) => counters.counted.push(edge),
                Role::NeverTaken => counters.never_taken.push(edge),
                Role::FromTrips => {}
            }
        }
        (network, counters)
    }
}

/// How an edge of the network comes to be known.
#[derive(Clone, Copy)]
enum Role {
    Counted,
    NeverTaken,
    /// It is the trips that its loop filed, less the loop's other exits.
    FromTrips,
    /// Counted or derived, as suits; with the cost of counting it.
    Open(f64),
}

impl Role {
    /// These edges form no cycle among themselves, so all of them are derived.
    const DERIVED: Role = Role::Open(f64::INFINITY);
}
