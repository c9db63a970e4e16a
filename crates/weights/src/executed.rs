//! The calls that ran, as a graph over a program and the libraries that it may use.

use llheat_flow::{Graph, Node};
use llheat_ir::{Attributes, Call, Callee, Linkage};
use llheat_model::library::{Behaviour, behaviour};
use llheat_model::{ControlFlow, FunctionProfile, Quality, base_forms};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::encoding::Bias;
use crate::program::SolvedUnit;

/// A node for each function, and one more, [`Self::pointer`], that stands for any function pointer.
pub struct Executed<'a> {
    pub functions: Vec<(&'a SolvedUnit, &'a FunctionProfile)>,
    /// Whether each function ran. One without counts is taken to have made all its calls.
    pub has_run: Vec<bool>,
    /// Caller, callee and count of the calls between the program's own functions.
    pub direct_calls: Vec<(Node, Node, u64)>,
    /// Caller and count.
    pub indirect_calls: Vec<(Node, u64)>,
    pub external_calls: Vec<ExternalCall<'a>>,
    /// The functions that were entered through a pointer, with how often.
    pub callbacks: Vec<(Node, u64)>,
    definitions: FxHashMap<(Option<usize>, &'a str), Node>,
}

/// A call of a function that has no body in the IR.
pub struct ExternalCall<'a> {
    pub caller: Node,
    pub symbol: &'a str,
    pub behaviour: Behaviour,
    pub may_unwind: bool,
    /// 0 for a call that the counts may have missed.
    pub count: u64,
}

pub fn entries(profile: &FunctionProfile) -> Option<u64> {
    Some(profile.counts.as_ref()?.blocks[Node::ENTRY])
}

pub fn calls(profile: &FunctionProfile) -> impl Iterator<Item = &Call> {
    profile.function.blocks.iter().flat_map(|block| &block.calls)
}

impl<'a> Executed<'a> {
    /// Where two units define one symbol, the first wins, so libraries come last.
    pub fn new(units: &[&'a SolvedUnit]) -> Self {
        let (mut functions, mut unit_of) = (Vec::new(), Vec::new());
        let mut definitions = FxHashMap::default();
        for (at, &unit) in units.iter().enumerate() {
            for profile in &unit.functions {
                let scope = (profile.function.linkage == Linkage::Local).then_some(at);
                let node = Node::new(functions.len());
                definitions.entry((scope, profile.function.symbol.as_str())).or_insert(node);
                functions.push((unit, profile));
                unit_of.push(at);
            }
        }
        let mut executed = Self {
            has_run: vec![false; functions.len()],
            functions,
            direct_calls: Vec::new(),
            indirect_calls: Vec::new(),
            external_calls: Vec::new(),
            callbacks: Vec::new(),
            definitions,
        };
        let uncalled = executed.uncounted_callbacks();
        let entered = executed.nodes().filter(|&node| entries(executed.profile(node)) > Some(0));
        let mut work: Vec<Node> = entered.chain(uncalled.iter().copied()).collect();
        while let Some(node) = work.pop() {
            if !std::mem::replace(&mut executed.has_run[node], true) {
                let known = executed.direct_calls.len();
                executed.add_calls(node, unit_of[node]);
                work.extend(executed.direct_calls[known..].iter().map(|&(_, callee, _)| callee));
            }
        }
        let mut unexplained: Vec<u64> =
            executed.functions.iter().map(|(_, profile)| entries(profile).unwrap_or(0)).collect();
        for &(_, callee, count) in &executed.direct_calls {
            unexplained[callee] = unexplained[callee].saturating_sub(count);
        }
        let counted = executed.nodes().zip(unexplained).filter(|&(_, count)| count > 0);
        let callbacks = counted.chain(uncalled.into_iter().map(|node| (node, 0)));
        executed.callbacks = callbacks.filter(|&(node, _)| !executed.is_start_up(node)).collect();
        executed
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        (0..self.functions.len()).map(Node::new)
    }

    pub fn pointer(&self) -> Node {
        Node::new(self.functions.len())
    }

    pub fn profile(&self, node: Node) -> &'a FunctionProfile {
        self.functions[node].1
    }

    /// The external function that has this symbol.
    pub fn definition(&self, symbol: &str) -> Option<Node> {
        let definitions: &FxHashMap<(Option<usize>, &str), Node> = &self.definitions;
        definitions.get(&(None, symbol)).copied()
    }

    /// Whether the C library calls it, once, to start the program.
    fn is_start_up(&self, node: Node) -> bool {
        let symbol = &self.profile(node).function.symbol;
        symbol == "main" || symbol.starts_with("_GLOBAL__")
    }

