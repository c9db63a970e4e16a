//! Holds LLVM's block counts against the true ones along its pipeline, and blames the passes.
//!
//! An inner part of llheat, with no stable API.
//!
//! `-opt-bisect-limit` gives a module as it is after any step. Only a step that changes the branches
//! or weights of a hot function can change the error, so only those states are counted and run. One
//! run serves a state of every module.

mod cause;
mod findings;
mod hot;
mod reproducer;
mod runs;
mod state;
mod steps;

use std::sync::Arc;
use std::time::{Duration, Instant};

use llheat_driver::audit::Module;
use llheat_driver::trial::Job;
use llheat_driver::{Clang, Error};
use llheat_model::audit::{Audit, FILE};
use llheat_model::filter::Pattern;
use llheat_model::names::demangle;
use llheat_model::text::{counted, first_and_more};
use llheat_model::{Diagnostic, Diagnostics, Progress};
use rayon::prelude::*;

use findings::Suspect;
use hot::Subject;
use runs::Runner;
use state::{Measured, State, Totals};

/// A function whose counts differ by more between two runs cannot be judged.
const MOST_NOISE: f64 = 0.05;

/// Audits the functions that `functions` name, or with none all hot ones. The result is also written
/// to the job's folder.
pub fn audit(
    job: &Job,
    clang: &Clang,
    functions: &[Pattern],
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Result<Audit, Diagnostic> {
    llheat_driver::stoppable(|| {
        let out = llheat_driver::Directory::with_list(&job.out, "audit", progress)?;
        let runner = Runner::train(job, clang, diagnostics, progress)?;
        let modules = Module::all_in(&runner.modules());
        let (mut subjects, total) = hot::subjects(&modules, functions, runner.scratch(), progress)?;
        let starts =
            |subjects: &[Subject]| Vec::from_iter(subjects.iter().map(|it| vec![it.start.clone()]));
        let first = runner.measure(&subjects, starts(&subjects), "running", progress)?;
        let started = Instant::now();

        let states = steps::telling_states(&subjects, total, runner.scratch(), progress)?;
        progress.note(&format!("running {}", counted(states.iter().map(Vec::len).sum(), "states")));
        let along = runner.measure(&subjects, states, "running", progress)?;
        let along = Vec::from_iter(
            first
                .into_iter()
                .zip(along)
                .map(|(start, later)| Vec::from_iter(start.into_iter().chain(later))),
        );

        // Steps that were not run may lie in between, so each suspect is held against the state just before it.
        let suspects = Vec::from_iter(
            subjects
                .iter()
                .zip(&along)
                .map(|(subject, states)| findings::suspects(subject, states, total)),
        );
        let just_before = subjects.par_iter().zip(&suspects).map(|(subject, suspects)| {
            let read = |suspect: &Suspect| {
                State::read(subject, suspect.step.first - 1, None, runner.scratch()).map(Arc::new)
            };
            suspects.par_iter().map(read).collect::<Result<Vec<_>, Error>>()
        });
        let before = runner.measure(
            &subjects,
            just_before.collect::<Result<_, _>>()?,
            "confirming",
            progress,
        )?;
        // The second run of the first state comes last, and in another second: a program may seed itself by the clock.
        std::thread::sleep(Duration::from_secs(1).saturating_sub(started.elapsed()));
        let again = runner.measure(&subjects, starts(&subjects), "running again", progress)?;
        let unsteady = find_noise(&mut subjects, &along, &again, diagnostics);
        let mut found = Vec::new();
        for ((subject, suspects), before) in subjects.iter().zip(&suspects).zip(&before) {
            let confirmed = suspects.iter().zip(before).filter_map(|(suspect, before)| {
                Some((
                    findings::finding(subject, suspect, before, total)?,
                    subject,
                    before,
                    suspect.after,
                ))
            });
            found.extend(confirmed);
        }
        found.sort_by(|a, b| b.0.added.total_cmp(&a.0.added));
        let files = runner.scratch().join("results");
        std::fs::create_dir(&files).map_err(Error::io(&files))?;
        let findings =
            found.into_par_iter().enumerate().map(|(rank, (finding, subject, before, after))| {
                reproducer::write(finding, rank, subject, [before, after], &files)
            });

        let totals = |pick: fn(&[Measured]) -> Option<&Measured>| {
            let states = subjects
                .iter()
                .zip(&along)
                .filter_map(|(subject, states)| Some(pick(states)?.totals(subject.steady())));
            states.fold(Totals::default(), Totals::add)
        };
        let mut audit = Audit {
            findings: findings.collect::<Result<_, Error>>()?,
            errors: [totals(<[_]>::first).error(), totals(<[_]>::last).error()],
            functions: subjects.iter().map(|subject| subject.steady().count()).sum(),
            coverage: (totals(<[_]>::first).actual / total).min(1.0),
            states: along.iter().chain(&before).map(Vec::len).sum(),
            unsteady,
        };
        let ranks = Vec::from_iter(audit.by_pass().into_iter().map(|(pass, _)| pass.to_owned()));
        audit.findings.sort_by_key(|finding| ranks.iter().position(|pass| *pass == finding.pass));
        llheat_driver::write_file(&files.join(FILE), |out| {
            Ok(serde_json::to_writer(out, &audit)?)
        })?;
        out.replace_with(&files, progress)?;
        Ok(audit)
    })
}

/// Returns the functions that cannot be judged.
fn find_noise(
    subjects: &mut [Subject],
    along: &[Vec<Measured>],
    again: &[Vec<Measured>],
    diagnostics: &mut Diagnostics,
) -> Vec<String> {
    let (mut unsteady, mut worst) = (Vec::new(), 0.0f64);
    for ((subject, along), again) in subjects.iter_mut().zip(along).zip(again) {
        for (symbol, noise) in &mut subject.noise {
            *noise = along[0].distance(&again[0], symbol);
            worst = worst.max(*noise);
            unsteady.extend((*noise > MOST_NOISE).then(|| symbol.clone()));
        }
    }
    if let Some(names) = first_and_more(unsteady.iter().map(|symbol| demangle(symbol))) {
        let message = format!(
            "the run is not deterministic: {names} ran differently in two runs of one program, and no pass is blamed there"
        );
        diagnostics.push(Diagnostic::incomplete(message));
    } else if worst > 0.0 {
        diagnostics.warn(format!("the run is not deterministic, but a function's counts differ by at most {:.2}%, which is allowed for", worst * 100.0));
    }
    unsteady
}
