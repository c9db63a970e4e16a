//! Reads the runs of both sides.

use std::path::{Path, PathBuf};

use llheat_analysis::Site;
use llheat_diff::timings::Clock;
use llheat_diff::{Run, counts, timings};
use llheat_ir::{Detail, ProfileKind};
use llheat_model::Program;
use llheat_perf::{Profile, Unit};
use llheat_timing::{Filter, View};

use super::filters::{Filters, Side};
use super::{Question, Sides};
use crate::arguments::Inputs;
use crate::failure::Failure;
use crate::inputs::Reader;
use crate::inputs::kinds::{WHAT_TO_GIVE, perf_profiles};
use crate::passes;
use crate::tree::load;

pub struct Loader<'a> {
    pub sides: &'a Sides,
    pub question: &'a Question,
    pub filters: &'a Filters<'a>,
    pub reader: &'a mut Reader,
    pub warnings: Vec<String>,
}

impl Loader<'_> {
    fn each_run<T>(
        &mut self,
        mut read: impl FnMut(&mut Self, Side, &[PathBuf]) -> Result<T, Failure>,
    ) -> Result<[Vec<T>; 2], Failure> {
        let Sides { old, new, .. } = self.sides;
        let mut read_side = |side, runs: &[Vec<PathBuf>]| {
            runs.iter().map(|paths| read(self, side, paths)).collect::<Result<_, _>>()
        };
        Ok([read_side(Side::Old, old)?, read_side(Side::New, new)?])
    }

    fn lacking(&self, paths: &[PathBuf], what: &str, help: &str) -> Failure {
        Failure::new(format!("{} has {what}", self.sides.name(&paths[0])), help)
    }

    pub fn counts(&mut self, view: counts::View) -> Result<[Vec<Run>; 2], Failure> {
        let (suite, filters) = (self.question.suite, self.filters);
        let mut are_sampled = Vec::new();
        let runs = self.each_run(|loader, side, paths| {
            // Each has its own, or a path that both sides name would be read once.
            let mut reader = Reader::new();
            let detail = if view == counts::View::Calls { Detail::Calls } else { Detail::Blocks };
            let read =
                reader.programs(&Inputs { paths: paths.into(), suite, all_builds: false }, detail);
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
            let is_wanted = |site: &Site| filters.takes(side, site);
            let run = counts::run(&read.programs, view, filters.narrows().then_some(&is_wanted));
            loader.warnings.extend(read.warnings.all().iter().map(ToString::to_string));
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

    pub fn timings(&mut self, view: View, clock: Clock) -> Result<[Vec<Run>; 2], Failure> {
        self.filters.refuse(&["--program", "--hide-system"], "timings")?;
        let mut are_traces = Vec::new();
        let mut runs = self.each_run(|loader, side, paths| {
            let Some(filter) = loader.filter(side, paths)? else { return Ok(timings::nothing()) };
            let read = loader.read_timings(paths, view, filter)?;
            are_traces.push(read.has_traces);
            loader.timed_run(paths, &read, view, clock)
        })?;
        if are_traces.contains(&true) && are_traces.contains(&false) {
            self.warnings.push(
                "traces are compared with reports, which divide the same time differently".into(),
            );
        }
        if view == View::File && !self.filters.narrows() {
            timings::pair_only_files(&mut runs);
        }
        Ok(runs)
    }

    /// `None` if a filter leaves nothing of this run.
    fn filter(&mut self, side: Side, paths: &[PathBuf]) -> Result<Option<Filter>, Failure> {
        let mut filter = Filter::default();
        let mut is_empty = false;
        for (flag, view, names) in [
            ("--file", View::File, &mut filter.files),
            ("--function", View::Function, &mut filter.functions),
        ] {
            if self.filters.has(flag) {
                let all = self.read_timings(paths, view, Filter::default())?;
                let passing = self.filters.whole_names(side, &all.sum.breakdown(view));
                is_empty |= names.insert(passing).is_empty();
            }
        }
        Ok((!is_empty).then_some(filter))
    }

    fn read_timings(
        &mut self,
        paths: &[PathBuf],
        view: View,
        filter: Filter,
    ) -> Result<passes::Timings, Failure> {
        let request = passes::Request { views: vec![view], filter, ..passes::Request::default() };
        let mut read = passes::read(paths, &request, self.reader)
            .ok_or_else(|| self.lacking(paths, "nothing to compare", WHAT_TO_GIVE))?;
        self.warnings.append(&mut read.warnings);
        Ok(read)
    }

    fn timed_run(
        &self,
        paths: &[PathBuf],
        read: &passes::Timings,
        view: View,
        clock: Clock,
    ) -> Result<Run, Failure> {
        let table = read.sum.passes();
        let run = match view {
            View::Pass => timings::of_passes(&table, clock),
            _ => table
                .total
                .wall
                .map(|total| timings::of_breakdown(&read.sum.breakdown(view), total)),
        };
        run.ok_or_else(|| self.lacking(paths, "no such times", "traces have wall time only"))
    }

    /// Perf profiles are never summed, so each one in a folder is a run.
    pub fn profiles(&mut self, is_by_pass: bool) -> Result<[Vec<Profile>; 2], Failure> {
        self.filters.refuse(&["--file", "--hide-system"], "perf profiles")?;
        if is_by_pass {
            self.filters.refuse(&["--function"], "the passes of perf profiles")?;
        }
        let mut first: Option<Counted> = None;
        let sides = self.sides;
        let mut read = |side, path: PathBuf| -> Result<Profile, Failure> {
            let profile = self.profile(&path, is_by_pass)?;
            let counted = Counted::new(sides.name(&path), &profile);
            first.get_or_insert_with(|| counted.clone()).check_alike(&counted)?;
            Ok(self.filters.focus(side, if is_by_pass { profile } else { profile.simplified() }))
        };
        let mut read_side = |side, runs: &[Vec<PathBuf>]| {
            let paths = runs.iter().flatten().flat_map(|path| perf_profiles(path));
            paths.map(|path| read(side, path)).collect::<Result<_, _>>()
        };
        Ok([read_side(Side::Old, &sides.old)?, read_side(Side::New, &sides.new)?])
    }

    fn profile(&mut self, path: &Path, is_by_pass: bool) -> Result<Profile, Failure> {
        let detail = load::Detail { classes: is_by_pass, ..load::Detail::default() };
        let load::Loaded { profile, warnings, .. } =
            load::load(path, &self.question.choice, detail)
                .map_err(|failure| self.in_our_flags(path, failure))?;
        self.warnings.extend(warnings);
        if profile.unit == Unit::Relative {
            return Err(self.lacking(
                &[path.into()],
                "only shares, which cannot show what grew",
                "give the perf.data, or a report with its event count",
            ));
        }
        Ok(profile)
    }

    /// The reader speaks of the flags of `tree`, where `--program` is `--comm`.
    fn in_our_flags(&self, path: &Path, failure: Failure) -> Failure {
        let programs = &self.question.selection.program;
        if programs.is_empty() || !failure.message().contains("--comm") {
            return failure;
        }
        self.lacking(
            &[path.into()],
            &format!("no sample that matches --program {}", programs.join(", ")),
            "give a process's or thread's name, or a pattern; `llheat tree --by thread` lists them",
        )
    }
}

/// What a profile counts.
#[derive(Clone)]
struct Counted {
    input: String,
    unit: Unit,
    /// Without modifiers such as `:u`.
    event: String,
}

impl Counted {
    fn new(input: String, profile: &Profile) -> Self {
        let event = profile.event.as_deref().and_then(|event| event.split(':').next());
        Self { input, unit: profile.unit, event: event.unwrap_or("plain samples").into() }
    }

    fn check_alike(&self, other: &Self) -> Result<(), Failure> {
        if self.unit == other.unit && (self.unit != Unit::Events || self.event == other.event) {
            return Ok(());
        }
        let [ours, theirs] = [self, other].map(|it| format!("{} counts {}", it.input, it.event));
        Err(Failure::new(
            format!("{ours}, but {theirs}"),
            "record the same event, or choose one with --event",
        ))
    }
}
