//! Reads both sides, of whatever kind, and compares them.

use std::path::PathBuf;

use clap::ValueEnum;
use llheat_diff::samples::Time;
use llheat_diff::timings::Clock;
use llheat_diff::{Comparison, Run, counts, samples, timings};
use llheat_hotness::Site;
use llheat_hotness::names::demangle;
use llheat_ir::{Detail, ProfileKind};
use llheat_outline::Program;
use llheat_perf::{Profile, Unit};
use llheat_timing::View;

use super::sides::{Sides, perf_runs};
use super::{By, Measure};
use crate::arguments::{Inputs, Selection};
use crate::failure::Failure;
use crate::inputs::Reader;
use crate::inputs::kinds::Kind;
use crate::tree::load;
use crate::tree::open::Choice;
use crate::{passes, selection};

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
            Self::Timings(..) => kind == Kind::Timings,
            Self::Samples(_) | Self::SampledPasses => kind == Kind::Perf,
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
                format!("{} cannot be compared by that view and measure", kind.name()),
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
    let mut loader = Loader { sides, question, reader, warnings: Vec::new() };
    let of_runs = |[old, new]: [Vec<Run>; 2]| Comparison::new(&old, &new);
    let comparison = match way {
        Way::Counts(view) => of_runs(loader.counts(view)?),
        Way::Timings(view, clock) => {
            of_runs(loader.each_run(|loader, paths| loader.timings(paths, view, clock))?)
        }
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
    let rows_are = match by {
        By::Loop => "loops",
        By::Function => "functions",
        By::Call => "calls",
        By::Pass => "passes",
        By::File => "files",
        By::Header => "headers",
        By::Template => "templates",
    };
    let measure = match measure {
        Measure::Work => "work",
        Measure::Iterations => "iterations",
        Measure::Entries => "entries",
        Measure::Count => "count",
        Measure::Wall => "wall time",
        Measure::Cpu => "user and system time",
        Measure::Own => "self cost",
        Measure::Total => "cost with callees",
    };
    let mut warnings = loader.warnings;
    let unknown = comparison.rows.iter().filter(|row| row.change.difference().is_none()).count();
    warnings.extend((unknown > 0).then(|| format!("the cost of {unknown} of the {rows_are} is not known on one side, whose total may be too low")));
    Ok(Compared { comparison, rows_are, measure, warnings })
}

struct Loader<'a> {
    sides: &'a Sides,
    question: &'a Question,
    reader: &'a mut Reader,
    warnings: Vec<String>,
}

