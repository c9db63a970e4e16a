//! Hands the command line to the command that it names.

use std::process::ExitCode;

use clap::Parser;
use llheat_driver::Language;

use crate::arguments::{Cli, Command};
use crate::failure::{self, Failure, Status};
use crate::{
    annotate, blocks, calls, cargo, cc, check, diff, functions, import, interrupts, loops, manual,
    merge, passes, record, report, run, samples, tree,
};

/// The `llheat` program. It is no part of the API.
#[doc(hidden)]
pub fn command_line() -> ExitCode {
    failure::speak();
    let words: Vec<_> = std::env::args_os().collect();
    if let Some(error) = llheat_driver::cargo::stand_in(&words) {
        return Failure::from(error).report().into();
    }
    let Cli { clang, command } = Cli::parse_from(cargo::shield(cc::shield(words)));
    let clang = clang.as_deref();
    let outcome: Result<Status, Failure> = match command {
        Command::Run(arguments) => run::run(&arguments, clang),
        Command::Cc(arguments) => cc::run(arguments.words, Language::C, clang),
        Command::Cxx(arguments) => cc::run(arguments.words, Language::Cxx, clang),
        Command::Loops(arguments) => loops::run(&arguments),
        Command::Functions(arguments) => functions::run(&arguments),
        Command::Blocks(arguments) => blocks::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Merge(arguments) => merge::run(&arguments, clang),
        Command::Cargo(arguments) => cargo::run(&arguments),
        Command::Import(arguments) => import::run(&arguments, clang),
        Command::Calls(arguments) => calls::run(&arguments),
        Command::Passes(arguments) => passes::run(&arguments, clang),
        Command::Record(arguments) => interrupts::stoppable(|| record::run(&arguments)),
        Command::Tree(arguments) => tree::run(&arguments),
        Command::Annotate(arguments) => annotate::run(&arguments),
        Command::Samples(arguments) => samples::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Completions(arguments) => manual::completions(&arguments),
        Command::Man(arguments) => manual::man(&arguments),
    };
    outcome.unwrap_or_else(Failure::report).into()
}
