//! Fills the page from loaded inputs. Each is read once, for its views and for its changes.

use std::path::Path;

use llheat_analysis::samples::Sampled;
use llheat_analysis::{assembly, function_rows};
use llheat_ir::Detail;
use llheat_load::perf::{self, PerfInput, SampleFilter, Stacks};
use llheat_load::source::{self, Compiled};
use llheat_load::timings::Request;
use llheat_load::{Input, Inputs, Subject, programs};
use llheat_model::{Diagnostic, Diagnostics, Progress, file_name};
use llheat_query::Counts;
use llheat_query::compare::{self, By, Compared, Run};
use llheat_report::Selection;
use llheat_timing::{Query, View};

use crate::Page;
use crate::audit::Audit;
use crate::changes::Changes;
use crate::counts::Rows;
use crate::notes::Topic;
use crate::passes::Passes;
use crate::samples::{Assembly, Samples};

/// Of programs or inputs, in a title.
const MOST_NAMES: usize = 3;
const WHAT_TO_GIVE: &str =
    "give recordings, IR, timing reports, traces, perf profiles, a comparison or an audit";

pub struct Options<'a> {
    pub programs: programs::Options,
    pub samples: SampleFilter,
    /// `None` keeps the text of sources out of the page.
    pub sources: Option<&'a source::Reader<'a>>,
}

/// A side's paths by what they hold. A folder is under each subject that it has.
struct Side {
    names: Vec<String>,
    counts: Option<Inputs>,
    timings: Option<Inputs>,
    perf: Inputs,
    audit: Option<Audit>,
}

impl Side {
    fn new(inputs: &Inputs, diagnostics: &mut Diagnostics) -> Self {
        let has_timings = |input: &Input| input.holds(Subject::Timings) || input.has_late_report();
        let audit =
            inputs.without_remarks().find_map(Input::audit).and_then(|it| diagnostics.ok(it));
        // An audit's folder has IR too, in its reproducers.
        let all = inputs;
        let inputs = &inputs.only(|input| input.audit().is_none());
        for input in inputs.without_remarks() {
            if !(input.holds_counts() || input.holds(Subject::Perf) || has_timings(input)) {
                diagnostics.push(unusable(input));
            }
        }
        let unless_empty = |inputs: Inputs| {
            Some(inputs).filter(|inputs| inputs.without_remarks().next().is_some())
        };
        Self {
            audit: audit.as_ref().map(Audit::new),
            names: all.without_remarks().map(|input| input.path.display().to_string()).collect(),
            counts: unless_empty(inputs.only(Input::holds_counts)),
            timings: unless_empty(inputs.only(has_timings)),
            perf: inputs.only(|input| input.holds(Subject::Perf)),
        }
    }

    fn profiles(&self) -> Vec<PerfInput<'_>> {
        self.perf.without_remarks().flat_map(Input::perf_inputs).collect()
    }

    fn run<T>(&self, data: T) -> Vec<Run<T>> {
        vec![Run { name: self.names.join(", "), data }]
    }
}

fn unusable(input: &Input) -> Diagnostic {
    if input.holds(Subject::Profiles) {
        return Diagnostic::error(
            format!("{} is {}", input.name(), Subject::Profiles.name()),
            Subject::Profiles.use_of(),
        );
    }
    let what =
        if input.files.is_empty() { "holds no file" } else { "is of no kind that llheat knows" };
    let unknown = || Diagnostic::error(format!("{} {what}", input.name()), WHAT_TO_GIVE);
    input.named_file().and_then(|file| file.wrong_kind(Subject::Ir)).unwrap_or_else(unknown)
}

