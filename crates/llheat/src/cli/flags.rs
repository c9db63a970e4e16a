//! The flags that several commands share, and the plain structs that they stand for.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use llheat_analysis::HintShares;
use llheat_analysis::thresholds::Policy;
use llheat_ir::Detail;
use llheat_load::perf::SampleFilter;
use llheat_load::programs::Options;
use llheat_load::{Inputs, Subject, default_recording};
use llheat_model::{Diagnostic, Diagnostics};
use llheat_query::Counts;
use llheat_report::{Row, Selection, Table};
use llheat_table::{Condition, Format, Query};

use crate::console::{Console, Outcome};

/// The process is about to end, and freeing a large program would take a tenth of its time.
pub fn never_freed<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}

/// A share of 0 or more, as `0.01` or as `1%`.
pub fn fraction(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let number = number.trim().parse().ok().filter(|&number: &f64| number >= 0.0);
    number
        .map(|number| number / whole)
        .ok_or("give a fraction such as 0.01, or a percentage such as 1%")
}

/// `5` and `5%` are both 5.
pub fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or("give a percentage, such as 5 or 2.5%")
}

/// A [`fraction`] of at most 1.
pub fn share(text: &str) -> Result<f64, &'static str> {
    Some(fraction(text)?)
        .filter(|&share| share <= 1.0)
        .ok_or("that is above 100%; a percentage ends in %")
}

pub const ALL_COLUMNS: llheat_report::Options = llheat_report::Options {
    remarks: true,
    machine: true,
    time: true,
    staged: true,
    optimised: false,
    edges: false,
    precision: None,
};

/// The values of `--sort`, which the table's columns have.
pub fn sort_keys<R: Row>() -> PossibleValuesParser {
    R::columns(ALL_COLUMNS).sort_keys().into()
}

#[derive(Args, Default)]
pub struct CountPaths {
    /// Recordings, IR or bitcode, remarks (for `loops` also perf.data, for `functions` LLVM profiles), folders to search for them, or - [default: $LLHEAT_OUT, else llheat-out]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub programs: ProgramFlags,
}

#[derive(Args, Clone, Copy, Default)]
pub struct ProgramFlags {
    /// Also show the counts from before a program was rebuilt, as programs of their own
    #[arg(long)]
    all_builds: bool,
    /// In a folder of IR, take each subfolder as a program
    #[arg(long)]
    suite: bool,
}

impl From<ProgramFlags> for Options {
    fn from(ProgramFlags { all_builds, suite }: ProgramFlags) -> Self {
        Self { all_builds, is_suite: suite }
    }
}

pub fn or_default_recording(paths: &[PathBuf]) -> Vec<PathBuf> {
    if paths.is_empty() { vec![default_recording()] } else { paths.into() }
}

impl CountPaths {
    pub fn open(&self, remarks: &[PathBuf], diagnostics: &mut Diagnostics) -> &'static Inputs {
        let mut inputs = Inputs::open(&or_default_recording(&self.paths), Subject::Ir, diagnostics);
        inputs.add_remarks(remarks, diagnostics);
        never_freed(inputs)
    }

    pub fn read(
        &self,
        inputs: &'static Inputs,
        detail: Detail,
        diagnostics: &mut Diagnostics,
    ) -> Result<&'static Counts<'static>, Diagnostic> {
        Ok(never_freed(Counts::read(inputs, self.programs.into(), detail, diagnostics)?))
    }
}

/// The last is only for rows that have a place in the source.
const FORMATS: [(&str, Format); 5] = [
    ("table", Format::Table),
    ("json", Format::Json),
    ("csv", Format::Csv),
    ("markdown", Format::Markdown),
    ("lines", Format::Lines),
];

/// Takes the name of one of `choices`, and gives its value.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: Vec<(&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let names = PossibleValuesParser::new(choices.iter().map(|choice| choice.0));
    names.try_map(move |name: String| {
        let found = choices.iter().find(|choice| choice.0 == name);
        found.map(|choice| choice.1).ok_or("there is no such value")
    })
}

pub fn format() -> impl TypedValueParser<Value = Format> {
    one_of(FORMATS[..4].to_vec())
}

pub fn format_or_lines() -> impl TypedValueParser<Value = Format> {
    one_of(FORMATS.to_vec())
}

#[derive(Args)]
#[command(next_help_heading = "Table")]
pub struct TableFlags {
    /// How to write the rows
    #[arg(long, default_value = "table", value_parser = format_or_lines())]
    pub format: Format,
    #[command(flatten)]
    pub rows: RowFlags,
}

impl TableFlags {
    pub fn top(&self) -> usize {
        self.format.top(self.rows.top)
    }

    pub fn selection(&self) -> Selection {
        self.rows.selection()
    }

