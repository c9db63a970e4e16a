//! One row for each function of the source.

use std::sync::Arc;

use llheat_outline::{Program, Quality};
use rayon::prelude::*;

use crate::copies::{self, Copies, Variant};
use crate::thresholds::Thresholds;
use crate::{Hotness, Site, Work, loops};

#[derive(Clone, Debug)]
pub struct FunctionRow {
    pub site: Site,
    /// This and the other options are `None` without a profile.
    pub entries: Option<u64>,
    /// The count of its hottest block, by which its hotness is judged.
    pub max_count: Option<u64>,
    pub hotness: Option<Hotness>,
    pub loops: usize,
    /// IR instructions run in it, without its callees.
    pub work: Work,
    pub share: Option<f64>,
    pub quality: Quality,
}

pub fn function_rows(program: &Program) -> Vec<FunctionRow> {
    let functions = copies::find(program);
    let total = copies::total_work(&functions);
    let counted = functions.iter().flat_map(|copies| &copies.variants).flat_map(|it| &it.counts);
    let thresholds = Thresholds::new(counted.flat_map(|counts| &counts.blocks).copied().collect());
    let name: Arc<str> = program.name.as_str().into();
    let row = |copies: &Copies| {
        let site = copies.site(&name);
        let counts = || copies.variants.iter().flat_map(|variant| &variant.counts);
        let entries = counts().map(|counts| counts.blocks[0]).reduce(u64::saturating_add);
        // Variants cannot be summed block by block, but the hottest block is the entry or a header.
        let loops = loops::of_function(copies, &site, total);
        let headers = loops.iter().flat_map(|row| &row.counts).map(|counts| counts.header_count);
        let blocks = counts().flat_map(|counts| &counts.blocks).copied();
        let max_count = blocks.chain(headers).chain(entries).max();
        let work = copies.work();
        FunctionRow {
            site,
            entries,
            max_count,
            hotness: max_count.map(|count| thresholds.judge(count)),
            loops: loops.len(),
            work,
            share: work.share(total),
            quality: copies.variants.iter().map(Variant::quality).max().unwrap_or_default(),
        }
    };
    functions.par_iter().map(row).collect()
}
