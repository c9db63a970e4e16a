//! `llheat passes`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{ArgGroup, Args, ValueEnum};
use llheat_driver::{Clang, SideFile, timed};
use llheat_load::timings::{Names, Request, Source, Timings, only_in_traces};
use llheat_load::{Inputs, Subject};
use llheat_model::filter::Pattern;
use llheat_model::{Diagnostic, Diagnostics, Progress};
use llheat_report::passes::{PassReport, ViewReport, sort_keys, write_overview};
use llheat_table::Format;
use llheat_timing::{Breakdown, Query, View};

use super::flags::{QueryFlags, format, one_of};
use crate::console::{Console, Outcome, Status};

/// In each table of `--by all`.
const TOP_IN_AN_OVERVIEW: usize = 10;

#[derive(Args)]
#[command(
    group = ArgGroup::new("input").required(true).args(["paths", "build"]),
    after_help = "Examples:
  llheat passes --build 'make -j8' --out times
  llheat passes times --pass SLPVectorizer --by function
  clang -O2 -c -ftime-report main.c 2>&1 | llheat passes -"
)]
pub struct Passes {
    /// Logs with timing reports, traces, folders to search for them, or -
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A shell command that builds the project; it gets CC, CXX and compiler wrappers on PATH
    #[arg(long, value_name = "CMD")]
    build: Option<OsString>,
    /// Keep the timings of --build in this folder, to ask more of them later
    #[arg(long, value_name = "DIR", conflicts_with = "paths")]
    out: Option<PathBuf>,
    /// Leave events shorter than this out of the traces of --build
    #[arg(long, value_name = "MICROSECONDS", default_value = "20", conflicts_with = "paths")]
    granularity: u32,
    /// Which kind of input to sum, or to collect with --build; reports are tables and JSON timers, and all may time a compilation twice [default: traces, else reports]
    #[arg(long, value_name = "KIND", value_parser = one_of(SOURCES.to_vec()))]
    from: Option<Source>,
    /// What the rows are
    #[arg(long, value_name = "VIEW", default_value = "pass", help_heading = "Table")]
    by: By,
    /// How to write the rows
    #[arg(long, default_value = "table", value_parser = format(), help_heading = "Table")]
    format: Format,
    /// Show only the first N rows [default: 20 in a table, else all]
    #[arg(long, value_name = "N", help_heading = "Table")]
    top: Option<usize>,
    /// The order of the rows
    #[arg(long, value_name = "KEY", default_value = "wall", value_parser = all_sort_keys(), help_heading = "Table")]
    sort: String,
    #[command(flatten)]
    query: QueryFlags,
    /// Show every part of a pass, and the wrappers and analyses
    #[arg(long, help_heading = "Table")]
    parts: bool,
    /// Show only the first N chains of includes for a header [default: 3 in a table, else all]
    #[arg(long, value_name = "N", help_heading = "Table")]
    chains: Option<usize>,
    #[command(flatten)]
    drill_down: DrillDown,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum By {
    /// Each pass once, wherever it stands in the pipeline
    Pass,
    /// Each place in the pipeline; of traces, the longest single runs
    Instance,
    /// Each compilation
    File,
    /// Each function's time in the back end (traces)
    Function,
    /// Instances and overloads of a function together (traces)
    FunctionFamily,
    /// Each header, with the chains that include it (traces)
    Header,
    /// Each instance of a template (traces)
    Template,
    /// The instances of a template together (traces)
    TemplateFamily,
    /// The top of every view
    All,
}

impl By {
    fn views(self) -> Vec<View> {
        match self {
            Self::Pass => vec![View::Pass],
            Self::Instance => vec![View::Instance],
            Self::File => vec![View::File],
            Self::Function | Self::FunctionFamily => vec![View::Function],
            Self::Header => vec![View::Header],
            Self::Template | Self::TemplateFamily => vec![View::Template],
            Self::All => vec![View::Pass, View::File, View::Function, View::Template, View::Header],
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Drill-down")]
struct DrillDown {
    /// Only the time in this pass: its name, else a part of it or a pattern with * and ?
    #[arg(long, value_name = "NAME")]
    pass: Vec<String>,
    /// Only this source, trace or log, matched likewise
    #[arg(long, value_name = "NAME")]
    file: Vec<String>,
    /// Only the passes that ran on this function or symbol (traces)
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Only the time in this header and in what it includes (traces)
    #[arg(long, value_name = "NAME")]
    header: Vec<String>,
    /// Only the time in this template or family and in what it instantiates (traces)
    #[arg(long, value_name = "NAME")]
    template: Vec<String>,
}

const SOURCES: [(&str, Source); 3] =
    [("traces", Source::Traces), ("reports", Source::Reports), ("all", Source::All)];

fn all_sort_keys() -> PossibleValuesParser {
    let (of_passes, mut others) = (sort_keys(View::Pass), sort_keys(View::File));
    others.retain(|key| !of_passes.contains(key));
    [of_passes, others].concat().into()
}

impl DrillDown {
    fn names(&self) -> Names {
        let flags = [
            (View::Pass, "--pass", &self.pass),
            (View::File, "--file", &self.file),
            (View::Function, "--function", &self.function),
            (View::Header, "--header", &self.header),
            (View::Template, "--template", &self.template),
        ];
        Names(
            flags
                .map(|(view, flag, texts)| {
                    (view, flag, texts.iter().map(|text| Pattern::new(text)).collect())
                })
                .into(),
        )
    }
}

impl Passes {
    pub fn run(&self, clang: Option<&Path>, console: &mut Console) -> Outcome {
        self.check()?;
        let Some(script) = &self.build else {
            let (timings, narrowed_to) =
                self.read(&self.paths, &mut console.diagnostics, &console.progress)?;
            return self.print(&timings, narrowed_to, console);
        };
        let kind = match self.from {
            Some(Source::Reports) => SideFile::TimeReport,
            _ => SideFile::Trace { granularity: self.granularity },
        };
        let Console { diagnostics, progress, .. } = console;
        let read = |folder: &Path| self.read(&[folder.into()], diagnostics, progress);
        let ((timings, narrowed_to), failure) =
            timed::run(Clang::find(clang)?, script, kind, self.out.as_deref(), progress, read)?;
        console.diagnostics.warn_all(&failure);
        self.print(&timings, narrowed_to, console)?;
        Ok(Status::of_run(failure.is_some()))
    }

    /// Before a long build, and not after it.
    fn check(&self) -> Result<(), Diagnostic> {
        if self.by == By::All && !self.query.query().is_empty() {
            return Err(Diagnostic::usage(
                "--where and --columns are about one table",
                "choose it with --by",
            ));
        }
        if self.by == By::All && self.format == Format::Csv {
            return Err(Diagnostic::usage(
                "CSV holds one table, and --by all has several",
                "name one view, or use --format json",
            ));
        }
        let (view, filtered) = (self.by.views()[0], self.drill_down.names().views());
        let needed = [view].iter().chain(&filtered).find_map(|&view| only_in_traces(view));
        if let Some(name) = needed.filter(|_| self.from == Some(Source::Reports)) {
            return Err(Diagnostic::usage(
                format!("time by {name} needs traces"),
                "leave out --from reports",
            ));
        }
        let is_of_back_end = filtered.contains(&View::Pass) || filtered.contains(&View::Function);
        let is_of_front_end =
            filtered.contains(&View::Header) || filtered.contains(&View::Template);
        let is_empty = match view {
            View::Header => is_of_back_end || filtered.contains(&View::Template),
            View::Template => is_of_back_end,
            View::Function | View::Instance => is_of_front_end,
            View::Pass | View::File => is_of_back_end && is_of_front_end,
        };
        if is_empty {
            return Err(Diagnostic::usage(
                "no time can be both in this view and in what was chosen",
                "passes run on functions, after the front end; templates are instantiated in headers",
            ));
        }
        let keys = sort_keys(view);
        if !keys.contains(&&*self.sort) {
            return Err(Diagnostic::usage(
                "this view has no such column to sort by",
                format!("it has: {}", keys.join(", ")),
            ));
        }
        Ok(())
    }

    /// Also returns a sentence on what the drill-down chose.
    fn read(
        &self,
        paths: &[PathBuf],
        diagnostics: &mut Diagnostics,
        progress: &dyn Progress,
    ) -> Result<(Timings, Option<String>), Diagnostic> {
        let inputs = Inputs::open(paths, Subject::Timings, diagnostics);
        let mut request = Request {
            query: Query { views: self.by.views(), ..Query::default() },
            source: if self.build.is_some() { Some(Source::All) } else { self.from },
            is_of_build: self.build.is_some(),
        };
        let (names, mut narrowed_to) = (self.drill_down.names(), None);
        if !names.views().is_empty() {
            let chosen = names
                .choose(&[&inputs.timings(&request.for_names(&names), diagnostics, progress)?.sum]);
            for (flag, text, _) in chosen.matches.iter().filter(|(.., is_in)| !is_in[0]) {
                let view = flag.trim_start_matches('-');
                diagnostics
                    .warn(format!("no {view} matches {flag} {text}; --by {view} lists them"));
            }
            narrowed_to = Some(match chosen.is_empty {
                true => "Nothing matches.".into(),
                false => {
                    format!("Only {}; shares are of that time.", chosen.described.join(", and "))
                }
            });
            request.query.filter = chosen.filter;
        }
        Ok((inputs.timings(&request, diagnostics, progress)?, narrowed_to))
    }

    fn print(
        &self,
        timings: &Timings,
        narrowed_to: Option<String>,
        console: &mut Console,
    ) -> Outcome {
        let &Self { by, format, ref sort, chains, parts: all_parts, .. } = self;
        let top = format.top(
            self.top.or((by == By::All && format != Format::Json).then_some(TOP_IN_AN_OVERVIEW)),
        );
        let table =
            &if by == By::Instance { timings.sum.instances() } else { timings.sum.passes() };
        let caption =
            [timings.caption(table.is_ungrouped), narrowed_to.as_deref().unwrap_or_default()]
                .join(" ");
        let passes = PassReport { table, caption: caption.trim(), sort, top, all_parts };

        let views =
            by.views().into_iter().filter(|view| !matches!(view, View::Pass | View::Instance));
        let breakdowns: Vec<Breakdown> = views.map(|view| timings.sum.breakdown(view)).collect();
        let query = &self.query.query();
        let (only_families, head) =
            (matches!(by, By::FunctionFamily | By::TemplateFamily), narrowed_to.as_slice());
        let views: Vec<_> = breakdowns
            .iter()
            .map(|breakdown| ViewReport {
                breakdown,
                only_families,
                sort,
                top,
                chains,
                head,
                query,
            })
            .collect();
        console.print(format, query, |writer| match &views[..] {
            [view] => view.write(writer),
            views => write_overview(&passes, views, writer),
        })
    }
}
