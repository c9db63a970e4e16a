//! Finds the weights that clang gets wrong in a sound profile.
//!
//! The front end counts a branch's true edge, and takes the false one to be the rest of a running
//! count. It keeps that count up to date between statements, but not within an expression.

use llheat_flow::{Dominators, Edge, Graph, Node};
use llheat_ir::{Attributes, Function, TerminatorKind};
use llheat_model::{FunctionProfile, Imbalance};

use crate::encoding::{Observed, is_guard};

/// How many blocks one expression is searched over, which keeps the whole search linear.
const REACH: usize = 64;

/// The front end has no counter for a `?:`, `&&` or `||` in a default argument or a default member
/// initialiser, and counts it as an entry of the function. Its weight is then that of the entry,
/// or that of a branch that was never taken.
pub fn may_inflate_entries(FunctionProfile { function, .. }: &FunctionProfile) -> bool {
    let is_like_entry =
        |weight: &u64| function.entry_count.is_some_and(|entries| weight.abs_diff(entries) <= 1);
    let is_suspect = |block: &llheat_ir::Block| {
        let is_arm = |&next: &u32| {
            let name = &function.blocks[next as usize].name;
            name.bytes().all(|byte| byte.is_ascii_digit())
                || ["cond.", "land.", "lor."].iter().any(|start| name.starts_with(start))
        };
        let terminator = &block.terminator;
        let Some(weights) = &terminator.weights else { return false };
        let mut arms = terminator.successors.iter().zip(&weights.values);
        arms.any(|(next, &weight)| weight == 1 && is_arm(next))
            || (weights.values.iter().any(is_like_entry)
                && terminator.successors.iter().any(is_arm))
    };
    function.attributes.contains(Attributes::HAS_SELECT) || function.blocks.iter().any(is_suspect)
}

pub struct FrontEndErrors<'a> {
    pub function: &'a Function,
    pub graph: &'a Graph,
    pub observed: &'a Observed,
}

