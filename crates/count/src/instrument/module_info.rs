//! Works out, for a whole module, which calls may not return and which functions need care.

use llheat_flow::{Graph, Node};
use llheat_ir::text::Layout;
use llheat_ir::text::lexer::{self, Lexer, Token};
use llheat_ir::{Attributes, Call, Callee, Callees, Function, Linkage, Module, Name};
use rustc_hash::FxHashMap;

use super::sources::Sources;
use super::tail::{self, TailCall};
use super::{library, scan};

pub struct ModuleInfo<'a> {
    /// One for each function.
    pub functions: Vec<FunctionInfo>,
    /// Functions that this module may have made signal handlers.
    pub handlers: Vec<Name>,
    pub switches_stacks: bool,
    /// Whether its `clone` is that of the C library.
    pub redirects_clone: bool,
    pub callees: Callees,
    defined: FxHashMap<&'a str, usize>,
}

#[derive(Default)]
pub struct FunctionInfo {
    /// It has no frame, or runs before thread-local storage works.
    pub is_uncountable: bool,
    pub is_coroutine: bool,
    pub is_handler: bool,
    pub is_resolver: bool,
    /// A handler of this module may call it.
    pub may_run_in_handler: bool,
    /// The module names it only in calls whose counts are known.
    pub is_only_called: bool,
    /// It becomes local to the module.
    pub is_internalised: bool,
    /// Its entries are the sum of its calls.
    pub has_derived_entries: bool,
    /// It is small and quick, and calls only its like.
    pub is_accessor: bool,
    /// It is a small part of Rust's iterators, or loopless code that those call, and may panic.
    pub is_adaptor: bool,
    /// The tail calls that could recur without end, and so must stay tail calls.
    pub tail_calls: Vec<TailCall>,
    /// A call of it may not return, or may return twice.
    pub may_not_return: bool,
    /// A call of it is sure to run this body.
    is_dso_local: bool,
}

pub fn calls(function: &Function) -> impl Iterator<Item = &Call> {
    function.blocks.iter().flat_map(|block| &block.calls)
}

impl<'a> ModuleInfo<'a> {
    pub fn new(text: &[u8], module: &'a Module, layout: &Layout, sources: &Sources) -> Self {
        let info =
            module.functions.iter().zip(&layout.functions).map(|(function, place)| FunctionInfo {
                is_coroutine: calls(function)
                    .any(|call| call.callee.symbol() == Some("llvm.coro.begin")),
                is_dso_local: match function.linkage {
                    Linkage::Local | Linkage::Inline | Linkage::AvailableExternally => true,
                    Linkage::External => scan::is_dso_local(text, place.header.clone()),
                    Linkage::Interposable => false,
                },
                tail_calls: tail::find(text, function, place),
                ..FunctionInfo::default()
            });
        let mut module_info = Self {
            functions: info.collect(),
            handlers: Vec::new(),
            switches_stacks: module
                .declarations
                .iter()
                .any(|declaration| library::switches_stacks(&declaration.symbol)),
            defined: module
                .functions
                .iter()
                .map(|function| function.symbol.as_str())
                .zip(0..)
                .collect(),
            redirects_clone: module.declarations.iter().zip(&layout.declarations).any(
                |(declaration, range)| {
                    declaration.symbol == "clone"
                        && memchr::memmem::find(&text[range.clone()], b", ...)").is_some()
                },
            ),
            callees: Callees::new(module),
        };
        let graph = &module_info.call_graph(module);
        module_info.find_abnormal_exits(module, graph);
        module_info.find_uncountable(text, module, graph);
        for (info, function) in module_info.functions.iter_mut().zip(&module.functions) {
            info.is_uncountable |= sources.skips(&function.symbol);
        }
        module_info.find_other_uses(text, module, layout);
        module_info.drop_finite_tail_calls(module);
        module_info.find_derived(text, module, layout, graph);
        if sources.rust.is_some() {
            module_info.find_adaptors(module);
        }
        module_info
    }

    pub fn may_not_return(&self, call: &Call) -> bool {
        if self
            .callees
            .attributes_of(call)
            .intersects(Attributes::NO_RETURN | Attributes::RETURNS_TWICE)
        {
            return true;
        }
        match (&call.callee, self.body_of(call)) {
            (_, Some(callee)) => {
                self.functions[callee].may_not_return || !self.functions[callee].is_dso_local
            }
            (Callee::Direct(symbol), None) => !library::always_returns(symbol),
            (Callee::Indirect, None) => true,
            (Callee::Assembly, None) => false,
        }
    }

    /// The index of the callee, if this module defines it.
    pub fn body_of(&self, call: &Call) -> Option<usize> {
        self.defined.get(call.callee.symbol()?).copied()
    }

    fn call_graph(&self, module: &Module) -> Graph {
        let ends = module.functions.iter().enumerate().flat_map(|(at, function)| {
            let callees = calls(function).filter_map(|call| self.body_of(call));
            callees.map(move |callee| (Node::new(at), Node::new(callee)))
        });
        Graph::new(module.functions.len(), ends.collect())
    }

