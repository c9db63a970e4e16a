//! One run's costs, whatever they are costs of.

use std::ops::{Add, Sub};

use llheat_model::Quality;

/// Counts stay integers, as a double would round them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cost {
    Whole(i128),
    Real(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    /// What is counted, in the plural.
    Count(&'static str),
}

impl Unit {
    pub fn name(self) -> &'static str {
        if let Self::Count(name) = self { name } else { "seconds" }
    }
}

#[derive(Clone, Debug)]
pub struct Run {
    pub items: Vec<Item>,
    pub total: Cost,
    pub unit: Unit,
    pub precision: Precision,
}

/// What one run alone says of its own error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    Counted,
    /// With the cost that one sample stands for.
    Sampled(f64),
    /// With the step of the timer.
    Timed(f64),
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Item {
    /// For people.
    pub name: String,
    pub program: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// `None` if it is there, but its cost is not known.
    pub cost: Option<Cost>,
    pub quality: Quality,
    /// Whether it is from outside a Rust workspace, which tables leave out unless asked for it.
    pub is_foreign: bool,
    /// `None` unless the rows are both loops and functions.
    pub is_loop: Option<bool>,
    /// Its place among the parts of a comparison of machine code.
    pub(crate) source: usize,
    /// Only items of one key and one program can be the same.
    pub(crate) key: String,
    /// Where one key has several items, as a function has loops.
    pub(crate) likeness: Likeness,
}

/// What tends to stay as it is when the code around it is edited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Likeness {
    /// A hash of its own code.
    pub code: u64,
    /// Of what sort it is, such as a `for` at depth 2.
    pub sort: u64,
    /// Lines below the function's first.
    pub offset: Option<i64>,
    pub column: Option<u32>,
}

impl Item {
    pub(crate) fn named(name: &str, cost: Option<Cost>) -> Self {
        Self { name: name.into(), key: name.into(), cost, ..Self::default() }
    }
}

impl Cost {
    pub const ZERO: Self = Self::Whole(0);

    pub(crate) fn of_count(count: impl Into<u128>) -> Self {
        Self::Whole(count.into().try_into().unwrap_or(i128::MAX))
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Whole(count) => count as f64,
            Self::Real(value) => value,
        }
    }

    pub(crate) fn mean(costs: &[Self]) -> Self {
        let runs = costs.len().max(1);
        match costs.iter().copied().fold(Self::ZERO, Self::add) {
            Self::Whole(sum) if sum % runs as i128 == 0 => Self::Whole(sum / runs as i128),
            sum => Self::Real(sum.to_f64() / runs as f64),
        }
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => Self::Whole(a.saturating_add(b)),
            _ => Self::Real(self.to_f64() + other.to_f64()),
        }
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => Self::Whole(a.saturating_sub(b)),
            _ => Self::Real(self.to_f64() - other.to_f64()),
        }
    }
}

/// Sums the items of one key in one file, such as the instances of a generic Rust function.
pub(crate) fn sum_namesakes(mut items: Vec<Item>) -> Vec<Item> {
    fn place(item: &Item) -> impl Ord + '_ {
        (&item.program, &item.key, &item.file, item.line, item.likeness.column)
    }
    items.sort_by(|a, b| place(a).cmp(&place(b)));
    items.dedup_by(|item, sum| {
        let is_same = place(item) == place(sum);
        if is_same {
            sum.cost = sum.cost.zip(item.cost).map(|(sum, more)| sum + more);
            sum.quality = sum.quality.max(item.quality);
        }
        is_same
    });
    items
}
