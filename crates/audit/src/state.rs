//! A module after one step of the optimiser: what LLVM expects of its functions, and what they did.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use llheat_driver::Error;
use llheat_driver::pipeline::{Analyses, Opt, analyses};
use llheat_ir::{Detail, Function, Linkage, SourceFile};
use llheat_model::Counts;

use crate::hot::Subject;
use crate::steps::Step;

#[derive(Default)]
pub struct State {
    pub file: PathBuf,
    /// What led to it. `None` for one that no candidate did.
    pub step: Option<Step>,
    pub number: u32,
    pub files: Vec<SourceFile>,
    /// Those that are watched, and have a profile.
    pub functions: BTreeMap<String, Believed>,
}

pub struct Believed {
    pub function: Function,
    pub analyses: Analyses,
}

/// A state that has been run.
pub struct Measured {
    pub state: Arc<State>,
    pub counts: BTreeMap<String, Counts>,
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub wrong: f64,
    pub actual: f64,
}

impl Totals {
    pub fn add(self, other: Self) -> Self {
        Self { wrong: self.wrong + other.wrong, actual: self.actual + other.actual }
    }

    pub fn error(self) -> f64 {
        self.wrong / self.actual.max(1.0)
    }
}

impl State {
    /// Until the subject watches some functions, it has them all.
    pub fn read(
        subject: &Subject,
        number: u32,
        step: Option<Step>,
        scratch: &Path,
    ) -> Result<Self, Error> {
        let file = scratch.join(format!(
            "{}-{number}-{}.ll",
            subject.module.key,
            u8::from(step.is_some())
        ));
        subject.module.write_after(number, &file)?;
        let mut state = Self::of_file(&subject.opt, file)?;
        state
            .functions
            .retain(|symbol, _| subject.noise.is_empty() || subject.noise.contains_key(symbol));
        Ok(Self { step, number, ..state })
    }

    pub fn of_file(opt: &Opt, file: PathBuf) -> Result<Self, Error> {
        let mut analyses =
            analyses(&opt.run("function(print<block-freq>,print<branch-prob>)", &file, None)?);
        let module =
            llheat_ir::text::read(&fs::read(&file).map_err(Error::io(&file))?, Detail::Blocks);
        let module = module.map_err(|error| Error::Tool {
            what: "cannot read the optimiser's IR".into(),
            why: error.to_string(),
        })?;
        let functions = module.functions.into_iter().filter_map(|function| {
            let analyses = analyses
                .remove(&*function.symbol)
                .filter(|it| it.counts.len() == function.blocks.len())?;
            // It is only there to be inlined, and its calls run another module's code.
            (function.linkage != Linkage::AvailableExternally)
                .then(|| (function.symbol.to_string(), Believed { function, analyses }))
        });
        Ok(Self { file, files: module.files, functions: functions.collect(), ..Self::default() })
    }
}

impl Believed {
    /// The weights of each branch that LLVM expects to run `floor` times or more, with that count
    /// roughly. A step that leaves this as it is has only split or joined blocks.
    pub fn branches(&self, floor: f64) -> Vec<(Vec<u64>, u32)> {
        let blocks = self.function.blocks.iter().zip(&self.analyses.counts);
        let hot = blocks.filter(|&(block, &count)| {
            block.terminator.successors.len() > 1 && count as f64 >= floor
        });
        let mut branches = Vec::from_iter(hot.map(|(block, &count)| {
            let mut weights =
                block.terminator.weights.as_ref().map_or(Vec::new(), |it| it.values.to_vec());
            weights.sort_unstable();
            (weights, ((count as f64).ln_1p() * 16.0) as u32)
        }));
        branches.sort();
        branches
    }
}

impl Measured {
    /// For each block, what LLVM expects and what it did.
    pub fn blocks(&self, symbol: &str) -> Vec<(u64, u64)> {
        let Some((own, counts)) = self.state.functions.get(symbol).zip(self.counts.get(symbol))
        else {
            return Vec::new();
        };
        // Each module's copy of an inline function has the profile of them all.
        let is_shared = matches!(own.function.linkage, Linkage::Inline | Linkage::Interposable);
        let scale = if is_shared {
            counts.blocks[0] as f64 / own.analyses.counts[0].max(1) as f64
        } else {
            1.0
        };
        own.analyses
            .counts
            .iter()
            .map(|&count| (count as f64 * scale).round() as u64)
            .zip(counts.blocks.iter().copied())
            .collect()
    }

    pub fn totals<'a>(&self, symbols: impl IntoIterator<Item = &'a str>) -> Totals {
        let blocks = symbols.into_iter().flat_map(|symbol| self.blocks(symbol));
        blocks
            .map(|(expected, actual)| Totals {
                wrong: expected.abs_diff(actual) as f64,
                actual: actual as f64,
            })
            .fold(Totals::default(), Totals::add)
    }

    /// By what fraction a function's counts differ from those in another run of the same state.
    pub fn distance(&self, other: &Self, symbol: &str) -> f64 {
        let pairs = self.blocks(symbol).into_iter().zip(other.blocks(symbol));
        let totals = pairs.map(|((_, ours), (_, theirs))| Totals {
            wrong: ours.abs_diff(theirs) as f64,
            actual: ours.max(theirs) as f64,
        });
        totals.fold(Totals::default(), Totals::add).error()
    }
}
