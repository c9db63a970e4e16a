//! `--build`: runs a build whose compilers each leave a file of timings.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use llheat_driver::{Clang, RunFolder, SideFile};
use llheat_model::text::counted;
use tempfile::{NamedTempFile, TempDir};

use crate::child;
use llheat_model::Diagnostic;
use llheat_model::Progress;

/// A file of this name marks a folder that a later build may empty.
const MARK: &str = ".llheat-passes";
const FIRST_PROGRESS: Duration = Duration::from_secs(2);
const RAREST_PROGRESS: Duration = Duration::from_secs(10);

pub struct Built {
    pub folder: PathBuf,
    /// How the build failed, after some of it was timed.
    pub failure: Option<String>,
    _temporary: Option<TempDir>,
}

pub fn run(
    script: &OsStr,
    kind: SideFile,
    out: Option<&Path>,
    clang: Option<&Path>,
    progress: &dyn Progress,
) -> Result<Built, Diagnostic> {
    let llheat = env::current_exe().unwrap_or_else(|_| PathBuf::from("llheat"));
    let stand_ins = RunFolder::for_plain_project(&Clang::find(clang)?, &llheat)?;
    let cannot_keep = |error| {
        let folder = out.map_or_else(env::temp_dir, Into::into);
        Diagnostic::error(
            format!("cannot keep timings in {}: {error}", folder.display()),
            "name a new or empty folder with --out",
        )
    };
    out.map_or(Ok(()), check_is_ours).map_err(cannot_keep)?;
    // Not yet in `out`, which the build may clean, and whose old timings outlast a build that gives none.
    let draft = tempfile::Builder::new().prefix("llheat-").tempdir().map_err(cannot_keep)?;
    stand_ins.collect(kind, draft.path())?;

    let name = format!("`{}`", script.display());
    progress.note(&format!("building with {name}"));
    let ended = build(script, &name, &stand_ins, progress)?;
    let failure = (!ended.success()).then(|| format!("the build {name} failed ({ended})"));
    let timed = stand_ins.log().side_files;
    if timed == 0 {
        return Err(nothing_timed(failure));
    }
    progress.note(&format!("timed {}", counted(timed, "compilations")));
    let failure = failure.map(|failure| failure + ", so these are the times of a part of it");
    let Some(out) = out else {
        return Ok(Built { folder: draft.path().into(), failure, _temporary: Some(draft) });
    };
    replace(out, draft.path()).map_err(cannot_keep)?;
    Ok(Built { folder: out.into(), failure, _temporary: None })
}

/// Progress comes as plain lines, since the build writes to the same terminal.
fn build(
    script: &OsStr,
    name: &str,
    stand_ins: &RunFolder,
    progress: &dyn Progress,
) -> Result<ExitStatus, Diagnostic> {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(script).stdout(io::stderr());
    stand_ins.use_stand_ins(&mut command);
    let (running, has_ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (start, mut shown, mut pause) = (Instant::now(), 0, FIRST_PROGRESS);
            while has_ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let timed = stand_ins.log().side_files;
                if timed > std::mem::replace(&mut shown, timed) {
                    let seconds = start.elapsed().as_secs();
                    progress.note(&format!(
                        "{} timed after {seconds} s",
                        counted(timed, "compilations")
                    ));
                    pause = RAREST_PROGRESS.min(2 * pause);
                }
            }
        });
        let _running = running;
        child::outlive(&mut command, name)
    })
}

fn nothing_timed(failure: Option<String>) -> Diagnostic {
    match failure {
        Some(failure) => Diagnostic::error(
            failure,
            "see its messages above; it is compiled by clang, also where it calls gcc or cc",
        ),
        None => Diagnostic::error(
            "the build compiled nothing that could be timed",
            "it may be up to date from before: clean it first. It may also name its compiler by a \
             full path, or remember one in CMakeCache.txt: have it use $CC and $CXX",
        ),
    }
}

fn check_is_ours(out: &Path) -> io::Result<()> {
    fs::create_dir_all(out)?;
    let is_ours = out.join(MARK).exists() || fs::read_dir(out)?.next().is_none();
    if is_ours {
        Ok(())
    } else {
        Err(io::Error::other("it has files that are not from `llheat passes`"))
    }
}

/// The mark lists the files that we put there, and only those are removed.
fn replace(out: &Path, draft: &Path) -> io::Result<()> {
    let old = fs::read_to_string(out.join(MARK)).unwrap_or_default();
    let is_within =
        |name: &&str| Path::new(name).is_relative() && !name.split('/').any(|it| it == "..");
    old.split('\0').filter(is_within).for_each(|name| _ = fs::remove_file(out.join(name)));
    let files = llheat_load::files_below(draft, &mut Default::default());
    let names: Vec<&Path> = files.iter().filter_map(|file| file.strip_prefix(draft).ok()).collect();
    fs::create_dir_all(out)?;
    fs::write(
        out.join(MARK),
        names.iter().map(|name| format!("{}\0", name.display())).collect::<String>(),
    )?;
    for name in names {
        let (from, to) = (draft.join(name), out.join(name));
        fs::create_dir_all(to.parent().unwrap_or(out))?;
        // The draft may be on another disk. Half a trace would pass for a shorter compilation.
        let copy = |_| {
            let mut copy = NamedTempFile::new_in(out)?;
            io::copy(&mut fs::File::open(&from)?, &mut copy)?;
            copy.as_file().set_permissions(from.metadata()?.permissions())?;
            copy.persist(&to).map(drop).map_err(io::Error::from)
        };
        fs::rename(&from, &to).or_else(copy)?;
    }
    Ok(())
}
