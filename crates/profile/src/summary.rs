//! LLVM's summary of a profile, and its rule for which counts are hot and cold.

/// Cut-offs are in millionths of the sum of all counts.
pub const HOT_CUTOFF: u32 = 990_000;
pub const COLD_CUTOFF: u32 = 999_999;
const WHOLE: u128 = 1_000_000;

/// Those that LLVM stores and shows.
pub const CUTOFFS: [u32; 16] = [
    10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000,
    950_000, 990_000, 999_000, 999_900, 999_990, 999_999,
];

/// The largest counts that together reach a share of the total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cutoff {
    pub cutoff: u32,
    /// The smallest of them; 0 if none is needed.
    pub min_count: u64,
    /// How many they are.
    pub counts: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub functions: u64,
    /// How many counters, or lines with samples, there are.
    pub counts: u64,
    pub total: u128,
    pub max_count: u64,
    /// The largest first counter, or the most head samples.
    pub max_function_count: u64,
    /// The largest counter that is not a first one. A sample profile has none.
    pub max_internal_count: Option<u64>,
    pub cutoffs: [Cutoff; CUTOFFS.len()],
}

/// What LLVM's rule finds in a set of counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ranking<const N: usize> {
    pub total: u128,
    pub max_count: u64,
    /// In the order in which they were asked for.
    pub cutoffs: [Cutoff; N],
}

/// Takes counts from the largest down, equal ones together, until they reach each of `cutoffs`,
/// which may come in any order.
pub fn rank<const N: usize>(mut counts: Vec<u64>, cutoffs: [u32; N]) -> Ranking<N> {
    counts.retain(|&count| count > 0);
    counts.sort_unstable_by(|a, b| b.cmp(a));
    let total: u128 = counts.iter().map(|&count| u128::from(count)).sum();
    let mut cutoffs = cutoffs.map(|cutoff| Cutoff { cutoff, min_count: 0, counts: 0 });
    let mut rising = cutoffs.each_mut();
    rising.sort_unstable_by_key(|it| it.cutoff);

    let mut runs = counts.chunk_by(|a, b| a == b);
    let (mut sum, mut min_count, mut taken) = (0, 0, 0);
    for found in rising {
        while sum < total * u128::from(found.cutoff) / WHOLE {
            let Some(run) = runs.next() else { break };
            min_count = run[0];
            taken += run.len() as u64;
            sum += u128::from(min_count) * run.len() as u128;
        }
        (found.min_count, found.counts) = (min_count, taken);
    }
    Ranking { total, max_count: counts.first().copied().unwrap_or(0), cutoffs }
}

impl Summary {
    /// What concerns functions is left at 0.
    pub(crate) fn of(counts: Vec<u64>) -> Self {
        let all = counts.len() as u64;
        let Ranking { total, max_count, cutoffs } = rank(counts, CUTOFFS);
        Self { counts: all, total, max_count, cutoffs, ..Self::default() }
    }

    /// As much of the total as a file has room for.
    pub(crate) fn stored_total(&self) -> u64 {
        u64::try_from(self.total).unwrap_or(u64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_cut_offs() {
        let counts = vec![1, 9_000_000, 0, 990_000, 9_000, 990, 9];
        let ranking = rank(counts, [HOT_CUTOFF, COLD_CUTOFF]);
        assert_eq!(ranking.cutoffs.map(|it| it.min_count), [990_000, 990]);
    }

    #[test]
    fn cut_offs_may_come_in_any_order() {
        let ranking = rank(vec![10, 60, 30], [950_000, 0, 600_000, 610_000]);
        assert_eq!(ranking.cutoffs.map(|it| it.min_count), [10, 0, 60, 30]);
    }

    #[test]
    fn equal_counts_go_together() {
        let half = Summary::of(vec![40, 20, 20, 20]).cutoffs[5];
        assert_eq!(half, Cutoff { cutoff: 500_000, min_count: 20, counts: 4 });
    }

    #[test]
    fn the_total_may_pass_64_bits() {
        let summary = Summary::of(vec![u64::MAX, u64::MAX, 7]);
        assert_eq!(summary.total, 2 * u128::from(u64::MAX) + 7);
        assert_eq!(summary.cutoffs.map(|it| it.min_count), [u64::MAX; CUTOFFS.len()]);
    }
}
