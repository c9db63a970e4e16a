//! The command line. Each command turns its flags into plain structs, and none calls another.

mod annotate;
mod audit;
mod blocks;
mod build_flags;
mod calls;
mod cargo;
mod cc;
mod change_table;
mod check;
mod compare;
mod diff;
mod flags;
mod functions;
mod import;
mod loop_table;
mod loops;
mod manual;
mod merge;
mod passes;
mod record;
mod recorded;
mod replay;
mod report;
mod run;
mod samples;
mod tree;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use llheat_driver::Language;

use crate::console::{Console, Outcome, Status};

/// Shows where the heat is in the loops, blocks and calls of a program, and in the compiler.
#[derive(Parser)]
#[command(name = "llheat", version, arg_required_else_help = true)]
#[command(after_help = "Examples:
  llheat run main.c util.c -- input.txt
  llheat compare --old clang-19 --new clang-22 main.c
  llheat passes --build 'make -j8'
  llheat help calls")]
struct Cli {
    /// The compiler [default: $LLHEAT_CLANG, else clang, else the newest clang-N]
    #[arg(long, global = true, value_name = "PATH")]
    clang: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

// A build starts llheat for each file, so only the flags of the chosen command are made.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Build with counters, run, and print the loop table
    #[command(after_help = "Examples:
  llheat run main.c util.c -- input.txt
  llheat run --build 'make -j8' -- make check")]
    Run(run::Run),
    /// Compile and link as clang does, with counters
    #[command(after_help = "Example:\n  make CC='llheat cc' && ./program && llheat loops")]
    Cc(cc::Compile),
    /// Compile and link as clang++ does, with counters
    #[command(
        name = "c++",
        after_help = "Example:\n  llheat c++ -O2 main.cpp && ./a.out && llheat loops"
    )]
    Cxx(cc::Compile),
    /// Compile and link as flang does, with counters
    #[command(after_help = "Example:\n  llheat fc -O2 main.f90 && ./a.out && llheat loops")]
    Fc(cc::Compile),
    /// Count a Rust workspace: cargo run, test or bench, then the loop table
    Cargo(cargo::Cargo),
    /// Make a recording from a PGO profile and compile_commands.json
    Import(import::Import),
    /// List loops, the hottest first
    Loops(loops::Loops),
    /// List functions, the hottest first
    Functions(functions::Functions),
    /// List basic blocks with their frequencies, draw them, or show them beside the source
    Blocks(blocks::Blocks),
    /// List call sites, the hottest first, with inlining advice
    Calls(calls::Calls),
    /// Find where a profile does not conserve flow; status 3 if it is damaged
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
    /// Build and run with two compilers, and say what changed and why
    Compare(compare::Compare),
    /// Find the passes that leave a PGO profile wrong
    Audit(audit::Audit),
    /// Compare two runs
    Diff(diff::Diff),
    /// Write all of it as one HTML page
    Report(report::Report),
    /// Print the script by which a shell completes llheat's commands and flags
    Completions(manual::Completions),
    /// Print a man page, or write all of them to a folder
    Man(manual::Man),
}

/// The `llheat` program. It is no part of the API.
#[doc(hidden)]
pub fn command_line() -> ExitCode {
    let (mut console, mut args) = (Console::default(), Vec::from_iter(std::env::args_os()));
    if args.first().is_some_and(|name| name == "cargo-llheat") {
        args = cargo::of_subcommand(args);
    }
    let outcome = match llheat_driver::rust::act_as_wrapped_tool(&args) {
        Some(status) => status.map(Status).map_err(Into::into),
        None => {
            let matches =
                manual::by_job(Cli::command()).get_matches_from(cargo::shield(cc::shield(args)));
            dispatch(
                Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()),
                &mut console,
            )
        }
    };
    console.finish(outcome).0.into()
}

fn dispatch(Cli { clang, command }: Cli, console: &mut Console) -> Outcome {
    let clang = clang.as_deref();
    match command {
        Command::Run(flags) => flags.run(clang, console),
        Command::Cc(flags) => flags.run(Language::C, clang),
        Command::Cxx(flags) => flags.run(Language::Cxx, clang),
        Command::Fc(flags) => flags.run(Language::Fortran, clang),
        Command::Cargo(flags) => flags.run(console),
        Command::Import(flags) => flags.run(clang, console),
        Command::Loops(flags) => flags.run(console),
        Command::Functions(flags) => flags.run(console),
        Command::Blocks(flags) => flags.run(console),
        Command::Calls(flags) => flags.run(console),
        Command::Check(flags) => flags.run(console),
        Command::Merge(flags) => flags.run(clang, console),
        Command::Passes(flags) => flags.run(clang, console),
        Command::Record(flags) => flags.run(console),
        Command::Tree(flags) => flags.run(console),
        Command::Annotate(flags) => flags.run(console),
        Command::Samples(flags) => flags.run(console),
        Command::Compare(flags) => flags.run(clang, console),
        Command::Audit(flags) => flags.run(clang, console),
        Command::Diff(flags) => flags.run(console),
        Command::Report(flags) => flags.run(console),
        Command::Completions(flags) => manual::completions(&flags, Cli::command()),
        Command::Man(flags) => manual::man(&flags, Cli::command(), console),
    }
}
