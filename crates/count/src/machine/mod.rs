//! Puts counters into the assembly of a plain compilation. docs/machine-design.md explains the design.

mod aarch64;
mod blocks;
mod callees;
mod code;
mod copies;
mod describe;
mod emit;
mod families;
mod inlined;
mod jump_tables;
mod keywords;
mod listing;
mod liveness;
mod origins;
mod plan;
mod statements;
mod steps;
mod target;
mod unrolling;
mod x86;

use std::fmt::Write;
use std::sync::Arc;
use std::sync::OnceLock;

use llheat_ir::{Module, Name};
use llheat_model::ControlFlow;
use llheat_model::machine::MachineCode;
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use crate::instrument::Instrumented;
use crate::instrument::sources::Sources;
use crate::map::{Map, MappedFunction};
use crate::{runtime, trip_record};
use blocks::Body;
use callees::Callees;
use code::{Code, WORDS};
use emit::{Edits, Emitter, Slot};
use listing::{Kind, Line, Listing, Section};
use plan::Planner;
use target::Target;

pub struct Options {
    pub triple: String,
    pub llvm_version: u32,
    /// Whether the code may go into a shared library.
    pub is_position_independent: bool,
    /// Whether it was compiled with `-fdebug-info-for-profiling`.
    pub has_duplication_factors: bool,
    /// Whether the back end may keep values in any register that a callee leaves alone.
    pub has_own_conventions: bool,
    /// False if the line tables are only there for us, and must not reach the object file.
    pub keeps_debug_info: bool,
    pub sources: Sources,
    /// The functions whose code is not that of the plain build.
    pub unlike_plain: Vec<Name>,
    pub fortran_branches: crate::fortran::Branches,
}

struct Context<'a> {
    listing: Listing<'a>,
    target: &'static dyn Target,
    /// The loops in the text of each of `sources`, once they are needed.
    statements: Vec<OnceLock<Vec<llheat_model::SourceLoop>>>,
    is_x86: bool,
    always_live: target::Registers,
    options: &'a Options,
    callees: Callees<'a>,
    attributes: llheat_ir::Callees,
    files: describe::Files,
    /// For each of those files.
    sources: Vec<llheat_model::SourcePath>,
    inlined: llheat_binary::inlined::InlinedCalls,
}

/// `module` is the optimised IR that the assembly was made of.
pub fn instrument(assembly: &str, module: &Module, options: &Options) -> Instrumented {
    let (is_x86, target) = (options.triple.starts_with("x86_64"), target_of(&options.triple));
    let listing = Listing::new(assembly, target);
    let files = describe::files(&listing, &module.files);
    let callees = Callees::new(&listing, module, target, options);
    let context = &Context {
        sources: options.sources.describe(module.source_name.as_deref(), &files.all),
        statements: files.all.iter().map(|_| OnceLock::new()).collect(),
        inlined: inlined::read(&listing),
        listing,
        target,
        is_x86,
        always_live: if module.has_unusual_conventions || options.has_own_conventions {
            target.free_by_convention()
        } else {
            0
        },
        options,
        callees,
        attributes: llheat_ir::Callees::new(module),
        files,
    };
    let Context { listing, callees, .. } = context;

    let (counted, uncounted): (Vec<usize>, Vec<usize>) =
        (0..listing.functions.len()).partition(|&at| !callees.is_uncountable[at]);
    let mut planned: Vec<_> = counted.par_iter().map(|&at| context.plan(at)).collect();
    // The first word is the runtime's.
    let mut map = Map { words: 1, is_machine: true, ..Map::default() };
    for Planned { plan, .. } in &mut planned {
        plan.counters.first_word = map.words;
        map.words += plan.counters.counted.len();
    }
    map.first_record = map.words;
    for Planned { plan, .. } in &mut planned {
        plan.counters.first_record = map.words;
        map.words += plan.tracking.len() * trip_record::WORDS;
    }
    let (edits, functions): (Vec<Edits>, _) = planned
        .into_par_iter()
        .zip(counted)
        .map(|(planned, at)| context.finish(planned, at))
        .unzip();
    map.functions = functions;
    map.files = context
        .sources
        .iter()
        .map(|file| llheat_model::SourcePath { loops: Vec::new(), ..file.clone() })
        .collect();
    map.is_rust = options.sources.rust.is_some();
    map.handlers.clone_from(&callees.handlers);
    map.uncounted.switches_stacks = callees.switches_stacks;

    let mut text = context.rewrite(edits);
    let words = format!(
        ".section llheat_counters,\"aw\",@nobits\n.p2align 3\n{WORDS}: .zero {}\n",
        8 * map.words
    );
    _ = write!(
        text,
        "{words}{}",
        runtime::descriptor_assembly(&map, &map.encode(), code_id(&map), WORDS)
    );
    let is_notable = |&at: &usize| {
        !listing.resolvers.contains(&listing.functions[at].symbol)
            && !listing.functions[at].symbol.starts_with("__llvm_")
    };
    let uncounted = uncounted
        .into_iter()
        .filter(is_notable)
        .map(|at| Name::from(listing.functions[at].symbol))
        .collect();
    Instrumented { text: text.into_bytes(), uncounted }
}