    /// The functions without counts that no call names, but that the compiler saw fit to emit, as
    /// for a vtable. An external one may simply not have been linked.
    fn uncounted_callbacks(&self) -> Vec<Node> {
        let is_candidate = |&node: &Node| {
            let FunctionProfile { function, counts, .. } = self.profile(node);
            let is_emitted_for_use = matches!(function.linkage, Linkage::Local | Linkage::Inline);
            counts.is_none() && (is_emitted_for_use || function.symbol == "main")
        };
        let mut candidates: Vec<Node> = self.nodes().filter(is_candidate).collect();
        if !candidates.is_empty() {
            let mut called = self.called_symbols();
            let aliased = Vec::from_iter(called.iter().flat_map(|symbol| base_forms(symbol)));
            called.extend(aliased.iter().map(String::as_str));
            candidates.retain(|&node| !called.contains(&*self.profile(node).function.symbol));
        }
        candidates
    }

    /// The symbols that any call names, whether it ran or not.
    pub fn called_symbols(&self) -> FxHashSet<&'a str> {
        let all = self.functions.iter().flat_map(|(_, profile)| calls(profile));
        all.filter_map(|call| call.callee.symbol()).collect()
    }

    fn add_calls(&mut self, caller: Node, unit_index: usize) {
        let (unit, profile) = self.functions[caller];
        let is_missed = blocks_that_counts_may_miss(unit, profile);
        for (at, block) in profile.function.blocks.iter().enumerate() {
            let count = profile.counts.as_ref().map(|counts| counts.blocks[at]);
            let has_run = count != Some(0);
            for call in block.calls.iter().filter(|_| has_run || is_missed[at]) {
                let find = |symbol: &str| {
                    let mut scopes = [Some(unit_index), None].into_iter();
                    scopes.find_map(|scope| self.definitions.get(&(scope, symbol))).copied()
                };
                let symbol = call.callee.symbol().unwrap_or_default();
                let callee =
                    find(symbol).or_else(|| base_forms(symbol).find_map(|base| find(&base)));
                let attributes = unit.callees.attributes_of(call);
                if let Some(callee) = callee {
                    self.direct_calls.extend(has_run.then_some((
                        caller,
                        callee,
                        count.unwrap_or(0),
                    )));
                } else if !unit.callees.contains(symbol) {
                    // A symbol that is not even declared is an alias, which may stand for anything.
                    let is_indirect = has_run && call.callee != Callee::Assembly;
                    self.indirect_calls.extend(is_indirect.then_some((caller, count.unwrap_or(0))));
                } else if !attributes.contains(Attributes::NO_RETURN) {
                    self.external_calls.push(ExternalCall {
                        caller,
                        symbol,
                        behaviour: behaviour(symbol),
                        may_unwind: !attributes.contains(Attributes::NO_UNWIND),
                        count: count.unwrap_or(1),
                    });
                }
            }
        }
    }

    /// For each function, whether it is one of `functions` or may have called one.
    pub fn callers_of(&self, functions: impl IntoIterator<Item = Node>) -> Vec<bool> {
        Graph::new(self.functions.len() + 1, self.edges().collect()).leading_to(functions)
    }

    /// For each function, whether it is one of `functions` or may have been called by one.
    pub fn callees_of(&self, functions: impl IntoIterator<Item = Node>) -> Vec<bool> {
        Graph::new(self.functions.len() + 1, self.edges().collect()).reached(functions, |_| true)
    }

    fn edges(&self) -> impl Iterator<Item = (Node, Node)> {
        let calling_back = self.external_calls.iter().filter(|call| {
            matches!(call.behaviour, Behaviour::CallsBack | Behaviour::Throws | Behaviour::Unknown)
        });
        let through_pointers = (self.indirect_calls.iter().map(|&(caller, _)| caller))
            .chain(calling_back.map(|call| call.caller));
        (self.direct_calls.iter().map(|&(caller, callee, _)| (caller, callee)))
            .chain(through_pointers.map(|caller| (caller, self.pointer())))
            .chain(self.callbacks.iter().map(|&(callback, _)| (self.pointer(), callback)))
    }
}

/// For each block of a function that ran, whether it may have run although its count is 0.
///
/// IR PGO derives some arms of a branch from the counts after them, so it misses the last pass
/// through an arm that ended the program. It does count the arm of an `if` without an `else`.
fn blocks_that_counts_may_miss(unit: &SolvedUnit, profile: &FunctionProfile) -> Vec<bool> {
    let blocks = &profile.function.blocks;
    let Some(counts) = &profile.counts else { return vec![true; blocks.len()] };
    let graph =
        (unit.encoding.bias == Bias::Zero).then(|| ControlFlow::graph_of(&profile.function));
    let derives_arms = |graph: &Graph, from: Node| {
        counts.blocks[from] > 0 && graph.successors(from).all(|arm| graph.incoming(arm).len() <= 1)
    };
    let derives_arms = Vec::from_iter(
        graph.iter().flat_map(|graph| graph.nodes().map(|from| derives_arms(graph, from))),
    );
    let is_missed = |node: Node| {
        let is_derived_arm =
            |graph: &Graph| graph.predecessors(node).any(|from| derives_arms[from]);
        node == Node::ENTRY
            || (counts.quality == Quality::Exact && counts.block_quality(node) != Quality::Exact)
            || graph.as_ref().is_some_and(is_derived_arm)
    };
    (0..blocks.len()).map(Node::new).map(is_missed).collect()
}
