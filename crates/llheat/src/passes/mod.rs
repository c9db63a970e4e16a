//! `llheat passes`.

mod build;
mod harvest;
pub mod input;
mod order;
mod packing;
mod read;
mod wanted;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use llheat_report::passes::{PassReport, ViewReport, write_overview};
use llheat_timing::{Breakdown, View};

pub use read::{Request, Source, Timings, read};

use crate::arguments::Format;
use crate::failure::{self, Failure, Status};
use crate::inputs::Reader;
use crate::{interrupts, output};
use order::Key;
use wanted::Wanted;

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
    /// A shell command that builds the project; it gets CC, CXX and stand-ins on PATH
    #[arg(long, value_name = "CMD")]
    build: Option<OsString>,
    /// Keep the timings of --build in this folder, to ask more of them later
    #[arg(long, value_name = "DIR", conflicts_with = "paths")]
    out: Option<PathBuf>,
    /// Leave events shorter than this out of the traces of --build
    #[arg(long, value_name = "MICROSECONDS", default_value = "20", conflicts_with = "paths")]
    granularity: u32,
    /// Which kind of input to sum, or to collect with --build [default: traces, else reports]
    #[arg(long, value_name = "KIND")]
    from: Option<Source>,
    /// What the rows are
    #[arg(long, value_name = "VIEW", default_value = "pass", help_heading = "Table")]
    by: By,
    /// How to write the rows
    #[arg(long, default_value = "table", help_heading = "Table")]
    format: Format,
    /// Show only the first N rows [default: 20 in a table, else all]
    #[arg(long, value_name = "N", help_heading = "Table")]
    top: Option<usize>,
    /// The order of the rows
    #[arg(long, value_name = "KEY", default_value = "wall", help_heading = "Table")]
    sort: Key,
    /// Show every part of a pass, and the wrappers and analyses
    #[arg(long, help_heading = "Table")]
    parts: bool,
    /// Show only the first N chains of includes for a header [default: 3 in a table, else all]
    #[arg(long, value_name = "N", help_heading = "Table")]
    chains: Option<usize>,
    #[command(flatten)]
    wanted: Wanted,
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
    #[value(alias = "family")]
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

pub fn run(arguments: &Passes, clang: Option<&Path>) -> Result<Status, Failure> {
    let mut request = Request {
        views: arguments.by.views(),
        wanted: arguments.wanted.clone(),
        source: arguments.from,
        is_of_build: arguments.build.is_some(),
        ..Request::default()
    };
    check(arguments, &request)?;
    let mut reader = Reader::new();
    let (timings, build_failure) = match &arguments.build {
        Some(script) => interrupts::stoppable(|| {
            let built = build::run(script, arguments, clang)?;
            request.source = Some(Source::All);
            let timings = read(std::slice::from_ref(&built.folder), &request, &mut reader);
            Ok::<_, Failure>((timings, built.failure))
        })?,
        None => (read(&arguments.paths, &request, &mut reader), None),
    };
    let Some(mut timings) = timings else { return Ok(Status::FAILED) };
    let status = if build_failure.is_some() { Status::FAILED } else { reader.status };
    timings.warnings.extend(build_failure);
    timings.warnings.iter().for_each(|warning| failure::warn(warning));
    timings.warnings.append(&mut reader.left_out);
    print(arguments, &timings)?;
    Ok(status)
}

/// Before a long build, and not after it.
fn check(arguments: &Passes, request: &Request) -> Result<(), Failure> {
    if arguments.by == By::All && arguments.format == Format::Csv {
        return Err(Failure::usage(
            "CSV holds one table, and --by all has several",
            "name one view, or use --format json",
        ));
    }
    if let Some(flag) = request.needs_traces().filter(|_| arguments.from == Some(Source::Reports)) {
        return Err(Failure::usage(format!("{flag} needs traces"), "leave out --from reports"));
    }
    let Wanted { pass, function, header, template, .. } = &arguments.wanted;
    let view = request.views[0];
    let is_of_back_end = !pass.is_empty() || !function.is_empty();
    let is_of_front_end = !header.is_empty() || !template.is_empty();
    let is_empty = match view {
        View::Header => is_of_back_end || !template.is_empty(),
        View::Template => is_of_back_end,
        View::Function | View::Instance => is_of_front_end,
        View::Pass | View::File => is_of_back_end && is_of_front_end,
    };
    if is_empty {
        return Err(Failure::usage(
            "no time can be both in this view and in what was chosen",
            "passes run on functions, after the front end; templates are instantiated in headers",
        ));
    }
    arguments.sort.check(view)
}

fn print(arguments: &Passes, timings: &Timings) -> Result<(), Failure> {
    let &Passes { by, format, sort, chains, parts: all_parts, .. } = arguments;
    let Timings { sum, warnings, narrowed_to, .. } = timings;
    let overview_top = (by == By::All && format != Format::Json).then_some(TOP_IN_AN_OVERVIEW);
    let (top, width) = (format.top(arguments.top.or(overview_top)), output::terminal_width());

    let mut table = if by == By::Instance { sum.instances() } else { sum.passes() };
    sort.passes(&mut table.rows);
    let caption =
        [timings.caption(table.is_ungrouped), narrowed_to.as_deref().unwrap_or_default()].join(" ");
    let passes =
        PassReport { table: &table, caption: caption.trim(), top, all_parts, warnings, width };

    let views = by.views().into_iter().filter(|view| !matches!(view, View::Pass | View::Instance));
    let mut breakdowns: Vec<Breakdown> = views.map(|view| sum.breakdown(view)).collect();
    breakdowns.iter_mut().for_each(|breakdown| sort.breakdown(breakdown));
    let only_families = matches!(by, By::FunctionFamily | By::TemplateFamily);
    let head = narrowed_to.as_slice();
    let report =
        |breakdown| ViewReport { breakdown, only_families, top, chains, head, warnings, width };
    let views: Vec<ViewReport> = breakdowns.iter().map(report).collect();

    output::to_stdout(format == Format::Table, |out| match &views[..] {
        [] => passes.write(format.into(), out),
        [view] => view.write(format.into(), out),
        views => write_overview(&passes, views, format.into(), out),
    })
}
