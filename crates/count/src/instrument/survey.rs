//! Works out, for a whole module, which calls may not return and which functions need care.

use llheat_ir::text::Layout;
use llheat_ir::text::lexer::{self, Lexer, Token};
use llheat_ir::{Call, Callee, Callees, Function, Linkage, Module, Name, Traits};
use rustc_hash::FxHashMap;

use super::tail::{self, TailCall};
use super::{library, scan};

pub struct Survey<'a> {
    /// One for each function.
    pub facts: Vec<Facts>,
    /// Functions that this module may have made signal handlers.
    pub handlers: Vec<Name>,
    pub switches_stacks: bool,
    pub callees: Callees,
    defined: FxHashMap<&'a str, usize>,
}

#[derive(Default)]
pub struct Facts {
    /// It has no frame, or runs before thread-local storage works.
    pub is_uncountable: bool,
    pub is_coroutine: bool,
    pub is_handler: bool,
    /// Only counted functions of this module call it, so the thread already has its counters.
    pub is_attached: bool,
    /// Those that could recur without end, and so must stay tail calls.
    pub tail_calls: Vec<TailCall>,
    /// A call of it may not return, or may return twice.
    leaks: bool,
    /// A call of it is sure to run this body.
    is_bound: bool,
}

fn calls(function: &Function) -> impl Iterator<Item = &Call> {
    function.blocks.iter().flat_map(|block| &block.calls)
}

impl<'a> Survey<'a> {
    pub fn new(text: &[u8], module: &'a Module, layout: &Layout) -> Self {
        let facts = module.functions.iter().zip(&layout.functions).map(|(function, place)| Facts {
            is_coroutine: calls(function)
                .any(|call| call.callee.symbol() == Some("llvm.coro.begin")),
            is_bound: match function.linkage {
                Linkage::Local | Linkage::Inline | Linkage::Borrowed => true,
                Linkage::External => scan::is_bound_here(text, place.header.clone()),
                Linkage::Replaceable => false,
            },
            tail_calls: tail::find(text, function, place),
            ..Facts::default()
        });
        let mut survey = Self {
            facts: facts.collect(),
            handlers: Vec::new(),
            switches_stacks: module
                .declarations
                .iter()
                .any(|it| library::switches_stacks(&it.symbol)),
            defined: module.functions.iter().map(|it| it.symbol.as_str()).zip(0..).collect(),
            callees: Callees::new(module),
        };
        survey.find_leaks(module);
        survey.find_uncountable(text, module);
        survey.find_other_uses(text, module, layout);
        survey.drop_finite_tail_calls(module);
        survey
    }

    pub fn may_leak(&self, call: &Call) -> bool {
        if self.callees.traits_of(call).intersects(Traits::NO_RETURN | Traits::RETURNS_TWICE) {
            return true;
        }
        match (&call.callee, self.body_of(call)) {
            (_, Some(callee)) => self.facts[callee].leaks || !self.facts[callee].is_bound,
            (Callee::Direct(symbol), None) => !library::is_harmless(symbol),
            (Callee::Indirect, None) => true,
            (Callee::Assembly, None) => false,
        }
    }

    /// The index of the callee, if this module defines it.
    pub fn body_of(&self, call: &Call) -> Option<usize> {
        self.defined.get(call.callee.symbol()?).copied()
    }

    fn find_leaks(&mut self, module: &Module) {
        let mut callers = vec![Vec::new(); module.functions.len()];
        let mut work = Vec::new();
        for (at, function) in module.functions.iter().enumerate() {
            calls(function)
                .filter_map(|call| self.body_of(call))
                .for_each(|to| callers[to].push(at));
            if function.traits.contains(Traits::NAKED)
                || calls(function).any(|it| self.may_leak(it))
            {
                work.push(at);
            }
        }
        while let Some(at) = work.pop() {
            if !std::mem::replace(&mut self.facts[at].leaks, true) {
                work.extend(&callers[at]);
            }
        }
    }

    fn find_uncountable(&mut self, text: &[u8], module: &Module) {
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
        let mut work: Vec<usize> = resolvers.chain(early.map(|(_, &at)| at)).collect();
        while let Some(at) = work.pop() {
            if !std::mem::replace(&mut self.facts[at].is_uncountable, true) {
                work.extend(calls(&module.functions[at]).filter_map(|call| self.body_of(call)));
            }
        }
        for (facts, function) in self.facts.iter_mut().zip(&module.functions) {
            facts.is_uncountable |= function.traits.contains(Traits::NAKED);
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
        for (function, facts) in module.functions.iter().zip(&self.facts) {
            if !facts.is_coroutine && !facts.is_uncountable && !self.switches_stacks {
                calls(function)
                    .filter_map(|call| call.callee.symbol())
                    .for_each(|it| _ = note(it, -1));
            }
        }
        if self.callees.symbols().any(library::installs_handler) {
            let defined = module.functions.iter().zip(&layout.functions);
            let declared = module.declarations.iter().zip(&layout.declarations);
            self.handlers = (defined.map(|(it, place)| (&it.symbol, &place.header)))
                .chain(declared.map(|(it, place)| (&it.symbol, place)))
                .filter(|&(symbol, place)| {
                    uses[symbol.as_str()] > 0 && scan::has_handler_type(text, place.clone())
                })
                .map(|(symbol, _)| symbol.clone())
                .collect();
        }
        for (function, facts) in module.functions.iter().zip(&mut self.facts) {
            facts.is_attached =
                function.linkage == Linkage::Local && uses[function.symbol.as_str()] == 0;
            facts.is_handler = self.handlers.contains(&function.symbol);
        }
    }

    /// A chain of tail calls that must end cannot overflow the stack, so counters may follow it.
    fn drop_finite_tail_calls(&mut self, module: &Module) {
        let call_of =
            |at: usize, tail: &TailCall| module.functions[at].blocks[tail.block].calls.last();
        let is_finite = |call: &Call, finite: &[bool]| match self.body_of(call) {
            _ if call.traits.contains(Traits::MUST_TAIL) => false,
            Some(callee) => finite[callee] && self.facts[callee].is_bound,
            None => call.callee.symbol().is_some_and(library::ends_tail_calls),
        };
        let mut finite = vec![false; self.facts.len()];
        let mut callers = vec![Vec::new(); self.facts.len()];
        for (at, facts) in self.facts.iter().enumerate() {
            let callees =
                facts.tail_calls.iter().filter_map(|tail| self.body_of(call_of(at, tail)?));
            callees.for_each(|callee| callers[callee].push(at));
        }
        let mut work: Vec<usize> = (0..self.facts.len()).collect();
        while let Some(at) = work.pop() {
            let mut tails = self.facts[at].tail_calls.iter().filter_map(|tail| call_of(at, tail));
            if !finite[at] && tails.all(|call| is_finite(call, &finite)) {
                finite[at] = true;
                work.extend(&callers[at]);
            }
        }
        let kept = self.facts.iter().enumerate().map(|(at, facts)| {
            let must_stay = |tail: &&TailCall| {
                call_of(at, tail).is_some_and(|call| {
                    call.traits.contains(Traits::MUST_TAIL)
                        || !(facts.is_handler || is_finite(call, &finite))
                })
            };
            facts.tail_calls.iter().filter(must_stay).cloned().collect()
        });
        let kept: Vec<Vec<TailCall>> = kept.collect();
        self.facts.iter_mut().zip(kept).for_each(|(facts, kept)| facts.tail_calls = kept);
    }
}