impl Loader<'_> {
    fn warn(&mut self, warnings: Vec<String>) {
        for warning in warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }

    fn each_run<T>(
        &mut self,
        mut read: impl FnMut(&mut Self, &[PathBuf]) -> Result<T, Failure>,
    ) -> Result<[Vec<T>; 2], Failure> {
        let Sides { old, new, .. } = self.sides;
        let [old, new] = [old, new]
            .map(|side| side.iter().map(|paths| read(self, paths)).collect::<Result<_, _>>());
        Ok([old?, new?])
    }

    fn lacking(&self, paths: &[PathBuf], what: &str, help: &str) -> Failure {
        Failure::new(format!("{} has {what}", self.sides.name(&paths[0])), help)
    }

    fn counts(&mut self, view: counts::View) -> Result<[Vec<Run>; 2], Failure> {
        let Question { suite, selection, .. } = self.question;
        let is_wanted = |site: &Site| selection::takes(selection, site);
        let is_narrowed = selection.hide_system
            || [&selection.program, &selection.function, &selection.file]
                .iter()
                .any(|it| !it.is_empty());
        let mut are_sampled = Vec::new();
        let runs = self.each_run(|loader, paths| {
            // Each has its own, or a path that both sides name would be read once.
            let mut reader = Reader::new();
            let detail = if view == counts::View::Calls { Detail::Calls } else { Detail::Blocks };
            let read = reader.programs(
                &Inputs { paths: paths.into(), suite: *suite, all_builds: false },
                detail,
            );
            loader.reader.absorb(reader);
            let units = || read.programs.iter().flat_map(|program: &Program| &program.units);
            if !units().flat_map(|unit| &unit.functions).any(|it| it.counts.is_some()) {
                return Err(loader.lacking(
                    paths,
                    "no counts to compare",
                    "count it with `llheat run`, or compile it with a profile",
                ));
            }
            are_sampled.push(
                units().any(|it| {
                    it.summary.as_ref().is_some_and(|it| it.kind == ProfileKind::Sampled)
                }),
            );
            let run = counts::run(&read.programs, view, is_narrowed.then_some(&is_wanted));
            loader.warn(read.warnings);
            Ok(run)
        })?;
        if are_sampled.contains(&true) && are_sampled.contains(&false) {
            return Err(Failure::new(
                "one side's counts are samples, and the other's are runs",
                "compare two inputs of one kind",
            ));
        }
        Ok(runs)
    }

    fn timings(&mut self, paths: &[PathBuf], view: View, clock: Clock) -> Result<Run, Failure> {
        let Selection { file, function, .. } = self.question.selection.clone();
        let wanted = passes::Wanted { file, function, ..passes::Wanted::default() };
        let request = passes::Request { views: vec![view], wanted, ..passes::Request::default() };
        let read = passes::read(paths, &request, self.reader);
        let read = read.ok_or_else(|| {
            self.lacking(
                paths,
                "nothing to compare",
                "give recordings, IR, timing reports, traces or perf profiles",
            )
        })?;
        self.warn(read.warnings);
        let table = read.sum.passes();
        let run = match view {
            View::Pass => timings::of_passes(&table, clock),
            _ => table
                .total
                .wall
                .map(|total| timings::of_breakdown(&read.sum.breakdown(view, demangle), total)),
        };
        run.ok_or_else(|| self.lacking(paths, "no such times", "traces have wall time only"))
    }

    fn profiles(&mut self, is_by_pass: bool) -> Result<[Vec<Profile>; 2], Failure> {
        let mut first: Option<(String, Unit, Option<String>)> = None;
        let sides = self.sides;
        let mut read = |path: PathBuf| {
            let detail = load::Detail { classes: is_by_pass, ..load::Detail::default() };
            let load::Loaded { profile, warnings, .. } =
                load::load(&path, &self.question.choice, detail)?;
            self.warn(warnings);
            if profile.unit == Unit::Relative {
                return Err(self.lacking(
                    &[path],
                    "only shares, which cannot show what grew",
                    "give the perf.data, or a report with its event count",
                ));
            }
            let name = sides.name(&path);
            let (other, unit, event) =
                first.get_or_insert((name.clone(), profile.unit, profile.event.clone()));
            let of = |event: &Option<String>| {
                event
                    .as_deref()
                    .map_or("plain samples", |it| it.split(':').next().unwrap_or(it))
                    .to_owned()
            };
            if *unit != profile.unit || (*unit == Unit::Events && of(event) != of(&profile.event)) {
                let message = format!(
                    "{other} counts {}, but {name} counts {}",
                    of(event),
                    of(&profile.event)
                );
                return Err(Failure::new(
                    message,
                    "record the same event, or choose one with --event",
                ));
            }
            let functions = &self.question.selection.function;
            Ok(if is_by_pass { profile } else { focused(profile.simplified(), functions) })
        };
        let [old, new] = [&sides.old, &sides.new]
            .map(|side| perf_runs(side).into_iter().map(&mut read).collect::<Result<_, _>>());
        Ok([old?, new?])
    }
}

/// With `--function`, only what runs below it counts, also for the total.
fn focused(profile: Profile, names: &[String]) -> Profile {
    if names.is_empty() {
        return profile;
    }
    let functions = profile.functions.values().iter();
    let is_focus: Vec<bool> =
        functions.map(|it| names.iter().any(|name| selection::is_like(name, &it.name))).collect();
    let mut focused = profile.focusing(&is_focus);
    let mut total = llheat_perf::Weight::default();
    focused.for_each(|_, weight| total += weight);
    focused.total = total;
    focused
}