    pub fn query(&self) -> Query {
        self.rows.query.query()
    }

    /// Filters `table`, sorts it by `key`, and prints it.
    pub fn print<R: Row>(&self, mut table: Table<R>, key: &str, console: &mut Console) -> Outcome {
        table.filter(&self.query())?;
        table.sort(Some(key));
        self.print_as_it_is(&table, console)
    }

    pub fn print_as_it_is<R: Row>(&self, table: &Table<R>, console: &mut Console) -> Outcome {
        console.print(self.format, &self.query(), |writer| table.write(self.top(), writer))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Table")]
pub struct RowFlags {
    /// Show only the first N rows [default: 20 in a table, else all]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// Only this program: its name, else a part of it or a pattern with * and ?
    #[arg(long, value_name = "NAME")]
    program: Vec<String>,
    /// Only this function or symbol, matched likewise
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Only this source file, matched likewise
    #[arg(long, value_name = "NAME")]
    file: Vec<String>,
    /// Leave out code from system headers
    #[arg(long)]
    hide_system: bool,
    /// For Rust, also show code from outside the workspace
    #[arg(long, conflicts_with = "hide_system")]
    all_code: bool,
    #[command(flatten)]
    pub query: QueryFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Table")]
pub struct QueryFlags {
    /// Only rows where a field of CSV compares so, by < <= = != >= >, as in 'entries>1000'; a null never does
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<Condition>,
    /// The fields that a table shows, in order; JSON and CSV have them all
    #[arg(long, value_name = "FIELDS", value_delimiter = ',')]
    columns: Vec<String>,
}

impl QueryFlags {
    pub fn query(&self) -> Query {
        Query { conditions: self.conditions.clone(), columns: self.columns.clone() }
    }
}

impl RowFlags {
    pub fn selection(&self) -> Selection {
        Selection {
            program: self.program.clone(),
            function: self.function.clone(),
            file: self.file.clone(),
            hide_system: self.hide_system,
            all_code: self.all_code,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Hotness")]
pub struct HotnessFlags {
    /// Hot counts are the largest that make up this share of the total [default: 99%]
    #[arg(long, value_name = "SHARE", value_parser = cutoff)]
    hot_cutoff: Option<u32>,
    /// Cold counts are those left after this share of the total [default: 99.9999%]
    #[arg(long, value_name = "SHARE", value_parser = cutoff)]
    cold_cutoff: Option<u32>,
    /// Instead, hot counts are those of at least this fraction of the program's maximum
    #[arg(long, value_name = "FRACTION", value_parser = share, conflicts_with = "hot_cutoff")]
    hot_fraction: Option<f64>,
    /// A function with this share of all entries gets the hint inlinehint [default: 1%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    hint_share: Option<f64>,
    /// One with less than this share gets the hint cold [default: 0.01%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    cold_share: Option<f64>,
}

/// In millionths, which is also how LLVM's flags take it. 99 could be meant as either.
fn cutoff(text: &str) -> Result<u32, &'static str> {
    match text.parse() {
        Ok(millionths @ 101..=1_000_000) => Ok(millionths),
        _ => share(text)
            .map(|share| (share * 1e6).round() as u32)
            .or(Err("give a share as 0.99, as 99% or in millionths as 990000")),
    }
}

impl HotnessFlags {
    pub fn policy(&self) -> Policy {
        let usual = Policy::default();
        Policy {
            hot_cutoff: self.hot_cutoff.unwrap_or(usual.hot_cutoff),
            cold_cutoff: self.cold_cutoff.unwrap_or(usual.cold_cutoff),
            hot_fraction: self.hot_fraction,
        }
    }

    pub fn shares(&self) -> HintShares {
        let usual = HintShares::default();
        HintShares {
            inline: self.hint_share.unwrap_or(usual.inline),
            cold: self.cold_share.unwrap_or(usual.cold),
        }
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Samples")]
pub struct SampleFlags {
    /// Which event, if the profile has several [default: the first that has samples]
    #[arg(long, short, value_name = "NAME")]
    event: Option<String>,
    /// Only processes or threads of this name; * and ? make a pattern
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    comm: Vec<String>,
    /// Only this process
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pid: Vec<u32>,
    /// Only this thread
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    tid: Vec<u32>,
    /// Look for binaries and debug files below this folder, as if it were the root
    #[arg(long, value_name = "DIR", value_parser = folder())]
    symfs: Option<PathBuf>,
}

pub fn folder() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new()
        .try_map(|path| if path.is_dir() { Ok(path) } else { Err("that is no folder") })
}

impl SampleFlags {
    pub fn filter(&self) -> SampleFilter {
        let Self { event, comm, pid, tid, symfs } = self.clone();
        SampleFilter { event, comm, pid, tid, symfs, expects_counters: false }
    }
}
