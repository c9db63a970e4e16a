//! Finds the calls that may not have returned exactly once.
//!
//! A call ran as often as its block only if all calls before it there came back. Where a block goes
//! on to another, the counts show whether they did. Where it returns, only the call graph can tell.

use llheat_ir::{Attributes, Callee, Function, TerminatorKind};
use llheat_model::{ControlFlow, Node};
use rayon::prelude::*;

use super::graph::{CallEdge, CallGraph, FunctionId};
use crate::copies::Variant;
use crate::functions::entries;

/// Clang nests at most a few blocks between a statement and its function's end.
const LONGEST_WAY_OUT: usize = 64;

/// How a call may have ended, other than by one return.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct AbnormalReturn {
    pub may_not_return: bool,
    pub may_return_twice: bool,
}

impl AbnormalReturn {
    const NO_RETURN: Self = Self { may_not_return: true, may_return_twice: false };

    pub fn any(self) -> bool {
        self.may_not_return || self.may_return_twice
    }

    /// What a caller inherits. A callee that did not return shows in the caller's own counts, if
    /// the end of the calling block was counted.
    fn passed_up(self, is_end_counted: bool) -> Self {
        Self { may_not_return: self.may_not_return && !is_end_counted, ..self }
    }

    fn or(self, other: Self) -> Self {
        Self {
            may_not_return: self.may_not_return || other.may_not_return,
            may_return_twice: self.may_return_twice || other.may_return_twice,
        }
    }
}

/// The calls of one block that ran.
pub struct BlockCalls<'r> {
    pub calls: &'r [CallEdge<'r>],
    /// The place of the first among the graph's edges.
    pub first: usize,
    pub began: u64,
    /// How often its end was reached. `None` where that was not counted.
    pub ended: Option<u64>,
    has_unwound: bool,
}

pub struct NonLocalExits<'r> {
    graph: &'r CallGraph<'r>,
    /// For each function.
    pub blocks: Vec<Vec<BlockCalls<'r>>>,
    abnormal: Vec<AbnormalReturn>,
    /// Whether it was entered more often than it was called by name.
    has_unseen_callers: Vec<bool>,
    /// The union over all such functions, any of which an indirect call may reach.
    unseen: AbnormalReturn,
    /// Whether a call of it failed to return for no known reason, so that any of its external
    /// callees may be to blame.
    is_distrusted: Vec<bool>,
}

impl<'r> NonLocalExits<'r> {
    pub fn new(graph: &'r CallGraph<'r>) -> Self {
        let count = graph.functions.len();
        let mut by_name = vec![0u64; count];
        for edge in &graph.edges {
            if let Some(callee) = edge.callee() {
                by_name[callee] =
                    by_name[callee].saturating_add(graph.block_count(edge).unwrap_or(0));
            }
        }
        let is_unseen = |id: FunctionId| {
            entries(&graph.functions[id]) > Some(by_name[id]) && graph.function(id).symbol != "main"
        };
        let mut exits = Self {
            graph,
            blocks: (0..count).into_par_iter().map(|at| blocks(graph, Node::new(at))).collect(),
            abnormal: vec![AbnormalReturn::default(); count],
            has_unseen_callers: graph.ids().map(is_unseen).collect(),
            unseen: AbnormalReturn::default(),
            is_distrusted: vec![false; count],
        };
        exits.spread_up();
        if exits.spread_down() {
            exits.spread_up();
        }
        exits
    }

    pub fn of_call(&self, edge: &CallEdge) -> AbnormalReturn {
        let attributes = edge.attributes();
        let marked = AbnormalReturn {
            may_not_return: attributes.contains(Attributes::NO_RETURN),
            may_return_twice: attributes.contains(Attributes::RETURNS_TWICE),
        };
        marked.or(self.of_callee(edge))
    }