    fn find_abnormal_exits(&mut self, module: &Module, graph: &Graph) {
        let found = graph.leading_to(graph.nodes().filter(|&node| {
            module.functions[node].attributes.contains(Attributes::NAKED)
                || calls(&module.functions[node]).any(|call| self.may_not_return(call))
        }));
        self.functions.iter_mut().zip(found).for_each(|(it, found)| it.may_not_return = found);
    }

    fn find_uncountable(&mut self, text: &[u8], module: &Module, graph: &Graph) {
        let resolvers = memchr::memmem::find_iter(text, b" ifunc ").filter_map(|at| {
            let line_start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
            let line = Lexer::new(text, line_start).rest_of_line();
            let mut tokens = scan::tokens(line, 0..line.len()).map(|(token, _)| token);
            tokens.find(|&token| token == Token::Word(b"ifunc"))?;
            tokens.find_map(|token| match token {
                Token::Global(name) => self.defined.get(lexer::unescape(name).as_str()).copied(),
                _ => None,
            })
        });
        let early = self.defined.iter().filter(|(symbol, _)| library::runs_before_start(symbol));
        let resolvers: Vec<usize> = resolvers.collect();
        let starts = resolvers.iter().chain(early.map(|(_, at)| at)).map(|&at| Node::new(at));
        let is_early = graph.reached(starts, |_| true);
        resolvers.into_iter().for_each(|at| self.functions[at].is_resolver = true);
        for ((info, function), is_early) in
            self.functions.iter_mut().zip(&module.functions).zip(is_early)
        {
            info.is_uncountable = is_early || function.attributes.contains(Attributes::NAKED);
        }
    }

    /// Finds the functions that are named anywhere but in their definition and in plain calls.
    fn find_other_uses(&mut self, text: &[u8], module: &Module, layout: &Layout) {
        let mut uses: FxHashMap<&str, i64> =
            self.callees.symbols().map(|symbol| (symbol, -1)).collect();
        let mut note =
            |symbol: &str, change: i64| uses.get_mut(symbol).map(|count| *count += change);
        for at in memchr::memchr_iter(b'@', text) {
            if let Token::Global(name) = Lexer::new(text, at).token() {
                note(&lexer::unescape(name), 1);
            }
        }
        for (function, info) in module.functions.iter().zip(&self.functions) {
            if !info.is_coroutine && !info.is_uncountable {
                calls(function)
                    .filter_map(|call| call.callee.symbol())
                    .for_each(|callee| _ = note(callee, -1));
            }
        }
        if self.callees.symbols().any(llheat_model::library::installs_handler) {
            let defined = module.functions.iter().zip(&layout.functions);
            let declared = module.declarations.iter().zip(&layout.declarations);
            self.handlers = (defined.map(|(function, place)| (&function.symbol, &place.header)))
                .chain(declared.map(|(declaration, place)| (&declaration.symbol, place)))
                .filter(|&(symbol, place)| {
                    uses[symbol.as_str()] > 0 && scan::has_handler_type(text, place.clone())
                })
                .map(|(symbol, _)| symbol.clone())
                .collect();
        }
        for (function, info) in module.functions.iter().zip(&mut self.functions) {
            info.is_only_called = uses[function.symbol.as_str()] == 0;
            info.is_handler = self.handlers.contains(&function.symbol);
        }
    }

    /// A chain of tail calls that must end cannot overflow the stack, so counters may follow it.
    fn drop_finite_tail_calls(&mut self, module: &Module) {
        let call_of =
            |at: usize, tail: &TailCall| module.functions[at].blocks[tail.block].calls.last();
        let is_finite = |call: &Call, finite: &[bool]| match self.body_of(call) {
            _ if call.attributes.contains(Attributes::MUST_TAIL) => false,
            Some(callee) => finite[callee] && self.functions[callee].is_dso_local,
            None => call.callee.symbol().is_some_and(library::ends_tail_calls),
        };
        let mut finite = vec![false; self.functions.len()];
        let mut callers = vec![Vec::new(); self.functions.len()];
        for (at, info) in self.functions.iter().enumerate() {
            let callees =
                info.tail_calls.iter().filter_map(|tail| self.body_of(call_of(at, tail)?));
            callees.for_each(|callee| callers[callee].push(at));
        }
        let mut work: Vec<usize> = (0..self.functions.len()).collect();
        while let Some(at) = work.pop() {
            let mut tails =
                self.functions[at].tail_calls.iter().filter_map(|tail| call_of(at, tail));
            if !finite[at] && tails.all(|call| is_finite(call, &finite)) {
                finite[at] = true;
                work.extend(&callers[at]);
            }
        }
        let kept = self.functions.iter().enumerate().map(|(at, info)| {
            let must_stay = |tail: &&TailCall| {
                call_of(at, tail).is_some_and(|call| {
                    call.attributes.contains(Attributes::MUST_TAIL)
                        || !(info.is_handler || is_finite(call, &finite))
                })
            };
            info.tail_calls.iter().filter(must_stay).cloned().collect()
        });
        let kept: Vec<Vec<TailCall>> = kept.collect();
        self.functions.iter_mut().zip(kept).for_each(|(info, kept)| info.tail_calls = kept);
    }
}
