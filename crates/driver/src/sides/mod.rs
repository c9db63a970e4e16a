//! Builds and runs one job with two compilers, and keeps both recordings.

mod output;

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use llheat_count::recording;
use llheat_count::runtime::NOWHERE;
use llheat_model::text::first_and_more;
use llheat_model::{Diagnostic, Diagnostics, Progress, SIDE_NAMES, SideRecord};

use crate::counted::{keep_remarks, nothing_recorded};
use crate::directory::{self, Directory, Lock};
use crate::process::without_aslr;
use crate::trial::{Job, show_end};
use crate::{Clang, Counters, Error, Plan, SideFile, Toolchain, TreeCopy, rust};
use output::Output;

pub enum Side {
    Compiler {
        text: String,
        toolchain: Toolchain,
        flags: Vec<String>,
    },
    /// The recording of an earlier comparison.
    Kept(PathBuf),
}

pub struct Recorded {
    pub paths: [PathBuf; 2],
    pub has_failed: bool,
    /// Keep other runs from replacing the recordings before they have been read.
    pub locks: Vec<Lock>,
}

impl Side {
    /// `text` is a compiler with its flags, a folder that holds one, or a recording.
    pub fn parse(text: &str, usual: Option<&Path>) -> Result<Self, Diagnostic> {
        if recording::last_run(text.as_ref()).is_some() {
            return Ok(Self::Kept(text.into()));
        }
        let words =
            if Path::new(text).exists() { Some(vec![text.to_owned()]) } else { shlex::split(text) };
        let mut flags = words.ok_or_else(|| {
            Diagnostic::usage(
                format!("{text} has a quote that is never closed"),
                "quote flags as in a shell",
            )
        })?;
        let name =
            flags.first().is_some_and(|first| !first.starts_with('-')).then(|| flags.remove(0));
        let toolchain =
            match (rust::Rustc::named(name.as_deref(), &mut flags)?, name.map(PathBuf::from)) {
                (Some(rustc), _) => Toolchain::Rust(rustc),
                (None, Some(folder)) if folder.is_dir() => {
                    let within = ["bin/clang", "clang"].map(|name| folder.join(name));
                    Toolchain::Clang(Clang::find(Some(
                        within.iter().find(|it| it.is_file()).unwrap_or(&within[0]),
                    ))?)
                }
                (None, name) => Toolchain::Clang(Clang::find(name.as_deref().or(usual))?),
            };
        Ok(Self::Compiler { text: text.into(), toolchain, flags })
    }

    fn plain(&self, job: &Job) -> Option<Plan> {
        let Self::Compiler { toolchain, flags, .. } = self else { return None };
        Some(Plan { flags: flags.clone(), ..Plan::new(toolchain.clone(), job.sources.clone()) })
    }
}

/// The recordings that are there stay as they are unless both sides leave counts.
pub fn record(
    job: &Job,
    sides: &[Side; 2],
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Result<Recorded, Diagnostic> {
    let _out = Directory::new(&job.out, |_| Ok(Vec::new()))?;
    let paths = SIDE_NAMES.map(|name| job.out.join(name));
    let (copy, mut made, mut outputs, mut has_failed) =
        (job.new_copy()?, Vec::new(), Vec::new(), false);
    for ((side, name), path) in sides.iter().zip(SIDE_NAMES).zip(&paths) {
        let directory = Directory::of_recording(path)?;
        let draft = directory.draft(&directory.lock(progress)?)?;
        match side {
            Side::Kept(kept) => keep(kept, job, draft.path(), diagnostics)?,
            Side::Compiler { text, .. } => {
                progress.note(&format!("building the {name} side with {text}"));
                let mut own = Diagnostics::default();
                let ran = run(job, side, &copy, draft.path(), &mut own, progress);
                let about = |diagnostic: Diagnostic| diagnostic.about(format!("the {name} side"));
                diagnostics.extend(own.into_iter().map(about));
                let (output, is_sound) = ran.map_err(about)?;
                has_failed |= !is_sound;
                outputs.push(output);
            }
        }
        made.push((draft, directory));
    }
    if let [old, new] = &outputs[..] {
        diagnostics.warn_all(old.first_difference(new).filter(|_| !job.is_build_alone()));
    }
    let locks = made
        .iter()
        .map(|(_, directory)| directory.lock(progress))
        .collect::<Result<Vec<_>, _>>()?;
    let mut both = made.into_iter().zip(&locks);
    crate::defer(|| both.try_for_each(|((draft, directory), lock)| directory.commit(draft, lock)))?;
    Ok(Recorded { paths, has_failed, locks })
}

fn hash_of(job: &Job) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    (&job.sources, &job.arguments, job.input_bytes).hash(&mut hasher);
    hasher.finish()
}

