//! Says which loops an edge enters and leaves, for the purpose of trips.
//!
//! In `for (...) if (bad) exit(1);` the call is not part of the cycle, since it never comes back.
//! But it stands in the loop, and the entry that reaches it is unfinished. So the blocks on the way
//! to a call that may not return count as inside, if that is where they were written.

use llheat_flow::{LoopId, Node};
use llheat_ir::Function;
use llheat_model::{ControlFlow, Loops, Statement};

pub struct Spans<'a> {
    control: &'a ControlFlow,
    /// The innermost loop that each block stands in.
    innermost: Vec<Option<LoopId>>,
    /// For each loop, the one that it stands in.
    parent: Vec<Option<LoopId>>,
}

impl<'a> Spans<'a> {
    /// `may_stop` says for each block whether control may never come out of it.
    pub fn new(
        function: &Function,
        control: &'a ControlFlow,
        loops: &Loops,
        may_stop: &[bool],
    ) -> Self {
        let ControlFlow { graph, forest, .. } = control;
        let mut spans = Self {
            control,
            innermost: graph.nodes().map(|node| forest.innermost(node)).collect(),
            parent: forest.ids().map(|id| forest.cycle(id).parent).collect(),
        };
        let mut last_block: Vec<Node> = forest.ids().map(|id| forest.cycle(id).header).collect();
        for node in graph.nodes() {
            forest.around(node).for_each(|id| last_block[id] = node);
        }
        // Outer loops first, so that an inner one takes over the blocks that are its own.
        for id in forest.ids() {
            let last = end_of_statement(function, loops.list[id].statement, last_block[id]);
            for node in ways_out(control, id, last, may_stop) {
                match forest.between(node, forest.cycle(id).header).last() {
                    Some(outermost) => spans.parent[outermost] = Some(id),
                    None => spans.innermost[node] = Some(id),
                }
            }
        }
        spans
    }

    /// The loops that `node` stands in, innermost first.
    pub fn around(&self, node: Node) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.innermost[node], |&id| self.parent[id])
    }

    /// Innermost first.
    pub fn left(&self, source: Node, target: Node) -> Vec<LoopId> {
        if self.innermost[source] == self.innermost[target] {
            return Vec::new();
        }
        let stays = |id: LoopId| self.around(target).any(|other| other == id);
        self.around(source).take_while(|&id| !stays(id)).collect()
    }

    pub fn entered(&self, source: Node, target: Node) -> Vec<LoopId> {
        self.control.forest.between(target, source).collect()
    }
}

/// Blocks stand in source order, and a body may go on past its last `continue`.
fn end_of_statement(function: &Function, statement: Statement, last_in_cycle: Node) -> Node {
    let is_in_body = |node: &Node| {
        let starts = ["if.", "sw.", "invoke.", "lpad", "cond.", "land.", "lor.", "do.body"];
        matches!(statement, Statement::For | Statement::While)
            && starts.iter().any(|start| function.blocks[*node].name.starts_with(start))
    };
    let later = (last_in_cycle.0 + 1..function.blocks.len() as u32).map(Node);
    later.take_while(is_in_body).last().unwrap_or(last_in_cycle)
}

/// The blocks outside a cycle that were written inside it, up to `last`; that control reaches only
/// from there; and that lead to a block where it may stop.
fn ways_out(control: &ControlFlow, id: LoopId, last: Node, may_stop: &[bool]) -> Vec<Node> {
    let ControlFlow { graph, forest, dominators } = control;
    let first = forest.cycle(id).header;
    let range = || (first.0..=last.0).map(Node).filter(|&node| !forest.contains(id, node));

    let mut inside = vec![false; (last.0 + 1).saturating_sub(first.0) as usize];
    let place = |node: Node| (first..=last).contains(&node).then(|| (node.0 - first.0) as usize);
    let is_inside = |inside: &[bool], node: Node| place(node).is_some_and(|at| inside[at]);

    let mut work: Vec<Node> = range().filter(|&node| may_stop[node]).collect();
    while let Some(node) = work.pop() {
        if let Some(at) = place(node).filter(|&at| !inside[at] && !forest.contains(id, node)) {
            inside[at] = true;
            work.extend(graph.predecessors(node));
        }
    }
    work.extend(range());
    while let Some(node) = work.pop() {
        let is_foreign = |from: Node| {
            dominators.is_reachable(from) && !forest.contains(id, from) && !is_inside(&inside, from)
        };
        let goes_back_in = graph.successors(node).any(|next| forest.contains(id, next));
        if let Some(at) = place(node).filter(|&at| inside[at])
            && (goes_back_in || graph.predecessors(node).any(is_foreign))
        {
            inside[at] = false;
            work.extend(graph.successors(node));
        }
    }
    range().filter(|&node| is_inside(&inside, node) && dominators.is_reachable(node)).collect()
}
