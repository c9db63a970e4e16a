//! Puts counters into the text of unoptimised IR, as clang prints it.

mod alias_tags;
mod code;
mod derived;
pub(crate) mod edits;
mod effects;
mod emit;
pub(crate) mod library;
mod line_tables;
pub mod marks;
mod module_info;
mod placement;
mod plan;
mod scan;
pub mod sources;
mod span;
mod stage;
mod styles;
mod support;
mod tail;

use llheat_ir::{Attributes, Name, text};
use memchr::memmem;
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use crate::map::{Map, MappedFunction};
use crate::trip_record;
use edits::Edits;
use module_info::ModuleInfo;
use plan::Plan;
pub use stage::{Beliefs, Stage, edge_probabilities};
use support::Dialect;

pub struct Options {
    pub triple: String,
    pub has_opaque_pointers: bool,
    pub sources: sources::Sources,
    /// False if the line tables are only there for us, and must not reach the object file.
    pub keeps_debug_info: bool,
    /// Present if the IR is on its way through the optimiser.
    pub stage: Option<Stage>,
}

pub struct Instrumented {
    pub text: Vec<u8>,
    /// Functions with loops that could not be given counters.
    pub uncounted: Vec<Name>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unreadable(#[from] text::Error),
    #[error("byte {0}: it is not laid out as clang prints it")]
    Layout(usize),
}

pub fn has_counters(text: &[u8]) -> bool {
    memmem::find(text, b"\n@llheat.map = ").is_some()
}

pub fn instrument(text: &[u8], options: &Options) -> Result<Instrumented, Error> {
    let text = &*if options.stage.is_some() { text.into() } else { alias_tags::add(text) };
    let (module, layout) = text::read_with_layout(text)?;
    let module_info = ModuleInfo::new(text, &module, &layout, &options.sources);
    let files = options.sources.describe(module.source_name.as_deref(), &module.files);
    let bare_loops = crate::fortran::BareLoops::new(&module.functions, &files);
    let describe_loops =
        |function: &_, control: &_, loops: &mut _| match (&options.stage, &options.sources.rust) {
            (Some(stage), _) => stage.describe_loops(function, control, loops),
            (_, Some(_)) => llheat_weights::describe_loops(function, control, loops, &files),
            (None, None) => bare_loops.place(loops),
        };
    let dialect = Dialect::new(text, options, &module_info);
    let parts =
        |at: usize| (&module.functions[at], &layout.functions[at], &module_info.functions[at]);
    let (mut plans, skipped): (Vec<(usize, Plan)>, Vec<_>) = (0..module.functions.len())
        .into_par_iter()
        .map(|at| {
            let (function, place, info) = parts(at);
            (at, Plan::new(text, function, place, &module_info, info, describe_loops))
        })
        .partition(|&(at, _)| !module_info.functions[at].is_uncountable);

    let mut map = assign_words(&mut plans);
    let mut edits = Edits::default();
    let emitted = plans.par_iter().map(|(at, plan)| {
        let (function, place, info) = parts(*at);
        emit::emit(emit::Input { text, function, place, info, plan }, &module_info, &dialect)
    });
    emitted.collect::<Vec<_>>().into_iter().for_each(|more| edits.append(more));
    let declarations = derived::adjust_linkage(text, &module, &layout, &module_info, &mut edits);
    for (at, _) in skipped.iter().filter(|&&(at, _)| module_info.functions[at].is_resolver) {
        let start = scan::insertion_point(text, &layout.functions[*at].blocks[0], true);
        edits.insert(start, "call void @__llheat_early()\n  ".into());
    }
    let groups = effects::remove_memory_effects(text, &module, &layout, &mut edits);
    if !options.keeps_debug_info {
        line_tables::remove(text, &mut edits);
    }

    let has_loops = skipped.iter().filter(|(_, plan)| !plan.loops.list.is_empty());
    let uncounted = has_loops.map(|&(at, _)| module.functions[at].symbol.clone()).collect();
    (map.handlers, map.switches_stacks) = (module_info.handlers, module_info.switches_stacks);
    (map.files, map.is_rust) = (files, options.sources.rust.is_some());
    map.stage = options
        .stage
        .as_ref()
        .map(|it| llheat_model::stage::Stage { pass: it.pass.clone(), is_exact: it.is_exact });
    let is_internalised: Vec<bool> =
        module_info.functions.iter().map(|info| info.is_internalised).collect();
    let mut functions = module.functions;
    let places: Vec<usize> = plans.iter().map(|&(at, _)| at).collect();
    let mapped = |(at, Plan { loops, mut counters, .. })| {
        let function: llheat_ir::Function = std::mem::take(&mut functions[at]);
        for call in &mut counters.call_counts {
            call.callee = places.partition_point(|&place| place < call.callee);
        }
        // Only x86's addition to memory is one instruction, and only the optimiser chooses that.
        counters.is_interruptible = counters.is_promotable
            || (counters.word_count() > 0
                && (!dialect.is_x86
                    || (function.attributes.contains(Attributes::OPT_NONE)
                        && !dialect.adds_in_assembly)));
        counters.is_own_copy = is_internalised[at];
        MappedFunction { function, loops, counters, machine: None }
    };
    map.functions = plans.into_iter().map(mapped).collect();

    let definitions = dialect.define(text, &map, code_id(text, &map), &mut edits);
    edits.insert(text.len(), format!("\n{groups}{declarations}{definitions}"));
    Ok(Instrumented { text: edits.apply(text).map_err(Error::Layout)?, uncounted })
}

/// Gives each function its counters and trip records. Returns a map with only their extent.
fn assign_words(plans: &mut [(usize, Plan)]) -> Map {
    let mut words = emit::SPARE_WORD + 1;
    for (_, plan) in plans.iter_mut() {
        plan.counters.first_word = words;
        words += plan.counters.word_count();
    }
    let first_record = words;
    for (_, plan) in plans {
        plan.counters.first_record = words;
        words += plan.loops.list.len() * trip_record::WORDS;
    }
    Map { words, first_record, ..Map::default() }
}

/// Changes with the code, its lines and its counters, but not with the folder it was built in.
fn code_id(text: &[u8], map: &Map) -> u64 {
    let end = line_tables::metadata_start(text);
    let start = memmem::find(&text[..end], b"\ntarget ").unwrap_or(0);
    let mut hash = Xxh3::new();
    hash.update(&text[start..end]);
    for MappedFunction { function, counters, .. } in &map.functions {
        let lines = function.blocks.iter().filter_map(|block| block.position).map(|at| at.line);
        let numbers = lines.chain(counters.counted.iter().map(|edge| edge.0));
        numbers.for_each(|number| hash.update(&number.to_le_bytes()));
    }
    hash.digest()
}
