//! From the user's paths to the sum of the compile times that they hold.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::ValueEnum;
use llheat_report::text::counted;
use llheat_timing::{Query, Reports, Sum, Traces, View, Warning};

use super::input::{Content, Input};
use super::wanted::Wanted;
use crate::failure::{self, Failure};
use crate::inputs::{Reader, STDIN};

/// Of one input; a log of parallel jobs can have thousands.
const MOST_WARNINGS: usize = 10;
const HOW_TO_MAKE_ONE: &str = "make one with -ftime-trace or -ftime-report (clang, GCC), -time-passes \
    (opt, llc) or -Z time-passes (rustc), or let `llheat passes --build CMD` do it. Reports go to stderr: 2>&1";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Source {
    Traces,
    /// Tables and JSON timers
    Reports,
    /// Both, though they may time the same compilations
    All,
}

/// The default asks for all of the time, by pass.
#[derive(Default)]
pub struct Request {
    pub views: Vec<View>,
    pub wanted: Wanted,
    pub source: Option<Source>,
    /// Whether the paths are folders that `--build` filled, whose files are named after their sources.
    pub is_of_build: bool,
}

pub struct Timings {
    pub sum: Sum,
    /// They have not been printed.
    pub warnings: Vec<String>,
    /// A sentence on what the filters chose.
    pub narrowed_to: Option<String>,
    has_traces: bool,
    has_reports: bool,
}

/// Clang can write each of the first three for one compilation. The earlier tell more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Traces,
    Tables,
    Timers,
    OtherCompilers,
}

/// What one thread, or all, have read.
#[derive(Default)]
struct Harvest {
    /// By kind, and by whether the user named the files.
    sums: BTreeMap<(Kind, bool), Sum>,
    /// By input.
    outcomes: BTreeMap<usize, Outcome>,
}

#[derive(Default)]
struct Outcome {
    has_times: bool,
    is_other_json: bool,
    warnings: Vec<Warning>,
    error: Option<std::io::Error>,
}

