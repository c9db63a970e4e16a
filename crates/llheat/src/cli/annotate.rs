//! `llheat annotate`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use llheat_analysis::assembly;
use llheat_analysis::samples::Sampled;
use llheat_binary::Syntax;
use llheat_binary::annotation::{Annotation, Level};
use llheat_load::{File, Input, Inputs, Kind, Subject, is_stdio, source};
use llheat_model::{Diagnostic, Diagnostics, Program};
use llheat_perf::data::Depth;
use llheat_query::compare::{DiffOptions, compare_sides};
use llheat_report::Selection;
use llheat_report::annotate::{Report, View};
use llheat_report::diff::SideBySide;
use llheat_table::Format;

use super::flags::{QueryFlags, SampleFlags, format_or_lines};
use crate::console::{Console, Outcome};

const DEFAULT_PATH: &str = "perf.data";
const INSTRUCTIONS_A_SIDE: usize = 80;
const REGIONS_IN_A_TABLE: usize = 5;

#[derive(Args)]
#[command(after_help = "Examples:
  llheat record -- ./program && llheat annotate
  llheat annotate perf.data 'Parser::next' --all
  llheat run --machine main.c && llheat annotate llheat-out
  llheat annotate llheat-compare main.c:12
  llheat annotate --by line --at call-site")]
pub struct Annotate {
    /// A perf.data, a folder that holds one, a machine recording, a comparison, or - [default: perf.data, else the recording]
    path: Option<PathBuf>,
    /// Its name or symbol, else a part of it or a pattern with * and ?, or an address; in a comparison also a loop's FILE:LINE [default: the hottest, or what changed most]
    function: Option<String>,
    /// The same as FUNCTION
    #[arg(long = "function", value_name = "NAME", conflicts_with = "function")]
    function_flag: Option<String>,
    /// What to sum samples by
    #[arg(long, default_value = "instruction")]
    by: By,
    /// With --by line, where inlined code counts [default: innermost]
    #[arg(long)]
    at: Option<At>,
    /// Show the whole function, by address
    #[arg(long, conflicts_with_all = ["top", "sort"])]
    all: bool,
    /// List instructions in this order instead of by region
    #[arg(long, value_name = "KEY")]
    sort: Option<Sort>,
    /// Show only the N hottest [default: 5 regions or 20 rows in a table, else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Write x86 in Intel's syntax instead of AT&T's
    #[arg(long)]
    intel: bool,
    /// How to write the rows
    #[arg(long, default_value = "table", value_parser = format_or_lines())]
    format: Format,
    #[command(flatten)]
    query: QueryFlags,
    #[command(flatten)]
    samples: SampleFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum By {
    Instruction,
    Line,
}

#[derive(Clone, Copy, ValueEnum)]
enum At {
    /// At its own line
    Innermost,
    /// At the line of this function that calls it
    CallSite,
}

#[derive(Clone, Copy, ValueEnum)]
enum Sort {
    Share,
    Address,
}

impl Annotate {
    pub fn run(&self, console: &mut Console) -> Outcome {
        let (view, (path, wanted), filter) =
            (self.view()?, self.path_and_function(), self.samples.filter());
        let diagnostics = &mut console.diagnostics;
        let input = Input::open(&path, Subject::Perf, diagnostics)?;
        if let Some(sides) = llheat_load::sides_in(&path) {
            return self.of_comparison(&sides, wanted, console);
        }
        if input.holds(Subject::Recording) && !input.holds(Subject::Perf) {
            let annotation = self.of_recording(Inputs::new(vec![input]), wanted, diagnostics)?;
            return self.print(&annotation, "instructions", view, console);
        }
        let mut data = input.perf_input()?.data(&filter, Depth::Leaf, diagnostics)?;
        let sampled = Sampled::new(&data.recording, &mut data.binaries, diagnostics);
        let syntax = if self.intel { Syntax::Intel } else { Syntax::Att };
        let read_source = |binary: &_, file: &_, warnings: &mut _| {
            source::Reader::default().of_binary(binary, file, &filter.search(), warnings)
        };
        let annotation = &sampled.annotate(wanted, syntax, &read_source, diagnostics)?;
        self.print(annotation, &data.event.name, view, console)
    }

