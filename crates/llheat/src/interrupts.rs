//! Keeps Ctrl-C and `kill` from ending us where that would leave something behind.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// A handler cannot be taken off again, so each signal gets one, which can be told to end us.
struct Handler {
    is_fatal: Arc<AtomicBool>,
    /// The signal, once it has come.
    caught: Arc<AtomicUsize>,
}

static INTERRUPT: LazyLock<Handler> = LazyLock::new(|| Handler::new(SIGINT));
static TERMINATE: LazyLock<Handler> = LazyLock::new(|| Handler::new(SIGTERM));

impl Handler {
    fn new(signal: i32) -> Self {
        let handler = Self { is_fatal: Arc::new(true.into()), caught: Arc::default() };
        _ = flag::register_conditional_default(signal, handler.is_fatal.clone());
        _ = flag::register_usize(signal, handler.caught.clone(), signal as usize);
        handler
    }

    /// Returns also the signal, if it came meanwhile.
    fn hold<T>(&self, work: impl FnOnce() -> T) -> (T, Option<i32>) {
        let was_fatal = self.is_fatal.swap(false, Ordering::SeqCst);
        let outcome = work();
        self.is_fatal.store(was_fatal, Ordering::SeqCst);
        (outcome, Some(self.caught.swap(0, Ordering::SeqCst) as i32).filter(|&signal| signal != 0))
    }

    fn has_caught(&self) -> bool {
        self.caught.load(Ordering::SeqCst) != 0
    }
}

/// Ctrl-C during `work` is meant for a child alone.
pub fn outlive<T>(work: impl FnOnce() -> T) -> T {
    INTERRUPT.hold(work).0
}

/// A signal during `work` ends us only after it.
pub fn defer<T>(work: impl FnOnce() -> T) -> T {
    let ((outcome, interrupt), termination) = TERMINATE.hold(|| INTERRUPT.hold(work));
    if let Some(signal) = interrupt.or(termination) {
        _ = low_level::emulate_default_handler(signal);
    }
    outcome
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