    fn of_callee(&self, edge: &CallEdge) -> AbnormalReturn {
        if let Some(callee) = edge.callee() {
            return self.abnormal[callee];
        }
        let by_name = edge.symbol().map(of_library_function).unwrap_or_default();
        // The C library marks the functions that call nothing back as not throwing.
        if edge.call.callee != Callee::Indirect
            && edge.call.attributes.contains(Attributes::NO_UNWIND)
        {
            return by_name;
        }
        by_name.or(self.unseen).or(AbnormalReturn {
            may_not_return: self.is_distrusted[edge.caller],
            may_return_twice: false,
        })
    }

    fn of_function(&self, id: FunctionId) -> AbnormalReturn {
        let may_not_return = self.graph.functions[id].variants.iter().any(has_missed_returns);
        let of_callees = self.blocks[id].iter().flat_map(|BlockCalls { calls, ended, .. }| {
            calls.iter().map(|edge| self.of_callee(edge).passed_up(ended.is_some()))
        });
        of_callees
            .fold(AbnormalReturn { may_not_return, may_return_twice: false }, AbnormalReturn::or)
    }

    /// Passes abnormal returns from callees to callers. It takes linear time, since each set of
    /// flags grows at most twice.
    fn spread_up(&mut self) {
        let mut callers = vec![Vec::new(); self.abnormal.len()];
        for BlockCalls { calls, ended, .. } in self.blocks.iter().flatten() {
            for (edge, callee) in calls.iter().filter_map(|edge| Some((edge, edge.callee()?))) {
                callers[callee].push((edge.caller, ended.is_some()));
            }
        }
        let mut known_unseen = None;
        while known_unseen.replace(self.unseen) != Some(self.unseen) {
            let ran = self.graph.ids().filter(|&id| !self.blocks[id].is_empty());
            let mut work: Vec<_> = ran.map(|id| (id, self.of_function(id))).collect();
            while let Some((id, more)) = work.pop() {
                let abnormal = self.abnormal[id].or(more);
                if std::mem::replace(&mut self.abnormal[id], abnormal) == abnormal {
                    continue;
                }
                let callers = callers[id].iter();
                work.extend(callers.map(|&(id, is_counted)| (id, abnormal.passed_up(is_counted))));
                if self.has_unseen_callers[id] {
                    self.unseen = self.unseen.or(abnormal);
                }
            }
        }
    }

    /// Follows each call that failed to return, for no known reason, into its callees. Returns
    /// whether there was one.
    fn spread_down(&mut self) -> bool {
        let mut work: Vec<&CallEdge> = Vec::new();
        for BlockCalls { calls, began, ended, has_unwound, .. } in self.blocks.iter().flatten() {
            let blamed = match ended {
                Some(ended) if ended < began => calls,
                _ if *has_unwound => &calls[calls.len() - 1..],
                _ => continue,
            };
            if !blamed.iter().any(|edge| self.of_call(edge).may_not_return) {
                work.extend(blamed);
            }
        }
        let has_any = !work.is_empty();
        let mut by_pointer: Vec<_> =
            self.graph.ids().filter(|&id| self.has_unseen_callers[id]).collect();
        while let Some(edge) = work.pop() {
            let callees = match edge.call.callee {
                Callee::Indirect => std::mem::take(&mut by_pointer),
                _ => Vec::from_iter(edge.callee()),
            };
            for id in callees {
                if !std::mem::replace(&mut self.is_distrusted[id], true) {
                    let uncounted =
                        self.blocks[id].iter().filter(|block_calls| block_calls.ended.is_none());
                    work.extend(uncounted.flat_map(|block_calls| block_calls.calls));
                }
            }
        }
        has_any
    }
}

