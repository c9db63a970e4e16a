//! One row for each function of the source.

use std::sync::Arc;

use llheat_outline::{Program, Quality};
use rayon::prelude::*;

use crate::copies::{self, Copies};
use crate::thresholds::Thresholds;
use crate::{Hotness, Site, loops};

#[derive(Clone, Debug)]
pub struct FunctionRow {
    pub site: Site,
    pub entries: u64,
    /// The count of its hottest block, by which its hotness is judged.
    pub max_count: u64,
    pub hotness: Hotness,
    pub loops: usize,
    /// IR instructions run in it, without its callees.
    pub work: u128,
    pub share: f64,
    pub quality: Quality,
}

pub fn function_rows(program: &Program) -> Vec<FunctionRow> {
    let functions = copies::find(program);
    let total: u128 = functions.par_iter().map(Copies::work).sum();
    let variants = functions.iter().flat_map(|copies| &copies.variants);
    let thresholds = Thresholds::new(variants.flat_map(|it| &it.counts.blocks).copied().collect());
    let name: Arc<str> = program.name.as_str().into();
    let row = |copies: &Copies| {
        let site = copies.site(&name);
        let counts = || copies.variants.iter().map(|variant| &variant.counts);
        let entries = counts().fold(0u64, |sum, counts| sum.saturating_add(counts.blocks[0]));
        // Variants cannot be summed block by block, but the hottest block is the entry or a header.
        let loops = loops::of_function(copies, &site, total);
        let headers = loops.iter().map(|row| row.counts.header_count);
        let blocks = counts().flat_map(|counts| &counts.blocks).copied();
        let max_count = blocks.chain(headers).fold(entries, u64::max);
        let work = copies.work();
        FunctionRow {
            site,
            entries,
            max_count,
            hotness: thresholds.judge(max_count),
            loops: loops.len(),
            work,
            share: copies::share(work, total),
            quality: counts().map(|counts| counts.quality).max().unwrap_or_default(),
        }
    };
    functions.par_iter().map(row).collect()
}
