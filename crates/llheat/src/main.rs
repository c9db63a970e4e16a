//! The command line.

mod arguments;
mod blocks;
mod cc;
mod failure;
mod found;
mod inputs;
mod merge;
mod run;
mod selection;
mod tables;

use std::process::ExitCode;

use clap::Parser;
use llheat_driver::Language;

use arguments::{Cli, Command};
use failure::{Failure, Status};

fn main() -> ExitCode {
    let Cli { clang, command } = Cli::parse_from(cc::shield(std::env::args_os().collect()));
    let clang = clang.as_deref();
    let outcome: Result<Status, Failure> = match command {
        Command::Run(arguments) => run::run(&arguments, clang),
        Command::Cc(arguments) => cc::run(arguments.words, Language::C, clang),
        Command::Cxx(arguments) => cc::run(arguments.words, Language::Cxx, clang),
        Command::Loops(arguments) => tables::loops(&arguments.inputs, &arguments.table),
        Command::Functions(arguments) => tables::functions(&arguments),
        Command::Blocks(arguments) => blocks::run(&arguments),
        Command::Check(arguments) => tables::check(&arguments),
        Command::Merge(arguments) => merge::run(&arguments),
    };
    outcome.unwrap_or_else(Failure::report).into()
}
