//! The commands and their flags. Scripts use these, so they only ever grow.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};

/// Shows where the heat is in programs built with clang: loops, blocks and functions.
#[derive(Parser)]
#[command(name = "llheat", version, arg_required_else_help = true)]
pub struct Cli {
    /// The compiler [default: $LLHEAT_CLANG, else clang, else the newest clang-N]
    #[arg(long, global = true, value_name = "PATH")]
    pub clang: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Build with counters, run, and print the loop table
    #[command(after_help = "Examples:
  llheat run main.c util.c -- input.txt
  llheat run --build 'make -j8' -- make check")]
    Run(Run),
    /// Compile and link as clang does, with counters
    #[command(after_help = "Example:\n  make CC='llheat cc' && ./program && llheat loops")]
    Cc(Compile),
    /// Compile and link as clang++ does, with counters
    #[command(
        name = "c++",
        after_help = "Example:\n  llheat c++ -O2 main.cpp && ./a.out && llheat loops"
    )]
    Cxx(Compile),
    /// List loops, the hottest first
    #[command(after_help = "Example:\n  llheat loops llheat-out --hide-system --format json")]
    Loops(Loops),
    /// List functions, the hottest first
    #[command(after_help = "Example:\n  llheat functions llheat-out --sort entries")]
    Functions(Functions),
    /// List basic blocks with their frequencies, draw them, or show them beside the source
    #[command(after_help = "Examples:
  llheat blocks program.ll --function main --edges
  llheat blocks llheat-out --function parse --format svg > parse.svg
  llheat blocks llheat-out --source --file parse.c")]
    Blocks(Blocks),
    /// Find where a profile does not conserve flow; status 3 if it is damaged
    #[command(after_help = "Example:\n  opt -passes=my-pass before.ll | llheat check -")]
    Check(Check),
    /// Sum recordings, such as those of several machines
    #[command(after_help = "Example:\n  llheat merge shard1 shard2 -o all")]
    Merge(Merge),
}

#[derive(Args)]
#[command(group = ArgGroup::new("source").required(true).args(["files", "build"]))]
pub struct Run {
    /// Sources of one program, built at -O2 with libm and threads
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// More flags for compiling and linking the files, split as a shell would
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, conflicts_with = "build")]
    pub cflags: Vec<String>,
    /// A shell command that builds the project; it gets CC, CXX and stand-ins on PATH
    #[arg(long, value_name = "CMD")]
    pub build: Option<OsString>,
    /// The folder for the recording [default: $LLHEAT_OUT, else llheat-out]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Add to the recording, instead of starting afresh
    #[arg(long, alias = "append")]
    pub add: bool,
    #[command(flatten)]
    pub table: LoopTable,
    /// The program's arguments; with --build, the command to run
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
}

#[derive(Args)]
pub struct Compile {
    /// Anything that clang takes
    #[arg(value_name = "ARGS")]
    pub words: Vec<OsString>,
}

#[derive(Args)]
pub struct Loops {
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub table: LoopTable,
}

#[derive(Args)]
pub struct Functions {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The order of the rows
    #[arg(long, value_name = "KEY", default_value = "work")]
    pub sort: FunctionKey,
    #[command(flatten)]
    pub table: Table,
}

#[derive(Args)]
pub struct Blocks {
    #[command(flatten)]
    pub inputs: Inputs,
    /// How to write the rows; dot and svg draw the hottest function chosen
    #[arg(long, default_value = "table")]
    pub format: BlockFormat,
    /// The order of the rows [default: work; source for one function, or without a profile]
    #[arg(long, value_name = "KEY")]
    pub sort: Option<BlockKey>,
    /// Decimal places of frequencies [default: 6; all in JSON and CSV]
    #[arg(long, value_name = "N")]
    pub precision: Option<u8>,
    /// Show each block's successors, with their probabilities
    #[arg(long, alias = "probabilities")]
    pub edges: bool,
    /// Print the source files, with counts and loop trips in the margin
    #[arg(long)]
    pub source: bool,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The damage allowed at a block, over its function's largest count: 0.01 or 1%
    #[arg(long, value_name = "FRACTION", default_value = "0", value_parser = fraction)]
    pub tolerance: f64,
    /// The order of the rows; damage comes first
    #[arg(long, value_name = "KEY", default_value = "amount")]
    pub sort: CheckKey,
    #[command(flatten)]
    pub table: Table,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let number = number.trim().parse().ok().filter(|&number: &f64| number >= 0.0);
    number
        .map(|number| number / whole)
        .ok_or("give a fraction such as 0.01, or a percentage such as 1%")
}

#[derive(Args)]
pub struct Merge {
    /// Recordings, or folders to search for them
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// The folder for the sum; a recording that is there is replaced
    #[arg(short = 'o', long, alias = "output", value_name = "DIR")]
    pub out: PathBuf,
}

#[derive(Args, Default)]
pub struct Inputs {
    /// Recordings, IR or bitcode, folders to search for them, or - [default: $LLHEAT_OUT, else llheat-out]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Also show the counts from before a program was rebuilt, as programs of their own
    #[arg(long)]
    pub all_builds: bool,
    /// In a folder of IR, take each subfolder as a program
    #[arg(long)]
    pub suite: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Table")]
pub struct Table {
    /// How to write the rows
    #[arg(long, default_value = "table")]
    pub format: Format,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Args)]
#[command(next_help_heading = "Table")]
pub struct Selection {
    /// Show only the first N rows [default: 20 in a table, else all]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// Only this program: its name, else a part of it or a pattern with * and ?
    #[arg(long, value_name = "NAME")]
    pub program: Vec<String>,
    /// Only this function or symbol, matched likewise
    #[arg(long, value_name = "NAME")]
    pub function: Vec<String>,
    /// Only this source file, matched likewise
    #[arg(long, value_name = "NAME")]
    pub file: Vec<String>,
    /// Leave out code from system headers
    #[arg(long, alias = "no-system")]
    pub hide_system: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Table")]
pub struct LoopTable {
    #[command(flatten)]
    pub table: Table,
    /// The order of the rows
    #[arg(long, value_name = "KEY", default_value = "work")]
    pub sort: LoopKey,
    /// Give one row for all instances of a template's loop
    #[arg(long)]
    pub group_templates: bool,
    /// Draw each row's trip histogram in full, below the table
    #[arg(long)]
    pub histograms: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum LoopKey {
    Work,
    TotalWork,
    Share,
    Entries,
    Iterations,
    HeaderCount,
    Unfinished,
    Min,
    #[value(alias = "trips")]
    Mean,
    Max,
    Depth,
    #[value(alias = "name")]
    Function,
    #[value(alias = "file", alias = "line", alias = "program")]
    Source,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum FunctionKey {
    Work,
    Share,
    Entries,
    MaxCount,
    #[value(alias = "name")]
    Function,
    #[value(alias = "file", alias = "line", alias = "program")]
    Source,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum BlockFormat {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
    Dot,
    Svg,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum BlockKey {
    Work,
    Share,
    Count,
    Frequency,
    #[value(alias = "name")]
    Function,
    #[value(alias = "file", alias = "line", alias = "program")]
    Source,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CheckKey {
    Amount,
    Fraction,
    #[value(alias = "file", alias = "line", alias = "program")]
    Source,
}
