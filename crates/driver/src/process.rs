//! Starts every child process, and no more of them after Ctrl-C or `kill`.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Output};

use nix::sys::personality::{self, Persona};
use rustix::process::{Pid, WaitOptions, getpid, set_child_subreaper, wait};

use crate::Error;
use crate::signals::{self, check_not_stopped};

pub(crate) fn status(command: &mut Command) -> Result<ExitStatus, Error> {
    run_to_end(command, Command::status)
}

pub(crate) fn output(command: &mut Command) -> Result<Output, Error> {
    run_to_end(command, Command::output)
}

pub(crate) fn spawn(command: &mut Command) -> Result<Child, Error> {
    check_not_stopped()?;
    command.spawn().map_err(Error::spawn(command.get_program().as_ref()))
}

/// A program that the signal ended must not be taken for one that failed.
fn run_to_end<T>(
    command: &mut Command,
    run: impl FnOnce(&mut Command) -> io::Result<T>,
) -> Result<T, Error> {
    check_not_stopped()?;
    let ended = run(command).map_err(Error::spawn(command.get_program().as_ref()));
    check_not_stopped().and(ended)
}

/// What Ctrl-C does during a command of the user's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnInterrupt {
    Stop,
    /// It ends the command alone, so that we can show what has been measured so far.
    Continue,
}

/// Runs a command that the user gave, and that messages call `name`. Call it within `stoppable`.
pub fn run_user_command(
    command: &mut Command,
    name: &str,
    on_interrupt: OnInterrupt,
) -> Result<ExitStatus, Error> {
    check_not_stopped()?;
    // A daemon that has left its parent must still find this run among its ancestors.
    _ = set_child_subreaper(Some(getpid()));
    let ended = command.spawn().and_then(|child| reap_until(Pid::from_child(&child)));
    _ = set_child_subreaper(None);
    let ended = ended.map_err(|source| Error::UserCommand { name: name.into(), source });
    if on_interrupt == OnInterrupt::Continue {
        signals::forget_interrupt();
    }
    check_not_stopped().and(ended)
}

/// What `start` starts gets the same addresses each time, unless a sandbox forbids that.
pub(crate) fn without_aslr<T>(start: impl FnOnce() -> T) -> T {
    let usual =
        personality::get().and_then(|usual| personality::set(usual | Persona::ADDR_NO_RANDOMIZE));
    let ended = start();
    _ = usual.and_then(personality::set);
    ended
}

/// Orphans that we have adopted are waited for too, or they would seem to be alive.
fn reap_until(child: Pid) -> io::Result<ExitStatus> {
    loop {
        let ended = rustix::io::retry_on_intr(|| wait(WaitOptions::empty()))?;
        if let Some((_, status)) = ended.filter(|&(process, _)| process == child) {
            return Ok(ExitStatus::from_raw(status.as_raw()));
        }
    }
}
