//! The counts at which a program's code is hot and cold, by LLVM's rule.

/// In millionths of the sum of all counts.
const HOT_CUTOFF: u128 = 990_000;
const COLD_CUTOFF: u128 = 999_999;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hotness {
    Hot,
    Warm,
    Cold,
}

impl Hotness {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hot => "hot",
            Self::Warm => "warm",
            Self::Cold => "cold",
        }
    }
}

pub struct Thresholds {
    hot: u64,
    cold: u64,
}

impl Thresholds {
    /// Takes counts from the largest down, until they reach each cut-off's share of the total.
    pub fn new(mut counts: Vec<u64>) -> Self {
        counts.retain(|&count| count > 0);
        counts.sort_unstable_by(|a, b| b.cmp(a));
        let total: u128 = counts.iter().map(|&count| u128::from(count)).sum();
        let last_taken = |cutoff: u128| {
            let mut taken = 0;
            counts.iter().copied().find(|&count| {
                taken += u128::from(count);
                taken >= total * cutoff / 1_000_000
            })
        };
        Self {
            hot: last_taken(HOT_CUTOFF).unwrap_or(1),
            cold: last_taken(COLD_CUTOFF).unwrap_or(0),
        }
    }

    /// Hot wins where both apply.
    pub fn judge(&self, count: u64) -> Hotness {
        match count {
            _ if count >= self.hot => Hotness::Hot,
            _ if count <= self.cold => Hotness::Cold,
            _ => Hotness::Warm,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_cut_offs() {
        let thresholds = Thresholds::new(vec![1, 9_000_000, 0, 990_000, 9_000, 990, 9]);
        assert_eq!((thresholds.hot, thresholds.cold), (990_000, 990));
        let judged = [990_000, 9_000, 990].map(|count| thresholds.judge(count));
        assert_eq!(judged, [Hotness::Hot, Hotness::Warm, Hotness::Cold]);
    }
}
