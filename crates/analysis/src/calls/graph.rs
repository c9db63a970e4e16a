//! A program's calls, each with the function that it leads to.

use std::ops::Range;

use llheat_ir::{Attributes, Block, Call, Function};
use llheat_model::{CompileUnit, Node, Program};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::linker::Linker;
use crate::copies::{self, Copies, Variant};

/// An index into [`CallGraph::functions`].
pub type FunctionId = Node;

pub struct CallGraph<'a> {
    pub functions: Vec<Copies<'a>>,
    /// In the order of the functions, their variants, their blocks and their calls.
    pub edges: Vec<CallEdge<'a>>,
    /// For each function, its edges.
    spans: Vec<Range<usize>>,
    units: FxHashMap<UnitKey, UnitInfo<'a>>,
}

/// A call of the IR, other than of an intrinsic or of inline assembly.
#[derive(Clone, Copy)]
pub struct CallEdge<'a> {
    pub caller: FunctionId,
    pub variant: u32,
    pub block: Node,
    pub call: &'a Call,
    /// The callee's definition, if the program has one.
    pub body: Option<Body<'a>>,
}

#[derive(Clone, Copy)]
pub struct Body<'a> {
    /// `None` for a copy that is only there to be inlined, and has no row.
    pub id: Option<FunctionId>,
    pub function: &'a Function,
    pub unit: &'a CompileUnit,
    /// Whether the caller's module has it too.
    pub is_in_same_module: bool,
}

/// A unit's address, since one `identity` may be loaded twice.
pub type UnitKey = usize;

pub fn key(unit: &CompileUnit) -> UnitKey {
    std::ptr::from_ref(unit).addr()
}

pub struct UnitInfo<'a> {
    pub is_optimised: bool,
    /// Whether `noinline` is on every function, and so says nothing of any one.
    pub has_blanket_noinline: bool,
    pub defined: FxHashMap<&'a str, &'a Function>,
    /// `None` for a recording.
    pub declared: Option<FxHashSet<&'a str>>,
}

impl<'a> UnitInfo<'a> {
    fn new(unit: &'a CompileUnit) -> Self {
        let functions = unit.functions.iter().map(|profile| &profile.function);
        let defined: FxHashMap<_, _> =
            functions.clone().map(|function| (function.symbol.as_str(), function)).collect();
        let mut attributes = functions.map(|function| function.attributes);
        let any: Attributes = attributes
            .clone()
            .chain(unit.declarations.iter().map(|declaration| declaration.attributes))
            .collect();
        let is_from_ir = unit.source_name.is_some() || !unit.declarations.is_empty();
        Self {
            // Samples are applied after the variables have left the stack.
            is_optimised: any.contains(Attributes::LOCAL_UNNAMED_ADDR)
                || unit
                    .summary
                    .as_ref()
                    .is_some_and(|it| it.kind == llheat_ir::ProfileKind::Sampled)
                    && !any.contains(Attributes::OPT_NONE),
            has_blanket_noinline: (any.contains(Attributes::OPT_NONE)
                || defined.contains_key("main"))
                && attributes.all(|attributes| {
                    attributes.intersects(Attributes::NO_INLINE | Attributes::ALWAYS_INLINE)
                }),
            declared: is_from_ir.then(|| {
                unit.declarations.iter().map(|declaration| declaration.symbol.as_str()).collect()
            }),
            defined,
        }
    }
}

impl<'a> CallGraph<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (functions, units) = rayon::join(
            || copies::find(program),
            || program.units.par_iter().map(|unit| (key(unit), UnitInfo::new(unit))).collect(),
        );
        let linker = Linker::new(&functions, &units);
        let lists: Vec<_> =
            (0..functions.len()).into_par_iter().map(|at| linker.edges(Node::new(at))).collect();
        let mut end = 0;
        let spans = lists.iter().map(|list| {
            end += list.len();
            end - list.len()..end
        });
        Self { spans: spans.collect(), edges: lists.concat(), functions, units }
    }

    pub fn ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len()).map(Node::new)
    }

    pub fn function(&self, id: FunctionId) -> &'a Function {
        &self.functions[id].variants[0].profile.function
    }

    /// For each block that has calls, the index of the first among the edges, and the calls.
    pub fn blocks_of(&self, id: FunctionId) -> impl Iterator<Item = (usize, &[CallEdge<'a>])> {
        let span = self.spans[id].clone();
        let blocks =
            self.edges[span.clone()].chunk_by(|a, b| (a.variant, a.block) == (b.variant, b.block));
        blocks.scan(span.start, |next, calls| {
            Some((std::mem::replace(next, *next + calls.len()), calls))
        })
    }

    pub fn variant(&self, edge: &CallEdge) -> &Variant<'a> {
        &self.functions[edge.caller].variants[edge.variant as usize]
    }

    pub fn caller(&self, edge: &CallEdge) -> &'a Function {
        &self.variant(edge).profile.function
    }

    pub fn block(&self, edge: &CallEdge) -> &'a Block {
        &self.caller(edge).blocks[edge.block]
    }

    pub fn block_count(&self, edge: &CallEdge) -> Option<u64> {
        self.variant(edge).counts.as_ref().map(|counts| counts.blocks[edge.block])
    }

    pub fn info(&self, unit: &CompileUnit) -> &UnitInfo<'a> {
        &self.units[&key(unit)]
    }

    pub fn has_blanket_noinline(&self) -> bool {
        self.units.values().any(|info| info.has_blanket_noinline && !info.defined.is_empty())
    }
}

impl<'a> CallEdge<'a> {
    pub fn callee(&self) -> Option<FunctionId> {
        self.body?.id
    }

    /// The attributes of the call and of its callee.
    pub fn attributes(&self) -> Attributes {
        self.call.attributes | self.body.map(|body| body.function.attributes).unwrap_or_default()
    }

    /// The callee's symbol. For a call through an alias, it is that of the definition.
    pub fn symbol(&self) -> Option<&'a str> {
        self.body.map(|body| body.function.symbol.as_str()).or(self.call.callee.symbol())
    }
}
