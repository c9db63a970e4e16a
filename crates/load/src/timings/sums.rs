//! Reads all inputs on all threads, and decides which kinds of them may be summed.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use llheat_model::text::counted;
use llheat_model::{Diagnostic, Diagnostics, Progress};
use llheat_timing::{Query, Reports, Sum, Traces, Unit, Warning};

use super::log;
use crate::{File, Input, Inputs, Kind, Subject};

/// Of one file; a log of parallel jobs can have thousands.
const MOST_WARNINGS: usize = 10;

/// Which kind of input to sum.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Traces,
    /// Tables and JSON timers.
    Reports,
    /// Both, though they may time the same compilations.
    All,
}

pub struct Timings {
    pub sum: Sum,
    pub has_traces: bool,
    pub has_reports: bool,
}

impl Timings {
    /// What a reader must know about the table of passes.
    pub fn caption(&self, is_ungrouped: bool) -> &'static str {
        match (self.has_traces, self.has_reports) {
            (true, _) if is_ungrouped => "The longest single runs of passes.",
            _ if is_ungrouped => "One for each place in the pipeline.",
            (true, true) => "From traces and reports.",
            (true, false) => {
                "Instances are runs. Code generation's passes lack the runs too short for the trace."
            }
            (false, _) => {
                "Each is summed over its places in the pipeline, with the analyses that it asked for."
            }
        }
    }
}

/// Clang can write each of the first three for one compilation. The earlier tell more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Traces,
    Tables,
    Timers,
    OtherCompilers,
}

/// By form, and by whether the user named the files.
#[derive(Default)]
pub struct Sums(BTreeMap<(Form, bool), Sum>);

/// What came of one file.
#[derive(Default)]
pub(super) struct Outcome {
    pub has_times: bool,
    /// Of another program, as a build folder has them.
    is_other_json: bool,
    warnings: Vec<Warning>,
    error: Option<Diagnostic>,
}

/// Each thread takes the next file, and keeps one set of names for all of them.
pub fn read(
    inputs: &Inputs,
    query: &Query,
    source: Option<Source>,
    is_of_build: bool,
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Sums {
    let files =
        inputs.list.iter().flat_map(|input| input.new_files().map(move |file| (&**input, file)));
    let files: Vec<(&Input, &File)> = files.collect();
    progress.start("reading", files.len());
    let next = AtomicUsize::new(0);
    let results = rayon::broadcast(|_| {
        let (mut sums, mut outcomes, mut traces) =
            (Sums::default(), Vec::new(), Traces::new(query));
        let mut has_traces = false;
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(&(input, file)) = files.get(at) else { break };
            let compiled = file.path.strip_prefix(&input.path).ok().filter(|_| is_of_build);
            let compiled =
                compiled.map(|path| path.with_extension("").to_string_lossy().into_owned());
            let wanted_traces = (source != Some(Source::Reports)).then_some(&mut traces);
            let outcome =
                sums.add(file, compiled.as_deref(), wanted_traces, query).unwrap_or_else(|error| {
                    Outcome { error: Some(file.unreadable(&error)), ..Outcome::default() }
                });
            has_traces |= file.kind == Kind::Trace && outcome.has_times;
            outcomes.push((at, outcome));
            progress.step("");
        }
        sums.0.extend(has_traces.then(|| ((Form::Traces, true), traces.finish())));
        (sums, outcomes)
    });
    progress.finish();

    let (mut all, mut outcomes) = (Sums::default(), BTreeMap::new());
    for (sums, more) in results {
        sums.0.into_iter().for_each(|(key, sum)| all.0.entry(key).or_default().absorb(sum));
        outcomes.extend(more);
    }
    let mut outcomes = outcomes.into_values();
    for input in &inputs.list {
        if !is_of_build
            && input.files.iter().any(|file| file.path.ends_with(llheat_model::FAILED_BUILD))
        {
            diagnostics.push(
                Diagnostic::incomplete("its build failed, so these are the times of a part of it")
                    .about(input.name()),
            );
        }
        let mut is_explained = false;
        for (file, outcome) in input.new_files().zip(outcomes.by_ref()) {
            is_explained |= outcome.report(file, !all.is_empty(), diagnostics);
        }
        if !is_explained {
            diagnostics.extend(input.lacks(Subject::Timings, "no timing report or trace"));
        }
    }
    all
}

