//! Decides where the counting code goes in one function.

use llheat_flow::{Edge, LoopId, Node};
use llheat_ir::text::FunctionText;
use llheat_ir::{Attributes, Function, TerminatorKind};
use llheat_model::{ControlFlow, Loops, Network};

use super::module_info::{FunctionInfo, ModuleInfo};
use super::scan;
use super::span::Spans;
use super::styles::Styles;
use crate::map::Counters;

pub struct Plan {
    pub control: ControlFlow,
    pub loops: Loops,
    pub network: Network,
    /// `first_word` and `first_record` are set later, for the whole module.
    pub counters: Counters,
    /// For each control-flow edge.
    pub crossings: Vec<Crossing>,
    pub styles: Styles,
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

impl Plan {
    pub fn new(
        text: &[u8],
        function: &Function,
        place: &FunctionText,
        module_info: &ModuleInfo,
        info: &FunctionInfo,
        describe_loops: impl Fn(&Function, &ControlFlow, &mut Loops),
    ) -> Self {
        let control = ControlFlow::new(function);
        let mut loops = Loops::new(function, &control);
        if !loops.list.is_empty() {
            describe_loops(function, &control, &mut loops);
        }
        for written in &mut loops.list {
            written.bound = scan::constant_bound(text, &place.blocks[written.header]);
        }
        let planner = Planner::new(text, function, place, module_info, info, &control);
        let spans = Spans::new(function, &control, &loops, &planner.may_stop());
        let crossings = planner.crossings(&spans);
        let (network, mut counters) = planner.choose(&loops, &crossings);
        let styles = planner.styles(&spans, &crossings, &loops, &network, &counters);
        counters.call_counts = planner.call_counts(&counters.abnormal_exits);
        counters.has_derived_entries = info.has_derived_entries;
        counters.is_promotable = styles.is_enclosed.contains(&true)
            || (styles.is_promotable && counters.word_count() > 0);
        let returns_twice = |&node: &Node| {
            let mut calls = function.blocks[node].calls.iter();
            calls.any(|call| {
                module_info.callees.attributes_of(call).contains(Attributes::RETURNS_TWICE)
            })
        };
        let rejoins = control.graph.nodes().filter(returns_twice);
        let rejoins = rejoins.map(|node| (node, spans.around(node).collect())).collect();
        Self { control, loops, network, counters, crossings, styles, rejoins }
    }
}

pub struct Planner<'a> {
    pub text: &'a [u8],
    pub function: &'a Function,
    pub place: &'a FunctionText,
    pub module_info: &'a ModuleInfo<'a>,
    pub info: &'a FunctionInfo,
    pub control: &'a ControlFlow,
    /// For each block: whether one of its calls may not return.
    pub may_not_return: Vec<bool>,
    /// For each block: whether it only tells the optimiser that it is never reached.
    pub never_runs: Vec<bool>,
}

impl<'a> Planner<'a> {
    fn new(
        text: &'a [u8],
        function: &'a Function,
        place: &'a FunctionText,
        module_info: &'a ModuleInfo<'a>,
        info: &'a FunctionInfo,
        control: &'a ControlFlow,
    ) -> Self {
        let blocks = &function.blocks;
        let may_not_return: Vec<bool> = blocks
            .iter()
            .map(|block| block.calls.iter().any(|call| module_info.may_not_return(call)))
            .collect();
        let never_runs = control.graph.nodes().map(|node| {
            let is_bare = blocks[node].terminator.kind == TerminatorKind::Unreachable
                && blocks[node].instructions == 1;
            !control.dominators.is_reachable(node) || is_bare
        });
        let never_runs = never_runs.collect();
        Self { text, function, place, module_info, info, control, may_not_return, never_runs }
    }

    /// Whether this is the way that a coroutine takes when it suspends. It does not leave a loop
    /// by that, and must not touch its frame there.
    pub fn is_suspension(&self, edge: Edge) -> bool {
        let graph = &self.control.graph;
        let block = &self.function.blocks[graph.source(edge)];
        self.info.is_coroutine
            && block.terminator.kind == TerminatorKind::Switch
            && block.terminator.successors[0] == graph.target(edge).0
            && block.calls.last().and_then(|call| call.callee.symbol()) == Some("llvm.coro.suspend")
    }

    /// The blocks with a call that may not return, and after which a trip count could still be
    /// recorded.
    fn may_stop(&self) -> Vec<bool> {
        let mut may_stop = self.may_not_return.clone();
        self.info.tail_calls.iter().for_each(|tail| may_stop[tail.block] = false);
        for (may_stop, block) in may_stop.iter_mut().zip(&self.function.blocks) {
            *may_stop &=
                !matches!(block.terminator.kind, TerminatorKind::Return | TerminatorKind::Resume);
        }
        may_stop
    }

    pub fn is_never_taken(&self, edge: Edge) -> bool {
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
            let place = match graph.incoming(target) {
                _ if is_jump(edge) => Place::EndOfSource,
                [_] => Place::StartOfTarget,
                _ if needs_phi[target] => Place::UnderPhi,
                _ => Place::NewBlock,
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
}
