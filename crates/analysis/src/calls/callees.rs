//! One row for each function that is called by name: where a hint for all its calls would err.

use llheat_model::{Program, Quality};

use super::CallRow;
use crate::thresholds::Policy;
use crate::{FunctionRow, Hint, HintShares, Hotness, function_rows_by};

#[derive(Clone, Debug)]
pub struct CalleeRow {
    pub function: FunctionRow,
    /// The commonest first.
    pub calls: Vec<CallRow>,
}

/// `calls` are those of `program`.
pub fn callee_rows(
    program: &Program,
    calls: Vec<CallRow>,
    policy: Policy,
    shares: HintShares,
) -> Vec<CalleeRow> {
    let functions = function_rows_by(program, policy, shares).into_iter();
    let mut rows: Vec<_> =
        functions.map(|function| CalleeRow { function, calls: Vec::new() }).collect();
    for call in calls {
        if let Some(id) = call.callee_id {
            rows[id].calls.push(call);
        }
    }
    rows.retain(|row| !row.calls.is_empty());
    rows.iter_mut().for_each(|row| row.calls.sort_by_key(|call| std::cmp::Reverse(call.count)));
    rows
}

impl CalleeRow {
    pub fn sites(&self, hotness: Hotness) -> usize {
        self.calls.iter().filter(|call| call.hotness == Some(hotness)).count()
    }

    /// The sum of the counts of its call sites.
    pub fn count(&self) -> Option<u64> {
        self.calls.iter().filter_map(|call| call.count).reduce(u64::saturating_add)
    }

    /// The cold sites of a callee with `inlinehint`, and the hot ones of any other.
    pub fn misjudged(&self) -> impl Iterator<Item = &CallRow> {
        let wrong = self
            .function
            .hint
            .map(|hint| if hint == Hint::Inline { Hotness::Cold } else { Hotness::Hot });
        self.calls.iter().filter(move |call| wrong.is_some() && call.hotness == wrong)
    }

    pub fn quality(&self) -> Quality {
        self.calls.iter().map(|call| call.quality).fold(self.function.quality, Quality::max)
    }
}
