//! Builds with counters, runs, and keeps the recording.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use llheat_count::recording;
use llheat_count::runtime::NOWHERE;
use llheat_model::time::LoopSamples;
use llheat_model::{Diagnostic, Diagnostics, Progress};
use signal_hook::consts::SIGINT;

use crate::build_log::BuildLog;
use crate::directory::{self, Directory, Lock};
use crate::perf::Perf;
use crate::plan::{Build, NOTHING_COMPILED_HELP, build_failure};
use crate::process::{OnInterrupt, run_user_command};
use crate::{Error, Plan, Sources, loose_files, rust, signals};

pub struct Run<'a> {
    pub plan: &'a Plan,
    /// The program's arguments. For a project, the command to run; with none, the build is the run.
    pub arguments: &'a [OsString],
    pub out: &'a Path,
    /// Whether the recording that is there stays.
    pub adds: bool,
    /// Whether the program's output goes to stderr, because stdout is for another program.
    pub spares_stdout: bool,
    pub sampling: Option<Sampling<'a>>,
}

/// Asks for the run's time too.
#[derive(Clone, Copy)]
pub struct Sampling<'a> {
    pub perf: &'a Path,
    /// Takes a perf.data while its binaries are still there.
    pub read: fn(&Path, &mut Diagnostics) -> Result<LoopSamples, Diagnostic>,
}

/// A run that has left counts.
pub struct Recorded {
    pub has_failed: bool,
    pub has_remarks: bool,
    /// Keeps other runs from replacing the recording before it has been read.
    pub lock: Lock,
}

/// A run within another inherits that one's draft as its folder, and must stay out of it.
pub fn outside_draft(mut out: PathBuf) -> PathBuf {
    if directory::is_draft(&out) {
        out.pop();
    }
    out
}

impl Run<'_> {
    /// The recording that is there stays as it is unless this succeeds.
    pub fn record(
        &self,
        diagnostics: &mut Diagnostics,
        progress: &dyn Progress,
    ) -> Result<Recorded, Diagnostic> {
        signals::stoppable(|| {
            let out = Directory::of_recording(self.out)?;
            let build = self.plan.start(None, progress)?;
            let (mut command, name) = self.build(&build, progress)?;
            // Each run counts in a draft of its own, so that two at once stay apart.
            let draft = out.draft(&out.lock(progress)?)?;
            build.record_in(draft.path(), &mut command)?;
            let profile = build.scratch.join("perf.data");
            let sampling = self
                .sampling
                .filter(|_| crate::clang::locate(command.get_program().as_ref()).is_some())
                .filter(|sampling| {
                    let sampled = Perf::find(sampling.perf)
                        .and_then(|perf| perf.around(&command, &profile, diagnostics));
                    sampled
                        .map(|sampled| command = sampled)
                        .map_err(|error| diagnostics.warn(without_time(&error)))
                        .is_ok()
                });
            if self.spares_stdout {
                command.stdout(io::stderr());
            }
            let ended = run_user_command(&mut command, &name, OnInterrupt::Continue)?;

            // Ctrl-C only ends the program, and its counts are shown. With none, it ends us too.
            if ended.signal() == Some(SIGINT) && recording::last_run(draft.path()).is_none() {
                _ = signal_hook::low_level::raise(SIGINT);
                return Err(Error::Stopped.into());
            }
            let log = build.log();
            diagnostics.warn_all(log.missing_code());
            diagnostics.warn_all((!ended.success()).then(|| format!("{name} failed ({ended})")));
            let lost_counts = recording::has_lost_counts(draft.path()).then(|| {
                let out = self.out.display();
                format!("a program could not write its counts in {out}, and they are lost")
            });
            if recording::last_run(draft.path()).is_none() {
                return Err(match build.workspace.is_some() && lost_counts.is_none() {
                    true => rust::nothing_recorded(&name, ended),
                    false => nothing_recorded(&log, &name, lost_counts),
                });
            }
            diagnostics.warn_all(lost_counts);
            let has_remarks = self.plan.side_files.is_some()
                && keep_remarks(&build, draft.path()).map_err(Error::directory(self.out))?;
            if self.plan.side_files.is_some() && !has_remarks {
                diagnostics
                    .warn("nothing was compiled, so there are no remarks; clean the build first");
            }
            match sampling.map(|sampling| (sampling.read)(&profile, diagnostics)) {
                Some(Ok(samples)) => recording::write_samples(draft.path(), samples)
                    .map_err(Error::directory(self.out))?,
                Some(Err(error)) => diagnostics.warn(without_time(&error)),
                None => {}
            }

            let lock = out.lock(progress)?;
            if self.adds {
                out.keep_in(&draft, &lock)?;
            }
            out.commit(draft, &lock)?;
            Ok(Recorded { has_failed: !ended.success(), has_remarks, lock })
        })
    }

    /// Returns the command to run, and what messages call it.
    fn build(
        &self,
        build: &Build,
        progress: &dyn Progress,
    ) -> Result<(Command, String), Diagnostic> {
        let (script, program, rest) = match (&self.plan.sources, self.arguments) {
            (Sources::Files { files, flags }, arguments) => {
                let program = loose_files::build(&self.plan.toolchain, build, files, flags)?;
                let command = build.command(&program, arguments);
                return Ok((
                    command,
                    program.file_name().unwrap_or_default().to_string_lossy().into(),
                ));
            }
            (Sources::Cargo(_), _) => {
                let workspace = build.workspace.as_ref().expect("cargo has a workspace");
                let (command, name) = workspace.command();
                // The compilers' samples would take far longer to read than the program's.
                if let Some(mut alone) = self.sampling.and_then(|_| workspace.build_alone()) {
                    build.record_in(Path::new(NOWHERE), &mut alone)?;
                    let ended =
                        run_user_command(alone.stdout(io::stderr()), &name, OnInterrupt::Stop)?;
                    if !ended.success() {
                        return Err(rust::nothing_recorded(&name, ended));
                    }
                }
                return Ok((command, name));
            }
            (Sources::Project(script), []) => return Ok(build.shell(script)),
            (Sources::Project(script), [program, rest @ ..]) => (script, program, rest),
        };
        let (mut shell, name) = build.shell(script);
        progress.note(&format!("building with {name}"));
        // Probes and generators that the build runs are not what the user asked about.
        build.record_in(Path::new(NOWHERE), &mut shell)?;
        let ended = run_user_command(shell.stdout(io::stderr()), &name, OnInterrupt::Stop)?;
        if !ended.success() {
            return Err(build_failure(&name, ended));
        }
        let name = format!("`{}`", as_typed(self.arguments));
        progress.note(&format!("running {name}"));
        Ok((build.command(program, rest), name))
    }
}

