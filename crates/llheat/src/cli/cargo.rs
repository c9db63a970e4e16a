//! `llheat cargo`.

use std::ffi::OsString;

use clap::Args;
use llheat_driver::rust::{Rustc, command_of};
use llheat_driver::{Plan, Sources, Toolchain};
use llheat_model::Diagnostic;

use super::cc;
use super::recorded::RecordingFlags;
use crate::console::{Console, Outcome};

const COMMANDS: [&str; 6] = ["run", "r", "test", "t", "bench", "nextest"];

#[derive(Args)]
#[command(
    override_usage = "llheat cargo run|test|bench|nextest run [OPTIONS] [CARGO_ARGS] [-- ARGS]",
    after_help = "Examples:
  llheat cargo run --release -- input.txt
  llheat cargo run --release --machine --time
  cargo llheat test --workspace --top 40"
)]
pub struct Cargo {
    #[command(flatten)]
    recording: RecordingFlags,
    /// run, test, bench or nextest run, with anything that cargo takes
    #[arg(value_name = "CARGO_ARGS", required = true)]
    args: Vec<OsString>,
}

/// The arguments of `llheat` for those of `cargo llheat`, which cargo passes with that name in front.
/// All but cargo's own commands are llheat's.
pub fn of_subcommand(mut args: Vec<OsString>) -> Vec<OsString> {
    args.splice(
        ..args.len().min(1 + usize::from(args.get(1).is_some_and(|word| word == "llheat"))),
        ["llheat".into()],
    );
    if command_of(&args[1..]).is_some_and(|at| COMMANDS.iter().any(|name| args[1 + at] == *name)) {
        args.insert(1, "cargo".into());
    }
    args
}

/// Brings our flags to the front and puts `--` before all that is cargo's. No name is both's.
pub fn shield(mut args: Vec<OsString>) -> Vec<OsString> {
    let command = cc::place_of_command(&args);
    if args.get(command).is_none_or(|arg| arg != "cargo") {
        return args;
    }
    let cli = Cargo::augment_args(clap::Command::new("cargo"));
    let flags = cli.get_arguments();
    let flags: Vec<_> = flags
        .filter_map(|flag| Some((flag.get_long()?, flag.get_action().takes_values())))
        .collect();
    let mut rest = args.split_off(command + 1).into_iter();
    let mut cargos = Vec::new();
    while let Some(arg) = rest.next() {
        let text = arg.to_string_lossy().into_owned();
        let name = text.strip_prefix("--").and_then(|flag| flag.split('=').next());
        match flags.iter().find(|flag| Some(flag.0) == name) {
            Some(&(_, true)) if !text.contains('=') => {
                args.extend([arg].into_iter().chain(rest.next()))
            }
            Some(_) => args.push(arg),
            None if text == "--help" || text == "-h" => args.push(arg),
            None if text == "--" => cargos.extend([arg].into_iter().chain(&mut rest)),
            None => cargos.push(arg),
        }
    }
    args.into_iter().chain(["--".into()]).chain(cargos).collect()
}

impl Cargo {
    pub fn run(&self, console: &mut Console) -> Outcome {
        let name =
            command_of(&self.args).map(|at| self.args[at].to_string_lossy()).unwrap_or_default();
        if !COMMANDS.contains(&&*name) {
            let message = format!("`llheat cargo` has no command {name}");
            return Err(Diagnostic::usage(message, "start with run, test or bench"));
        }
        self.recording.check(&[])?;
        let plan = Plan::new(Toolchain::Rust(Rustc::default()), Sources::Cargo(self.args.clone()));
        self.recording.record(plan, &[], console)
    }
}
