//! Runs other programs, and no more of them after Ctrl-C or `kill`.
//!
//! A signal becomes `Error::Stopped`, so that scratch folders are removed as for any other error.

use std::collections::HashMap;
use std::process::{Child, Command, ExitStatus, Output};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::Error;

/// After this, another `kill` is passed on as SIGKILL. `timeout` sends two at once.
const PATIENCE: Duration = Duration::from_secs(1);

static IS_STOPPED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// A shell starts a background job with Ctrl-C ignored. A handler would undo that, for our children too.
pub fn is_heeded(signal: i32) -> bool {
    static IGNORED: LazyLock<Option<u64>> = LazyLock::new(|| {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        u64::from_str_radix(status.split_once("SigIgn:")?.1.split_whitespace().next()?, 16).ok()
    });
    IGNORED.is_none_or(|ignored| ignored >> (signal - 1) & 1 == 0)
}

/// A signal during `work` ends the programs that it runs, and keeps it from starting others. To end
/// this process afterwards is the caller's part.
pub fn stoppable<T>(work: impl FnOnce() -> T) -> T {
    IS_STOPPED.store(false, Ordering::SeqCst);
    let heeded = || [SIGINT, SIGTERM].into_iter().filter(|&signal| is_heeded(signal));
    let flags: Vec<_> =
        heeded().map(|it| signal_hook::flag::register(it, IS_STOPPED.clone())).collect();
    // The terminal sends Ctrl-C to our children too, but `kill` reaches only us.
    let forwarder =
        Signals::new(heeded().filter(|&signal| signal == SIGTERM)).and_then(|mut signals| {
            let handle = signals.handle();
            let (inherited, mut first) = (inherited_children(), None);
            let forward = move || {
                for _ in signals.forever() {
                    let is_late = first.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
                    end_descendants(if is_late { Signal::KILL } else { Signal::TERM }, &inherited);
                }
            };
            Ok((handle, thread::Builder::new().spawn(forward)?))
        });
    let outcome = work();
    if let Ok((handle, thread)) = forwarder {
        handle.close();
        // Our child may have ended before the signal has reached its children.
        _ = thread.join();
    }
    flags.into_iter().flatten().for_each(|flag| _ = signal_hook::low_level::unregister(flag));
    outcome
}

pub fn check_not_stopped() -> Result<(), Error> {
    if IS_STOPPED.load(Ordering::SeqCst) { Err(Error::Stopped) } else { Ok(()) }
}

pub(crate) fn status(command: &mut Command) -> Result<ExitStatus, Error> {
    to_its_end(command, Command::status)
}

pub(crate) fn output(command: &mut Command) -> Result<Output, Error> {
    to_its_end(command, Command::output)
}

pub(crate) fn spawn(command: &mut Command) -> Result<Child, Error> {
    check_not_stopped()?;
    command.spawn().map_err(Error::spawn(command.get_program().as_ref()))
}

/// A program that the signal ended must not be taken for one that failed.
fn to_its_end<T>(
    command: &mut Command,
    run: impl FnOnce(&mut Command) -> io::Result<T>,
) -> Result<T, Error> {
    check_not_stopped()?;
    let ended = run(command).map_err(Error::spawn(command.get_program().as_ref()));
    check_not_stopped().and(ended)
}

/// A script that ends in `exec llheat` leaves us its background jobs, which are not ours to end.
fn inherited_children() -> Vec<Pid> {
    let only_ask = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let has_any = rustix::process::waitid(WaitId::All, only_ask).is_ok();
    has_any
        .then(|| children_of_all().remove(&rustix::process::getpid()))
        .flatten()
        .unwrap_or_default()
}

/// A shell would not pass the signal on to its own children.
fn end_descendants(signal: Signal, spared: &[Pid]) {
    let mut children = children_of_all();
    let mut work = vec![rustix::process::getpid()];
    while let Some(parent) = work.pop() {
        for child in
            children.remove(&parent).into_iter().flatten().filter(|it| !spared.contains(it))
        {
            _ = rustix::process::kill_process(child, signal);
            work.push(child);
        }
    }
}

fn children_of_all() -> HashMap<Pid, Vec<Pid>> {
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let process = entry.file_name().to_str().and_then(parse_pid);
        if let Some((process, parent)) = process.and_then(|it| Some((it, parent_of(it)?))) {
            children.entry(parent).or_default().push(process);
        }
    }
    children
}

fn parent_of(process: Pid) -> Option<Pid> {
    // `12 (any name) S 11 ...`
    let status = fs::read(format!("/proc/{}/stat", process.as_raw_nonzero())).ok()?;
    parse_pid(String::from_utf8_lossy(&status).rsplit_once(") ")?.1.split(' ').nth(1)?)
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok().filter(|&number| number > 0)?)
}
