//! The one owner of Ctrl-C and `kill`.
//!
//! While scratch files or drafts exist, a signal is only noted. It turns into [`Error::Stopped`],
//! the ordinary path of errors removes the files, and the signal is raised again at the end.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use procfs::process::Process;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

use crate::Error;

/// After this, another `kill` is passed on as SIGKILL. `timeout` sends two at once.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

/// A handler cannot be removed again, so the handlers stay, and these values steer them.
#[derive(Default)]
struct Handlers {
    /// The signals that have a handler.
    handled: Vec<i32>,
    is_fatal: Arc<AtomicBool>,
    /// For SIGINT and SIGTERM, the signal's number once it has come.
    caught: [Arc<AtomicUsize>; 2],
    /// How many calls of [`defer`] are under way, on any thread.
    deferrals: Mutex<usize>,
}

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let mut handlers = Handlers { is_fatal: Arc::new(true.into()), ..Handlers::default() };
    // A shell starts a background job with Ctrl-C ignored. A handler would undo that, for our
    // children too.
    let ignored = Process::myself().and_then(|own| own.status()).map_or(0, |status| status.sigign);
    for (signal, caught) in [SIGINT, SIGTERM].into_iter().zip(&handlers.caught) {
        if ignored >> (signal - 1) & 1 == 0 {
            _ = flag::register_conditional_default(signal, handlers.is_fatal.clone());
            _ = flag::register_usize(signal, caught.clone(), signal as usize);
            handlers.handled.push(signal);
        }
    }
    handlers
});

impl Handlers {
    fn caught(&self) -> Option<i32> {
        self.caught.iter().map(|caught| caught.load(SeqCst) as i32).find(|&signal| signal != 0)
    }

    /// Returns whether no deferral is left.
    fn add_deferrals(&self, change: isize) -> bool {
        let mut deferrals = self.deferrals.lock().unwrap_or_else(PoisonError::into_inner);
        *deferrals = deferrals.saturating_add_signed(change);
        self.is_fatal.store(*deferrals == 0, SeqCst);
        *deferrals == 0
    }
}

/// A signal during `work` ends this process only after it, and after any `defer` around it.
pub fn defer<T>(work: impl FnOnce() -> T) -> T {
    HANDLERS.add_deferrals(1);
    let outcome = work();
    if let (true, Some(signal)) = (HANDLERS.add_deferrals(-1), HANDLERS.caught()) {
        _ = low_level::emulate_default_handler(signal);
    }
    outcome
}

/// As [`defer`], and the signal also ends the programs that `work` runs.
pub fn stoppable<T>(work: impl FnOnce() -> T) -> T {
    defer(|| {
        // The terminal sends Ctrl-C to our children too, but `kill` reaches only us.
        let forwarded = HANDLERS.handled.iter().filter(|&&signal| signal == SIGTERM);
        let forwarder = Signals::new(forwarded).and_then(|signals| {
            let (handle, spared) = (signals.handle(), inherited_children());
            Ok((handle, thread::Builder::new().spawn(move || forward(signals, &spared))?))
        });
        let outcome = work();
        if let Ok((handle, thread)) = forwarder {
            handle.close();
            // Our child may have ended before the signal has reached its children.
            _ = thread.join();
        }
        outcome
    })
}

/// Fails once a signal has been deferred, so that the user need not wait for the rest of the work.
pub fn check_not_stopped() -> Result<(), Error> {
    HANDLERS.caught().map_or(Ok(()), |_| Err(Error::Stopped))
}

/// Takes a Ctrl-C that has been deferred as meant for a child alone.
pub(crate) fn forget_interrupt() {
    HANDLERS.caught[0].store(0, SeqCst);
}

/// Signals all descendants, since a shell would not pass the signal on to its own children.
fn forward(mut signals: Signals, spared: &[Pid]) {
    let mut first = None;
    for _ in signals.forever() {
        let is_late = first.get_or_insert_with(Instant::now).elapsed() > GRACE_PERIOD;
        let signal = if is_late { Signal::KILL } else { Signal::TERM };
        let (mut children, mut work) = (children_by_parent(), vec![rustix::process::getpid()]);
        while let Some(parent) = work.pop() {
            let own = children.remove(&parent).into_iter().flatten();
            for child in own.filter(|child| !spared.contains(child)) {
                _ = rustix::process::kill_process(child, signal);
                work.push(child);
            }
        }
    }
}

/// A script that ends in `exec llheat` leaves us its background jobs, which are not ours to end.
fn inherited_children() -> Vec<Pid> {
    let only_ask = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if rustix::process::waitid(WaitId::All, only_ask).is_err() {
        return Vec::new();
    }
    children_by_parent().remove(&rustix::process::getpid()).unwrap_or_default()
}

fn children_by_parent() -> HashMap<Pid, Vec<Pid>> {
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    let processes = procfs::process::all_processes().into_iter().flatten().flatten();
    for stat in processes.filter_map(|process| process.stat().ok()) {
        if let Some((parent, child)) = Pid::from_raw(stat.ppid).zip(Pid::from_raw(stat.pid)) {
            children.entry(parent).or_default().push(child);
        }
    }
    children
}
