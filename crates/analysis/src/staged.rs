//! Loops as a pass meets them, and how good LLVM's beliefs about their trips are.

use std::sync::Arc;

use llheat_model::CompileUnit;
use llheat_model::names::demangle;
use llheat_model::stage::{Grounds, StagedLoop};

use crate::LoopRow;

/// A belief within this factor of the true mean is good.
const TOLERANCE: f64 = 2.0;

#[derive(Clone, Debug)]
pub struct Staged {
    /// Innermost first.
    pub inlined: Vec<InlinedFrom>,
    pub belief: Option<(f64, Grounds)>,
}

/// A function that was inlined, and where it was called.
#[derive(Clone, Debug)]
pub struct InlinedFrom {
    pub function: String,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl Staged {
    pub(crate) fn new(staged: &StagedLoop, unit: &CompileUnit) -> Self {
        let inlined = staged.inlined.iter().map(|(symbol, call)| InlinedFrom {
            function: demangle(symbol),
            file: call.map(|(file, _)| unit.files[file as usize].path.clone()),
            line: call.map(|(_, line)| line),
        });
        Self { inlined: inlined.collect(), belief: staged.belief }
    }
}

/// Shares of the work in the loops of which LLVM believes something.
pub struct Grade {
    /// `None` for the suite, in which each program weighs the same.
    pub program: Option<Arc<str>>,
    /// `None` for all loops together.
    pub grounds: Option<Grounds>,
    /// Where LLVM is within a factor of two, too high, and too low.
    pub shares: [f64; 3],
}

pub fn grades(rows: &[&LoopRow], programs: &[&str]) -> Vec<Grade> {
    const KINDS: [Option<Grounds>; 4] =
        [None, Some(Grounds::Constant), Some(Grounds::Profile), Some(Grounds::Guess)];
    let mut sums: rustc_hash::FxHashMap<&str, [[f64; 3]; KINDS.len()]> = Default::default();
    for row in rows {
        let believed = row.staged.as_ref().and_then(|staged| staged.belief);
        let (Some((trip, grounds)), Some(mean), Some(work)) =
            (believed, row.mean_trip(), row.work.counted())
        else {
            continue;
        };
        let ratio = trip / mean.to_f64();
        let verdict = usize::from(ratio > TOLERANCE) + 2 * usize::from(ratio < 1.0 / TOLERANCE);
        let own = sums.entry(&row.id.site.program).or_default().iter_mut().zip(KINDS);
        own.filter(|(_, kind)| kind.is_none_or(|it| it == grounds))
            .for_each(|(sum, _)| sum[verdict] += work as f64);
    }
    let (mut grades, mut suite) = (Vec::new(), [[0.0; 3]; KINDS.len()]);
    for (name, own) in programs.iter().filter_map(|&name| Some((name, sums.get(name)?))) {
        let shares = own.map(|parts| parts.map(|part| part / own[0].iter().sum::<f64>()));
        suite
            .as_flattened_mut()
            .iter_mut()
            .zip(shares.as_flattened())
            .for_each(|(sum, share)| *sum += share / sums.len() as f64);
        grades.push(Grade { program: Some(name.into()), grounds: None, shares: shares[0] });
    }
    grades.extend(KINDS.into_iter().zip(suite).map(|(grounds, shares)| Grade {
        program: None,
        grounds,
        shares,
    }));
    grades
}
