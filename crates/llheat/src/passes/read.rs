//! From the user's paths to the sum of the compile times that they hold.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use llheat_timing::{Filter, Query, Sum, View};

use super::harvest::{read_all, report};
use super::input::Input;
use super::wanted::Wanted;
use crate::failure::{self, Failure};
use crate::inputs::{Reader, STDIN};

pub const HOW_TO_MAKE_ONE: &str = "make one with -ftime-trace or -ftime-report (clang, GCC), -time-passes \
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
    /// Whole names, for a caller that has chosen them itself and so has no `wanted`.
    pub filter: Filter,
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
    pub has_traces: bool,
    pub has_reports: bool,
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
        let mut filtered = self.wanted.views();
        filtered.extend(self.filter.functions.as_ref().map(|_| View::Function));
        by.or_else(|| filtered.iter().find_map(name).map(|name| format!("--{name}")))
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
    let harvest = read_all(&inputs, &Query { views, filter: request.filter.clone() }, source);
    let mut warnings = report(&harvest, &inputs, &unexplained, reader);
    let has_any = harvest.has_times();
    let Some(mut timings) = harvest.timings(source) else {
        warnings.iter().for_each(|warning| failure::warn(warning));
        if has_any || reader.left_out.is_empty() {
            reader.fail(nothing_to_sum(request.needs_traces().filter(|_| has_any)));
        }
        return None;
    };
    if !filtered.is_empty() {
        let choice = request.wanted.choose(&timings.sum);
        let query = Query { views: request.views.clone(), filter: choice.filter };
        timings.sum = read_all(&inputs, &query, source).timings(source)?.sum;
        timings.narrowed_to = Some(match choice.is_empty {
            true => "Nothing matches.".into(),
            false => format!("Only {}; shares are of that time.", choice.described.join(", and ")),
        });
        timings.warnings.extend(choice.warnings);
    }
    warnings.append(&mut timings.warnings);
    Some(Timings { warnings, ..timings })
}

/// `flag` needs traces, where there were only reports.
fn nothing_to_sum(flag: Option<String>) -> Failure {
    match flag {
        Some(flag) => Failure::new(
            format!("{flag} needs traces, and there are only reports"),
            "compile with -ftime-trace, or use --build",
        ),
        None => Failure::new(
            "there is no timing report or trace of the kind asked for",
            HOW_TO_MAKE_ONE,
        ),
    }
}

/// Returns also the paths whose being empty would need a word, with their indices.
fn find<'a>(
    paths: &'a [PathBuf],
    is_of_build: bool,
    reader: &mut Reader,
) -> (Vec<Input>, Vec<(usize, &'a Path)>) {
    let (mut inputs, mut unexplained, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for (at, path) in paths.iter().enumerate() {
        if let Some(error) = path.metadata().err().filter(|_| path != Path::new(STDIN)) {
            let help = "name a log, a trace or a folder of them, or time a build with --build CMD";
            reader.fail(Failure::new(format!("{}: {error}", path.display()), help));
            continue;
        }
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

pub fn unreadable(name: &str, error: &io::Error) -> Failure {
    let help = match error.kind() {
        io::ErrorKind::FileTooLarge => "if the file is sound, give it unpacked and in UTF-8",
        _ => "check that the file is whole and may be read",
    };
    Failure::new(format!("{name}: {error}"), help)
}
