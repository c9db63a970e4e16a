//! Finds the functions that need no entry counter, and those that are mere accessors.
//!
//! If all calls of a function are in sight, their counts add up to its entries. A function without
//! branches, such as `vector::operator[]`, then has no counter at all, and is inlined and vectorised
//! as it is plain. A small inline function is made local for that, so that no other module calls it.

use llheat_flow::{Graph, Node, on_cycles};
use llheat_ir::text::Layout;
use llheat_ir::text::lexer::Token;
use llheat_ir::{Attributes, Call, Function, Linkage, Module};

use super::edits::Edits;
use super::module_info::{ModuleInfo, calls};
use super::{library, scan};

/// In unoptimised instructions. Each module that does not inline such a function keeps a copy.
const LARGEST_SMALL: u32 = 150;

fn is_small(function: &Function) -> bool {
    !function.attributes.contains(Attributes::NO_INLINE)
        && function.blocks.iter().map(|block| block.instructions).sum::<u32>() <= LARGEST_SMALL
}

impl ModuleInfo<'_> {
    /// Whether a call only does a little arithmetic.
    pub fn is_light(&self, call: &Call) -> bool {
        match self.body_of(call) {
            Some(callee) => self.functions[callee].is_accessor,
            None => call.callee.symbol().is_some_and(library::always_returns),
        }
    }

    pub(super) fn find_derived(
        &mut self,
        text: &[u8],
        module: &Module,
        layout: &Layout,
        graph: &Graph,
    ) {
        let handlers = graph.nodes().filter(|&node| self.functions[node].is_handler);
        let in_handler = graph.reached(handlers, |_| true);
        self.functions.iter_mut().zip(in_handler).for_each(|(it, is)| it.may_run_in_handler = is);

        for ((info, function), place) in
            self.functions.iter_mut().zip(&module.functions).zip(&layout.functions)
        {
            let is_plain = !function.attributes.contains(Attributes::OPT_NONE)
                && !info.is_coroutine
                && !info.is_uncountable;
            let may_be_dropped = || {
                scan::tokens(text, place.header.clone())
                    .any(|(token, _)| token == Token::Word(b"linkonce_odr"))
            };
            info.is_internalised = is_plain
                && info.is_only_called
                && match function.linkage {
                    Linkage::Inline => is_small(function) && may_be_dropped(),
                    // C99's `inline` links without a definition if every call is inlined, which
                    // counters may prevent.
                    Linkage::AvailableExternally => {
                        is_small(function) || !function.symbol.starts_with("_Z")
                    }
                    _ => false,
                };
            info.has_derived_entries = is_plain
                && info.is_only_called
                && (info.is_internalised || function.linkage == Linkage::Local);
        }
        let derived: Vec<Node> =
            graph.nodes().filter(|&node| self.functions[node].has_derived_entries).collect();
        for (info, is_recursive) in self.functions.iter_mut().zip(on_cycles(graph, &derived)) {
            info.has_derived_entries &= !is_recursive;
        }

        // Callees first. A function on a cycle never has its turn.
        let mut waiting: Vec<usize> =
            graph.nodes().map(|node| graph.outgoing(node).len()).collect();
        let mut work: Vec<Node> = graph.nodes().filter(|&node| waiting[node] == 0).collect();
        while let Some(node) = work.pop() {
            self.functions[node].is_accessor = self.is_accessor(node, text, module, layout);
            for caller in graph.predecessors(node) {
                waiting[caller] -= 1;
                work.extend((waiting[caller] == 0).then_some(caller));
            }
        }
    }

    pub(super) fn find_adaptors(&mut self, module: &Module) {
        for (info, function) in self.functions.iter_mut().zip(&module.functions) {
            let is_cores = function
                .position
                .is_some_and(|at| module.files[at.file.0 as usize].name.contains("library/core/"));
            let mut blocks = function.blocks.iter().zip(0..);
            let may_loop = blocks
                .any(|(block, at)| block.terminator.successors.iter().any(|&next| next <= at))
                && !llheat_model::ControlFlow::new(function).forest.is_empty();
            info.is_adaptor = is_small(function)
                && (is_cores || !may_loop)
                && !(self.switches_stacks || info.may_run_in_handler);
        }
    }

    fn is_accessor(&self, node: Node, text: &[u8], module: &Module, layout: &Layout) -> bool {
        let (function, info, blocks) =
            (&module.functions[node], &self.functions[node], &layout.functions[node].blocks);
        let has_only_short_loops = || {
            let jumps = function.blocks.iter().zip(0..).flat_map(|(block, at)| {
                block.terminator.successors.iter().filter(move |&&next| next <= at)
            });
            jumps
                .map(|&header| &blocks[header as usize])
                .all(|header| scan::constant_bound(text, header).is_some_and(scan::is_short_bound))
        };
        is_small(function)
            && !(self.switches_stacks
                || info.may_run_in_handler
                || info.may_not_return
                || info.is_uncountable)
            && calls(function).all(|call| self.is_light(call) && !self.may_not_return(call))
            && !blocks.iter().any(|block| scan::is_observable(text, block))
            && has_only_short_loops()
    }
}

/// Makes functions local, and returns the declarations that redirected calls need.
pub fn adjust_linkage(
    text: &[u8],
    module: &Module,
    layout: &Layout,
    module_info: &ModuleInfo,
    edits: &mut Edits,
) -> String {
    let internalised = layout
        .functions
        .iter()
        .zip(&module_info.functions)
        .filter(|(_, info)| info.is_internalised);
    for (place, _) in internalised {
        let mut tokens = scan::tokens(text, place.header.clone());
        while let Some((token, end)) = tokens.next() {
            let Token::Word(word) = token else { continue };
            let (new, stop) = match word {
                b"linkonce_odr" | b"available_externally" => ("internal", end),
                b"comdat" if text[end] == b'(' => (
                    "",
                    tokens
                        .find(|&(token, _)| token == Token::Punct(b')'))
                        .map_or(end, |closing| closing.1),
                ),
                b"comdat" | b"hidden" | b"protected" => ("", end),
                _ => continue,
            };
            edits.replace(end - word.len()..stop, new.into());
        }
    }
    let mut declarations = module.declarations.iter().zip(&layout.declarations);
    let clone = declarations
        .find(|(declaration, _)| module_info.redirects_clone && declaration.symbol == "clone");
    clone.map_or(String::new(), |(_, range)| {
        let declared =
            String::from_utf8_lossy(&text[range.clone()]).replace("@clone", "@__llheat_clone");
        let words = declared.split(' ').filter(|word| !word.starts_with('!'));
        let wrapper = words.collect::<Vec<_>>().join(" ");
        // The wrapper's own reference is weak, and would take nothing from a static library.
        format!("{wrapper}\nmodule asm \".globl clone\"\n")
    })
}