impl Outcome {
    /// Returns whether the file gave times, or a reason why it did not.
    fn report(self, file: &File, others_have_times: bool, diagnostics: &mut Diagnostics) -> bool {
        let name = file.name();
        let shown = self.warnings.iter().take(MOST_WARNINGS);
        diagnostics.extend(shown.map(|Warning { line, message }| {
            Diagnostic::incomplete(format!("{name}, line {line}: {message}"))
        }));
        if let Some(more @ 1..) = self.warnings.len().checked_sub(MOST_WARNINGS) {
            let places = counted(more, "more places");
            diagnostics
                .warn(format!("{name} is damaged in {places}; --build keeps parallel jobs apart"));
        }
        // Only a name such as `a.json.xz` is worth a word, since a source tree has archives too.
        let unpacked = file.path.with_extension("");
        let is_meant =
            unpacked.extension().is_some_and(|ending| ending == "json" || ending == "log");
        if matches!(file.kind, Kind::Packed(_)) && is_meant && !file.is_named {
            let packed = file.wrong_kind(Subject::Timings);
            diagnostics.extend(
                packed.map(|packed| Diagnostic::incomplete(format!("{packed}; {}", packed.help))),
            );
        }
        // As `build/*.json` names it.
        let is_passed_over = self.is_other_json && file.is_named && others_have_times;
        if is_passed_over {
            diagnostics.warn(format!("{name} holds no compile times, and is passed over"));
        }
        let is_explained = self.has_times || self.error.is_some() || is_passed_over;
        diagnostics.extend(self.error);
        is_explained
    }
}

impl Sums {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Without `traces`, a trace is passed over. `source` is the file that was compiled, if known.
    pub(super) fn add(
        &mut self,
        file: &File,
        source: Option<&str>,
        traces: Option<&mut Traces>,
        query: &Query,
    ) -> io::Result<Outcome> {
        let (unit, mut outcome) = (Unit { path: &file.name(), source }, Outcome::default());
        match (&file.kind, traces) {
            (Kind::Trace, Some(traces)) => {
                outcome.has_times =
                    traces.read(&mut file.stream()?, unit, &mut outcome.warnings)?;
                outcome.is_other_json = !outcome.has_times;
            }
            (Kind::Trace, None) => {}
            // A report may follow any text, such as the IR that opt printed, and in a named log anything.
            (kind, _) if kind.is_text() && (*kind != Kind::Binary || file.is_named) => {
                let Reports { tables, timers, others, warnings } =
                    log::read(file.stream()?)?.finish(unit, query);
                let forms = [
                    (Form::Tables, tables),
                    (Form::Timers, timers),
                    (Form::OtherCompilers, others),
                ];
                for (form, sum) in forms.into_iter().filter_map(|(form, sum)| Some((form, sum?))) {
                    self.0.entry((form, file.is_named)).or_default().absorb(sum);
                    outcome.has_times = true;
                }
                outcome.is_other_json = *kind == Kind::Json && !outcome.has_times;
                // A source or a manual in a folder may speak of reports.
                if outcome.has_times
                    || outcome.is_other_json
                    || file.is_named && *kind != Kind::Binary
                {
                    outcome.warnings = warnings;
                }
            }
            _ => {}
        }
        Ok(outcome)
    }

    /// Of the forms that may time the same compilations, files that were only found in a folder
    /// give way to the best form.
    pub fn choose(self, source: Option<Source>, diagnostics: &mut Diagnostics) -> Option<Timings> {
        let is_allowed = |form| source != Some(Source::Traces) || form == Form::Traces;
        let best = self.0.keys().map(|&(form, _)| form).find(|&form| is_allowed(form))?;
        let mut timings = Timings { sum: Sum::default(), has_traces: false, has_reports: false };
        let (mut left_out, mut doubtful) = (0, 0);
        for ((form, is_named), sum) in self.0 {
            let may_repeat =
                form != best && form != Form::OtherCompilers && source != Some(Source::All);
            if !is_allowed(form) || may_repeat && !is_named {
                left_out += sum.compilations() as usize;
                continue;
            }
            doubtful += if may_repeat { sum.compilations() as usize } else { 0 };
            timings.has_traces |= form == Form::Traces;
            timings.has_reports |= form != Form::Traces;
            timings.sum.absorb(sum);
        }
        let best = if best == Form::Traces { "traces" } else { "tables" };
        let [unused, added] = [left_out, doubtful].map(|count| counted(count, "reports"));
        diagnostics.warn_all((left_out > 0).then(|| match source {
            Some(Source::Traces) => format!("only traces are used, and not the {unused}"),
            _ => format!("{unused} left out, since the {best} may time the same compilations (--from chooses)"),
        }));
        diagnostics.warn_all((doubtful > 0).then(|| {
            format!("{added} added to the {best}; a compilation that is in both counts twice")
        }));
        Some(timings)
    }
}
