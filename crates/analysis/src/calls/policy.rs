//! Decides the advice for each call. Callees come first, since what is inlined into them makes them
//! larger.

use llheat_ir::{Attributes, Function, Linkage, TerminatorKind};
use llheat_model::{CompileUnit, file_name};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::advice::{Advice, AdviceReason, Obstacle, Rule, Size};
use super::counts::CallCount;
use super::graph::{Body, CallEdge, CallGraph, FunctionId};
use super::recursion::Components;
use crate::Hotness;

/// LLVM's figure for an instruction.
const OPTIMISED_COST: u8 = 5;
/// More than half of what a front end emits only moves variables to and from the stack.
const UNOPTIMISED_COST: u8 = 2;

pub fn instructions(function: &Function) -> u64 {
    function.blocks.iter().map(|block| u64::from(block.instructions)).sum()
}

/// What is known of a function as a callee.
struct CalleeInfo {
    instructions: u64,
    obstacle: Option<Obstacle>,
    calls: u32,
}

struct Adviser<'r> {
    graph: &'r CallGraph<'r>,
    callees: Vec<CalleeInfo>,
    /// The callees that have a body but no row, by their addresses.
    available_externally: FxHashMap<usize, CalleeInfo>,
    cycles: Components,
    /// Each caller and callee.
    pairs: FxHashSet<(FunctionId, FunctionId)>,
}

/// One reason for each of `sums`.
pub fn advise(graph: &CallGraph, sums: &[CallCount]) -> Vec<AdviceReason> {
    let hot: Vec<&CallCount> =
        sums.iter().filter(|sum| sum.hotness == Some(Hotness::Hot)).collect();
    let mut adviser = Adviser::new(graph, &hot);
    let mut hot_calls = vec![Vec::new(); graph.functions.len()];
    hot.iter().for_each(|&sum| hot_calls[sum.edge.caller].push(sum));
    for id in adviser.cycles.bottom_up.clone() {
        let reasons = hot_calls[id].iter().map(|sum| adviser.reason(sum));
        let inlined = reasons
            .filter(|reason| reason.advice() == Advice::Inline)
            .filter_map(|reason| reason.size());
        let added: u64 = inlined.map(|size| size.instructions.saturating_sub(1)).sum();
        adviser.callees[id].instructions += added;
    }
    sums.par_iter().map(|sum| adviser.reason(sum)).collect()
}

fn address(function: &Function) -> usize {
    std::ptr::from_ref(function).addr()
}

impl CalleeInfo {
    fn new(function: &Function) -> Self {
        Self { instructions: instructions(function), obstacle: obstacle_within(function), calls: 0 }
    }
}

/// What makes a function's code unfit to be copied into another.
fn obstacle_within(function: &Function) -> Option<Obstacle> {
    function.blocks.iter().find_map(|block| {
        if block.terminator.kind == TerminatorKind::IndirectBranch {
            return Some(Obstacle::ComputedGoto);
        }
        block.calls.iter().find_map(|call| match call.callee.symbol().unwrap_or_default() {
            _ if call.attributes.contains(Attributes::RETURNS_TWICE) => {
                Some(Obstacle::ReturnsTwice)
            }
            symbol if symbol == function.symbol => Some(Obstacle::Recursive),
            "setjmp" | "_setjmp" | "__sigsetjmp" | "llvm.eh.sjlj.setjmp" => {
                Some(Obstacle::ReturnsTwice)
            }
            "llvm.coro.begin" => Some(Obstacle::Coroutine),
            symbol => symbol.starts_with("llvm.va_start").then_some(Obstacle::VariableArguments),
        })
    })
}

fn source_of(unit: &CompileUnit) -> Option<&str> {
    let main = unit.files.iter().find(|file| file.is_main).map(|file| &file.path);
    main.or(unit.source_name.as_ref()).map(|path| file_name(path))
}

