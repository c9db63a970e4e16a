//! Decides what is counted where in one function.
//!
//! As for source counts, only the edges outside a spanning tree get a counter. A loop's passes and
//! its hottest exit need none, since its trip record has them.

use llheat_flow::{Edge, LoopId, Node};
use llheat_ir::Function;
use llheat_model::machine::Tracking;
use llheat_model::{ControlFlow, Network, Part, guess};

use super::Context;
use super::blocks::{Body, Way};
use super::liveness::Liveness;
use super::target::{Control, FLAGS, Stride};
use crate::map::Counters;
use crate::tree::{Frequencies, Role, chords};

/// A counter costs so many times more where the flags must be kept, or behind a jump of its own.
const KEEPING_FLAGS: f64 = 5.0;
const OUT_OF_LINE: f64 = 3.0;
/// LLVM lays out the likelier successor to follow its block.
const FALLING_THROUGH: f64 = 1.5;

/// Where code goes that must run whenever an edge is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    StartOfTarget,
    BeforeJump,
    /// After the source for a fall-through, else out of line.
    OnEachWay,
    Nowhere,
}

#[derive(Clone, Copy)]
pub struct Induction {
    pub stride: Stride,
    pub block: Node,
}

pub struct Plan {
    pub network: Network,
    pub counters: Counters,
    pub liveness: Liveness,
    /// For each control-flow edge.
    pub places: Vec<Place>,
    /// For each loop.
    pub tracking: Vec<Tracking>,
    pub inductions: Vec<Option<Induction>>,
}

pub struct Planner<'a> {
    pub context: &'a Context<'a>,
    pub body: &'a Body<'a>,
    pub function: &'a Function,
    pub control: &'a ControlFlow,
}

