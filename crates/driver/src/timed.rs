//! Runs a build whose compilers each leave a file of timings.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use llheat_model::text::counted;
use llheat_model::{Diagnostic, FAILED_BUILD, Progress};

use crate::directory::{self, Directory};
use crate::plan::{Build, NOTHING_COMPILED_HELP, build_failure};
use crate::process::{OnInterrupt, run_user_command};
use crate::{Clang, Error, Plan, SideFile, Sources, signals};

/// Lists the files that we put in a folder, each followed by a zero byte.
const LIST: &str = ".llheat-passes";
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
        let build = Plan {
            clang,
            sources,
            counters: None,
            side_files: Some(kind),
            keeps_line_tables: false,
        }
        .start()?;
        let directory = out.map(|out| open(out, progress)).transpose()?;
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
        let lock = directory.lock(progress)?;
        let draft = directory.draft(&lock)?;
        if failure.is_some() {
            fs::write(build.side_files().join(FAILED_BUILD), "").map_err(Error::directory(out))?;
        }
        fill(draft.path(), &build.side_files()).map_err(Error::directory(out))?;
        directory.commit(draft, &lock)?;
        Ok((read(out)?, failure))
    })
}

/// Other files would be read as timings of this build.
fn open(out: &Path, progress: &dyn Progress) -> Result<Directory, Error> {
    let directory = Directory::new(out, own_files)?;
    let _lock = directory.lock(progress)?;
    let mut entries = out.read_dir().map_err(Error::directory(out))?.flatten();
    if !out.join(LIST).exists() && entries.any(|entry| !directory::is_draft(&entry.path())) {
        let why = io::Error::other("it has files that are not from `llheat passes`");
        return Err(Error::directory(out)(why));
    }
    Ok(directory)
}

/// The list comes last, so that it outlasts the files that it names.
fn own_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let list = fs::read(folder.join(LIST)).unwrap_or_default();
    let names = list.split(|&byte| byte == 0).map(|name| Path::new(OsStr::from_bytes(name)));
    let is_within =
        |name: &&Path| name.components().all(|part| matches!(part, Component::Normal(_)));
    let files = names.filter(is_within).chain([Path::new(LIST)]).map(|name| folder.join(name));
    Ok(files.filter(|file| file.is_file()).collect())
}

fn fill(draft: &Path, timings: &Path) -> io::Result<()> {
    let mut list = Vec::new();
    for name in directory::files_in(timings)? {
        directory::link(&timings.join(&name), &draft.join(&name))?;
        list.extend(name.as_os_str().as_bytes().iter().chain(&[0]));
    }
    fs::write(draft.join(LIST), list)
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
