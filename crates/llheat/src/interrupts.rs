//! Keeps Ctrl-C and `kill` from ending us where that would leave something behind.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// A handler cannot be taken off again, so each signal gets one, which can be told to end us.
struct Handler {
    is_fatal: Arc<AtomicBool>,
    /// The signal, once it has come.
    caught: Arc<AtomicUsize>,
    /// Holds may nest, and overlap between threads.
    holds: Mutex<usize>,
}

static INTERRUPT: LazyLock<Handler> = LazyLock::new(|| Handler::new(SIGINT));
static TERMINATE: LazyLock<Handler> = LazyLock::new(|| Handler::new(SIGTERM));

impl Handler {
    fn new(signal: i32) -> Self {
        let is_fatal = Arc::new(true.into());
        let handler = Self { is_fatal, caught: Arc::default(), holds: Mutex::new(0) };
        if llheat_driver::is_heeded(signal) {
            _ = flag::register_conditional_default(signal, handler.is_fatal.clone());
            _ = flag::register_usize(signal, handler.caught.clone(), signal as usize);
        }
        handler
    }

    /// Returns also the signal, if it has come and nothing else holds it back.
    fn hold<T>(&self, work: impl FnOnce() -> T) -> (T, Option<i32>) {
        self.add_holds(1);
        let outcome = work();
        let caught = self.add_holds(-1).then(|| self.caught.load(Ordering::SeqCst) as i32);
        (outcome, caught.filter(|&signal| signal != 0))
    }

    /// Returns whether none is left.
    fn add_holds(&self, more: isize) -> bool {
        let mut holds = self.holds.lock().unwrap_or_else(PoisonError::into_inner);
        *holds = holds.saturating_add_signed(more);
        self.is_fatal.store(*holds == 0, Ordering::SeqCst);
        *holds == 0
    }

    fn has_caught(&self) -> bool {
        self.caught.load(Ordering::SeqCst) != 0
    }
}

/// Ctrl-C during `work` is meant for a child alone.
pub fn outlive<T>(work: impl FnOnce() -> T) -> T {
    let (outcome, _) = INTERRUPT.hold(work);
    INTERRUPT.caught.store(0, Ordering::SeqCst);
    outcome
}

/// A signal during `work` ends us only after it, and after any `defer` around it.
pub fn defer<T>(work: impl FnOnce() -> T) -> T {
    let ((outcome, interrupt), termination) = TERMINATE.hold(|| INTERRUPT.hold(work));
    if let Some(signal) = interrupt.or(termination) {
        _ = low_level::emulate_default_handler(signal);
    }
    outcome
}

/// Ctrl-C or `kill` ends the programs that `work` runs, and ends us once it has tidied up.
pub fn stoppable<T>(work: impl FnOnce() -> T) -> T {
    defer(|| llheat_driver::stoppable(work))
}

/// Fails once a signal has been deferred, so that the user need not wait for the rest.
pub struct UntilInterrupted<W>(pub W);

impl<W: Write> Write for UntilInterrupted<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if INTERRUPT.has_caught() || TERMINATE.has_caught() {
            // `ErrorKind::Interrupted` would be tried again.
            return Err(io::Error::other("interrupted"));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
