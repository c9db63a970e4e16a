//! Chooses what to compare for the kind of input, and compares it.

use std::collections::HashSet;

use clap::ValueEnum;
use llheat_diff::samples::Time;
use llheat_diff::timings::Clock;
use llheat_diff::{Comparison, Run, counts, samples};
use llheat_timing::View;

use super::filters::Filters;
use super::load::Loader;
use super::{By, Measure, Sides};
use crate::arguments::Selection;
use crate::failure::Failure;
use crate::inputs::Reader;
use crate::inputs::kinds::Kind;
use crate::tree::open::Choice;

/// The default is each kind's usual view, of everything.
#[derive(Default)]
pub struct Question {
    pub by: Option<By>,
    pub measure: Option<Measure>,
    pub suite: bool,
    pub selection: Selection,
    pub choice: Choice,
}

pub struct Compared {
    pub comparison: Comparison,
    pub rows_are: &'static str,
    pub measure: &'static str,
    /// They have not been printed.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy)]
enum Way {
    Counts(counts::View),
    Timings(View, Clock),
    Samples(Time),
    SampledPasses,
}

/// Each kind's default comes first.
const WAYS: &[(By, Measure, Way)] = &[
    (By::Loop, Measure::Work, Way::Counts(counts::View::LoopWork)),
    (By::Loop, Measure::Iterations, Way::Counts(counts::View::LoopIterations)),
    (By::Loop, Measure::Entries, Way::Counts(counts::View::LoopEntries)),
    (By::Function, Measure::Work, Way::Counts(counts::View::FunctionWork)),
    (By::Function, Measure::Entries, Way::Counts(counts::View::FunctionEntries)),
    (By::Call, Measure::Count, Way::Counts(counts::View::Calls)),
    (By::Pass, Measure::Wall, Way::Timings(View::Pass, Clock::Wall)),
    (By::Pass, Measure::Cpu, Way::Timings(View::Pass, Clock::Processor)),
    (By::File, Measure::Wall, Way::Timings(View::File, Clock::Wall)),
    (By::Function, Measure::Wall, Way::Timings(View::Function, Clock::Wall)),
    (By::Header, Measure::Wall, Way::Timings(View::Header, Clock::Wall)),
    (By::Template, Measure::Wall, Way::Timings(View::Template, Clock::Wall)),
    (By::Function, Measure::Own, Way::Samples(Time::Own)),
    (By::Function, Measure::Total, Way::Samples(Time::WithCallees)),
    (By::Pass, Measure::Own, Way::SampledPasses),
];

impl Way {
    fn takes(self, kind: Kind) -> bool {
        match self {
            Self::Counts(_) => kind.has_counts(),
            Self::Timings(..) => kind.may_have_timings(),
            Self::Samples(_) | Self::SampledPasses => kind == Kind::Perf,
        }
    }
}

impl By {
    fn plural(self) -> &'static str {
        match self {
            Self::Loop => "loops",
            Self::Function => "functions",
            Self::Call => "calls",
            Self::Pass => "passes",
            Self::File => "files",
            Self::Header => "headers",
            Self::Template => "templates",
        }
    }
}

impl Measure {
    fn name(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::Iterations => "iterations",
            Self::Entries => "entries",
            Self::Count => "count",
            Self::Wall => "wall time",
            Self::Cpu => "user and system time",
            Self::Own => "self cost",
            Self::Total => "cost with callees",
        }
    }
}

fn word(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|it| it.get_name().into()).unwrap_or_default()
}

fn choose(kinds: &[Kind], question: &Question) -> Result<(By, Measure, Way), Failure> {
    let ways =
        || kinds.iter().flat_map(|&kind| WAYS.iter().copied().filter(move |it| it.2.takes(kind)));
    let is_asked = |&(by, measure, _): &_| {
        question.by.is_none_or(|it| it == by) && question.measure.is_none_or(|it| it == measure)
    };
    ways().find(is_asked).ok_or_else(|| {
        let offered: Vec<String> =
            ways().map(|(by, measure, _)| format!("{} {}", word(by), word(measure))).collect();
        match kinds.first() {
            Some(kind) if !offered.is_empty() => Failure::usage(
                format!("an input that is {} cannot be compared so", kind.name()),
                format!("--by and --measure may be: {}", offered.join(", ")),
            ),
            _ => Failure::new(
                "LLVM profiles have no loops or costs of their own",
                "make a recording of each with `llheat import`",
            ),
        }
    })
}

/// An input that is partly unreadable is reported to `reader`, and the rest is compared.
pub fn compare(
    sides: &Sides,
    question: &Question,
    reader: &mut Reader,
) -> Result<Compared, Failure> {
    let (by, measure, way) = choose(&sides.common_kinds()?, question)?;
    let filters = &Filters::new(&question.selection);
    let mut loader = Loader { sides, question, filters, reader, warnings: Vec::new() };
    let of_runs = |[old, new]: [Vec<Run>; 2]| Comparison::new(&old, &new);
    let comparison = match way {
        Way::Counts(view) => of_runs(loader.counts(view)?),
        Way::Timings(view, clock) => of_runs(loader.timings(view, clock)?),
        Way::Samples(time) => {
            let [old, new] = loader.profiles(false)?;
            // A report that was pruned has no self times.
            let is_pruned = old.iter().chain(&new).any(|it| it.is_pruned && it.listed.is_empty());
            if is_pruned && time == Time::Own {
                return Err(Failure::new(
                    "a pruned `perf report` has no self times",
                    "add --measure total",
                ));
            }
            samples::compare(&old, &new, time)
        }
        Way::SampledPasses => of_runs(
            loader.profiles(true)?.map(|side| side.iter().map(samples::of_passes).collect()),
        ),
    };
    let (rows_are, measure) = (by.plural(), measure.name());
    // Runs may share a path, and each filter reads a run once more.
    let (mut warnings, mut seen) = (loader.warnings, HashSet::new());
    warnings.retain(|warning| seen.insert(warning.clone()));
    let misses = filters.misses(rows_are);
    // A gate on a misspelt name would pass for ever.
    if filters.narrows() && comparison.rows.is_empty() {
        let message = match misses.is_empty() {
            true => format!("the filters leave no {rows_are} on either side"),
            false => misses.join(", and "),
        };
        return Err(Failure::new(message, "give a whole name, or a pattern such as '*part*'"));
    }
    warnings.extend(misses);
    let unknown = comparison.rows.iter().filter(|row| row.change.difference().is_none()).count();
    if unknown > 0 {
        warnings.push(format!(
            "the cost of {unknown} of the {rows_are} is not known on one side, \
             whose total may be too low"
        ));
    }
    Ok(Compared { comparison, rows_are, measure, warnings })
}
