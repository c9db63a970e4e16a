//! `llheat cargo`: run cargo with counters, apply their counts, and print the loop table.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::{env, fs, io};

use clap::{Args, CommandFactory};
use indicatif::ProgressBar;
use llheat_count::recording::Imported;
use llheat_driver::cargo::{Crate, Executable, Workspace};
use llheat_model::{OwnSource, resolve_path};
use llheat_profile::Profile;
use llheat_weights::ProfileRecords;
use rayon::prelude::*;

use crate::arguments::{Cli, Format, Inputs};
use crate::failure::{self, Failure, Status};
use crate::import::recording::{self, Compiled, ProfileFiles};
use crate::inputs::{self, Reader};
use crate::interrupts::stoppable;
use crate::loops::{self, LoopTable};
use crate::{cc, child, profiles};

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
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub table: LoopTable,
    /// run, test or bench, with anything that cargo takes
    #[arg(value_name = "CARGO_ARGS", required = true)]
    pub words: Vec<OsString>,
}

/// Brings our flags to the front and puts `--` before all that is cargo's. No name is both's.
pub fn shield(mut words: Vec<OsString>) -> Vec<OsString> {
    let command = cc::place_of_command(&words);
    if words.get(command).is_none_or(|word| word != "cargo") {
        return words;
    }
    let cli = Cli::command();
    let flags = cli.find_subcommand("cargo").into_iter().flat_map(|it| it.get_arguments());
    let flags: Vec<_> =
        flags.filter_map(|it| Some((it.get_long()?, it.get_action().takes_values()))).collect();
    let mut rest = words.split_off(command + 1).into_iter();
    let mut cargos = Vec::new();
    while let Some(word) = rest.next() {
        let text = word.to_string_lossy().into_owned();
        let name = text.strip_prefix("--").and_then(|flag| flag.split('=').next());
        match flags.iter().find(|flag| Some(flag.0) == name) {
            Some(&(_, true)) if !text.contains('=') => {
                words.extend([word].into_iter().chain(rest.next()))
            }
            Some(_) => words.push(word),
            None if text == "--help" || text == "-h" => words.push(word),
            None if text == "--" => cargos.extend([word].into_iter().chain(&mut rest)),
            None => cargos.push(word),
        }
    }
    words.into_iter().chain(["--".into()]).chain(cargos).collect()
}

pub fn run(arguments: &Cargo) -> Result<Status, Failure> {
    let mut words = arguments.words.iter().map(|word| word.to_string_lossy());
    let name = words.find(|word| !word.starts_with('+')).unwrap_or_default();
    if !COMMANDS.contains(&&*name) {
        return Err(Failure::usage(
            format!("`llheat cargo` has no command {name}"),
            "start with run, test or bench",
        ));
    }
    let name = format!("`cargo {name}`");
    let workspace = Workspace::find(&arguments.words, |folder| {
        failure::progress(&format!("waiting for another `llheat cargo` in {}", folder.display()));
    })?;
    let mut command = workspace.command(&env::current_exe().unwrap_or_else(|_| "llheat".into()))?;
    if arguments.table.table.format != Format::Table {
        command.stdout(io::stderr());
    }
    let ended = stoppable(|| child::outlive(&mut command, &name))?;

    let executables = workspace.executables()?;
    if executables.is_empty() {
        return Err(no_counts(&name, ended));
    }
    let mut reader = Reader::new();
    let mut warnings = Vec::from_iter((!ended.success()).then(|| {
        format!("{name} failed ({ended}); a process that aborted or was killed left no counts")
    }));
    let imported = stoppable(|| import(&executables, &mut reader, &mut warnings))?;
    if imported.is_empty() {
        return Err(Failure::new(format!("no counts came of {name}"), "see the messages above"));
    }
    let out = arguments.out.clone().unwrap_or_else(inputs::default_recording);
    recording::write(imported, &out)?;
    warnings.extend(reader.left_out);
    let status =
        loops::show(&Inputs { paths: vec![out], ..Inputs::default() }, &arguments.table, warnings)?;
    Ok(if ended.success() { status.max(reader.status) } else { Status::FAILED })
}

fn no_counts(name: &str, ended: ExitStatus) -> Failure {
    let help = "a program writes its counts when it exits, and not when it aborts or is killed";
    if ended.success() {
        return Failure::new(format!("{name} ran no code of the workspace"), help);
    }
    Failure::new(
        format!("{name} failed ({ended}), and left no counts"),
        format!("see its messages above; {help}"),
    )
}

/// An executable's counts, ready for rustc.
struct Counted<'a> {
    executable: &'a Executable,
    profile: Profile,
    files: ProfileFiles,
}

fn import(
    executables: &[Executable],
    reader: &mut Reader,
    warnings: &mut Vec<String>,
) -> Result<Vec<Imported>, Failure> {
    let llvm = executables[0].crates[0].llvm_version()?;
    let mut counted = Vec::new();
    for executable in executables {
        let Some(summed) = profiles::read(std::slice::from_ref(&executable.profiles), reader)?
        else {
            continue;
        };
        let mut files = ProfileFiles::new()?;
        files.write(&summed.profile, llvm)?;
        warnings.extend(summed.warnings);
        counted.push(Counted { executable, profile: summed.profile, files });
    }
    let crates = counted.iter().map(|it| it.executable.crates.len()).sum();
    let bar = recording::announce("the counts", crates);
    let imported: Vec<_> =
        counted.par_iter().with_max_len(1).map(|it| it.apply(llvm, &bar)).collect();
    bar.finish_and_clear();
    llheat_driver::check_not_stopped()?;
    let reported = imported.into_iter().map(|it| it.map_err(|failure| reader.fail(failure)));
    Ok(reported.flatten().flatten().collect())
}

impl Counted<'_> {
    fn apply(&self, llvm: u32, bar: &ProgressBar) -> Result<Vec<Imported>, Failure> {
        let Executable { name, crates, .. } = self.executable;
        let compile = |source: &Crate| {
            bar.set_message(source.package().to_owned());
            let annotated = source.apply(&self.files.path(llvm), llvm)?;
            bar.inc(1);
            Compiled::new(&annotated, source.package())
        };
        let compiled = crates.par_iter().with_max_len(1).map(compile);
        let compiled: Vec<Compiled> = compiled.collect::<Result<_, Failure>>()?;
        let program = vec![(name.clone(), compiled.iter().collect())];
        let mut imported = recording::programs(program, &ProfileRecords::new(&self.profile), false);
        imported.iter_mut().for_each(|it| it.profile_use.own_sources = own_sources(crates));
        Ok(imported)
    }
}

fn own_sources(crates: &[Crate]) -> Vec<OwnSource> {
    let paths: BTreeSet<PathBuf> =
        crates.iter().flat_map(Crate::sources).map(|it| resolve_path(&it)).collect();
    let source = |path: PathBuf| OwnSource {
        loops: llheat_weights::loops_in(&fs::read_to_string(&path).unwrap_or_default()),
        path: path.to_string_lossy().into(),
    };
    paths
        .into_iter()
        .filter(|path| path.extension().is_some_and(|it| it == "rs"))
        .map(source)
        .collect()
}