struct Planned<'a> {
    body: Body<'a>,
    function: llheat_ir::Function,
    control: ControlFlow,
    plan: plan::Plan,
}

impl<'a> Context<'a> {
    fn plan(&self, at: usize) -> Planned<'a> {
        let listed = &self.listing.functions[at];
        let body = Body::new(self, listed);
        let function = self.skeleton(listed.symbol, self.callees.ir[at], &body);
        let control = ControlFlow::new(&function);
        let plan =
            Planner { context: self, body: &body, function: &function, control: &control }.plan();
        Planned { body, function, control, plan }
    }

    fn finish(
        &self,
        Planned { body, function, control, plan }: Planned,
        at: usize,
    ) -> (Edits, MappedFunction) {
        let may_be_first = self.listing.escaping.contains(&*function.symbol);
        let (edits, is_interruptible) =
            Emitter::new(self, &body, &control, &plan, at).emit(may_be_first);
        let (loops, copies) =
            copies::Finder { context: self, body: &body, control: &control, plan: &plan }
                .describe(self.callees.ir[at]);
        let first_line = body.steps.first().map_or(0, |step| step.lines.start);
        let mut inlined = inlined::Gatherer::new(self, first_line);
        let blocks = control
            .graph
            .nodes()
            .map(|node| self.machine_block(&body, node, &mut inlined))
            .collect();
        let machine = Some(Arc::new(MachineCode {
            blocks,
            loops: copies,
            has_opaque_assembly: body.has_opaque_assembly,
            is_unlike_plain: self.options.unlike_plain.contains(&function.symbol),
            ..inlined.code
        }));
        (
            edits,
            MappedFunction {
                function,
                loops,
                counters: crate::map::Counters { is_interruptible, ..plan.counters },
                machine,
            },
        )
    }

    fn rewrite(&self, all: Vec<Edits>) -> String {
        let mut edits = Edits::default();
        for more in all {
            edits.insertions.extend(more.insertions);
            edits.replacements.extend(more.replacements);
        }
        for function in self
            .listing
            .functions
            .iter()
            .filter(|function| self.listing.resolvers.contains(&function.symbol))
        {
            let mut code = Code::new(0, self.target.stack_pointer().0);
            self.target.tell_runtime(&mut code, "early", false);
            let is_first = |&at: &usize| {
                self.listing.lines[at].kind == Kind::Instruction
                    && !self.target.is_landing(&self.listing.lines[at])
            };
            edits.insertions.extend(
                function.lines.clone().find(is_first).map(|at| (at, Slot::BlockStart, code.take())),
            );
        }
        edits.insertions.sort_by_key(|&(line, slot, _)| (line, slot));
        let mut insertions = edits.insertions.into_iter().peekable();
        let mut text = String::new();
        for (at, line) in self.listing.lines.iter().enumerate() {
            while let Some((.., inserted)) = insertions.next_if(|&(before, ..)| before == at) {
                text += &inserted;
            }
            if line.kind != Kind::Comment && (self.options.keeps_debug_info || !is_debug_info(line))
            {
                // A table that was widened must be aligned for its words.
                if line.kind == Kind::Label
                    && !self.is_x86
                    && self.listing.tables.contains_key(line.word)
                {
                    text += ".p2align 2\n";
                }
                text += edits.replacements.get(&at).map_or(line.code, String::as_str);
                text.push('\n');
            }
        }
        text
    }
}

fn target_of(triple: &str) -> &'static dyn Target {
    if triple.starts_with("x86_64") { &x86::X86 } else { &aarch64::AArch64 }
}

/// The same code, which is then quicker to assemble.
pub fn without_debug_info(assembly: &str, triple: &str) -> String {
    let lines = Listing::new(assembly, target_of(triple)).lines.into_iter();
    lines
        .filter(|line| line.kind != Kind::Comment && !is_debug_info(line))
        .flat_map(|line| [line.code, "\n"])
        .collect()
}

fn is_debug_info(line: &Line) -> bool {
    // Aliases and the like may follow those sections without a switch to another.
    let is_content = line.kind == Kind::Label
        || line.is_data()
        || line.switches_section()
        || matches!(line.word, ".uleb128" | ".sleb128" | ".p2align");
    (line.section == Section::Debug && is_content)
        || line.word == ".loc"
        || (line.word == ".file" && !line.operands.starts_with('"'))
        || (line.word == ".cfi_sections" && line.operands.contains(".eh_frame"))
}

/// Changes with the code, its lines and its counters, but not with the folder it was built in.
fn code_id(map: &Map) -> u64 {
    let mut hash = Xxh3::new();
    for MappedFunction { function, counters, machine, .. } in &map.functions {
        hash.update(function.symbol.as_bytes());
        counters.counted.iter().for_each(|edge| hash.update(&edge.0.to_le_bytes()));
        for instruction in
            machine.iter().flat_map(|code| &code.blocks).flat_map(|block| &block.instructions)
        {
            hash.update(instruction.text.as_bytes());
            hash.update(&instruction.position.map_or(0, |(_, line)| line).to_le_bytes());
        }
    }
    hash.digest()
}
