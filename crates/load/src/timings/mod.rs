//! Timing reports and traces, summed.

mod log;
mod names;
mod sums;

use llheat_model::{Diagnostic, Diagnostics, Progress};
use llheat_timing::{Query, View};

use crate::{Input, Inputs, Subject};
pub use names::{Chosen, Names};
pub use sums::{Source, Timings};

/// The default asks for all of the time, by pass.
#[derive(Clone, Default)]
pub struct Request {
    pub query: Query,
    pub source: Option<Source>,
    /// Whether the paths are folders that `--build` filled, whose files are named after their sources.
    pub is_of_build: bool,
}

/// The name of a view that only traces have.
pub fn only_in_traces(view: View) -> Option<&'static str> {
    match view {
        View::Function => Some("function"),
        View::Header => Some("header"),
        View::Template => Some("template"),
        View::Pass | View::Instance | View::File => None,
    }
}

impl Request {
    /// Asks the same files for the names that `names` chooses among.
    pub fn for_names(&self, names: &Names) -> Self {
        let first =
            self.query.views.first().copied().filter(|&view| only_in_traces(view).is_some());
        let views = first.into_iter().chain(names.views()).collect();
        Self { query: Query { views, ..Query::default() }, ..self.clone() }
    }

    /// The first view that is asked for, or filtered by, and that only traces have.
    fn needs_traces(&self) -> Option<&'static str> {
        let Query { views, filter, .. } = &self.query;
        let filters = [
            (&filter.functions, View::Function),
            (&filter.headers, View::Header),
            (&filter.templates, View::Template),
        ];
        let filtered = filters.into_iter().filter_map(|(names, view)| names.as_ref().map(|_| view));
        views.first().copied().into_iter().chain(filtered).find_map(only_in_traces)
    }
}

impl Input {
    /// Whether it is of no known kind, and yet holds a report: that may come late in a long log.
    pub fn has_late_report(&self) -> bool {
        // If reading fails, the reader of timings will say why.
        let read = |file| sums::Sums::default().add(file, None, None, &Query::default());
        self.files.iter().all(|file| file.kind.subject().is_none())
            && self.files.iter().any(|file| read(file).map_or(true, |it| it.has_times))
    }
}

impl Inputs {
    /// Fails if there is no time of the kind asked for.
    pub fn timings(
        &self,
        request: &Request,
        diagnostics: &mut Diagnostics,
        progress: &dyn Progress,
    ) -> Result<Timings, Diagnostic> {
        let needed = request.needs_traces();
        let source = needed.map(|_| Source::Traces).or(request.source);
        let sums =
            sums::read(self, &request.query, source, request.is_of_build, diagnostics, progress);
        let has_any = !sums.is_empty();
        // In a build of ours, flang gives reports where clang gives traces.
        let source = source.or(request.is_of_build.then_some(Source::All));
        sums.choose(source, diagnostics).ok_or_else(|| {
            let nothing = "there is no timing report or trace of the kind asked for";
            let nothing = Diagnostic::error(nothing, Subject::Timings.how_to_make());
            match needed {
                Some(view) if has_any => Diagnostic::error(
                    format!("time by {view} needs traces, and there are only reports"),
                    "compile with -ftime-trace, or use --build",
                ),
                _ if has_any => nothing,
                _ => diagnostics.cause_or(nothing),
            }
        })
    }
}
