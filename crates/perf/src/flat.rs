//! Each function's shares, wherever it was called from.

use std::cmp::Reverse;

use crate::{FunctionId, Profile, Weight};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlatRow {
    pub function: FunctionId,
    /// Of the samples that it was running in.
    pub own: Option<Weight>,
    /// Of the samples that have it on their stack, however often.
    pub total: Option<Weight>,
    /// The total is the largest of several that may overlap.
    pub is_lower_bound: bool,
}

impl Profile {
    /// The largest self time first.
    pub fn flat(&self) -> Vec<FlatRow> {
        let mut rows = if self.listed.is_empty() { self.summed() } else { self.listed.clone() };
        let period = |weight: Option<Weight>| weight.map(|it| it.period);
        rows.sort_by_key(|row| {
            (Reverse((period(row.own), period(row.total))), &self.functions[row.function].name)
        });
        rows
    }

    fn summed(&self) -> Vec<FlatRow> {
        #[derive(Clone, Default)]
        struct Sums {
            own: Weight,
            total: Weight,
            last_stack: usize,
        }
        let mut sums = vec![Sums::default(); self.functions.values().len()];
        let mut stack = 0;
        self.for_each(|frames, weight| {
            stack += 1;
            for frame in frames.iter() {
                let sums = &mut sums[frame.index()];
                if std::mem::replace(&mut sums.last_stack, stack) != stack {
                    sums.total += weight;
                }
            }
            frames.last().into_iter().for_each(|leaf| sums[leaf.index()].own += weight);
        });
        let functions = self.functions.iter().zip(sums);
        let seen = functions.filter(|((_, it), sums)| it.is_real() && sums.last_stack > 0);
        let row = |((function, _), sums): (_, Sums)| FlatRow {
            function,
            own: (!self.is_pruned).then_some(sums.own),
            total: Some(sums.total),
            is_lower_bound: self.is_pruned,
        };
        seen.map(row).collect()
    }
}

/// Makes one row of those of one function. Self times add up, but one may have called the other.
pub(crate) fn merge(rows: impl IntoIterator<Item = FlatRow>) -> Vec<FlatRow> {
    let mut rows: Vec<FlatRow> = rows.into_iter().collect();
    rows.sort_by_key(|row| row.function.index());
    rows.dedup_by(|row, kept| {
        let is_same = row.function == kept.function;
        if is_same {
            match (&mut kept.own, row.own) {
                (Some(sum), Some(own)) => *sum += own,
                (sum, _) => *sum = None,
            }
            let bounds = [kept.total, row.total, kept.total.and(kept.own)];
            kept.total = bounds.into_iter().flatten().max_by_key(|it| it.period);
            kept.is_lower_bound = true;
        }
        is_same
    });
    rows
}
