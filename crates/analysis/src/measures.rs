//! Quantities that are counted where there is a profile, and estimated where there is none.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::Add;

use llheat_model::Frequency;

/// How often one thing happens for each time that another does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rate {
    /// Kept as two counts, so that it can be printed to any precision. The second is not 0.
    Ratio(u64, u64),
    Solved(Frequency),
}

impl Rate {
    pub fn ratio(over: u64, under: u64) -> Option<Self> {
        (under > 0).then_some(Self::Ratio(over, under))
    }

    pub fn is_unbounded(self) -> bool {
        self == Self::Solved(Frequency::Unbounded)
    }

    /// Infinite or 0 outside the range of an `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Ratio(over, under) => over as f64 / under as f64,
            Self::Solved(frequency) => frequency.finite().map_or(f64::INFINITY, |it| it.to_f64()),
        }
    }

    /// Orders rates of any size.
    pub fn log10(self) -> f64 {
        match self {
            Self::Solved(Frequency::Finite(magnitude)) => magnitude.log10(),
            _ => self.to_f64().log10(),
        }
    }
}

/// IR instructions run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IrInstructions {
    Counted(u128),
    /// For one entry of the function. It only serves to rank rows.
    Estimated(f64),
}

impl IrInstructions {
    pub const NONE: Self = Self::Counted(0);

    pub fn counted(self) -> Option<u128> {
        if let Self::Counted(work) = self { Some(work) } else { None }
    }

    pub fn share(self, total: u128) -> Option<f64> {
        self.counted().map(|work| if total == 0 { 0.0 } else { work as f64 / total as f64 })
    }

    /// What ran ranks above what is estimated, and that above what never ran.
    pub fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Counted(ours), Self::Counted(theirs)) => ours.cmp(&theirs),
            (Self::Estimated(ours), Self::Estimated(theirs)) => ours.total_cmp(&theirs),
            (Self::Counted(0), Self::Estimated(_)) => Ordering::Less,
            (Self::Counted(_), Self::Estimated(_)) => Ordering::Greater,
            (Self::Estimated(_), Self::Counted(_)) => other.compare(self).reverse(),
        }
    }
}

impl Add for IrInstructions {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Counted(ours), Self::Counted(theirs)) => Self::Counted(ours + theirs),
            (Self::Estimated(ours), Self::Estimated(theirs)) => Self::Estimated(ours + theirs),
            (Self::Estimated(work), Self::Counted(_))
            | (Self::Counted(_), Self::Estimated(work)) => Self::Estimated(work),
        }
    }
}

impl Sum for IrInstructions {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::NONE, Add::add)
    }
}
