//! `llheat annotate`.

mod choose;
pub mod sampled;
mod surroundings;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use llheat_binary::Syntax;
use llheat_binary::annotation::{Annotation, Level};
use llheat_perf::data::Depth;
use llheat_report::annotate::{Report, View};

use self::sampled::{HotFunction, Sampled};
use self::surroundings::Lookup;
use crate::arguments::Format;
use crate::failure::{Failure, Status, warn};
use crate::inputs::head;
use crate::output;
use crate::tree::open::{self, Choice};

pub const DEFAULT_PATH: &str = "perf.data";
const REGIONS_IN_A_TABLE: usize = 5;

#[derive(Args)]
#[command(after_help = "Examples:
  llheat record -- ./program && llheat annotate
  llheat annotate perf.data 'Parser::next' --all
  llheat annotate --by line --at call-site")]
pub struct Annotate {
    /// A perf.data, a folder that holds one, or - [default: perf.data]
    path: Option<PathBuf>,
    /// Its name or symbol, else a part of it or a pattern with * and ?, or an address [default: the hottest]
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
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    choice: Choice,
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
    #[value(alias = "samples")]
    Share,
    Address,
}

/// Annotated functions of one profile, hottest first.
pub struct Annotations {
    pub functions: Vec<Annotation>,
    pub event: String,
    /// They have not been printed.
    pub warnings: Vec<String>,
}

/// The `count` hottest functions whose code is at hand.
pub fn hottest(path: &Path, choice: &Choice, count: usize) -> Result<Annotations, Failure> {
    annotations(path, choice, Syntax::default(), |sampled, _, _| {
        Ok(sampled.functions.iter().take(count).collect())
    })
}

fn annotations(
    path: &Path,
    choice: &Choice,
    syntax: Syntax,
    choose: impl for<'a> FnOnce(
        &'a Sampled,
        &mut Lookup,
        &mut Vec<String>,
    ) -> Result<Vec<&'a HotFunction>, Failure>,
) -> Result<Annotations, Failure> {
    let mut opened = open::perf_data(path, choice, Depth::Leaf)?;
    let sampled = Sampled::new(&mut opened);
    let mut warnings = opened.warnings;
    warnings.extend(sampled.warnings());
    let mut lookup = Lookup::new(choice.search());
    let (mut functions, mut of_binaries) = (Vec::new(), BTreeSet::new());
    for hot in choose(&sampled, &mut lookup, &mut warnings)? {
        let (binary, function) = (&*hot.binary, hot.function());
        let annotation =
            Annotation::new(binary, &function, &hot.samples, sampled.heat, syntax, &mut lookup);
        if annotation.is_none() {
            let name = lookup.function(hot);
            warnings
                .push(format!("the code of {} cannot be read as x86-64 or AArch64", name.short));
        }
        functions.extend(annotation);
        of_binaries.extend(binary.warnings());
    }
    warnings.extend(of_binaries.into_iter().chain(lookup.warnings));
    Ok(Annotations { functions, event: opened.event.name, warnings })
}

pub fn run(arguments: &Annotate) -> Result<Status, Failure> {
    let view = arguments.view()?;
    let (path, wanted) = arguments.path_and_function();
    let syntax = if arguments.intel { Syntax::Intel } else { Syntax::Att };
    let Annotations { functions, event, mut warnings } =
        annotations(path, &arguments.choice, syntax, |sampled, lookup, warnings| {
            let chosen = choose::function(sampled, wanted, lookup, warnings);
            chosen.map(|hot| vec![hot]).inspect_err(|_| warnings.iter().for_each(|it| warn(it)))
        })?;
    warnings.extend(functions.iter().flat_map(gaps));
    warnings.iter().for_each(|warning| warn(warning));
    let annotation = functions.first().ok_or_else(|| {
        Failure::new("there is no code to show", "`llheat tree --flat` lists the functions")
    })?;
    let top = match (view, arguments.format) {
        _ if arguments.all => None,
        (View::Regions, Format::Table) => arguments.top.or(Some(REGIONS_IN_A_TABLE)),
        (_, format) => format.top(arguments.top),
    };
    let width = output::terminal_width();
    let report = Report { annotation, event: &event, view, top, warnings: &warnings, width };
    output::to_stdout(arguments.format == Format::Table, |out| {
        report.write(arguments.format.into(), out)
    })?;
    Ok(Status::DONE)
}

/// What a reader would otherwise miss without knowing why.
fn gaps(annotation: &Annotation) -> Vec<String> {
    let (name, binary) = (&annotation.name.short, annotation.binary.display());
    let lines = (!annotation.has_lines())
        .then(|| format!("{binary} has no source lines for {name}; build it with -g"));
    let loops = annotation.may_lack_loops.then(|| {
        format!("{name} has a jump whose targets are not known; loops through it are not marked")
    });
    let deep = (annotation.lacks_deep_loops)
        .then(|| format!("{name} nests irreducible loops too deeply; the deepest are not marked"));
    lines.into_iter().chain(loops).chain(deep).collect()
}

impl Annotate {
    fn view(&self) -> Result<View, Failure> {
        Ok(match (self.by, self.at, self.sort) {
            (By::Line, _, Some(Sort::Address)) => {
                return Err(Failure::usage("lines have no address", "leave out --sort"));
            }
            (By::Line, Some(At::CallSite), _) => View::Lines(Level::CallSite),
            (By::Line, ..) => View::Lines(Level::Innermost),
            (By::Instruction, Some(_), _) => {
                return Err(Failure::usage("--at is about source lines", "add --by line"));
            }
            (_, _, Some(Sort::Share)) => View::Hottest,
            (_, _, Some(Sort::Address)) if self.top.is_some() => {
                return Err(Failure::usage("--sort address shows all", "leave out --top"));
            }
            (_, _, Some(Sort::Address)) => View::Whole,
            _ if self.all => View::Whole,
            _ => View::Regions,
        })
    }

    /// A lone word that names no profile is a function of `./perf.data`, as it is to `perf annotate`.
    fn path_and_function(&self) -> (&Path, Option<&str>) {
        let default = Path::new(DEFAULT_PATH);
        let function = self.function.as_deref().or(self.function_flag.as_deref());
        let is_function = |word: &&str| {
            let is_like_path = *word == "-" || word.contains('/') || word.contains(".data");
            function.is_none()
                && default.exists()
                && !is_like_path
                && (!Path::new(word).exists() || is_program(word))
        };
        match self.path.as_deref().and_then(Path::to_str).filter(is_function) {
            Some(word) => (default, Some(word)),
            None => (self.path.as_deref().unwrap_or(default), function),
        }
    }
}

/// A program is often named after its chief function.
fn is_program(path: &str) -> bool {
    Path::new(path).is_file() && head(path.as_ref(), 4).is_ok_and(|magic| magic == b"\x7fELF")
}
