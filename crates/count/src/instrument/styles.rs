//! Decides which counts wait in registers, so that a loop can be vectorised as it is plain.
//!
//! A counter is normally volatile, and so in the file at every moment. Within a region it is a local
//! variable instead, which is added to the counter where the region ends.

use llheat_flow::{Edge, LoopId, Node};
use llheat_ir::{Attributes, TerminatorKind};
use llheat_model::{ControlFlow, Loops, Network, Part};

use super::plan::{Crossing, Place, Planner};
use super::scan;
use super::span::Spans;
use crate::map::Counters;

/// Each deferred counter takes a register, and an addition at every end of its region.
const MOST_DEFERRED: usize = 3;
const MOST_EXITS: usize = 3;
/// Recording a trip in line costs compile time that grows faster than the function.
const MOST_LIGHT_LOOPS: usize = 200;

#[derive(Clone, Copy, Default)]
pub struct LoopStyle {
    /// A call in it may fork.
    pub may_fork: bool,
    /// Its iterations are added up when it ends.
    pub is_tight: bool,
    /// It is tight, and its test allows so few iterations that it may be unrolled fully.
    pub is_short: bool,
    /// An entry may do so little that a call to record its trip count would be a noticeable cost.
    /// Loops in an irreducible one do not qualify, since inlining there is very slow to compile.
    pub is_light: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Region {
    /// All of a function that may be inlined into a loop.
    Function,
    /// A tight loop that is in no other region.
    Loop(LoopId),
}

pub struct Styles {
    pub loops: Vec<LoopStyle>,
    /// For each edge of the network that has a counter, the region in which it is deferred.
    pub regions: Vec<Option<Region>>,
    /// For each loop, whether it lies in a region other than its own.
    pub is_enclosed: Vec<bool>,
    /// Whether the optimiser may keep all of the function's counters in its callers' registers.
    pub is_promotable: bool,
}

/// What a loop's own blocks do.
#[derive(Clone, Copy, Default)]
struct Body {
    exits: usize,
    has_branch: bool,
    /// It calls a function that is no mere accessor, and may take long.
    has_heavy_call: bool,
    is_observable: bool,
    deferred: usize,
    has_loop: bool,
}

impl Planner<'_> {
    pub fn styles(
        &self,
        spans: &Spans,
        crossings: &[Crossing],
        loops: &Loops,
        network: &Network,
        counters: &Counters,
    ) -> Styles {
        let ControlFlow { graph, forest, .. } = self.control;
        let is_optimised = !self.function.attributes.contains(Attributes::OPT_NONE);
        let is_light = is_optimised && forest.len() <= MOST_LIGHT_LOOPS;
        let mut styles = vec![
            LoopStyle { is_tight: is_optimised, is_light, ..LoopStyle::default() };
            forest.len()
        ];
        let mut bodies = vec![Body::default(); forest.len()];
        for crossing in crossings {
            for &id in &crossing.left {
                bodies[id].exits += 1;
                styles[id].is_tight &= crossing.place != Place::UnderPhi;
            }
        }
        for node in graph.nodes() {
            let is_in_irreducible = spans.around(node).any(|id| forest.cycle(id).irreducible);
            for (height, id) in spans.around(node).enumerate() {
                let style = &mut styles[id];
                style.is_light &= height == 0 && !is_in_irreducible;
                style.may_fork |= self.may_not_return[node] && !self.info.is_coroutine;
                style.is_tight &= !self.may_not_return[node];
            }
            if let Some(id) = forest.innermost(node).filter(|&id| styles[id].is_tight) {
                self.describe_block(node, id, &mut bodies[id]);
            }
        }
        let home = |edge: Edge| match network.part(edge) {
            Part::Block(node) => forest.innermost(node),
            Part::Branch(edge) => forest
                .around(graph.source(edge))
                .find(|&id| forest.contains(id, graph.target(edge))),
            _ => None,
        };
        let is_under_phi = |edge: Edge| matches!(network.part(edge), Part::Branch(edge) if crossings[edge].place == Place::UnderPhi);
        for &edge in &counters.counted {
            let Some(id) = home(edge) else { continue };
            bodies[id].deferred +=
                usize::from(edge != network.block(loops.list[id].iteration_block()));
            styles[id].is_tight &= !is_under_phi(edge);
        }
        for id in forest.ids().rev() {
            let Body { exits, has_branch, has_heavy_call, is_observable, deferred, has_loop } =
                bodies[id];
            let is_simple = exits == 1 && !has_branch && !has_loop;
            let style = &mut styles[id];
            style.is_tight &= !is_observable
                && (is_simple
                    || (!has_heavy_call
                        && (1..=MOST_EXITS).contains(&exits)
                        && deferred <= MOST_DEFERRED));
            style.is_short = style.is_tight
                && exits == 1
                && !has_heavy_call
                && !self.info.may_run_in_handler
                && loops.list[id].bound.is_some_and(scan::is_short_bound);
            style.is_light |= style.is_tight && is_light && has_loop;
            let is_short = style.is_short;
            if let Some(parent) = forest.cycle(id).parent {
                styles[parent].is_tight &= is_short;
                bodies[parent].has_loop = true;
            }
        }

        let is_promotable = self.info.is_accessor && styles.iter().all(|style| style.is_short);
        let is_region = is_promotable
            && counters.counted.len() <= MOST_DEFERRED + 1 + 2 * forest.len()
            && counters.counted.len() > usize::from(!self.info.has_derived_entries)
            && !counters.counted.iter().any(|&edge| is_under_phi(edge));
        let outermost_tight = |id: LoopId| {
            std::iter::successors(Some(id), |&id| forest.cycle(id).parent)
                .take_while(|&id| styles[id].is_tight)
                .last()
        };
        let mut regions = vec![None; network.graph.edge_count()];
        for &edge in &counters.counted {
            regions[edge] = if is_region {
                Some(Region::Function)
            } else {
                home(edge).and_then(outermost_tight).map(Region::Loop)
            };
        }
        let is_enclosed = forest
            .ids()
            .map(|id| is_promotable || outermost_tight(id).is_some_and(|top| top != id))
            .collect();
        // A panic is a call, before which the optimiser stores the counts.
        let is_promotable = is_promotable || self.info.is_adaptor;
        Styles { loops: styles, regions, is_enclosed, is_promotable }
    }

    fn describe_block(&self, node: Node, id: LoopId, body: &mut Body) {
        let ControlFlow { graph, forest, .. } = self.control;
        let block = &self.function.blocks[node];
        body.has_branch |=
            graph.successors(node).filter(|&next| forest.contains(id, next)).count() != 1;
        body.is_observable |= scan::is_observable(self.text, &self.place.blocks[node]);
        body.has_heavy_call |= block.calls.iter().any(|call| !self.module_info.is_light(call))
            || (block.terminator.kind == TerminatorKind::Switch && graph.outgoing(node).len() > 2);
    }
}
