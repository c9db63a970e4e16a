//! Runs a build whose compilers each leave a file of timings.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use llheat_model::text::counted;
use llheat_model::{Diagnostic, FAILED_BUILD, Progress};

use crate::directory::Directory;
use crate::plan::{Build, NOTHING_COMPILED_HELP, build_failure};
use crate::process::{OnInterrupt, run_user_command};
use crate::{Clang, Error, Plan, SideFile, Sources, Toolchain, signals};

const FIRST_PROGRESS: Duration = Duration::from_secs(2);
const RAREST_PROGRESS: Duration = Duration::from_secs(10);

/// Gives `read` the folder of timings, which is temporary unless there is an `out`. Also returns
/// how the build failed, if it did so after some of it was timed.
pub fn run<T>(
    clang: Clang,
    script: &OsStr,
    kind: SideFile,
    out: Option<&Path>,
    progress: &dyn Progress,
    read: impl FnOnce(&Path) -> Result<T, Diagnostic>,
) -> Result<(T, Option<String>), Diagnostic> {
    signals::stoppable(|| {
        let sources = Sources::Project(script.into());
        let plan = Plan { side_files: Some(kind), ..Plan::new(Toolchain::Clang(clang), sources) };
        let build = plan.start(None, progress)?;
        let directory = out.map(|out| Directory::with_list(out, "passes", progress)).transpose()?;
        let (mut shell, name) = build.shell(script);
        progress.note(&format!("building with {name}"));
        let ended = run_with_progress(shell.stdout(io::stderr()), &name, &build, progress)?;
        let failure = (!ended.success()).then(|| build_failure(&name, ended));
        let timed = build.log().side_files;
        if timed == 0 {
            let nothing = "the build compiled nothing that could be timed";
            return Err(failure.unwrap_or(Diagnostic::error(nothing, NOTHING_COMPILED_HELP)));
        }
        progress.note(&format!("timed {}", counted(timed, "compilations")));
        let failure =
            failure.map(|failure| format!("{failure}, so these are the times of a part of it"));
        let Some((out, directory)) = out.zip(directory) else {
            return Ok((read(&build.side_files())?, failure));
        };
        if failure.is_some() {
            fs::write(build.side_files().join(FAILED_BUILD), "").map_err(Error::directory(out))?;
        }
        let _lock = directory.replace_with(&build.side_files(), progress)?;
        Ok((read(out)?, failure))
    })
}

/// Progress comes as plain lines, since the build writes to the same terminal.
fn run_with_progress(
    command: &mut Command,
    name: &str,
    build: &Build,
    progress: &dyn Progress,
) -> Result<ExitStatus, Error> {
    let (running, has_ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (start, mut shown, mut pause) = (Instant::now(), 0, FIRST_PROGRESS);
            while has_ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let timed = build.log().side_files;
                if timed > std::mem::replace(&mut shown, timed) {
                    let (timed, seconds) =
                        (counted(timed, "compilations"), start.elapsed().as_secs());
                    progress.note(&format!("{timed} timed after {seconds} s"));
                    pause = RAREST_PROGRESS.min(2 * pause);
                }
            }
        });
        let _running = running;
        run_user_command(command, name, OnInterrupt::Continue)
    })
}