/// Whether nothing suggests that any call failed to return once. Most runs are so.
pub fn all_calls_returned(graph: &CallGraph) -> bool {
    let is_abnormal = |edge: &CallEdge| {
        let Some(counts) = &graph.variant(edge).counts else { return false };
        let has_run = |block: u32| counts.blocks[block as usize] > 0;
        let is_marked = || edge.attributes().contains(Attributes::RETURNS_TWICE);
        let is_named = || {
            edge.body.is_none()
                && edge.symbol().is_some_and(|symbol| of_library_function(symbol).any())
        };
        let has_landed = || {
            let end = &graph.block(edge).terminator;
            end.kind == TerminatorKind::Invoke
                && end.successors.last().copied().is_some_and(has_run)
        };
        has_run(edge.block.0) && (is_marked() || is_named() || has_landed())
    };
    let variants = graph.functions.par_iter().flat_map_iter(|copies| &copies.variants);
    !variants.any(has_missed_returns) && !graph.edges.par_iter().any(is_abnormal)
}

/// What is known of functions that no attribute gives away.
fn of_library_function(symbol: &str) -> AbnormalReturn {
    match symbol {
        "fork" | "vfork" | "_Fork" | "daemon" | "forkpty" => {
            AbnormalReturn { may_not_return: false, may_return_twice: true }
        }
        "syscall" => AbnormalReturn { may_not_return: true, may_return_twice: true },
        "execl" | "execle" | "execlp" | "execv" | "execve" | "execveat" | "execvp" | "execvpe"
        | "fexecve" | "error" | "error_at_line" | "swapcontext" | "setcontext"
        | "pthread_testcancel" => AbnormalReturn::NO_RETURN,
        _ => AbnormalReturn::default(),
    }
}

fn has_missed_returns(Variant { profile, counts, .. }: &Variant) -> bool {
    let Some(counts) = counts else { return false };
    let blocks = profile.function.blocks.iter().zip(&counts.blocks);
    let returns = blocks.filter(|(block, _)| block.terminator.kind == TerminatorKind::Return);
    returns.map(|(_, &count)| u128::from(count)).sum::<u128>() < counts.blocks[0].into()
}

fn blocks<'r>(graph: &'r CallGraph, id: FunctionId) -> Vec<BlockCalls<'r>> {
    let mut flows: Vec<_> = graph.functions[id].variants.iter().map(|_| None).collect();
    let block_calls = |(first, calls): (usize, &'r [CallEdge])| {
        let edge @ &CallEdge { variant, block, .. } = &calls[0];
        let (function, counts) = (graph.caller(edge), graph.variant(edge).counts.as_ref()?);
        let began = Some(counts.blocks[block]).filter(|&count| count > 0)?;
        let flow = flows[variant as usize].get_or_insert_with(|| ControlFlow::graph_of(function));
        let outflows = flow.outgoing(block).iter().map(|&edge| counts.edges[edge]);
        let outflow = outflows.clone().fold(0, u64::saturating_add);
        let is_counted = outflow != began || !leads_straight_out(function, block);
        let kind = function.blocks[block].terminator.kind;
        let leaves = matches!(kind, TerminatorKind::Return | TerminatorKind::Resume);
        Some(BlockCalls {
            calls,
            first,
            began,
            ended: (is_counted && !leaves).then_some(outflow),
            has_unwound: kind == TerminatorKind::Invoke && outflows.skip(1).any(|count| count > 0),
        })
    };
    graph.blocks_of(id).filter_map(block_calls).collect()
}

/// Whether the block may end in a tail call, after which nothing is counted.
fn leads_straight_out(function: &Function, block: Node) -> bool {
    let next = |&at: &Node| match function.blocks[at].terminator.successors[..] {
        [next] => Some(Node(next)),
        _ => None,
    };
    let way = std::iter::successors(Some(block), next).skip(1).take(LONGEST_WAY_OUT);
    let mut way = way.map(|at| &function.blocks[at]).take_while(|block| block.calls.is_empty());
    !function.attributes.contains(Attributes::OPT_NONE)
        && way.any(|block| block.terminator.kind == TerminatorKind::Return)
}
