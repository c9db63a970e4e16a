//! Applies a PGO profile to a build's sources, and makes a recording of the result.
//!
//! An inner part of llheat, with no stable API.

mod batches;
mod owners;
mod programs;
mod recording;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use llheat_count::recording::Imported;
use llheat_driver::project::Project;
use llheat_driver::rerun::{Rerun, Stage};
use llheat_driver::{check_not_stopped, stoppable};
use llheat_load::{Inputs, Subject, profiles};
use llheat_model::text::counted;
use llheat_model::{Diagnostic, Diagnostics, Progress};
use llheat_profile::{Encoding, Kind, Profile};
use llheat_weights::ProfileRecords;
use rayon::prelude::*;

use batches::Batch;
use recording::Compiled;
pub use recording::write;

pub struct Request<'a> {
    /// A folder with compile_commands.json in it.
    pub build: &'a Path,
    /// With none, those beside the executables or in the build's flags.
    pub profiles: &'a [PathBuf],
    /// Names or patterns of the targets to take. With none, all.
    pub programs: &'a [String],
    pub clang: Option<&'a Path>,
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

impl Request<'_> {
    /// Fails if there is not one program.
    pub fn import(
        &self,
        diagnostics: &mut Diagnostics,
        progress: &dyn Progress,
    ) -> Result<Vec<Imported>, Diagnostic> {
        let project = Project::read(self.build, llheat_load::decode)?;
        let mut warnings = Vec::new();
        let batches = batches::plan(&project, self, diagnostics, &mut warnings, progress)?;
        let compilations: usize = batches.iter().map(|batch| batch.entries.len()).sum();
        progress
            .note(&format!("applying the profile in {}", counted(compilations, "compilations")));
        progress.start("compiling", compilations);
        let importer = Importer {
            project: &project,
            clang: self.clang,
            progress,
            diagnostics: Mutex::default(),
            warnings: Mutex::new(warnings.into_iter().collect()),
            versions: Mutex::default(),
        };
        let mut imported = stoppable(|| importer.import_all(&batches));
        diagnostics.extend(unlocked(importer.diagnostics));
        diagnostics.warn_all(unlocked(importer.warnings));
        if imported.is_empty() {
            let nothing = "the profile was applied to no source of the build";
            return Err(diagnostics.cause_or(Diagnostic::error(
                nothing,
                "the build must compile C or C++ with clang",
            )));
        }
        recording::shorten_names(&mut imported);
        Ok(imported)
    }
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
        let inputs = Inputs::open(&batch.profiles, Subject::Profiles, &mut diagnostics);
        let summed = inputs.profile(&[], None, &mut diagnostics, &());
        locked(&self.diagnostics).extend(diagnostics);
        let profile = &summed?.profile;
        let scratch = llheat_driver::scratch()?;
        let file_for = |llvm: u32| scratch.path().join(format!("llvm-{llvm}.profdata"));
        let reruns = self.prepare(batch, profile, file_for)?;

        let stage = match profile.kind() {
            Kind::FrontEnd => Stage::FrontEnd,
            Kind::Ir => Stage::Ir,
            Kind::Sample => Stage::Sample,
        };
        let compile = |&(at, ref rerun, version): &Prepared| {
            let source = self.project.entries[at].source.display();
            let annotated = rerun.apply(stage, &file_for(version)).map_err(Diagnostic::from);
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
        let is_atomic =
            compiled.keys().all(|&at| Rerun::has_atomic_counters(&self.project.entries[at]));
        let files = batch.profiles.iter().flat_map(|path| match path.is_dir() {
            true => llheat_load::files_below(path, &mut Diagnostics::default()),
            false => vec![path.clone()],
        });
        let date = files
            .filter_map(|file| file.metadata().ok().filter(|it| it.is_file())?.modified().ok())
            .max();
        let programs = recording::programs(programs, &records, stage == Stage::FrontEnd, is_atomic);
        Ok(programs.into_iter().map(|program| program.dated(date)).collect())
    }

    /// Finds each entry's compiler, and writes the profile in a form that it reads.
    fn prepare(
        &self,
        batch: &Batch,
        profile: &Profile,
        file_for: impl Fn(u32) -> PathBuf,
    ) -> Result<Vec<Prepared<'_>>, Diagnostic> {
        let mut reruns = Vec::new();
        for &at in &batch.entries {
            let rerun = Rerun::new(&self.project.entries[at], self.clang)?;
            let known = locked(&self.versions).get(&rerun.clang().path).copied();
            let version = known.map_or_else(|| rerun.clang().llvm_version(), Ok)?;
            locked(&self.versions).insert(rerun.clang().path.clone(), version);
            if !file_for(version).exists() {
                let encoding = Encoding::Binary { llvm: version };
                let bytes = profiles::encode(profile, encoding, &mut locked(&self.diagnostics))?;
                llheat_driver::write_file(&file_for(version), |out| out.write_all(&bytes))?;
            }
            reruns.push((at, rerun, version));
        }
        Ok(reruns)
    }
}
