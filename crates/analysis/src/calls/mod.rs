//! One row for each call of the source: how often it ran, and whether to inline it.

mod advice;
mod callees;
mod counts;
mod graph;
mod linker;
mod non_local_exits;
mod policy;
mod recursion;
pub mod remarks;
pub mod replay;
mod rows;
mod targets;

use std::sync::Arc;

use llheat_ir::Name;
use llheat_model::{Program, Quality};

pub use advice::{Advice, AdviceReason, Obstacle, Rule, Size};
pub use callees::{CalleeRow, callee_rows};
pub use targets::Target;

use crate::thresholds::{Policy, Thresholds};
use crate::{Hotness, Rate, Site};
use graph::{CallGraph, FunctionId};

#[derive(Clone, Debug)]
pub struct CallRow {
    /// Its function is the caller: the one that the call was written in.
    pub site: Site,
    /// `None` for an indirect call.
    pub callee: Option<Named>,
    /// Of an indirect call, as far as the profile has them; the commonest first.
    pub targets: Vec<Target>,
    pub block: Name,
    pub is_invoke: bool,
    pub enclosing: Option<Enclosing>,
    /// Under a sample profile, the call's own samples.
    pub count: Option<u64>,
    /// The caller's entries times the frequency of the call's block.
    pub block_count: Option<u64>,
    pub is_sampled: bool,
    /// Runs of its block for each entry of the caller.
    pub frequency: Option<Rate>,
    pub hotness: Option<Hotness>,
    pub reason: AdviceReason,
    /// How many calls of the IR it sums: more than one if its caller had been inlined.
    pub copies: u32,
    pub quality: Quality,
    /// Whether LLVM inlined it, once remarks have been joined.
    pub decision: Option<remarks::Decision>,
    /// Its place among the calls of its program, which orders those of one macro.
    pub number: usize,
    callee_id: Option<FunctionId>,
    callsite: Option<replay::Callsite>,
}

#[derive(Clone, Debug)]
pub struct Named {
    /// Demangled.
    pub function: Arc<str>,
    pub symbol: Arc<str>,
}

/// The innermost loop around a call.
#[derive(Clone, Debug)]
pub struct Enclosing {
    pub header: Name,
    pub line: Option<u32>,
    pub depth: u32,
}

/// The calls of one program.
pub struct Calls {
    pub rows: Vec<CallRow>,
    /// `None` without a profile.
    pub thresholds: Option<Thresholds>,
    /// In all its functions.
    pub instructions: u64,
    /// Whether some unit has `noinline` on every function, as -O0 gives. The advice ignores it there.
    pub ignores_noinline: bool,
}

pub fn calls(program: &Program, policy: Policy) -> Calls {
    let graph = CallGraph::new(program);
    let (thresholds, mut sums) = rayon::join(
        || Thresholds::of_functions(program, &graph.functions, policy),
        || counts::sum(&graph),
    );
    sums.iter_mut().for_each(|sum| sum.judge(thresholds.as_ref()));
    let reasons = policy::advise(&graph, &sums);
    Calls {
        rows: rows::describe(program, &graph, sums, &reasons),
        thresholds,
        instructions: graph.ids().map(|id| policy::instructions(graph.function(id))).sum(),
        ignores_noinline: graph.has_blanket_noinline(),
    }
}

pub fn call_rows(program: &Program) -> Vec<CallRow> {
    calls(program, Policy::default()).rows
}

impl Named {
    fn new(symbol: &str) -> Self {
        Self { function: llheat_model::names::demangle(symbol).into(), symbol: symbol.into() }
    }
}

impl CallRow {
    pub fn advice(&self) -> Advice {
        self.reason.advice()
    }

    /// Its callee, or the targets of an indirect call that have names.
    pub fn callees(&self) -> impl Iterator<Item = &Named> {
        self.callee.iter().chain(self.targets.iter().flat_map(|target| &target.name))
    }

    /// Whether it is hot, and LLVM did not inline it.
    pub fn is_missed(&self) -> bool {
        remarks::is_missed(self.hotness, self.decision.as_ref())
    }
}