    /// `wanted` is a function, or a loop as `FILE:LINE`. Of several rows, the one that changed most is shown.
    fn of_comparison(
        &self,
        sides: &[PathBuf; 2],
        wanted: Option<&str>,
        console: &mut Console,
    ) -> Outcome {
        let place = wanted
            .and_then(|text| text.rsplit_once(':'))
            .and_then(|(file, line)| Some((file, line.parse::<u32>().ok()?)));
        let selection = match (place, wanted) {
            (Some((file, _)), _) => Selection { file: vec![file.into()], ..Selection::default() },
            (None, wanted) => Selection {
                function: Vec::from_iter(wanted.map(String::from)),
                ..Selection::default()
            },
        };
        let comparison =
            &compare_sides(sides, &DiffOptions::new(&selection), &mut console.diagnostics)?
                .comparison;
        let row = comparison
            .rows
            .iter()
            .find(|row| place.is_none_or(|(_, line)| row.item.line == Some(line)));
        let row = row.ok_or_else(|| {
            Diagnostic::error(
                format!("no loop or function that ran is at {}", wanted.unwrap_or_default()),
                "`llheat diff` lists them",
            )
        })?;
        let listing = SideBySide {
            comparison,
            row,
            most: (!self.all).then(|| self.top.unwrap_or(INSTRUCTIONS_A_SIDE)),
        };
        console.print(self.format, &self.query.query(), |writer| listing.write(writer))
    }

    fn of_recording(
        &self,
        inputs: Inputs,
        wanted: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Annotation, Diagnostic> {
        let programs = inputs.programs(Default::default(), llheat_ir::Detail::Full, diagnostics)?;
        if !programs.iter().any(Program::is_machine) {
            return Err(Diagnostic::error(
                "a recording of source counts has no instructions",
                "record with `llheat run --machine`, or see `llheat blocks --source`",
            ));
        }
        if self.intel {
            return Err(Diagnostic::usage(
                "a recording has the compiler's assembly as it is",
                "leave out --intel",
            ));
        }
        let (compiled, mut stale) = (source::Compiled::of_programs(&programs, None), Vec::new());
        let mut read = |file: &str| {
            let text = source::Reader::default()
                .read(file.as_ref(), compiled.get(file).filter(|_| Path::new(file).exists())?);
            text.map_err(|why| stale.push(format!("the text of {file} is left out: {why}"))).ok()
        };
        let annotation = assembly::annotate(&programs, wanted, &mut read, diagnostics)?;
        diagnostics.warn_all(stale);
        Ok(annotation)
    }

    fn print(
        &self,
        annotation: &Annotation,
        event: &str,
        view: View,
        console: &mut Console,
    ) -> Outcome {
        let top = match (view, self.format) {
            _ if self.all => None,
            (View::Regions, Format::Table) => self.top.or(Some(REGIONS_IN_A_TABLE)),
            (_, Format::Table) => Some(Format::Table.top(self.top)),
            _ => self.top,
        };
        let report = Report { annotation, event, view, top };
        console.print(self.format, &self.query.query(), |writer| report.write(writer))
    }

    fn view(&self) -> Result<View, Diagnostic> {
        Ok(match (self.by, self.at, self.sort) {
            (By::Line, _, Some(Sort::Address)) => {
                return Err(Diagnostic::usage("lines have no address", "leave out --sort"));
            }
            (By::Line, Some(At::CallSite), _) => View::Lines(Level::CallSite),
            (By::Line, ..) => View::Lines(Level::Innermost),
            (By::Instruction, Some(_), _) => {
                return Err(Diagnostic::usage("--at is about source lines", "add --by line"));
            }
            (_, _, Some(Sort::Share)) => View::Hottest,
            (_, _, Some(Sort::Address)) if self.top.is_some() => {
                return Err(Diagnostic::usage("--sort address shows all", "leave out --top"));
            }
            (_, _, Some(Sort::Address)) => View::Whole,
            _ if self.all => View::Whole,
            _ if !self.query.query().is_empty() && self.format.is_for_people() => View::Hottest,
            _ => View::Regions,
        })
    }

    /// A lone word that names no profile is a function of `./perf.data`, as it is to `perf annotate`.
    fn path_and_function(&self) -> (PathBuf, Option<&str>) {
        let recording = Some(llheat_load::default_recording())
            .filter(|path| path.is_dir() && !Path::new(DEFAULT_PATH).exists());
        let default = recording.unwrap_or(DEFAULT_PATH.into());
        let function = self.function.as_deref().or(self.function_flag.as_deref());
        let is_function = |word: &&str| {
            let is_like_path =
                is_stdio(Path::new(word)) || word.contains('/') || word.contains(".data");
            function.is_none()
                && default.exists()
                && !is_like_path
                && (!Path::new(word).exists() || is_program(word))
        };
        match self.path.as_deref().and_then(Path::to_str).filter(is_function) {
            Some(word) => (default, Some(word)),
            None => (self.path.clone().unwrap_or(default), function),
        }
    }
}

/// A program is often named after its chief function.
fn is_program(path: &str) -> bool {
    Path::new(path).is_file()
        && File::open(path.as_ref()).is_ok_and(|file| matches!(file.kind, Kind::Object(_)))
}
