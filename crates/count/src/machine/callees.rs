//! Works out, for a whole module, which calls may not return and which functions need care.

use llheat_flow::{Graph, Node};
use llheat_ir::{Attributes, Function, Linkage, Module, Name};
use llheat_model::library::installs_handler;
use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::{Kind, Listing, symbols};
use super::target::{Control, Target};
use crate::instrument::library;

/// The back end calls these, so the IR does not declare them.
const NEVER_RETURN: [&str; 2] = ["_Unwind_Resume", "__stack_chk_fail"];
/// How far before `sigaction` or `signal` a handler's address is looked for, in lines.
const HANDLER_REACH: usize = 80;

pub struct Callees<'a> {
    places: FxHashMap<&'a str, Node>,
    /// For each function of the listing.
    pub ir: Vec<Option<&'a Function>>,
    /// It has no frame of the usual kind, or runs before thread-local storage works.
    pub is_uncountable: Vec<bool>,
    may_not_return: Vec<bool>,
    /// It returns, and cannot lead back to any caller.
    is_closed: Vec<bool>,
    /// A call of it is sure to run this body, or one that does the same.
    is_known: Vec<bool>,
    never_return: FxHashSet<&'a str>,
    pub handlers: Vec<Name>,
    pub switches_stacks: bool,
}

/// Pieces that the machine outliner has cut out of functions. They follow no calling convention.
pub fn is_outlined(symbol: &str) -> bool {
    symbol.starts_with("OUTLINED_FUNCTION_")
}

fn always_returns(symbol: &str) -> bool {
    symbol == "__tls_get_addr" || library::always_returns(symbol)
}

impl<'a> Callees<'a> {
    pub fn new(
        listing: &Listing<'a>,
        module: &'a Module,
        target: &dyn Target,
        options: &super::Options,
    ) -> Self {
        let places: FxHashMap<&str, Node> =
            listing.functions.iter().map(|function| function.symbol).zip((0..).map(Node)).collect();
        let defined: FxHashMap<&str, &Function> = module
            .functions
            .iter()
            .map(|function| (function.symbol.trim_start_matches('\u{1}'), function))
            .collect();
        let ir: Vec<Option<&Function>> = listing
            .functions
            .iter()
            .map(|function| defined.get(function.symbol).copied())
            .collect();
        let calls: Vec<Vec<Option<&str>>> =
            listing.functions.iter().map(|function| listing.callees(function, target)).collect();
        let is_known = ir.iter().map(|function| match function.map(|function| function.linkage) {
            Some(Linkage::Interposable) => false,
            Some(Linkage::External) => !options.is_position_independent,
            _ => true,
        });
        let is_known: Vec<bool> = is_known.collect();
        let place_of = |callee: &Option<&str>| places.get((*callee)?).copied();
        let ends = calls.iter().enumerate().flat_map(|(at, calls)| {
            calls.iter().filter_map(place_of).map(move |to| (Node::new(at), to))
        });
        let graph = Graph::new(ir.len(), ends.collect());

        let symbol = |node: Node| listing.functions[node].symbol;
        let is_early = |&node: &Node| {
            listing.resolvers.contains(&symbol(node)) || library::runs_before_start(symbol(node))
        };
        let mut is_uncountable = graph.reached(graph.nodes().filter(is_early), |_| true);
        for node in graph.nodes() {
            is_uncountable[node] |= options.sources.skips(symbol(node));
            is_uncountable[node] |= ir[node].map_or(!is_outlined(symbol(node)), |function| {
                function.attributes.contains(Attributes::NAKED)
            });
        }
        let leaves = |callee: &Option<&str>| {
            place_of(callee).map_or(!callee.is_some_and(always_returns), |to| {
                !is_known[to] || is_uncountable[to]
            })
        };
        let may_not_return =
            graph.leading_to(graph.nodes().filter(|&node| calls[node].iter().any(leaves)));
        let on_cycles = llheat_flow::on_cycles(&graph, &Vec::from_iter(graph.nodes()));
        let is_open =
            graph.leading_to(graph.nodes().filter(|&node| may_not_return[node] || on_cycles[node]));

        let ir_calls = || {
            module
                .functions
                .iter()
                .flat_map(|function| &function.blocks)
                .flat_map(|block| &block.calls)
        };
        let attributes = llheat_ir::Callees::new(module);
        let with_outcome = |wanted: bool| {
            let attributes = &attributes;
            ir_calls()
                .filter(move |call| {
                    attributes.attributes_of(call).contains(Attributes::NO_RETURN) == wanted
                })
                .filter_map(|call| call.callee.symbol())
        };
        let mut never_return: FxHashSet<&str> = with_outcome(true).chain(NEVER_RETURN).collect();
        with_outcome(false).for_each(|symbol| _ = never_return.remove(symbol));

        Self {
            handlers: handlers(listing, module, target),
            switches_stacks: calls
                .iter()
                .flatten()
                .flatten()
                .any(|callee| library::switches_stacks(callee)),
            is_closed: is_open.into_iter().map(|is_open| !is_open).collect(),
            places,
            ir,
            is_uncountable,
            may_not_return,
            is_known,
            never_return,
        }
    }

    pub fn is_defined(&self, symbol: &str) -> bool {
        self.places.contains_key(symbol)
    }

    pub fn may_not_return(&self, callee: Option<&str>) -> bool {
        match callee.and_then(|symbol| self.places.get(symbol)) {
            _ if self.never_returns(callee) => true,
            Some(&node) => {
                self.may_not_return[node] || !self.is_known[node] || self.is_uncountable[node]
            }
            None => !callee.is_some_and(always_returns),
        }
    }

    pub fn never_returns(&self, callee: Option<&str>) -> bool {
        callee.is_some_and(|symbol| self.never_return.contains(symbol))
    }

    pub fn is_closed(&self, callee: Option<&str>) -> bool {
        !self.may_not_return(callee)
            && callee
                .and_then(|symbol| self.places.get(symbol))
                .is_none_or(|&node| self.is_closed[node])
    }
}

fn handlers(listing: &Listing, module: &Module, target: &dyn Target) -> Vec<Name> {
    let is_function = |name: &&str| {
        module.functions.iter().any(|function| function.symbol == *name)
            || module.declarations.iter().any(|declared| declared.symbol == *name)
    };
    let mut found = Vec::new();
    for function in &listing.functions {
        let lines = &listing.lines[function.lines.clone()];
        for (at, line) in lines
            .iter()
            .enumerate()
            .filter(|(_, line)| line.kind == Kind::Instruction && line.operands.contains("sig"))
        {
            if matches!(target.control(line), Control::Call(Some(callee)) | Control::Jump(callee) if installs_handler(callee))
            {
                let before = lines[at.saturating_sub(HANDLER_REACH)..at]
                    .iter()
                    .filter(|line| line.kind == Kind::Instruction && target.takes_address(line));
                found.extend(
                    before
                        .flat_map(|line| symbols(line.operands))
                        .filter(is_function)
                        .map(Name::from),
                );
            }
        }
    }
    found
}
