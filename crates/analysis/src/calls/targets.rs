//! Names the targets of indirect calls, which a profile knows only by hash.

use llheat_ir::Linkage;
use llheat_model::{Program, file_name};
use llheat_profile::name_hash;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Named;

#[derive(Clone, Debug)]
pub struct Target {
    /// `None` if no input defines or declares it.
    pub name: Option<Named>,
    pub hash: u64,
    pub count: u64,
}

#[derive(Default)]
pub struct Symbols<'a>(FxHashMap<u64, &'a str>);

impl<'a> Symbols<'a> {
    pub fn new(program: &'a Program) -> Self {
        let hashes = program.units.par_iter().flat_map(|unit| {
            let source = unit.source_name.as_deref().unwrap_or_default();
            let declared = unit
                .declarations
                .par_iter()
                .map(|declaration| (declaration.symbol.as_str(), false));
            let defined = unit.functions.par_iter().map(|profile| &profile.function);
            let defined = defined
                .map(|function| (function.symbol.as_str(), function.linkage == Linkage::Local));
            defined.chain(declared).flat_map_iter(move |(symbol, is_local)| {
                // Each kind of profile has its own way to put a static's file before its name.
                let files = [(source, ';'), (source, ':'), (file_name(source), ':')];
                let forms = files.into_iter().filter(move |_| is_local);
                let plain = symbol.trim_start_matches('\u{1}');
                let hashes =
                    forms.map(move |(file, mark)| name_hash(format!("{file}{mark}{plain}")));
                hashes.chain([name_hash(plain)]).map(move |hash| (hash, symbol))
            })
        });
        Self(hashes.collect())
    }

    /// Sums the counts of each hash, and puts the largest first.
    pub fn targets(&self, mut counts: Vec<(u64, u64)>) -> Vec<Target> {
        counts.sort_unstable();
        let target = |same: &[(u64, u64)]| Target {
            name: self.0.get(&same[0].0).map(|symbol| Named::new(symbol)),
            hash: same[0].0,
            count: same.iter().map(|pair| pair.1).fold(0, u64::saturating_add),
        };
        let mut targets: Vec<_> = counts.chunk_by(|a, b| a.0 == b.0).map(target).collect();
        targets.sort_by_key(|target| std::cmp::Reverse(target.count));
        targets
    }
}
