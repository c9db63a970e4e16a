//! Reads all inputs on all threads, and decides which kinds of them may be summed.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use llheat_report::text::counted;
use llheat_timing::{Query, Reports, Sum, Traces, Warning};

use super::input::{Content, Input};
use super::read::{HOW_TO_MAKE_ONE, Source, Timings, unreadable};
use crate::failure::{self, Failure};
use crate::inputs::{Reader, STDIN};

/// Of one input; a log of parallel jobs can have thousands.
const MOST_WARNINGS: usize = 10;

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
pub struct Harvest {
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
    /// The program that has to unpack it first.
    packer: Option<&'static str>,
}

impl Outcome {
    fn failure(&self, input: &Input) -> Option<Failure> {
        let packed = self.packed(&input.name).filter(|_| input.is_named);
        let packed = packed.map(|(what, help)| Failure::new(what, help));
        packed.or(self.error.as_ref().map(|error| unreadable(&input.name, error)))
    }

    /// What is wrong, and what to do.
    fn packed(&self, name: &str) -> Option<(String, String)> {
        let packer = self.packer?;
        let what = format!("{name} is packed with {packer}, and llheat unpacks only gzip");
        Some((what, format!("unpack it first, with `{packer} -d`")))
    }

    fn damage(&self, name: &str) -> Vec<String> {
        let describe = |Warning { line, message }: &_| format!("{name}, line {line}: {message}");
        let mut shown: Vec<_> = self.warnings.iter().take(MOST_WARNINGS).map(describe).collect();
        if let more @ 1.. = self.warnings.len() - shown.len() {
            let places = counted(more, "more places");
            shown.push(format!("{name} is damaged in {places}; --build keeps parallel jobs apart"));
        }
        shown
    }
}

/// Each thread takes the next file, and keeps one set of names for all of them.
pub fn read_all(inputs: &[Input], query: &Query, source: Option<Source>) -> Harvest {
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
    pub fn has_times(&self) -> bool {
        !self.sums.is_empty()
    }

    fn add(&mut self, at: usize, input: &Input, content: std::io::Result<Content>) {
        let mut outcome = Outcome::default();
        match content {
            Err(error) => outcome.error = Some(error),
            Ok(Content::Packed(packer)) => outcome.packer = Some(packer),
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
    pub fn timings(self, source: Option<Source>) -> Option<Timings> {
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
            timings.has_traces |= kind == Kind::Traces;
            timings.has_reports |= kind != Kind::Traces;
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
pub fn report(
    harvest: &Harvest,
    inputs: &[Input],
    unexplained: &[(usize, &Path)],
    reader: &mut Reader,
) -> Vec<String> {
    let (mut warnings, mut explained) = (Vec::new(), HashSet::new());
    for (input, outcome) in inputs.iter().zip(harvest.outcomes.values()) {
        let name = &input.name;
        warnings.extend(outcome.damage(name));
        let packed = outcome.packed(name).filter(|_| !input.is_named);
        warnings.extend(packed.map(|(what, help)| format!("{what}; {help}")));
        let failure = outcome.failure(input);
        let has_failed = failure.is_some();
        failure.into_iter().for_each(|failure| reader.fail(failure));
        // As `build/*.json` names it.
        let is_passed_over = outcome.is_other_json && input.is_named && harvest.has_times();
        warnings.extend(
            is_passed_over.then(|| format!("{name} holds no compile times, and is passed over")),
        );
        if outcome.has_times || has_failed || is_passed_over {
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