impl FrontEndErrors<'_> {
    /// The edges of the guards of statics that still have their fixed weights.
    pub fn guards(&self, imbalances: &[Imbalance]) -> Vec<Edge> {
        let has_guard = |&node: &Node| {
            self.function.blocks[node].terminator.weights.as_deref().is_some_and(is_guard)
        };
        let guards = imbalances.iter().map(|imbalance| imbalance.block).filter(has_guard);
        guards.flat_map(|node| self.graph.outgoing(node)).copied().collect()
    }

    /// The edges whose weights are wrong in one of the front end's known ways.
    pub fn miscounted(&self, imbalances: &[Imbalance]) -> Vec<Edge> {
        let mut edges = Vec::new();
        for &Imbalance { block, .. } in imbalances {
            if self.has_stale_count(block) {
                edges.push(self.graph.outgoing(block)[1]);
            }
            edges.extend(self.default_behind_ranges(block));
        }
        let dominators = Dominators::new(self.graph);
        for node in self.graph.nodes() {
            edges.extend(self.choice_as_condition(node, &dominators).into_iter().flatten());
        }
        edges
    }

    /// The blocks of a constructor that may be arms in its initialisers. The front end has no
    /// counts for those, and sends all flow one way, which adds up.
    pub fn in_initialisers(&self) -> Vec<Node> {
        let symbol = &self.function.symbol;
        let forms = ["C1E", "C2E", "C1I", "C2I", "C1B", "C2B"];
        if !symbol.starts_with("_Z") || !forms.iter().any(|form| symbol.contains(form)) {
            return Vec::new();
        }
        // The body has begun at the first branch that went both ways.
        let branches = self.graph.nodes().filter_map(|node| Some((node, self.counts(node)?)));
        let one_way = branches.take_while(|&(_, (yes, no))| yes == 0 || no == 0);
        let mut arms = Vec::new();
        for (node, _) in one_way {
            let (mut join, mut at) = (node, node);
            // Its arms end where no edge from them leads further.
            while at == node || (at < join && at.index() - node.index() < REACH) {
                join = self
                    .graph
                    .successors(at)
                    .filter(|&next| !self.is_cleanup(at, next))
                    .fold(join, Node::max);
                at = Node(at.0 + 1);
            }
            let found = (node.0 + 1..at.0.min(join.0)).map(Node);
            let first = self.graph.successors(node).min().unwrap_or(node);
            if self.may_be_named(first, &["cond.", "land.", "lor."]) {
                arms.extend(found);
            }
        }
        arms
    }

    fn is_cleanup(&self, from: Node, to: Node) -> bool {
        let terminator = &self.function.blocks[from].terminator;
        terminator.kind == TerminatorKind::Invoke && terminator.successors[0] != to.0
    }

    pub fn has_names(&self) -> bool {
        !self.is_unnamed(Node::ENTRY)
    }

    fn is_unnamed(&self, node: Node) -> bool {
        self.function.blocks[node].name.bytes().all(|byte| byte.is_ascii_digit())
    }

    fn may_be_named(&self, node: Node, starts: &[&str]) -> bool {
        let name = &self.function.blocks[node].name;
        self.is_unnamed(node) || starts.iter().any(|start| name.starts_with(start))
    }

    /// The counts of a branch's true and false edges.
    fn counts(&self, node: Node) -> Option<(u64, u64)> {
        let is_branch = self.function.blocks[node].terminator.kind == TerminatorKind::Branch;
        match *self.graph.outgoing(node) {
            [yes, no] if is_branch => self.observed.edges[yes].zip(self.observed.edges[no]),
            _ => None,
        }
    }

    /// Whether the false edge was computed from an outdated running count. In `if (f(a && b))` it
    /// is that of `b`, and in `a ? x : b ? y : z` the test of `b` starts from the count of `a`.
    fn has_stale_count(&self, node: Node) -> bool {
        let Some((yes, no)) = self.counts(node) else { return false };
        let started_from = |count: u64| no == count.saturating_sub(yes);
        let mut start = node;
        for _ in 0..REACH {
            let &[edge] = self.graph.incoming(start) else { break };
            let above = self.graph.source(edge);
            if let Some((above_yes, above_no)) = self.counts(above) {
                return edge == self.graph.outgoing(above)[1]
                    && self.may_be_named(start, &["cond.false"])
                    && (no == 0 || started_from(above_yes.saturating_add(above_no)));
            }
            start = above;
        }
        let mut earlier = (0..start.0).rev().take(REACH).map(Node);
        self.graph.incoming(start).len() > 1
            && self.graph.predecessors(start).all(|from| from < start)
            && self.may_be_named(start, &["land.end", "lor.end", "cond.end", "cleanup.done"])
            && earlier
                .find_map(|node| self.counts(node))
                .is_some_and(|(yes, no)| started_from(yes) || started_from(no))
    }

    /// Wide case ranges are tested one after another on the way to a `default`, which counts as 0
    /// if it was not written.
    fn default_behind_ranges(&self, node: Node) -> Vec<Edge> {
        if self.function.blocks[node].terminator.kind != TerminatorKind::Switch {
            return Vec::new();
        }
        let mut edges = Vec::from_iter(self.graph.outgoing(node).first().copied());
        while let Some(test) = edges.last().map(|&edge| self.graph.target(edge))
            && let Some((_, no)) = self.counts(test)
            && self.function.blocks[test].instructions == 3
            && self.may_be_named(test, &["sw.caserange"])
            && edges.len() < REACH
        {
            edges.push(self.graph.outgoing(test)[1]);
            if no == 0 {
                return edges;
            }
        }
        Vec::new()
    }

    /// In `if (a ? b : c)`, `a` is never true by its weights, and those of `b` and `c` are made up.
    /// Both arms lead to the same two blocks.
    fn choice_as_condition(&self, node: Node, dominators: &Dominators) -> Option<Vec<Edge>> {
        self.counts(node).filter(|&(yes, _)| yes == 0)?;
        let mut edges = self.graph.outgoing(node).to_vec();
        let arms = [0, 1].map(|at| self.graph.target(edges[at]));
        let mut ends = [Vec::new(), Vec::new()];
        for (arm, ends) in arms.into_iter().zip(&mut ends) {
            if self.graph.incoming(arm).len() > 1 || !self.may_be_named(arm, &["cond."]) {
                return None;
            }
            let blocks = (arm.index()..self.graph.node_count()).take(REACH).map(Node::new);
            for block in blocks.filter(|&block| dominators.dominates(arm, block)) {
                edges.extend(self.graph.outgoing(block));
                let next =
                    self.graph.successors(block).filter(|&next| !self.is_cleanup(block, next));
                ends.extend(next.filter(|&next| !dominators.dominates(arm, next)));
            }
            ends.sort_unstable();
            ends.dedup();
        }
        let did_run = |&edge: &Edge| {
            dominators.dominates(arms[0], self.graph.source(edge))
                && self.observed.edges[edge].is_some_and(|count| count > 0)
        };
        (ends[0].len() == 2 && ends[0] == ends[1] && edges.iter().any(did_run)).then_some(edges)
    }
}