/// Compares `new` with `old` if that has inputs. The diagnostics are on the page too.
pub fn of_inputs(
    new: &Inputs,
    old: &Inputs,
    options: &Options,
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Result<Page, Diagnostic> {
    let (mut new, old) = (Side::new(new, diagnostics), Side::new(old, diagnostics));
    let short_names: Vec<&str> =
        new.names.iter().map(|name| file_name(name.trim_end_matches('/'))).collect();
    let mut page = Page {
        title: title(&short_names, "inputs"),
        inputs: new.names.clone(),
        baseline: old.names.clone(),
        audit: new.audit.take(),
        ..Page::default()
    };
    let counts = add_counts(&mut page, [&old, &new], options, diagnostics);
    let timings = add_timings(&mut page, [&old, &new], diagnostics, progress);
    let samples = add_samples(&mut page, [&old, &new], options, diagnostics);
    diagnostics.extend([counts, timings, samples].into_iter().filter_map(Result::err));
    if page.is_empty() {
        return Err(diagnostics
            .cause_or(Diagnostic::error("the inputs hold nothing to show", WHAT_TO_GIVE)));
    }
    let subjects = [
        ("counts", [&old, &new].map(|side| side.counts.is_some())),
        ("timings", [&old, &new].map(|side| side.timings.is_some())),
        ("perf samples", [&old, &new].map(|side| !side.profiles().is_empty())),
    ];
    let has_pair = subjects.iter().any(|(_, sides)| *sides == [true, true]);
    for (subject, _) in subjects.iter().filter(|(_, sides)| *sides == [true, false]) {
        let message = format!(
            "the baseline {} has {subject}, but {} has none",
            old.names.join(", "),
            new.names.join(", ")
        );
        diagnostics.push(if has_pair {
            Diagnostic::warning(message)
        } else {
            Diagnostic::error(message, "compare inputs of one kind")
        });
    }
    Ok(with_notes(page, diagnostics))
}

/// The page of counts that have been read already, with all their detail.
pub fn of_counts(
    counts: &Counts,
    name: &Path,
    sources: &source::Reader,
    diagnostics: &mut Diagnostics,
) -> Page {
    let mut page = Page { inputs: vec![name.display().to_string()], ..Page::default() };
    show_counts(&mut page, counts, Some(sources), diagnostics);
    with_notes(page, diagnostics)
}

fn with_notes(mut page: Page, diagnostics: &Diagnostics) -> Page {
    diagnostics.warnings().for_each(|warning| page.notes.add(Topic::Warning, warning.to_string()));
    diagnostics.errors().for_each(|error| page.notes.add(Topic::Error, error.to_string()));
    page
}

fn title(names: &[&str], plural: &str) -> String {
    if names.len() > MOST_NAMES { format!("{} {plural}", names.len()) } else { names.join(", ") }
}

fn add_changes(page: &mut Page, view: Topic, Compared { comparison, measure, .. }: Compared) {
    page.changes.push(Changes::new(view, measure, &comparison, &mut page.notes));
}

fn show_counts(
    page: &mut Page,
    counts: &Counts,
    sources: Option<&source::Reader>,
    diagnostics: &mut Diagnostics,
) {
    // The advice that a warning on -O0 would qualify is only a small part of the page.
    let (loops, calls) =
        (counts.loops(diagnostics), counts.calls(Default::default(), &mut Diagnostics::default()));
    let (programs, functions) = (&counts.programs, &counts.rows(function_rows));
    let rows = Rows {
        programs,
        functions,
        loops: &loops.rows,
        calls: &calls.rows,
        thresholds: &calls.thresholds,
    };
    let compiled = Compiled::of_programs(programs, counts.inputs.last_written());
    let read = sources.map(|sources| {
        move |path: &str| {
            sources.read(path.as_ref(), compiled.get(path).unwrap_or(&Compiled::default()))
        }
    });
    page.counts = Some(crate::counts::Counts::new(
        &rows,
        read.as_ref().map(|read| read as _),
        &mut page.notes,
    ));
    let mut text = |path: &str| read.as_ref()?(path).ok();
    let hottest = assembly::annotate_hottest(programs, Assembly::WANTED, &mut text);
    if !hottest.is_empty() {
        page.assembly = Assembly::list(&hottest, sources.is_some(), &mut page.notes);
    }
    page.title =
        title(&programs.iter().map(|program| &*program.name).collect::<Vec<_>>(), "programs");
}

fn add_counts(
    page: &mut Page,
    [old, new]: [&Side; 2],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<(), Diagnostic> {
    let Some(inputs) = &new.counts else { return Ok(()) };
    let counts = Counts::read(inputs, options.programs, Detail::Full, diagnostics)?;
    show_counts(page, &counts, options.sources, diagnostics);
    let Some(inputs) = &old.counts else { return Ok(()) };
    let sides = [
        old.run(Counts::read(inputs, options.programs, Detail::Full, diagnostics)?),
        new.run(counts),
    ];
    // With no view named, machine code has its loops and what is left of its functions together.
    for (view, by, measure) in [
        (Topic::Loops, None, "work"),
        (Topic::Functions, Some(By::Function), "work"),
        (Topic::Calls, Some(By::Call), "count"),
    ] {
        let compared = compare::counts(&sides, by, measure, &Selection::default(), diagnostics)?;
        let programs =
            by.is_none().then(|| Changes::of_programs(compared.measure, &compared.comparison));
        add_changes(page, view, compared);
        page.changes.extend(programs.flatten());
    }
    Ok(())
}

fn add_timings(
    page: &mut Page,
    [old, new]: [&Side; 2],
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Result<(), Diagnostic> {
    let Some(inputs) = &new.timings else { return Ok(()) };
    let views = [View::Pass].into_iter().chain(Passes::VIEWS.map(|(view, _)| view)).collect();
    let request = Request {
        query: Query { views, is_by_pass: true, ..Query::default() },
        ..Request::default()
    };
    let timings = inputs.timings(&request, diagnostics, progress)?;
    page.passes = Some(Passes::new(&timings.sum, timings.caption(false), &mut page.notes));
    let Some(inputs) = &old.timings else { return Ok(()) };
    let sides =
        [old.run(Some(inputs.timings(&request, diagnostics, progress)?)), new.run(Some(timings))];
    add_changes(
        page,
        Topic::Passes,
        compare::timings(&sides, By::Pass, "wall", false, diagnostics)?,
    );
    let all = || sides.iter().flatten().flat_map(|run| &run.data);
    for by in [By::File, By::Function, By::Header, By::Template] {
        let topic = Passes::VIEWS.into_iter().find(|&(view, _)| view == by.view());
        let has_rows = all().all(|timings| {
            timings.has_traces || by == By::File && timings.sum.passes().total.wall.is_some()
        });
        if let Some((_, topic)) = topic.filter(|_| has_rows) {
            let compared =
                compare::timings(&sides, by, "wall", false, &mut Diagnostics::default())?;
            if !compared.comparison.rows.is_empty() {
                add_changes(page, topic, compared);
            }
        }
    }
    Ok(())
}

fn add_samples(
    page: &mut Page,
    sides: [&Side; 2],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<(), Diagnostic> {
    let [old, mut new] = sides.map(Side::profiles);
    if new.is_empty() {
        return Ok(());
    }
    for (first, others) in [&new, &old]
        .into_iter()
        .filter_map(|side| side.split_first())
        .filter(|(_, others)| !others.is_empty())
    {
        let others: Vec<&str> = others.iter().map(|input| &*input.name).collect();
        diagnostics.warn(format!(
            "the page shows one perf profile a side: {}, not {}",
            first.name,
            others.join(", ")
        ));
    }
    // The others count only as further runs of a comparison.
    new.truncate(if old.is_empty() { 1 } else { usize::MAX });
    let mut runs = [Vec::new(), Vec::new()];
    for (side, input) in
        new.iter().map(|input| (1, input)).chain(old.iter().map(|input| (0, input)))
    {
        let stacks = input.stacks(&options.samples, perf::Detail::default(), diagnostics);
        let Some(Stacks { profile, data }) = diagnostics.ok(stacks) else { continue };
        if let Some(mut data) = data.filter(|_| side == 1 && runs[1].is_empty()) {
            let (mut notes, search) = (Diagnostics::default(), options.samples.search());
            let sampled = Sampled::new(&data.recording, &mut data.binaries, &mut notes);
            let read_source = |binary: &_, file: &_, warnings: &mut _| {
                options.sources?.of_binary(binary, file, &search, warnings)
            };
            let annotations = sampled.annotate_hottest(Assembly::WANTED, &read_source, &mut notes);
            notes.into_iter().for_each(|note| page.notes.add(Topic::Assembly, note.to_string()));
            // Samples go before the counts of a machine recording, as they tell time.
            page.assembly.splice(
                ..0,
                Assembly::list(&annotations, options.sources.is_some(), &mut page.notes),
            );
        }
        runs[side].push(Run { name: input.name.clone(), data: profile.simplified() });
    }
    let Some(shown) = runs[1].first() else { return Ok(()) };
    page.samples =
        Some(Samples::new(&shown.data, runs[0].first().map(|run| &run.data), &mut page.notes));
    if !runs[0].is_empty() {
        add_changes(
            page,
            Topic::Samples,
            compare::samples(runs, By::Function, "self", &[], diagnostics)?,
        );
    }
    Ok(())
}
