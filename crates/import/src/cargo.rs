//! Runs cargo with LLVM's counters, and applies their counts to the workspace's crates.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::{env, io};

use llheat_count::recording::Imported;
use llheat_driver::cargo::{Crate, Executable, Workspace};
use llheat_driver::{OnInterrupt, run_user_command, stoppable};
use llheat_model::{Diagnostic, Diagnostics, OwnSource, Progress, resolve_path};
use llheat_profile::Profile;
use llheat_weights::ProfileRecords;
use rayon::prelude::*;

use crate::recording::{self, Compiled, ProfileFiles};

/// `args` are what would follow `cargo`, and `name` is what messages call that. Returns at least
/// one program, and how cargo ended.
pub fn run(
    args: &[OsString],
    name: &str,
    spares_stdout: bool,
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Result<(Vec<Imported>, ExitStatus), Diagnostic> {
    let workspace = Workspace::find(args, |folder| {
        progress.note(&format!("waiting for another `llheat cargo` in {}", folder.display()));
    })?;
    let mut command = workspace.command(&env::current_exe().unwrap_or_else(|_| "llheat".into()))?;
    if spares_stdout {
        command.stdout(io::stderr());
    }
    let ended = stoppable(|| run_user_command(&mut command, name, OnInterrupt::Continue))?;
    let executables = workspace.executables()?;
    if executables.is_empty() {
        return Err(no_counts(name, ended));
    }
    diagnostics.warn_all((!ended.success()).then(|| {
        format!("{name} failed ({ended}); a process that aborted or was killed left no counts")
    }));
    let imported = stoppable(|| import(&executables, diagnostics, progress))?;
    if imported.is_empty() {
        return Err(diagnostics.cause_or(no_counts(name, ended)));
    }
    Ok((imported, ended))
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
        let mut imported =
            recording::programs(program, &ProfileRecords::new(&self.profile), false, true);
        imported.iter_mut().for_each(|it| it.profile_use.own_sources = own_sources(crates));
        Ok(imported)
    }
}

fn own_sources(crates: &[Crate]) -> Vec<OwnSource> {
    let paths: BTreeSet<PathBuf> =
        crates.iter().flat_map(Crate::sources).map(|it| resolve_path(&it)).collect();
    let source = |path: PathBuf| OwnSource {
        loops: llheat_weights::loops_in(&llheat_load::source::read(&path).unwrap_or_default()),
        path: path.to_string_lossy().into(),
    };
    paths
        .into_iter()
        .filter(|path| path.extension().is_some_and(|it| it == "rs"))
        .map(source)
        .collect()
}