fn without_time(Diagnostic { message, help, .. }: &Diagnostic) -> String {
    format!("the loops have no time: {message}; {help}")
}

/// Returns whether there are any.
pub(crate) fn keep_remarks(build: &Build, draft: &Path) -> io::Result<bool> {
    let (collected, folder) = (build.side_files(), recording::new_remarks_folder(draft));
    let names = directory::files_in(&collected)?;
    let mut files = Vec::from_iter(names.into_iter().map(|name| (collected.join(&name), name)));
    // Cargo compiles a crate only once, so its remarks stay beside it, and its programs name them.
    let named =
        build.workspace.iter().flat_map(|_| recording::remarks_named_in(draft)).map(PathBuf::from);
    files.extend(named.filter_map(|file| Some((file.clone(), file.file_name()?.into()))));
    files.iter().try_for_each(|(file, name)| directory::link(file, &folder.join(name)))?;
    Ok(!files.is_empty())
}

pub(crate) fn as_typed(args: &[OsString]) -> String {
    let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    shlex::try_join(args.iter().map(AsRef::as_ref)).unwrap_or_else(|_| args.join(" "))
}

pub(crate) fn nothing_recorded(
    log: &BuildLog,
    name: &str,
    lost_counts: Option<String>,
) -> Diagnostic {
    match (lost_counts, log.counted_files) {
        (Some(lost), _) => Diagnostic::error(
            lost,
            "check the space on the disk and `ulimit -f`, or name another folder with --out",
        ),
        (None, 0) if log.plain_objects.iter().any(|file| file.ends_with(".rcgu.o")) => {
            Diagnostic::error(
                "the build is of Rust, and nothing was compiled with counters",
                "use `llheat cargo run`, `test` or `bench`",
            )
        }
        (None, 0) => Diagnostic::error(
            "nothing was compiled with counters, and no counted program ran",
            NOTHING_COMPILED_HELP,
        ),
        (None, files) => Diagnostic::error(
            format!(
                "{files} of the build's files were compiled with counters, but no counted program ran"
            ),
            format!(
                "check that {name} runs what was just built, and not an installed copy, and that it can write the recording"
            ),
        ),
    }
}
