//! One row for each function of the source.

use std::sync::Arc;

use llheat_model::machine::MixTotals;
use llheat_model::{Program, Quality};
use rayon::prelude::*;

use crate::copies::{self, Copies, Variant};
use crate::thresholds::{Policy, Thresholds, least_part};
use crate::{Hotness, IrInstructions, Site, loops};

#[derive(Clone, Debug)]
pub struct FunctionRow {
    pub site: Site,
    /// This and the other options are `None` without a profile.
    pub entries: Option<u64>,
    /// The count of its hottest block, by which its hotness is judged.
    pub max_count: Option<u64>,
    pub hotness: Option<Hotness>,
    /// Its entries, as a fraction of those of all the program's functions.
    pub entry_share: Option<f64>,
    pub hint: Option<Hint>,
    pub loops: usize,
    /// IR instructions run in it, without its callees.
    pub work: IrInstructions,
    pub share: Option<f64>,
    /// `None` unless the counts are of machine code.
    pub mix: Option<MixTotals>,
    pub quality: Quality,
}

llheat_model::named! {
    /// The attribute that a policy would set which looks at whole functions, not at call sites.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Hint {
        Inline = "inlinehint",
        Neither = "none",
        Cold = "cold",
    }
}

/// Fractions of the entries of all functions.
#[derive(Clone, Copy, Debug)]
pub struct HintShares {
    pub inline: f64,
    pub cold: f64,
}

impl Default for HintShares {
    fn default() -> Self {
        Self { inline: 0.01, cold: 0.0001 }
    }
}

impl HintShares {
    fn judge(self, entries: u64, total: u128) -> Hint {
        match u128::from(entries) {
            0 => Hint::Cold,
            entries if entries >= least_part(self.inline, total) => Hint::Inline,
            entries if entries < least_part(self.cold, total) => Hint::Cold,
            _ => Hint::Neither,
        }
    }
}

pub fn function_rows(program: &Program) -> Vec<FunctionRow> {
    function_rows_by(program, Policy::default(), HintShares::default())
}

/// The IR instructions that a whole program ran.
pub fn total_work(program: &Program) -> u128 {
    copies::total_work(&copies::find(program))
}

/// For Rust: the work of each package outside the workspace, the largest first. As in the rows of
/// loops, the standard library's code is that of whoever it runs for.
pub fn work_by_package<'a>(programs: impl Iterator<Item = &'a Program>) -> Vec<(&'a str, u128)> {
    const STANDARD: &str = llheat_model::SourcePath::STANDARD_LIBRARY;
    let mut sums = std::collections::BTreeMap::new();
    for Variant { unit, profile, counts } in
        programs.flat_map(copies::find).flat_map(|it| it.variants)
    {
        let mut add = |files: &mut dyn Iterator<Item = u32>, work: u128| {
            let mut files = files.map(|file| &unit.files[file as usize]);
            let package = match files.find(|file| file.package.as_deref() != Some(STANDARD)) {
                Some(file) => file.package.as_deref().filter(|_| file.is_system),
                None => Some(STANDARD),
            };
            package.into_iter().for_each(|package| *sums.entry(package).or_default() += work);
        };
        let own_file = profile.function.position.map(|at| at.file.0);
        let runs = counts.iter().flat_map(|counts| &counts.blocks).map(|&runs| u128::from(runs));
        for (at, runs) in runs.enumerate().filter(|&(_, runs)| runs > 0) {
            let is_traced = profile.loops.innermost[at]
                .is_some_and(|id| profile.loops.list[id].traced_to.is_some());
            match &profile.machine {
                Some(code) => code.blocks[at].instructions.iter().for_each(|instruction| {
                    add(
                        &mut code
                            .levels(instruction)
                            .filter_map(|(_, at)| Some(at?.0))
                            .chain(own_file),
                        runs,
                    )
                }),
                None if is_traced => {}
                None => add(
                    &mut own_file.into_iter(),
                    runs * u128::from(profile.function.blocks[at].instructions),
                ),
            }
        }
    }
    let mut sums = Vec::from_iter(sums.into_iter().filter(|&(_, work)| work > 0));
    sums.sort_by_key(|&(_, work)| std::cmp::Reverse(work));
    sums
}

pub(crate) fn entries(copies: &Copies) -> Option<u64> {
    let counts = copies.variants.iter().flat_map(|variant| &variant.counts);
    counts.map(|counts| counts.blocks[0]).reduce(u64::saturating_add)
}

pub fn function_rows_by(program: &Program, policy: Policy, shares: HintShares) -> Vec<FunctionRow> {
    let functions = copies::find(program);
    let total = copies::total_work(&functions);
    let thresholds = Thresholds::of_functions(program, &functions, policy);
    let all_entries: u128 = functions.iter().filter_map(entries).map(u128::from).sum();
    let name: Arc<str> = program.name.as_str().into();
    let row = |copies: &Copies| {
        let site = copies.site(&name);
        let counts = || copies.variants.iter().flat_map(|variant| &variant.counts);
        let entries = entries(copies);
        // Variants cannot be summed block by block, but the hottest block is the entry or a header.
        let loops = loops::of_function(copies, &site, total);
        let headers = loops.iter().flat_map(|row| &row.counts).map(|counts| counts.header_count);
        let blocks = counts().flat_map(|counts| &counts.blocks).copied();
        let max_count = blocks.chain(headers).chain(entries).max();
        let work = copies.work();
        FunctionRow {
            mix: copies
                .variants
                .iter()
                .flat_map(Variant::block_mixes)
                .reduce(|sum, more| sum + more),
            site,
            entries,
            max_count,
            hotness: max_count.zip(thresholds).map(|(count, it)| it.judge(count)),
            entry_share: entries.map(|count| count as f64 / all_entries.max(1) as f64),
            hint: entries.map(|count| shares.judge(count, all_entries)),
            loops: loops.len(),
            work,
            share: work.share(total),
            quality: copies.variants.iter().map(Variant::quality).max().unwrap_or_default(),
        }
    };
    functions.par_iter().map(row).collect()
}
