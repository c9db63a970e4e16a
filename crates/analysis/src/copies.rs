//! Finds the copies of one function among a program's units, and sums them.

use std::borrow::Cow;
use std::sync::Arc;

use llheat_ir::{Attributes, Checksum, Function, Linkage};
use llheat_model::machine::MixTotals;
use llheat_model::{CompileUnit, Counts, Estimate, FunctionProfile, Node, Program, Quality};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{IrInstructions, Rate, Site};

/// One function of the source.
pub struct Copies<'a> {
    /// More than one only if copies were compiled to different blocks, as other flags can cause.
    pub variants: Vec<Variant<'a>>,
}

pub struct Variant<'a> {
    pub unit: &'a CompileUnit,
    pub profile: &'a FunctionProfile,
    /// Of all copies with these blocks.
    pub counts: Option<Cow<'a, Counts>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Home<'a> {
    /// The linker makes all of this name one.
    Program,
    Line(&'a str, u32),
    /// One header may have several paths.
    LineOfText(Checksum, u32),
    CompileUnit(u64),
}

pub fn find(program: &Program) -> Vec<Copies<'_>> {
    let mut found: Vec<Copies> = Vec::new();
    let mut places = FxHashMap::default();
    let mut is_whole = Vec::new();
    let functions = program.units.iter().flat_map(|unit| &unit.functions).map(|it| &it.function);
    let inline =
        functions.filter(|it| matches!(it.linkage, Linkage::Inline | Linkage::AvailableExternally));
    // For each inline function, what all of its copies can be told apart by.
    let mut has_positions: FxHashMap<_, _> =
        inline.map(|function| (&function.symbol, true)).collect();
    let mut has_checksums = has_positions.clone();
    for unit in &program.units {
        for FunctionProfile { function, .. } in &unit.functions {
            let file = function.position.map(|at| &unit.files[at.file.0 as usize]);
            has_positions.entry(&function.symbol).and_modify(|has| *has &= file.is_some());
            has_checksums
                .entry(&function.symbol)
                .and_modify(|has| *has &= file.is_some_and(|file| file.checksum.is_some()));
        }
    }
    for unit in &program.units {
        for profile in &unit.functions {
            let function = &profile.function;
            let file = function.position.map(|at| (&unit.files[at.file.0 as usize], at.line));
            let home = match (function.linkage, file) {
                // A static in a header is one function of the source, however often included.
                (Linkage::Local, Some((file, line))) if !file.is_main => {
                    Home::Line(&file.path, line)
                }
                (Linkage::Local, _) => Home::CompileUnit(unit.identity),
                // Two libraries may each hide an inline function of their own under one name.
                (_, Some((file, line))) if has_checksums.get(&function.symbol) == Some(&true) => {
                    Home::LineOfText(file.checksum.unwrap_or_default(), line)
                }
                (_, Some((file, line))) if has_positions.get(&function.symbol) == Some(&true) => {
                    Home::Line(llheat_model::file_name(&file.path), line)
                }
                _ if has_positions.contains_key(&function.symbol) => Home::Program,
                // Libraries may each have their own function of one name.
                (_, Some((file, line))) => Home::Line(&file.path, line),
                (_, None) => Home::CompileUnit(unit.identity),
            };
            let at = *places
                .entry((&function.symbol, home, profile.counts.is_some()))
                .or_insert(found.len());
            if at == found.len() {
                found.push(Copies { variants: Vec::new() });
                is_whole.push(false);
            }
            found[at].add(unit, profile);
            // Calls that were not inlined ran a definition that may have no counters. A profile
            // has one record for both.
            is_whole[at] |= function.linkage != Linkage::AvailableExternally
                || function.entry_count.is_some()
                || function.attributes.contains(Attributes::ALWAYS_INLINE);
        }
    }
    found
        .into_iter()
        .zip(is_whole)
        .filter_map(|(copies, is_whole)| is_whole.then_some(copies))
        .collect()
}

fn has_same_blocks(ours: &Function, theirs: &Function) -> bool {
    ours.blocks.len() == theirs.blocks.len()
        && ours.blocks.iter().zip(&theirs.blocks).all(|(ours, theirs)| {
            ours.instructions == theirs.instructions
                && ours.terminator.successors == theirs.terminator.successors
        })
}

impl<'a> Copies<'a> {
    fn add(&mut self, unit: &'a CompileUnit, profile: &'a FunctionProfile) {
        let is_same = |it: &&mut Variant| has_same_blocks(&it.profile.function, &profile.function);
        let counts = profile.counts.as_ref();
        match self.variants.iter_mut().find(is_same) {
            Some(variant) => {
                variant.counts.iter_mut().zip(counts).for_each(|(sum, more)| sum.to_mut().add(more))
            }
            None => {
                self.variants.push(Variant { unit, profile, counts: counts.map(Cow::Borrowed) })
            }
        }
    }

    pub fn site(&self, program: &Arc<str>) -> Site {
        let Variant { unit, profile, .. } = &self.variants[0];
        Site::of_function(program, unit, &profile.function)
    }

    pub fn work(&self) -> IrInstructions {
        self.variants.iter().flat_map(Variant::block_work).sum()
    }
}

/// The work of a whole program, as far as it was counted.
pub fn total_work(functions: &[Copies]) -> u128 {
    functions.par_iter().filter_map(|copies| copies.work().counted()).sum()
}

impl Variant<'_> {
    /// The IR instructions run in each block.
    pub fn block_work(&self) -> impl Iterator<Item = IrInstructions> + '_ {
        self.profile.function.blocks.iter().enumerate().map(|(at, block)| match &self.counts {
            Some(counts) => IrInstructions::Counted(
                u128::from(block.instructions) * u128::from(counts.blocks[at]),
            ),
            None => IrInstructions::Estimated(
                f64::from(block.instructions)
                    * self.frequency(Node::new(at)).map_or(0.0, Rate::to_f64),
            ),
        })
    }

    /// For machine code, what ran in each block.
    pub fn block_mixes(&self) -> impl Iterator<Item = MixTotals> + '_ {
        let blocks = self.profile.machine.iter().flat_map(|code| &code.blocks);
        blocks
            .zip(self.counts.iter().flat_map(|counts| &counts.blocks))
            .map(|(block, &runs)| block.mix().times(runs))
    }

    /// Of one copy, so it does not describe a sum of counts.
    pub fn estimate(&self) -> Option<&Estimate> {
        self.profile.estimate.as_ref().filter(|_| !matches!(self.counts, Some(Cow::Owned(_))))
    }

    /// `None` if the function was never entered.
    pub fn frequency(&self, block: Node) -> Option<Rate> {
        match (self.estimate(), &self.counts) {
            (Some(estimate), _) => Some(Rate::Solved(estimate.blocks[block])),
            (None, counts) => {
                Rate::ratio(counts.as_ref()?.blocks[block], counts.as_ref()?.blocks[0])
            }
        }
    }

    pub fn quality(&self) -> Quality {
        self.counts.as_ref().map_or(Quality::Estimated, |counts| counts.quality)
    }

    pub fn block_quality(&self, block: Node) -> Quality {
        self.counts.as_ref().map_or(Quality::Estimated, |counts| counts.block_quality(block))
    }
}
