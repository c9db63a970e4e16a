//! Divides a program's machine code into loops and functions that another build has too.
//!
//! Inlining moves a function's instructions into its callers, and full unrolling moves a loop's into
//! what is around it. Where the two builds differ in that, those instructions are given back to the
//! function or loop that they were written in. So the move itself is no change.

mod owners;
mod survey;

use std::sync::Arc;

use llheat_model::machine::{MachineCode, MixTotals};
use llheat_model::{Quality, Site};
use rustc_hash::FxHashMap;

use crate::LoopRow;
use owners::{Finder, Owner};
pub use survey::Survey;

/// A loop without the loops in it, or a function without its loops.
#[derive(Clone, Debug, Default)]
pub struct Part {
    pub site: Site,
    pub is_loop: bool,
    /// `None` for a function, and for a loop of which no machine loop is left.
    pub row: Option<LoopRow>,
    /// Whether both builds were made of the same text of its file.
    pub has_same_source: bool,
    pub instructions: u128,
    pub mix: MixTotals,
    pub quality: Quality,
    pub mnemonics: FxHashMap<String, u128>,
    /// How often it called each function by name.
    pub calls: FxHashMap<Arc<str>, u128>,
    /// The instructions that ran inlined into it, of each function that is a part of its own.
    pub inlined: FxHashMap<Arc<str>, u128>,
    pub blocks: Vec<PartBlock>,
}

/// A block that ran, and that has instructions of a part.
#[derive(Clone, Debug)]
pub struct PartBlock {
    /// The function of the binary that it is in.
    pub function: Arc<str>,
    pub code: Arc<MachineCode>,
    pub block: usize,
    pub count: u64,
    /// How many of its instructions are the part's.
    pub own: usize,
}

/// What a part is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    LoopsApart,
    WholeFunctions,
}

/// The parts that ran. Their instructions add up to the program's.
pub fn parts(own: &Survey, other: &Survey, grain: Grain) -> Vec<Part> {
    let (mut parts, mut places) = (Vec::<Part>::new(), FxHashMap::<Owner, usize>::default());
    let (unrolled, shifted) = own.unlike(other);
    for host in &own.hosts {
        let finder = Finder::new(host, own, other, &unrolled, grain);
        let mut place_of = |owner, parts: &mut Vec<Part>| {
            *places.entry(owner).or_insert_with_key(|owner| {
                parts.push(finder.part(owner));
                parts.len() - 1
            })
        };
        let function = &host.profile.function;
        let ran = host.code.blocks.iter().zip(&host.counts.blocks).enumerate();
        for (at, (block, &count)) in ran.filter(|(_, (_, count))| **count > 0) {
            let (runs, quality) =
                (u128::from(count), host.counts.block_quality(llheat_model::Node::new(at)));
            let mut callees =
                function.blocks[at].calls.iter().filter_map(|it| it.callee.symbol()).peekable();
            for instruction in &block.instructions {
                let (owner, around) = finder.owners(at, instruction);
                if let (Owner::Function { name, .. }, Some(around)) = (&owner, around) {
                    let around = place_of(around, &mut parts);
                    *parts[around].inlined.entry(name.clone()).or_default() += runs;
                }
                let place = place_of(owner, &mut parts);
                let part = &mut parts[place];
                part.instructions += runs;
                part.mix = part.mix + instruction.mix.times(count);
                part.quality = part.quality.max(quality);
                let (mnemonic, operands) =
                    instruction.text.split_once(' ').unwrap_or((&instruction.text, ""));
                match part.mnemonics.get_mut(mnemonic) {
                    Some(sum) => *sum += runs,
                    None => _ = part.mnemonics.insert(mnemonic.into(), runs),
                }
                if let Some(callee) = callees.next_if(|&callee| operands.contains(callee)) {
                    *part.calls.entry(own.name(callee)).or_default() += runs;
                }
                match part.blocks.last_mut() {
                    Some(last) if last.block == at && Arc::ptr_eq(&last.code, host.code) => {
                        last.own += 1
                    }
                    _ => part.blocks.push(PartBlock {
                        function: host.name.clone(),
                        code: host.code.clone(),
                        block: at,
                        count,
                        own: 1,
                    }),
                }
            }
        }
    }
    for Site { function, line, column, .. } in parts.iter_mut().map(|part| &mut part.site) {
        column.take_if(|column| shifted.contains(&(function.clone(), line.unwrap_or(0), *column)));
    }
    parts
}