fn keep(
    kept: &Path,
    job: &Job,
    draft: &Path,
    diagnostics: &mut Diagnostics,
) -> Result<(), Diagnostic> {
    if recording::read_side(kept).transpose()?.is_some_and(|side| side.job != hash_of(job)) {
        diagnostics.warn(format!(
            "{} was made with other files or commands, so its output is not compared",
            kept.display()
        ));
    }
    let link = |file: PathBuf| {
        directory::link(&file, &draft.join(file.strip_prefix(kept).unwrap_or(&file)))
    };
    Ok(recording::own_files(kept)
        .and_then(|files| files.into_iter().try_for_each(link))
        .map_err(Error::io(kept))?)
}

/// Also returns whether the build and the run succeeded.
fn run(
    job: &Job,
    side: &Side,
    copy: &TreeCopy,
    draft: &Path,
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Result<(Output, bool), Diagnostic> {
    let (Side::Compiler { text, .. }, Some(plain)) = (side, side.plain(job)) else {
        unreachable!("only a compiler runs")
    };
    let plan =
        Plan { counters: Some(Counters::Machine), side_files: Some(SideFile::Refusals), ..plain };
    let trial = job.build(&plan, copy, false, progress)?;
    progress.note(&format!("running {}", trial.name()));
    // A table that is keyed by pointers does other work at other addresses.
    let ran = without_aslr(|| trial.run(draft))
        .map_err(|error| trial.failure.clone().unwrap_or(error.into()))?;
    let (log, name) = (trial.log(), trial.name());
    if !ran.status.success() {
        show_end(&ran.output);
        diagnostics.warn(format!("{name} failed ({})", ran.status));
    }
    if recording::last_run(draft).is_none() {
        let lost = recording::has_lost_counts(draft)
            .then(|| "a program could not write its counts".into());
        return Err(trial.failure.unwrap_or_else(|| match plan.toolchain {
            Toolchain::Rust(_) => rust::nothing_recorded(&name, ran.status),
            Toolchain::Clang(_) => nothing_recorded(&log, &name, lost),
        }));
    }
    if log.counted_files == 0 && job.is_project() && matches!(plan.toolchain, Toolchain::Clang(_)) {
        return Err(trial.failure.unwrap_or(Diagnostic::error(
            "the build compiled nothing, so what ran is from an earlier one",
            "keep the build's folder within the current one, which is copied for each side",
        )));
    }
    diagnostics.warn_all(log.missing_code().chain(copy.what_is_missing()));
    // A build's probes fail as a matter of course.
    let is_probe = |file: &&String| {
        ["/CMakeScratch/", "/CMakeTmp/", "cmTC_", "conftest"].iter().any(|it| file.contains(it))
    };
    let root = copy.root.to_string_lossy();
    let failed = Vec::from_iter(
        log.failed_files.iter().filter(|file| !is_probe(file)).map(|file| file.replace(&*root, "")),
    );
    let has_build_failed = trial.failure.is_some()
        || (job.is_build_alone() && !ran.status.success() && !failed.is_empty());
    if has_build_failed {
        let files = first_and_more(&failed).map(|files| format!(" at {files}")).unwrap_or_default();
        diagnostics.push(Diagnostic::incomplete(format!(
            "the build failed{files}; the programs that it made are compared"
        )));
    }
    let output = Output::read(&ran.output, [&trial.build.scratch, &copy.links], job.is_project())
        .map_err(Error::io(&ran.output))?;
    let record = SideRecord {
        compiler: text.clone(),
        job: hash_of(job),
        status: ran.status.to_string(),
        output: output.hash.filter(|_| !job.is_build_alone()),
        failed_tests: output.failed_tests.clone(),
        failed_build: has_build_failed.then_some(failed),
    };
    recording::write_side(draft, &record)
        .and_then(|()| keep_remarks(&trial.build, draft))
        .map_err(Error::directory(&job.out))?;
    Ok((output, ran.status.success() && !has_build_failed))
}

/// The seconds of each side's plain build, run in turns. The sides must be compilers.
pub fn time(
    job: &Job,
    sides: &[Side; 2],
    runs: usize,
    progress: &dyn Progress,
) -> Result<[Vec<f64>; 2], Diagnostic> {
    progress.note("building both sides without counters");
    let plans = Vec::from_iter(sides.iter().filter_map(|side| side.plain(job)));
    let copies = [job.new_copy()?, job.new_copy()?];
    let trials =
        plans.iter().zip(&copies).map(|(plan, copy)| job.build(plan, copy, true, progress));
    let trials = trials.collect::<Result<Vec<_>, _>>()?;
    let mut times = [Vec::new(), Vec::new()];
    progress.start("timing", 2 * (runs + 1));
    // The first round warms the caches, and builds what the command itself builds.
    for round in 0..=runs {
        for side in [round % 2, 1 - round % 2] {
            if !job.is_project() {
                copies[side].renew()?;
            }
            let ran = trials[side].run(NOWHERE.as_ref())?;
            times[side].extend((round > 0).then_some(ran.time.as_secs_f64()));
            progress.step(SIDE_NAMES[side]);
        }
    }
    progress.finish();
    Ok(times)
}
