//! The flags of `llheat tree`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::open::Choice;
use crate::arguments::{Format, fraction};

#[derive(Args)]
#[command(after_help = "Examples:
  llheat record -- clang -O2 -c slow.c && llheat tree
  llheat tree perf.data --focus InstCombinePass::run
  llheat tree perf.data --callers --focus malloc
  llheat tree perf.data --by pass
  perf script | llheat tree - -o flames.svg")]
pub struct Tree {
    /// A perf.data, `perf script` output, folded stacks, a `perf report` tree, a folder with one, or -
    #[arg(default_value = "perf.data")]
    pub path: PathBuf,
    /// Go from the functions that were running, or those in focus, to their callers
    #[arg(long, conflicts_with = "flat")]
    pub callers: bool,
    /// List functions instead of calls
    #[arg(long)]
    pub flat: bool,
    /// Sum by LLVM pass, or give each process or thread a tree of its own
    #[arg(long, value_name = "WHAT", conflicts_with_all = ["flat", "callers"])]
    pub by: Option<By>,
    /// Only stacks with this function, from there on: its name, else a part or a pattern with * and ?
    #[arg(long, alias = "function", value_name = "NAME")]
    pub focus: Vec<String>,
    /// Take this function out of all stacks, and charge its self time to its caller
    #[arg(long, value_name = "NAME")]
    pub hide: Vec<String>,
    /// Leave out what has a smaller share, such as 2% or 0.02 [default: as fits a screen]
    #[arg(long, alias = "min-share", value_name = "SHARE", value_parser = share)]
    pub threshold: Option<f64>,
    /// Keep whole names, every instance, pass managers, recursion and small calls
    #[arg(long)]
    pub raw: bool,
    /// Charge inlined code to the function that holds it, as perf does
    #[arg(long)]
    pub no_inline: bool,
    /// Show only the heaviest N rows [default: 40 of a tree and 20 of a list in a table, else all]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// The order of --flat [default: self]
    #[arg(long, value_name = "KEY", requires = "flat")]
    pub sort: Option<Key>,
    /// How to write it [default: as the ending of --output says, else table]
    #[arg(long)]
    pub format: Option<Output>,
    /// Write to this file
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub choice: Choice,
}

fn share(text: &str) -> Result<f64, &'static str> {
    Some(fraction(text)?)
        .filter(|&it| it <= 1.0)
        .ok_or("that is above 100%; a percentage ends in %")
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum By {
    Pass,
    Process,
    Thread,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Key {
    #[value(name = "self", alias = "samples")]
    Own,
    Total,
    #[value(alias = "name")]
    Function,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Output {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
    /// A flame graph
    #[value(aliases = ["flame", "flamegraph"])]
    Svg,
    /// A line for each stack
    #[value(alias = "collapsed")]
    Folded,
    /// A gzipped profile.proto
    #[value(aliases = ["pb", "gz"])]
    Pprof,
}

impl Output {
    /// `None` for an export.
    pub fn of_rows(self) -> Option<Format> {
        match self {
            Self::Table => Some(Format::Table),
            Self::Json => Some(Format::Json),
            Self::Csv => Some(Format::Csv),
            Self::Markdown => Some(Format::Markdown),
            Self::Svg | Self::Folded | Self::Pprof => None,
        }
    }
}

impl Tree {
    pub fn output_format(&self) -> Output {
        let by_ending =
            || Output::from_str(self.output.as_ref()?.extension()?.to_str()?, true).ok();
        self.format.or_else(by_ending).unwrap_or(Output::Table)
    }
}
