//! Trains the program, and runs it with modules in chosen states.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use llheat_count::recording::{Builds, Recording};
use llheat_count::runtime::NOWHERE;
use llheat_driver::audit::Module;
use llheat_driver::pipeline::Opt;
use llheat_driver::trial::{Job, show_end};
use llheat_driver::{Clang, Counters, Error, Plan, Scratch, Stage, Toolchain, TreeCopy};
use llheat_load::{Inputs, profiles};
use llheat_model::{Counts, Diagnostic, Diagnostics, Progress};
use rayon::prelude::*;

use crate::hot::Subject;
use crate::state::{Measured, State};

/// A training run that takes longer is worth compiling each state well.
const LONG_RUN: Duration = Duration::from_millis(700);

pub struct Runner<'a> {
    job: &'a Job,
    /// With the profile, and for no folder of objects yet.
    plan: Plan,
    /// A project is always built at one path, by which its compilations are known again.
    copy: TreeCopy,
    status: ExitStatus,
    runs_long: bool,
    scratch: Scratch,
}

impl<'a> Runner<'a> {
    pub fn train(
        job: &'a Job,
        clang: &Clang,
        diagnostics: &mut Diagnostics,
        progress: &dyn Progress,
    ) -> Result<Self, Diagnostic> {
        let (version, scratch, copy) =
            (clang.llvm_version()?, llheat_driver::scratch()?, job.new_copy()?);
        Opt::find(&clang.path, version)?;
        let (raw, profile) = (scratch.path().join("raw"), scratch.path().join("profile"));
        let plain = Plan::new(Toolchain::Clang(clang.clone()), job.sources.clone());
        let flags =
            vec![format!("-fprofile-generate={}", raw.display()), "-fprofile-update=atomic".into()];
        let training = Plan { flags, ..plain.clone() };
        progress.note("building with -fprofile-generate");
        let trial = job.build(&training, &copy, false, progress)?;
        trial.failure.clone().map_or(Ok(()), Err)?;
        progress.note(&format!("training with {}", trial.name()));
        diagnostics.warn_all(copy.what_is_missing());
        let ran = trial.run(NOWHERE.as_ref())?;
        if !ran.status.success() {
            show_end(&ran.output);
            diagnostics.warn(format!("{} failed ({})", trial.name(), ran.status));
        }
        if !raw.exists() {
            return Err(Diagnostic::error(
                format!("{} left no profile", trial.name()),
                "it must run what the build compiles with $CC and $CXX, and exit normally",
            ));
        }
        drop(trial);
        let sum = Inputs::open(&[raw], llheat_load::Subject::Profiles, diagnostics).profile(
            &[],
            None,
            diagnostics,
            &(),
        )?;
        let bytes = profiles::encode(
            &sum.profile,
            llheat_profile::Encoding::Binary { llvm: version },
            diagnostics,
        )?;
        fs::write(&profile, bytes).map_err(Error::io(&profile))?;

        let flags =
            vec![format!("-fprofile-use={}", profile.display()), "-Wno-backend-plugin".into()];
        let plan = Plan { flags, counters: Some(Counters::Source), ..plain };
        let runner =
            Self { job, plan, copy, status: ran.status, runs_long: ran.time > LONG_RUN, scratch };
        progress.note("building with the profile");
        fs::create_dir(runner.modules()).map_err(Error::io(runner.scratch()))?;
        runner.run(
            &runner.modules(),
            &runner.copy,
            job.is_build_alone().then_some(NOWHERE.as_ref()),
        )?;
        Ok(runner)
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// The folder with each module's IR and plain object.
    pub fn modules(&self) -> PathBuf {
        self.scratch().join("modules")
    }

    /// Builds with the objects in `folder`. With a `recording`, it also runs.
    fn run(
        &self,
        folder: &Path,
        copy: &TreeCopy,
        recording: Option<&Path>,
    ) -> Result<(), Diagnostic> {
        let plan = Plan { stage: Some(Stage::Audit(folder.into())), ..self.plan.clone() };
        let trial = self.job.build(&plan, copy, true, &())?;
        trial.failure.clone().map_or(Ok(()), Err)?;
        match recording.map(|recording| trial.run(recording)).transpose()? {
            Some(ran) if ran.status != self.status => {
                show_end(&ran.output);
                let message = format!(
                    "{} ended otherwise ({}) than in training ({})",
                    trial.name(),
                    ran.status,
                    self.status
                );
                Err(Diagnostic::error(
                    message,
                    "the program may not be deterministic, or a pass may miscompile it",
                ))
            }
            _ => Ok(()),
        }
    }

    /// `states` has some for each subject. The first of all are run together, then the second, and so on.
    pub fn measure(
        &self,
        subjects: &[Subject],
        states: Vec<Vec<Arc<State>>>,
        task: &'static str,
        progress: &dyn Progress,
    ) -> Result<Vec<Vec<Measured>>, Diagnostic> {
        let (rounds, modules) =
            (states.iter().map(Vec::len).max().unwrap_or(0), Module::all_in(&self.modules()));
        let of_round = |round: usize| {
            Vec::from_iter(
                subjects
                    .iter()
                    .zip(&states)
                    .filter_map(|(subject, own)| Some((subject.module, own.get(round)?))),
            )
        };
        let prepare = |round: usize| -> Result<Scratch, Error> {
            let (folder, own) = (llheat_driver::scratch()?, of_round(round));
            for module in
                modules.iter().filter(|module| own.iter().all(|(other, _)| other.key != module.key))
            {
                fs::hard_link(module.object_in(&self.modules()), module.object_in(folder.path()))
                    .map_err(Error::io(folder.path()))?;
            }
            own.par_iter().try_for_each(|(module, state)| {
                module.count(
                    &fs::read(&state.file).map_err(Error::io(&state.file))?,
                    self.runs_long,
                    &module.object_in(folder.path()),
                )
            })?;
            Ok(folder)
        };
        let run = |folder: Scratch, copy: &TreeCopy| {
            let recording = folder.path().join("recording");
            self.run(folder.path(), copy, Some(&recording))?;
            progress.step("");
            read_counts(&recording)
        };
        progress.start(task, rounds);
        let all = (0..rounds).into_par_iter().with_max_len(1);
        let counts: Vec<_> = match self.job.is_project() {
            true => all
                .map(prepare)
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()
                .map(|folder| run(folder, &self.copy))
                .collect::<Result<_, _>>()?,
            false => all
                .map(|round| run(prepare(round)?, &self.job.new_copy()?))
                .collect::<Result<_, Diagnostic>>()?,
        };
        progress.finish();
        let of_subject = |(subject, own): (&Subject, Vec<Arc<State>>)| {
            let measured = |(state, counts): (Arc<State>, &ByModule)| Measured {
                state,
                counts: counts.get(&subject.module.key).cloned().unwrap_or_default(),
            };
            own.into_iter().zip(&counts).map(measured).collect()
        };
        Ok(subjects.iter().zip(states.clone()).map(of_subject).collect())
    }
}

/// By key, and by symbol.
type ByModule = BTreeMap<String, BTreeMap<String, Counts>>;

/// The programs that share a module are summed, as they are in its profile.
fn read_counts(recording: &Path) -> Result<ByModule, Diagnostic> {
    let mut sums = ByModule::new();
    for unit in Recording::of_folder(recording)?
        .programs(Builds::All)
        .programs
        .into_iter()
        .flat_map(|program| program.units)
    {
        let Some(stage) = unit.stage else { continue };
        let own = sums.entry(stage.pass).or_default();
        for (symbol, counts) in
            unit.functions.into_iter().filter_map(|it| Some((it.function.symbol, it.counts?)))
        {
            own.entry(symbol.into()).and_modify(|sum| sum.add(&counts)).or_insert(counts);
        }
    }
    Ok(sums)
}
