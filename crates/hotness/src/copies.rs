//! Finds the copies of one function among a program's units, and sums them.

use std::borrow::Cow;
use std::sync::Arc;

use llheat_ir::{Function, Linkage, Traits};
use llheat_outline::{Counted, Counts, Program, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Site, names};

/// One function of the source.
pub struct Copies<'a> {
    /// More than one only if copies were compiled to different blocks, as other flags can cause.
    pub variants: Vec<Variant<'a>>,
}

pub struct Variant<'a> {
    pub unit: &'a Unit,
    pub counted: &'a Counted,
    /// Of all copies with these blocks.
    pub counts: Cow<'a, Counts>,
}

#[derive(PartialEq, Eq, Hash)]
enum Home<'a> {
    /// The linker makes all of this name one.
    Program,
    Line(&'a str, u32),
    Unit(usize),
}

pub fn find(program: &Program) -> Vec<Copies<'_>> {
    let mut found: Vec<Copies> = Vec::new();
    let mut places = FxHashMap::default();
    let mut is_whole = Vec::new();
    let functions = program.units.iter().flat_map(|unit| &unit.functions).map(|it| &it.function);
    let inline = functions.filter(|it| matches!(it.linkage, Linkage::Inline | Linkage::Borrowed));
    let inline: FxHashSet<_> = inline.map(|function| &function.symbol).collect();
    for (number, unit) in program.units.iter().enumerate() {
        for counted in &unit.functions {
            let function = &counted.function;
            let file = function.position.map(|at| (&unit.files[at.file.0 as usize], at.line));
            let home = match (function.linkage, file) {
                // A static in a header is one function of the source, however often included.
                (Linkage::Local, Some((file, line))) if !file.is_main => {
                    Home::Line(&file.path, line)
                }
                (Linkage::Local, _) => Home::Unit(number),
                _ if inline.contains(&function.symbol) => Home::Program,
                // Libraries may each have their own function of one name.
                (_, Some((file, line))) => Home::Line(&file.path, line),
                (_, None) => Home::Unit(number),
            };
            let at = *places.entry((&function.symbol, home)).or_insert(found.len());
            if at == found.len() {
                found.push(Copies { variants: Vec::new() });
                is_whole.push(false);
            }
            found[at].add(unit, counted);
            // Calls that were not inlined ran a definition that may have no counters.
            is_whole[at] |= function.linkage != Linkage::Borrowed
                || function.traits.contains(Traits::ALWAYS_INLINE);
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
    fn add(&mut self, unit: &'a Unit, counted: &'a Counted) {
        let is_same = |it: &&mut Variant| has_same_blocks(&it.counted.function, &counted.function);
        match self.variants.iter_mut().find(is_same) {
            Some(variant) => variant.counts.to_mut().add(&counted.counts),
            None => self.variants.push(Variant {
                unit,
                counted,
                counts: Cow::Borrowed(&counted.counts),
            }),
        }
    }

    pub fn site(&self, program: &Arc<str>) -> Site {
        let Variant { unit, counted, .. } = &self.variants[0];
        let symbol = counted.function.symbol.as_str();
        let unplaced = Site {
            program: program.clone(),
            function: names::demangle(symbol).into(),
            symbol: symbol.into(),
            file: None,
            line: None,
            column: None,
            is_system: false,
        };
        unplaced.at(unit, counted.function.position)
    }

    pub fn work(&self) -> u128 {
        self.variants.iter().flat_map(Variant::block_work).sum()
    }
}

impl Variant<'_> {
    /// The IR instructions run in each block.
    pub fn block_work(&self) -> impl Iterator<Item = u128> + '_ {
        let blocks = self.counted.function.blocks.iter().zip(&self.counts.blocks);
        blocks.map(|(block, &count)| u128::from(block.instructions) * u128::from(count))
    }
}

pub fn share(work: u128, total: u128) -> f64 {
    if total == 0 { 0.0 } else { work as f64 / total as f64 }
}
