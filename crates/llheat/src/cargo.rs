//! `llheat cargo`: run cargo with counters, apply their counts, and print the loop table.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::{env, fs, io};

use clap::Args;
use llheat_count::recording::Imported;
use llheat_driver::cargo::{Crate, Executable, Workspace};
use llheat_model::{OwnSource, resolve_path};
use llheat_profile::Profile;
use llheat_weights::ProfileRecords;
use rayon::prelude::*;

use crate::cli::flags::CountPaths;
use crate::cli::loop_table::LoopTable;
use crate::console::{Console, Status};
use crate::import::recording::{self, Compiled, ProfileFiles};
use crate::interrupts::stoppable;
use crate::{cc, child};
use llheat_model::Diagnostic;
use llheat_model::{Diagnostics, Progress};
use llheat_table::Format;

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
    let cli = Cargo::augment_args(clap::Command::new("cargo"));
    let flags = cli.get_arguments();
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

pub fn run(arguments: &Cargo, console: &mut Console) -> Result<Status, Diagnostic> {
    let mut words = arguments.words.iter().map(|word| word.to_string_lossy());
    let name = words.find(|word| !word.starts_with('+')).unwrap_or_default();
    if !COMMANDS.contains(&&*name) {
        return Err(Diagnostic::usage(
            format!("`llheat cargo` has no command {name}"),
            "start with run, test or bench",
        ));
    }
    let name = format!("`cargo {name}`");
    let workspace = Workspace::find(&arguments.words, |folder| {
        console
            .progress
            .note(&format!("waiting for another `llheat cargo` in {}", folder.display()));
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
    let diagnostics = &mut console.diagnostics;
    diagnostics.warn_all((!ended.success()).then(|| {
        format!("{name} failed ({ended}); a process that aborted or was killed left no counts")
    }));
    let imported = stoppable(|| import(&executables, diagnostics, &console.progress))?;
    if imported.is_empty() {
        return Err(Diagnostic::error(
            format!("no counts came of {name}"),
            "see the messages above",
        ));
    }
    let out = arguments.out.clone().unwrap_or_else(llheat_load::default_recording);
    recording::write(imported, &out)?;
    let counts = CountPaths { paths: vec![out], ..CountPaths::default() }.read(
        &[],
        llheat_ir::Detail::Blocks,
        diagnostics,
    )?;
    arguments.table.print(counts, console)?;
    Ok(if ended.success() { Status::DONE } else { Status::FAILED })
}

fn no_counts(name: &str, ended: ExitStatus) -> Diagnostic {
    let help = "a program writes its counts when it exits, and not when it aborts or is killed";
    if ended.success() {
        return Diagnostic::error(format!("{name} ran no code of the workspace"), help);
    }
    Diagnostic::error(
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
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Result<Vec<Imported>, Diagnostic> {
    let llvm = executables[0].crates[0].llvm_version()?;
    let mut counted = Vec::new();
    for executable in executables {
        let profile =
            recording::read_profiles(std::slice::from_ref(&executable.profiles), diagnostics);
        let Some(profile) = diagnostics.ok(profile) else { continue };
        let mut files = ProfileFiles::new()?;
        files.write(&profile, llvm)?;
        counted.push(Counted { executable, profile, files });
    }
    let crates = counted.iter().map(|it| it.executable.crates.len()).sum();
    recording::announce("the counts", crates, progress);
    let imported: Vec<_> =
        counted.par_iter().with_max_len(1).map(|it| it.apply(llvm, progress)).collect();
    progress.finish();
    llheat_driver::check_not_stopped()?;
    let reported = imported.into_iter().map(|it| it.map_err(|failure| diagnostics.push(failure)));
    Ok(reported.flatten().flatten().collect())
}

impl Counted<'_> {
    fn apply(&self, llvm: u32, progress: &dyn Progress) -> Result<Vec<Imported>, Diagnostic> {
        let Executable { name, crates, .. } = self.executable;
        let compile = |source: &Crate| {
            let annotated = source.apply(&self.files.path(llvm), llvm)?;
            progress.step(source.package());
            Compiled::new(&annotated, source.package())
        };
        let compiled = crates.par_iter().with_max_len(1).map(compile);
        let compiled: Vec<Compiled> = compiled.collect::<Result<_, Diagnostic>>()?;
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
