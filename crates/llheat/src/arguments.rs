//! The commands, and the flags that several of them share. Scripts use these, so they only ever grow.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::{
    annotate, blocks, calls, cargo, check, diff, functions, import, loops, manual, merge, passes,
    record, report, run, samples, tree,
};

/// Shows where the heat is in the loops, blocks and calls of a program, and in the compiler.
#[derive(Parser)]
#[command(name = "llheat", version, arg_required_else_help = true)]
#[command(after_help = "Examples:
  llheat run main.c util.c -- input.txt
  llheat passes --build 'make -j8'
  llheat help calls")]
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
    Run(run::Run),
    /// Compile and link as clang does, with counters
    #[command(after_help = "Example:\n  make CC='llheat cc' && ./program && llheat loops")]
    Cc(Compile),
    /// Compile and link as clang++ does, with counters
    #[command(
        name = "c++",
        after_help = "Example:\n  llheat c++ -O2 main.cpp && ./a.out && llheat loops"
    )]
    Cxx(Compile),
    /// Count a Rust workspace: cargo run, test or bench, then the loop table
    Cargo(cargo::Cargo),
    /// Make a recording from a PGO profile and compile_commands.json
    Import(import::Import),
    /// List loops, the hottest first
    #[command(after_help = "Example:\n  llheat loops llheat-out --hide-system --format json")]
    Loops(loops::Loops),
    /// List functions, the hottest first
    #[command(after_help = "Example:\n  llheat functions llheat-out --sort entries")]
    Functions(functions::Functions),
    /// List basic blocks with their frequencies, draw them, or show them beside the source
    #[command(after_help = "Examples:
  llheat blocks program.ll --function main --edges
  llheat blocks llheat-out --function parse --format svg > parse.svg
  llheat blocks llheat-out --source --file parse.c")]
    Blocks(blocks::Blocks),
    /// List call sites, the hottest first, with inlining advice
    Calls(calls::Calls),
    /// Find where a profile does not conserve flow; status 3 if it is damaged
    #[command(after_help = "Example:\n  opt -passes=my-pass before.ll | llheat check -")]
    Check(check::Check),
    /// Sum recordings, or LLVM profiles
    Merge(merge::Merge),
    /// Sum compile time by pass, from timing reports or traces
    Passes(passes::Passes),
    /// Run a command under perf, with settings that give whole stacks
    Record(record::Record),
    /// Show a perf profile as a short call tree
    Tree(tree::Tree),
    /// Show a function's instructions with their shares of a perf profile
    Annotate(annotate::Annotate),
    /// Make an LLVM sample profile from a perf profile
    Samples(samples::Samples),
    /// Compare two runs
    Diff(diff::Diff),
    /// Write all of it as one HTML page
    Report(report::Report),
    /// Print the script by which a shell completes llheat's commands and flags
    Completions(manual::Completions),
    /// Print a man page, or write all of them to a folder
    Man(manual::Man),
}

#[derive(Args)]
pub struct Compile {
    /// Anything that clang takes
    #[arg(value_name = "ARGS")]
    pub words: Vec<OsString>,
}

pub fn fraction(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let number = number.trim().parse().ok().filter(|&number: &f64| number >= 0.0);
    number
        .map(|number| number / whole)
        .ok_or("give a fraction such as 0.01, or a percentage such as 1%")
}

#[derive(Args, Default)]
pub struct Inputs {
    /// Recordings, IR or bitcode (for `functions` also LLVM profiles), folders to search for them, or - [default: $LLHEAT_OUT, else llheat-out]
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

#[derive(Args, Clone, Default)]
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
    /// For Rust, also show code from outside the workspace
    #[arg(long, alias = "show-system", conflicts_with = "hide_system")]
    pub all_code: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

impl Format {
    /// How many rows to show, given the user's `--top`.
    pub fn top(self, asked: Option<usize>) -> Option<usize> {
        const TOP_IN_A_TABLE: usize = 20;
        asked.or((self == Self::Table).then_some(TOP_IN_A_TABLE))
    }
}

impl From<Format> for llheat_report::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Table => Self::Table,
            Format::Json => Self::Json,
            Format::Csv => Self::Csv,
            Format::Markdown => Self::Markdown,
        }
    }
}
