//! `llheat import`: apply a PGO profile to a build's sources, and keep the result as a recording.

mod batches;
mod owners;
mod programs;
pub mod recording;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use clap::Args;
use llheat_count::recording::Imported;
use llheat_driver::check_not_stopped;
use llheat_driver::project::Project;
use llheat_driver::rerun::{Rerun, Stage};
use llheat_profile::{Kind, Profile};
use llheat_weights::ProfileRecords;
use rayon::prelude::*;
use std::io::Read;

use crate::console::{Console, Status};
use crate::interrupts::stoppable;
use batches::Batch;
use llheat_model::Diagnostic;
use llheat_model::{Diagnostics, Progress};
use llheat_table::Format;
use recording::{Compiled, ProfileFiles};

#[derive(Args)]
#[command(after_help = "Examples:
  llheat import build --profile app.profraw && llheat loops
  llheat import test-suite-build --out suite    # each target's own TARGET.profdata")]
pub struct Import {
    /// A configured build folder, with compile_commands.json in it
    #[arg(value_name = "BUILD_DIR")]
    pub build: PathBuf,
    /// A raw, indexed, text or sample profile, or a folder of them; several are summed
    /// [default: TARGET.profdata beside each executable, else the one in the build's flags]
    #[arg(long, value_name = "P")]
    pub profile: Vec<PathBuf>,
    /// The folder for the recording; one that is there is replaced [default: $LLHEAT_OUT, else llheat-out]
    #[arg(short = 'o', long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Only the targets of this name, or of a pattern with * and ?
    #[arg(long, value_name = "NAME")]
    pub program: Vec<String>,
    /// How many compilers to run at once [default: one for each core]
    #[arg(short = 'j', long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// How to write the account of what applied
    #[arg(long, default_value = "table", value_parser = crate::cli::flags::format())]
    pub format: Format,
}

/// An entry's index, its rerun, and its compiler's version of LLVM.
type Prepared<'a> = (usize, Rerun<'a>, u32);

struct Importer<'a> {
    project: &'a Project,
    clang: Option<&'a Path>,
    progress: &'a dyn Progress,
    diagnostics: Mutex<Diagnostics>,
    warnings: Mutex<BTreeSet<String>>,
    versions: Mutex<BTreeMap<PathBuf, u32>>,
}

pub fn run(
    arguments: &Import,
    clang: Option<&Path>,
    console: &mut Console,
) -> Result<Status, Diagnostic> {
    let decode = |bytes: &[u8]| {
        let mut text = Vec::new();
        _ = llheat_load::decode(bytes).read_to_end(&mut text);
        text
    };
    let project = Project::read(&arguments.build, decode)?;
    let mut warnings = Vec::new();
    let batches = batches::plan(
        &project,
        arguments,
        &mut console.diagnostics,
        &mut warnings,
        &console.progress,
    )?;
    recording::announce(
        "the profile",
        batches.iter().map(|batch| batch.entries.len()).sum(),
        &console.progress,
    );
    let importer = Importer {
        project: &project,
        clang,
        progress: &console.progress,
        diagnostics: Mutex::default(),
        warnings: Mutex::new(warnings.into_iter().collect()),
        versions: Mutex::default(),
    };
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.map_or(0, usize::from));
    // It fails only if there is a pool already.
    _ = threads.build_global();
    let mut imported = stoppable(|| importer.import_all(&batches));

    let diagnostics = &mut console.diagnostics;
    diagnostics.extend(unlocked(importer.diagnostics));
    diagnostics.warn_all(unlocked(importer.warnings));
    if imported.is_empty() {
        let help = "the build must compile C or C++ with clang";
        return Err(diagnostics.cause_or(Diagnostic::error(
            "the profile was applied to no source of the build",
            help,
        )));
    }
    recording::shorten_names(&mut imported);
    let account: Vec<_> =
        imported.iter().map(|it| (it.name.clone(), it.profile_use.match_stats.clone())).collect();
    diagnostics.extend(account.iter().filter_map(|(name, stats)| stats.warning(name)));
    console
        .print(arguments.format, |writer| llheat_report::match_stats::write(&account, writer))?;
    if account.iter().all(|(_, stats)| stats.matched == 0) {
        return Err(Diagnostic::error(
            "no function of the build matches the profile, so nothing was written",
            "give the profile that these sources made, in a build with the flags that made it",
        ));
    }
    let out = arguments.out.clone().unwrap_or_else(llheat_load::default_recording);
    recording::write(imported, &out)?;
    console.note(&format!("wrote {0}; `llheat loops {0}` shows its loops", out.display()));
    Ok(Status::DONE)
}

