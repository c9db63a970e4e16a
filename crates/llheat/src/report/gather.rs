//! Reads each kind of input into its part of the page.

use std::path::{Path, PathBuf};

use llheat_ir::Detail;
use llheat_model::file_name;
use llheat_page::{Assembly, Changes, Counts, Page, Passes, Samples, Topic};
use llheat_perf::Profile;

use super::sorting::Sorted;
use super::{Report, sources};
use crate::arguments::Inputs;
use crate::diff::{self, By, Measure, Question, Sides};
use crate::failure::{self, Failure, Status};
use crate::inputs::{self, Reader};
use crate::tree::load;
use crate::{annotate, passes};

/// Of programs or inputs, in a title.
const MOST_NAMES: usize = 3;

/// A view of the page, and the question to `diff` that gives its changes.
type View = (Topic, By, Measure);

const OF_COUNTS: &[View] = &[
    (Topic::Loops, By::Loop, Measure::Work),
    (Topic::Functions, By::Function, Measure::Work),
    (Topic::Calls, By::Call, Measure::Count),
];
const OF_TIMINGS: &[View] = &[(Topic::Passes, By::Pass, Measure::Wall)];
const OF_SAMPLES: &[View] = &[(Topic::Samples, By::Function, Measure::Own)];

struct Gatherer<'a> {
    arguments: &'a Report,
    reader: Reader,
    page: Page,
}

/// Errors and warnings are printed, and are on the page too.
pub fn page(arguments: &Report) -> (Page, Status) {
    let default = [inputs::default_recording()];
    let paths = if arguments.paths.is_empty() { &default } else { &arguments.paths[..] };
    let (inputs, baseline) = (names(paths), names(&arguments.baseline));
    let short_names = inputs.iter().map(|name| file_name(name.trim_end_matches('/')));
    let title = title(&short_names.collect::<Vec<_>>(), "inputs");
    let page = Page { title, inputs, baseline, ..Page::default() };
    let mut gatherer = Gatherer { arguments, reader: Reader::new(), page };

    let new = Sorted::new(paths, &mut gatherer.reader);
    let old = Sorted::new(&arguments.baseline, &mut gatherer.reader);
    gatherer.counts(&new.counts);
    gatherer.passes(&new.timings);
    gatherer.samples(&new.perf, &old.perf);
    if !gatherer.page.is_empty() {
        gatherer.changes(&old, &new);
    }
    let Gatherer { reader, mut page, .. } = gatherer;
    reader.left_out.iter().for_each(|error| page.notes.add(Topic::Error, error));
    page.title = arguments.title.clone().unwrap_or(page.title);
    (page, reader.status)
}

fn names(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}

fn title(names: &[&str], plural: &str) -> String {
    if names.len() > MOST_NAMES { format!("{} {plural}", names.len()) } else { names.join(", ") }
}

impl Gatherer<'_> {
    fn warn(&mut self, warnings: &[String]) {
        for warning in warnings {
            if !self.page.notes.has(warning) {
                self.page.notes.add(Topic::Warning, warning);
                failure::warn(warning);
            }
        }
    }

    fn counts(&mut self, paths: &[PathBuf]) {
        if paths.is_empty() {
            return;
        }
        let &Report { all_builds, suite, no_source, .. } = self.arguments;
        let inputs = Inputs { paths: paths.into(), all_builds, suite };
        let read = self.reader.programs(&inputs, Detail::Full);
        self.warn(&Vec::from_iter(read.warnings.all().iter().map(ToString::to_string)));
        if read.programs.is_empty() {
            return;
        }
        let counted = sources::last_written(paths);
        let read_source = |path: &str| sources::read(path, counted);
        let read_source = (!no_source).then_some(&read_source as _);
        self.page.counts = Some(Counts::new(&read.programs, read_source, &mut self.page.notes));
        let names: Vec<&str> = read.programs.iter().map(|program| &*program.name).collect();
        self.page.title = title(&names, "programs");
    }

    fn passes(&mut self, paths: &[PathBuf]) {
        if paths.is_empty() {
            return;
        }
        if let Some(timings) = passes::read(paths, &passes::Request::default(), &mut self.reader) {
            self.warn(&timings.warnings);
            let table = timings.sum.passes();
            let caption = timings.caption(table.is_ungrouped);
            self.page.passes = Some(Passes::new(table, caption, &mut self.page.notes));
        }
    }

    fn samples(&mut self, paths: &[PathBuf], baseline: &[PathBuf]) {
        let Some((profile, is_perf_data)) = self.first_profile(paths) else { return };
        let old = self.first_profile(baseline).map(|(profile, _)| profile);
        self.page.samples = Some(Samples::new(&profile, old.as_ref(), &mut self.page.notes));
        if is_perf_data {
            self.assembly(&paths[0]);
        }
    }

    /// With whether it is a perf.data.
    fn first_profile(&mut self, paths: &[PathBuf]) -> Option<(Profile, bool)> {
        let (path, others) = paths.split_first()?;
        if !others.is_empty() {
            let (shown, others) = (path.display(), names(others).join(", "));
            self.warn(&[format!("the page shows one perf profile a side: {shown}, not {others}")]);
        }
        let loaded = load::load(path, &self.arguments.choice, load::Detail::default());
        let loaded = loaded.map_err(|failure| self.reader.fail(failure)).ok()?;
        self.warn(&loaded.warnings);
        Some((loaded.profile.simplified(), loaded.lost.is_some()))
    }

    fn assembly(&mut self, path: &Path) {
        let notes = &mut self.page.notes;
        match annotate::hottest(path, &self.arguments.choice, Assembly::WANTED) {
            Ok(annotations) => {
                annotations.warnings.iter().for_each(|it| notes.add(Topic::Assembly, it));
                let has_source = !self.arguments.no_source;
                self.page.assembly = Assembly::list(&annotations.functions, has_source, notes);
            }
            Err(failure) => notes.add(Topic::Assembly, failure.message()),
        }
    }

    fn changes(&mut self, old: &Sorted, new: &Sorted) {
        let kinds = [
            ("counts", &old.counts, &new.counts, OF_COUNTS),
            ("timings", &old.timings, &new.timings, OF_TIMINGS),
            ("perf samples", &old.perf, &new.perf, OF_SAMPLES),
        ];
        let has_pair = kinds.iter().any(|(_, old, new, _)| !old.is_empty() && !new.is_empty());
        for (kind, old, new, views) in kinds.into_iter().filter(|kind| !kind.1.is_empty()) {
            if new.is_empty() {
                let (old, new) = (names(old).join(", "), self.page.inputs.join(", "));
                let message = format!("the baseline {old} has {kind}, but {new} has none");
                match has_pair {
                    true => self.warn(&[message]),
                    false => self.reader.fail(Failure::new(message, "compare inputs of one kind")),
                }
                continue;
            }
            let sides = Sides::of_single_runs(old.clone(), new.clone());
            let compared = views.iter().try_for_each(|&view| self.compare(&sides, view));
            compared.unwrap_or_else(|failure| self.reader.fail(failure));
        }
    }

    fn compare(&mut self, sides: &Sides, (view, by, measure): View) -> Result<(), Failure> {
        let Report { suite, choice, .. } = self.arguments;
        let (suite, choice) = (*suite, choice.clone());
        let question =
            Question { by: Some(by), measure: Some(measure), suite, choice, ..Question::default() };
        let compared = diff::compare(sides, &question, &mut self.reader)?;
        self.warn(&compared.warnings);
        let Page { changes, notes, .. } = &mut self.page;
        changes.push(Changes::new(view, compared.measure, &compared.comparison, notes));
        Ok(())
    }
}