impl<'r> Adviser<'r> {
    fn new(graph: &'r CallGraph, hot: &[&CallCount]) -> Self {
        let ends = |edge: &CallEdge| Some((edge.caller, edge.callee()?));
        // Rare paths tie most of a large program into one cycle, so a long one counts only if it is hot.
        let hot = hot.iter().filter_map(|sum| ends(sum.edge));
        let functions =
            graph.functions.par_iter().map(|copies| &copies.variants[0].profile.function);
        let (mut callees, (cycles, pairs)): (Vec<CalleeInfo>, _) = rayon::join(
            || functions.map(CalleeInfo::new).collect(),
            || {
                let pairs = graph.edges.iter().filter_map(ends).collect();
                (Components::new(graph.functions.len(), hot), pairs)
            },
        );
        let mut available_externally = FxHashMap::default();
        for Body { id, function, .. } in graph.edges.iter().filter_map(|edge| edge.body) {
            match id {
                Some(id) => callees[id].calls += 1,
                None => {
                    _ = available_externally
                        .entry(address(function))
                        .or_insert_with(|| CalleeInfo::new(function))
                }
            }
        }
        Self { graph, callees, available_externally, cycles, pairs }
    }

    fn reason(&self, sum: &CallCount) -> AdviceReason {
        let body = match (sum.edge.body, sum.edge.symbol()) {
            (Some(body), _) => body,
            (None, Some(_)) => return AdviceReason::Blocked(Obstacle::OtherModule(None)),
            (None, None) => return AdviceReason::Blocked(Obstacle::Indirect),
        };
        let info = match body.id {
            Some(id) => &self.callees[id],
            None => &self.available_externally[&address(body.function)],
        };
        let caller = self.graph.caller(sum.edge);
        if let Some(obstacle) = self.obstacle(sum, body, info) {
            return AdviceReason::Blocked(obstacle);
        }
        if sum.edge.attributes().contains(Attributes::ALWAYS_INLINE) {
            return AdviceReason::AlwaysInline;
        }
        if body.function.features != caller.features {
            return AdviceReason::OtherFeatures;
        }
        let is_optimised = self.graph.info(body.unit).is_optimised;
        let size = Size {
            instructions: info.instructions,
            unit_cost: if is_optimised { OPTIMISED_COST } else { UNOPTIMISED_COST },
            is_only_call: body.function.linkage == Linkage::Local && info.calls == 1,
        };
        let rule = match sum.hotness {
            None => return AdviceReason::Uncounted(size),
            Some(Hotness::Cold) => Rule::Cold,
            Some(Hotness::Warm) => Rule::Warm,
            Some(Hotness::Hot) if caller.attributes.contains(Attributes::MIN_SIZE) => {
                Rule::HotUnderMinSize
            }
            Some(Hotness::Hot) if caller.attributes.contains(Attributes::OPT_SIZE) => {
                Rule::HotUnderOptSize
            }
            Some(Hotness::Hot) => Rule::Hot,
        };
        AdviceReason::Weighed(size, rule)
    }

    /// Returns why it cannot be inlined, preferring reasons that also hold under LTO.
    fn obstacle(&self, sum: &CallCount, body: Body, info: &CalleeInfo) -> Option<Obstacle> {
        let Self { graph, cycles, pairs, .. } = self;
        let caller = sum.edge.caller;
        let calls_back =
            |callee| cycles.are_together(callee, caller) || pairs.contains(&(callee, caller));
        let intended = |function: &Function, unit| match graph.info(unit).has_blanket_noinline {
            true => function.attributes - Attributes::NO_INLINE - Attributes::OPT_NONE,
            false => function.attributes,
        };
        let of_callee = sum.edge.call.attributes | intended(body.function, body.unit);
        let of_caller = intended(graph.caller(sum.edge), graph.variant(sum.edge).unit);
        let is_forced = of_callee.contains(Attributes::ALWAYS_INLINE);
        Some(match body.function.linkage {
            _ if of_callee.intersects(Attributes::NO_INLINE | Attributes::NAKED) => {
                Obstacle::NoInline
            }
            Linkage::Interposable => Obstacle::Interposable,
            _ if info.obstacle.is_some() => return info.obstacle.clone(),
            _ if is_forced && body.is_in_same_module => return None,
            _ if body.function.attributes.conflict_with(of_caller) => {
                Obstacle::ConflictingAttributes
            }
            _ if of_caller.contains(Attributes::OPT_NONE) => Obstacle::CallerNotOptimised,
            _ if body.id.is_some_and(calls_back) => Obstacle::Cycle,
            _ if !body.is_in_same_module => {
                Obstacle::OtherModule(source_of(body.unit).map(Into::into))
            }
            _ => return None,
        })
    }
}
