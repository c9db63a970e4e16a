//! The counts at which a program's code is hot and cold, by LLVM's rule.

use llheat_ir::ProfileKind;
use llheat_model::{Program, Summary};
use llheat_profile::{COLD_CUTOFF, HOT_CUTOFF, Ranking, rank};

use crate::copies::{self, Copies};

llheat_model::named! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Hotness {
        Hot = "hot",
        Warm = "warm",
        Cold = "cold",
    }
}

/// How thresholds are chosen.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// In millionths of the sum of all counts.
    pub hot_cutoff: u32,
    pub cold_cutoff: u32,
    /// Of the largest count. It takes the place of `hot_cutoff`.
    pub hot_fraction: Option<f64>,
}

impl Default for Policy {
    fn default() -> Self {
        Self { hot_cutoff: HOT_CUTOFF, cold_cutoff: COLD_CUTOFF, hot_fraction: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    pub hot: u64,
    pub cold: u64,
    pub max_count: u64,
    /// That of the summary which they were taken from, if they were.
    pub summary: Option<ProfileKind>,
    /// As it was applied: a summary has only some cut-offs, and gives the next one up.
    pub policy: Policy,
}

impl Thresholds {
    /// `None` without a profile.
    pub fn of(program: &Program, policy: Policy) -> Option<Self> {
        Self::of_functions(program, &copies::find(program), policy)
    }

    pub(crate) fn of_functions(
        program: &Program,
        functions: &[Copies],
        policy: Policy,
    ) -> Option<Self> {
        let variants = functions.iter().flat_map(|copies| &copies.variants);
        let mut counted = variants.flat_map(|variant| &variant.counts).peekable();
        let summary = summaries(program).max_by_key(|summary| summary.total_count);
        let Some(found) = summary.and_then(|summary| Self::from_summary(summary, policy)) else {
            counted.peek()?;
            let counts = counted.flat_map(|counts| &counts.blocks).filter(|&&count| count > 0);
            let found = Self::of_counts(counts.copied().collect(), policy);
            // A share that rounds down to nothing takes no count, which must not make all hot.
            let or_max = |threshold| if threshold == 0 { found.max_count } else { threshold };
            let hot = if policy.hot_fraction.is_some() { found.hot } else { or_max(found.hot) };
            return Some(Self { hot: hot.max(1), cold: or_max(found.cold), ..found });
        };
        Some(Self { hot: found.with_hot_fraction().hot.max(1), ..found })
    }

    /// What LLVM's rule gives for these counts. A threshold that takes no count is 0.
    pub fn of_counts(counts: Vec<u64>, policy: Policy) -> Self {
        let Ranking { max_count, cutoffs, .. } =
            rank(counts, [policy.hot_cutoff, policy.cold_cutoff]);
        let [hot, cold] = cutoffs.map(|cutoff| cutoff.min_count);
        Self { hot, cold, max_count, summary: None, policy }.with_hot_fraction()
    }

    fn with_hot_fraction(self) -> Self {
        let part = |fraction| least_part(fraction, self.max_count.into()).try_into();
        let hot = self.policy.hot_fraction.map(|fraction| part(fraction).unwrap_or(u64::MAX));
        Self { hot: hot.unwrap_or(self.hot), ..self }
    }

    fn from_summary(summary: &Summary, policy: Policy) -> Option<Self> {
        let at = |wanted| summary.cutoffs.iter().find(|cutoff| cutoff.share >= wanted);
        let (hot, cold) = (at(policy.hot_cutoff)?, at(policy.cold_cutoff)?);
        Some(Self {
            hot: hot.min_count,
            cold: cold.min_count,
            max_count: summary.max_count?,
            summary: Some(summary.kind),
            policy: Policy { hot_cutoff: hot.share, cold_cutoff: cold.share, ..policy },
        })
    }

    /// Hot wins where both apply, but what never ran is not hot.
    pub fn judge(&self, count: u64) -> Hotness {
        match count {
            _ if count >= self.hot.max(1) => Hotness::Hot,
            _ if count <= self.cold => Hotness::Cold,
            _ => Hotness::Warm,
        }
    }
}

fn summaries(program: &Program) -> impl Iterator<Item = &Summary> {
    program.units.iter().flat_map(|unit| &unit.summary)
}

/// Whether its modules were compiled with different profiles. The largest one then decides.
pub fn has_several_summaries(program: &Program) -> bool {
    summaries(program).zip(summaries(program).skip(1)).any(|(one, next)| one != next)
}

/// `fraction` of `whole`, rounded up. In integers, since 0.07 × 100 is above 7 in floating point.
pub fn least_part(fraction: f64, whole: u128) -> u128 {
    const STEPS: u128 = 1_000_000_000_000;
    whole.saturating_mul((fraction * STEPS as f64).round() as u128).div_ceil(STEPS)
}

#[cfg(test)]
mod tests {
    use llheat_model::{CompileUnit, Counts, FunctionProfile};

    use super::*;

    #[test]
    fn follows_the_cut_offs() {
        let counts = [1, 9_000_000, 0, 990_000, 9_000, 990, 9];
        let thresholds = Thresholds::of_counts(counts.into(), Policy::default());
        assert_eq!((thresholds.hot, thresholds.cold), (990_000, 990));
        let judged = [990_000, 9_000, 990].map(|count| thresholds.judge(count));
        assert_eq!(judged, [Hotness::Hot, Hotness::Warm, Hotness::Cold]);
    }

    #[test]
    fn the_least_cut_off_takes_the_largest_count() {
        let counts = Some(Counts { blocks: vec![3, 9], ..Counts::default() });
        let functions = vec![FunctionProfile { counts, ..FunctionProfile::default() }];
        let units = vec![CompileUnit { functions, ..CompileUnit::default() }];
        let policy = Policy { hot_cutoff: 0, ..Policy::default() };
        let thresholds = Thresholds::of(&Program { units, ..Program::default() }, policy);
        assert_eq!(thresholds.unwrap().hot, 9);
    }

    #[test]
    fn a_fraction_is_not_rounded_past_a_count() {
        assert_eq!([100, 101].map(|whole| least_part(0.07, whole)), [7, 8]);
        assert_eq!(least_part(1.0, u64::MAX.into()), u64::MAX.into());
    }
}