impl Request {
    /// The flag that only traces can answer.
    pub fn needs_traces(&self) -> Option<String> {
        let name = |view: &View| match view {
            View::Function => Some("function"),
            View::Header => Some("header"),
            View::Template => Some("template"),
            _ => None,
        };
        let by = self.views.first().and_then(name).map(|name| format!("--by {name}"));
        by.or_else(|| self.wanted.views().iter().find_map(name).map(|name| format!("--{name}")))
    }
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

/// Errors go to `reader`. `None` if nothing could be read.
pub fn read(paths: &[PathBuf], request: &Request, reader: &mut Reader) -> Option<Timings> {
    let (inputs, unexplained) = find(paths, request.is_of_build, reader);
    let source = request.needs_traces().map(|_| Source::Traces).or(request.source);
    let filtered = request.wanted.views();
    // A whole name wins over a part of one, so all names must be known before any time is chosen.
    let views = if filtered.is_empty() { request.views.clone() } else { filtered.clone() };
    let harvest = read_all(&inputs, &Query { views, ..Query::default() }, source);
    let mut warnings = report(&harvest, &inputs, &unexplained, reader);
    let has_any = !harvest.sums.is_empty();
    let Some(mut timings) = harvest.timings(source) else {
        warnings.iter().for_each(|warning| failure::warn(warning));
        if has_any || reader.left_out.is_empty() {
            reader.fail(match request.needs_traces().filter(|_| has_any) {
                Some(flag) => Failure::new(
                    format!("{flag} needs traces, and there are only reports"),
                    "compile with -ftime-trace, or use --build",
                ),
                None => Failure::new(
                    "there is no timing report or trace of the kind asked for",
                    HOW_TO_MAKE_ONE,
                ),
            });
        }
        return None;
    };
    if !filtered.is_empty() {
        let choice = request.wanted.choose(&timings.sum);
        let query = Query { views: request.views.clone(), filter: choice.filter };
        timings.sum = read_all(&inputs, &query, source).timings(source)?.sum;
        timings.narrowed_to =
            Some(format!("Only {}; shares are of that time.", choice.described.join(", and ")));
        timings.warnings.extend(choice.warnings);
    }
    warnings.append(&mut timings.warnings);
    Some(Timings { warnings, ..timings })
}

/// Returns also the paths whose being empty would need a word, with their indices.
fn find<'a>(
    paths: &'a [PathBuf],
    is_of_build: bool,
    reader: &mut Reader,
) -> (Vec<Input>, Vec<(usize, &'a Path)>) {
    let (mut inputs, mut unexplained, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for (at, path) in paths.iter().enumerate() {
        let errors_before = reader.left_out.len();
        let mut files =
            if path == Path::new(STDIN) { vec![path.clone()] } else { reader.files_below(path) };
        let found = files.len();
        if paths.len() > 1 {
            files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
        }
        let has_repeats = files.len() < found;
        for file in files {
            let source = file
                .strip_prefix(path)
                .ok()
                .filter(|_| is_of_build)
                .map(|it| it.with_extension(""));
            let is_named = file == *path;
            match Input::new(file, at, is_named) {
                Ok(mut input) => {
                    input.source = source.map(|source| source.to_string_lossy().into());
                    inputs.push(input);
                }
                Err(error) => reader.fail(unreadable(&path.to_string_lossy(), &error)),
            }
        }
        if !has_repeats && reader.left_out.len() == errors_before {
            unexplained.push((at, path.as_path()));
        }
    }
    (inputs, unexplained)
}

fn unreadable(name: &str, error: &std::io::Error) -> Failure {
    Failure::new(format!("{name}: {error}"), "check that the file is whole and may be read")
}

/// Each thread takes the next file, and keeps one set of names for all of them.
fn read_all(inputs: &[Input], query: &Query, source: Option<Source>) -> Harvest {
    let bar = failure::progress_bar("reading", Some(inputs.len()));
    let next = AtomicUsize::new(0);
    let harvests = rayon::broadcast(|_| {
        let (mut harvest, mut traces) = (Harvest::default(), Traces::new(query));
        let mut has_traces = false;
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(input) = inputs.get(at) else { break };
            let content =
                input.read((source != Some(Source::Reports)).then_some(&mut traces), query);
            has_traces |= matches!(content, Ok(Content::Trace(_)));
            harvest.add(at, input, content);
            bar.inc(1);
        }
        harvest.sums.extend(has_traces.then(|| ((Kind::Traces, true), traces.finish())));
        harvest
    });
    harvests.into_iter().reduce(Harvest::join).unwrap_or_default()
}

impl Harvest {
    fn add(&mut self, at: usize, input: &Input, content: std::io::Result<Content>) {
        let mut outcome = Outcome::default();
        match content {
            Err(error) => outcome.error = Some(error),
            Ok(Content::Other) => {}
            Ok(Content::OtherJson(warnings)) => {
                (outcome.is_other_json, outcome.warnings) = (true, warnings)
            }
            Ok(Content::Trace(warnings)) => {
                (outcome.has_times, outcome.warnings) = (true, warnings)
            }
            Ok(Content::Log(reports)) => {
                let Reports { tables, timers, others, warnings } = *reports;
                let kinds = [
                    (Kind::Tables, tables),
                    (Kind::Timers, timers),
                    (Kind::OtherCompilers, others),
                ];
                for (kind, sum) in kinds.into_iter().filter_map(|(kind, sum)| Some((kind, sum?))) {
                    self.sums.entry((kind, input.is_named)).or_default().absorb(sum);
                    outcome.has_times = true;
                }
                // A source or a manual in a folder may speak of reports.
                outcome
                    .warnings
                    .extend(warnings.into_iter().filter(|_| outcome.has_times || input.is_named));
            }
        }
        self.outcomes.insert(at, outcome);
    }

    fn join(mut self, mut other: Self) -> Self {
        other
            .sums
            .into_iter()
            .for_each(|(kind, sum)| self.sums.entry(kind).or_default().absorb(sum));
        self.outcomes.append(&mut other.outcomes);
        self
    }

    /// Of the kinds that may time the same compilations, files that were only found in a folder
    /// give way to the best kind.
    fn timings(self, source: Option<Source>) -> Option<Timings> {
        let is_allowed = |kind| source != Some(Source::Traces) || kind == Kind::Traces;
        let best = self.sums.keys().map(|&(kind, _)| kind).find(|&kind| is_allowed(kind))?;
        let mut timings = Timings {
            sum: Sum::default(),
            warnings: Vec::new(),
            narrowed_to: None,
            has_traces: false,
            has_reports: false,
        };
        let (mut left_out, mut doubtful) = (0, 0);
        for ((kind, is_named), sum) in self.sums {
            let may_repeat =
                kind != best && kind != Kind::OtherCompilers && source != Some(Source::All);
            if !is_allowed(kind) || may_repeat && !is_named {
                left_out += sum.compilations() as usize;
                continue;
            }
            doubtful += if may_repeat { sum.compilations() as usize } else { 0 };
            *if kind == Kind::Traces {
                &mut timings.has_traces
            } else {
                &mut timings.has_reports
            } = true;
            timings.sum.absorb(sum);
        }
        let best = if best == Kind::Traces { "traces" } else { "tables" };
        timings.warnings.extend((left_out > 0).then(|| match source {
            Some(Source::Traces) => {
                format!("only traces are used, and not the {}", counted(left_out, "reports"))
            }
            _ => format!(
                "{} left out, since the {best} may time the same compilations (--from chooses)",
                counted(left_out, "reports")
            ),
        }));
        timings.warnings.extend((doubtful > 0).then(|| {
            format!(
                "{} added to the {best}; a compilation that is in both counts twice",
                counted(doubtful, "reports")
            )
        }));
        Some(timings)
    }
}

/// Fails each input that could not be read and each path that held nothing. Returns the warnings.
fn report(
    harvest: &Harvest,
    inputs: &[Input],
    unexplained: &[(usize, &Path)],
    reader: &mut Reader,
) -> Vec<String> {
    let (mut warnings, mut explained) = (Vec::new(), HashSet::new());
    for (input, outcome) in inputs.iter().zip(harvest.outcomes.values()) {
        let name = &input.name;
        let shown = outcome.warnings.iter().take(MOST_WARNINGS);
        warnings.extend(
            shown.map(|Warning { line, message }| format!("{name}, line {line}: {message}")),
        );
        if let Some(more @ 1..) = outcome.warnings.len().checked_sub(MOST_WARNINGS) {
            warnings.push(format!(
                "{name} is damaged in {}; --build keeps parallel jobs apart",
                counted(more, "more places")
            ));
        }
        if let Some(error) = &outcome.error {
            reader.fail(unreadable(name, error));
        }
        // As `build/*.json` names it.
        let is_passed_over = outcome.is_other_json && input.is_named && !harvest.sums.is_empty();
        warnings.extend(
            is_passed_over.then(|| format!("{name} holds no compile times, and is passed over")),
        );
        if outcome.has_times || outcome.error.is_some() || is_passed_over {
            explained.insert(input.path_index);
        }
    }
    for (_, path) in unexplained.iter().filter(|(at, _)| !explained.contains(at)) {
        let name = if *path == Path::new(STDIN) {
            "standard input".into()
        } else {
            path.to_string_lossy()
        };
        reader
            .fail(Failure::new(format!("{name} holds no timing report or trace"), HOW_TO_MAKE_ONE));
    }
    warnings
}