impl Planner<'_> {
    pub fn plan(&self) -> Plan {
        let ControlFlow { graph, forest, .. } = self.control;
        let blocks = &self.body.blocks;
        let liveness = Liveness::new(self.context, self.body, graph, &self.function.symbol);
        let places: Vec<Place> = graph.edges().map(|edge| self.place(edge)).collect();
        let tracking = self.tracking();
        let abnormal_exits: Vec<Node> =
            graph.nodes().filter(|&node| blocks[node].may_not_return).collect();
        let network = Network::new(self.function, graph, &abnormal_exits);

        let mut weights =
            guess::edge_weights(self.function, self.control, &self.context.attributes);
        for edge in graph.edges().filter(|&edge| self.ways(edge).all(|way| way == Way::FallThrough))
        {
            weights[edge] *= FALLING_THROUGH;
        }
        let frequencies = Frequencies::new(self.control, &weights);
        let keeping = |is_live: bool| if is_live { KEEPING_FLAGS } else { 1.0 };
        // One exceptional edge stands for all that lead to its block, and is told apart when the counts are read.
        let is_first_exceptional = |edge: Edge| {
            graph
                .incoming(graph.target(edge))
                .iter()
                .find(|&&other| places[other] == Place::Nowhere)
                == Some(&edge)
        };
        let role =
            |edge: Edge| match network.part(edge) {
                Part::Block(node) if blocks[node].start.is_none() => Role::DERIVED,
                Part::Block(Node::ENTRY) => Role::Counted,
                Part::Block(node) => Role::Open(
                    frequencies.blocks[node]
                        * keeping(
                            liveness.free_point(self.body, node).is_none()
                                && liveness.at_start[node] & FLAGS != 0,
                        ),
                ),
                Part::Branch(edge) if places[edge] == Place::Nowhere => {
                    if is_first_exceptional(edge) { Role::DERIVED } else { Role::NeverTaken }
                }
                Part::Branch(edge) => {
                    let is_inline = places[edge] != Place::OnEachWay
                        || self.ways(edge).all(|way| way == Way::FallThrough);
                    let cost = keeping(liveness.at_start[graph.target(edge)] & FLAGS != 0)
                        * if is_inline { 1.01 } else { OUT_OF_LINE };
                    Role::Open(frequencies.edges[edge] * cost)
                }
                Part::Enter | Part::Return(_) | Part::AbnormalExit(_) => Role::DERIVED,
            };
        let mut roles: Vec<Role> = network.graph.edges().map(role).collect();

        let (mut exits, mut is_plain) =
            (vec![Vec::new(); forest.len()], vec![true; graph.edge_count()]);
        for edge in graph.edges().filter(|&edge| places[edge] != Place::Nowhere) {
            let (left, entered) = crossed(self.control, &tracking, edge);
            left.iter().for_each(|&id| exits[id].push(edge));
            // After a kill, the entries of a loop with calls must still be known.
            is_plain[edge] =
                left.len() == 1 && entered.is_none_or(|id| tracking[id] != Tracking::Guarded);
            if !left.is_empty() || entered.is_some_and(|id| tracking[id] == Tracking::Guarded) {
                roles[network.branch(edge)] = Role::Counted;
            }
        }
        for id in forest.ids().filter(|&id| tracking[id] != Tracking::None) {
            roles[network.block(forest.cycle(id).header)] = Role::FromElsewhere;
            let own = &mut exits[id];
            own.sort_by(|&a, &b| {
                is_plain[b]
                    .cmp(&is_plain[a])
                    .then(frequencies.edges[b].total_cmp(&frequencies.edges[a]))
            });
            own.first()
                .filter(|&&edge| is_plain[edge])
                .into_iter()
                .for_each(|&edge| roles[network.branch(edge)] = Role::FromElsewhere);
            own.iter_mut().for_each(|edge| *edge = network.branch(*edge));
        }
        let (counted, never_taken) = chords(&network, &roles);
        let inductions = self.inductions(&liveness, &tracking);
        let counters =
            Counters { abnormal_exits, counted, never_taken, exits, ..Counters::default() };
        Plan { network, counters, liveness, places, tracking, inductions }
    }

    pub fn ways(&self, edge: Edge) -> impl Iterator<Item = Way> + '_ {
        let (source, target) = (self.control.graph.source(edge), self.control.graph.target(edge));
        self.body.blocks[source]
            .ways
            .iter()
            .filter(move |&&(_, to)| to == target)
            .map(|&(way, _)| way)
    }

    fn place(&self, edge: Edge) -> Place {
        let graph = &self.control.graph;
        let (source, target) = (graph.source(edge), graph.target(edge));
        let is_jump = matches!(
            self.body.last_step(source).map(|step| step.control),
            Some(Control::Jump(_) | Control::IndirectJump { .. })
        );
        match () {
            () if self.ways(edge).any(|way| way == Way::Exceptional) => Place::Nowhere,
            () if graph.incoming(target).len() == 1 && self.body.blocks[target].start.is_some() => {
                Place::StartOfTarget
            }
            () if is_jump && graph.outgoing(source).len() == 1 => Place::BeforeJump,
            () => Place::OnEachWay,
        }
    }

    fn tracking(&self) -> Vec<Tracking> {
        let ControlFlow { graph, forest, .. } = self.control;
        let has_one_header = |id| {
            !forest.cycle(id).irreducible
                && self.body.blocks[forest.cycle(id).header].start.is_some()
        };
        let mut tracking: Vec<Tracking> = forest
            .ids()
            .map(|id| if has_one_header(id) { Tracking::Plain } else { Tracking::None })
            .collect();
        for node in graph.nodes() {
            let block = &self.body.blocks[node];
            let may_recur = |at: usize| matches!(self.body.steps[at].control, Control::Call(callee) if !self.context.callees.is_closed(callee));
            if block.may_not_return || block.steps.clone().any(may_recur) {
                for id in forest.around(node).filter(|&id| has_one_header(id)) {
                    tracking[id] = Tracking::Guarded;
                }
            }
        }
        tracking
    }

    /// For each innermost loop without calls, a register that moves by a power of two in each pass.
    fn inductions(&self, liveness: &Liveness, tracking: &[Tracking]) -> Vec<Option<Induction>> {
        let ControlFlow { graph, forest, dominators } = self.control;
        let (mut own_blocks, mut is_tight) = (
            vec![Vec::new(); forest.len()],
            Vec::from_iter(tracking.iter().map(|&it| it == Tracking::Plain)),
        );
        graph.nodes().for_each(|node| {
            forest.innermost(node).into_iter().for_each(|id| own_blocks[id].push(node))
        });
        forest
            .ids()
            .filter_map(|id| forest.cycle(id).parent)
            .for_each(|parent| is_tight[parent] = false);
        let line = |step: usize| &self.context.listing.lines[self.body.steps[step].lines.end - 1];
        let find = |id: LoopId| {
            let steps = || {
                own_blocks[id].iter().flat_map(|&node| {
                    self.body.blocks[node].steps.clone().map(move |step| (node, step))
                })
            };
            let exits = |node: Node| graph.successors(node).any(|next| !forest.contains(id, next));
            let (mut written, mut written_twice) = (0, 0);
            for (_, step) in steps() {
                written_twice |= written & liveness.effects[step].may_write;
                written |= liveness.effects[step].may_write;
            }
            let is_every_pass = |node: Node| {
                graph
                    .predecessors(forest.cycle(id).header)
                    .all(|latch| !forest.contains(id, latch) || dominators.dominates(node, latch))
            };
            // A register of 32 bits could wrap round unseen, unless each pass holds it against a fixed bound.
            let is_tested = |stride: Stride| {
                let tests = own_blocks[id]
                    .iter()
                    .filter(|&&node| exits(node) && is_every_pass(node))
                    .map(|&node| self.body.blocks[node].steps.clone());
                tests.filter_map(|steps| steps.rev().nth(1)).any(|step| {
                    liveness.effects[step].may_read & written & !FLAGS == 1 << stride.register
                })
            };
            let has_call =
                steps().any(|(_, step)| matches!(self.body.steps[step].control, Control::Call(_)));
            steps()
                .filter(|_| !has_call && own_blocks[id].iter().any(|&node| exits(node)))
                .find_map(|(block, step)| {
                    let stride = self.context.target.stride(line(step))?;
                    let fits = stride.amount.unsigned_abs().is_power_of_two()
                        && written_twice & 1 << stride.register == 0
                        && is_every_pass(block)
                        && (stride.is_64_bit || is_tested(stride));
                    fits.then_some(Induction { stride, block })
                })
        };
        forest.ids().map(|id| is_tight[id].then(|| find(id)).flatten()).collect()
    }
}

/// Of the loops that record trips: those that an edge leaves, innermost first, and the one that it enters.
pub fn crossed(
    ControlFlow { graph, forest, .. }: &ControlFlow,
    tracking: &[Tracking],
    edge: Edge,
) -> (Vec<LoopId>, Option<LoopId>) {
    let (source, target) = (graph.source(edge), graph.target(edge));
    let is_tracked = |&id: &LoopId| tracking[id] != Tracking::None;
    let entered = forest.headed_by(target).filter(|&id| !forest.contains(id, source));
    (forest.between(source, target).filter(is_tracked).collect(), entered.filter(is_tracked))
}

impl Liveness {
    /// The first step of a block before which the flags are dead.
    pub fn free_point(&self, body: &Body, node: Node) -> Option<usize> {
        body.blocks[node].steps.clone().find(|&step| self.before_step[step] & FLAGS == 0)
    }
}
