//! `llheat cargo`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use llheat_model::Diagnostic;
use llheat_table::Format;

use super::cc;
use super::flags::CountPaths;
use super::loop_table::LoopTable;
use crate::console::{Console, Outcome, Status};

const COMMANDS: [&str; 5] = ["run", "r", "test", "t", "bench"];

#[derive(Args)]
#[command(
    override_usage = "llheat cargo run|test|bench [OPTIONS] [CARGO_ARGS] [-- ARGS]",
    after_help = "Examples:
  llheat cargo run --release -- input.txt
  llheat cargo test --workspace --top 40"
)]
pub struct Cargo {
    /// The folder for the recording; one that is there is replaced [default: $LLHEAT_OUT, else llheat-out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    table: LoopTable,
    /// run, test or bench, with anything that cargo takes
    #[arg(value_name = "CARGO_ARGS", required = true)]
    args: Vec<OsString>,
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
        let mut args = self.args.iter().map(|arg| arg.to_string_lossy());
        let name = args.find(|arg| !arg.starts_with('+')).unwrap_or_default();
        if !COMMANDS.contains(&&*name) {
            let message = format!("`llheat cargo` has no command {name}");
            return Err(Diagnostic::usage(message, "start with run, test or bench"));
        }
        self.table.check()?;
        let Console { diagnostics, progress, .. } = console;
        let (name, spares_stdout) =
            (format!("`cargo {name}`"), self.table.table.format != Format::Table);
        let (imported, ended) =
            llheat_import::cargo::run(&self.args, &name, spares_stdout, diagnostics, progress)?;
        let out = self.out.clone().unwrap_or_else(llheat_load::default_recording);
        let lock = llheat_import::write(imported, &out, progress)?;
        let paths = CountPaths { paths: vec![out], ..CountPaths::default() };
        let counts = paths.read(&[], llheat_ir::Detail::Blocks, diagnostics)?;
        drop(lock);
        self.table.print(counts, console)?;
        Ok(Status::of_run(!ended.success()))
    }
}