/// Rayon passes a thread's panic on, so nothing is made of what that thread left.
fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

fn unlocked<T>(mutex: Mutex<T>) -> T {
    mutex.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner())
}

impl Importer<'_> {
    fn import_all(&self, batches: &[Batch]) -> Vec<Imported> {
        let import = |batch| self.import(batch).unwrap_or_else(|failure| self.fail(failure));
        let imported = batches.par_iter().flat_map_iter(import).collect();
        self.progress.finish();
        imported
    }

    /// After Ctrl-C every compilation fails, which is no news.
    fn fail<T: Default>(&self, failure: Diagnostic) -> T {
        if check_not_stopped().is_ok() {
            locked(&self.diagnostics).push(failure);
        }
        T::default()
    }

    fn import(&self, batch: &Batch) -> Result<Vec<Imported>, Diagnostic> {
        check_not_stopped()?;
        let mut diagnostics = Diagnostics::default();
        let profile = recording::read_profiles(&batch.profiles, &mut diagnostics);
        locked(&self.diagnostics).extend(diagnostics);
        let profile = &profile?;
        let (reruns, files) = self.prepare(batch, profile)?;
        locked(&self.diagnostics).extend(files.warnings.clone());

        let stage = match profile.kind() {
            Kind::FrontEnd => Stage::FrontEnd,
            Kind::Ir => Stage::Ir,
            Kind::Sample => Stage::Sample,
        };
        let compile = |&(at, ref rerun, version): &Prepared| {
            let source = self.project.entries[at].source.display();
            let annotated = rerun.apply(stage, &files.path(version)).map_err(Diagnostic::from);
            let compiled =
                annotated.and_then(|it| it.map(|it| Compiled::new(&it, &source)).transpose());
            self.progress.step(&source.to_string());
            Some((at, compiled.unwrap_or_else(|failure| self.fail(failure))?))
        };
        let compiled: BTreeMap<usize, Compiled> =
            reruns.par_iter().with_max_len(1).filter_map(compile).collect();

        let records = ProfileRecords::new(profile);
        let mut warnings = Vec::new();
        let programs = programs::divide(self.project, batch, &compiled, &records, &mut warnings);
        locked(&self.warnings).extend(warnings);
        Ok(recording::programs(programs, &records, stage == Stage::FrontEnd))
    }

    /// Finds each entry's compiler, and writes the profile in a form that it reads.
    fn prepare(
        &self,
        batch: &Batch,
        profile: &Profile,
    ) -> Result<(Vec<Prepared<'_>>, ProfileFiles), Diagnostic> {
        let mut files = ProfileFiles::new()?;
        let mut reruns = Vec::new();
        for &at in &batch.entries {
            let rerun = Rerun::new(&self.project.entries[at], self.clang)?;
            let known = locked(&self.versions).get(&rerun.clang().path).copied();
            let version = known.map_or_else(|| rerun.clang().llvm_version(), Ok)?;
            locked(&self.versions).insert(rerun.clang().path.clone(), version);
            files.write(profile, version)?;
            reruns.push((at, rerun, version));
        }
        Ok((reruns, files))
    }
}
