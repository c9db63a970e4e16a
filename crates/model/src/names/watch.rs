//! Keeps a C++ name from stalling the program.
//!
//! cpp_demangle tries again at each level of a name that fails deep down, so sixty bytes can take
//! it years, and it cannot be interrupted. A name that could nest so far is therefore read on a
//! thread of its own, which is left behind if it does not answer.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use super::{Parameters, of_cxx};

/// Each may triple the time. With no more than these, a name takes milliseconds at worst.
const HARMLESS_FORKS: usize = 10;
/// Far more than the longest real names take.
const WAIT: Duration = Duration::from_millis(100);
/// Further waits, for all names together. Once they are spent, only harmless names are read.
static SPARE_WAITS: AtomicU32 = AtomicU32::new(20);

thread_local! {
    static READER: RefCell<Option<Reader>> = const { RefCell::new(None) };
}

struct Reader {
    symbols: Sender<(String, Parameters)>,
    names: Receiver<Option<String>>,
}

pub fn run(symbol: &str, parameters: Parameters) -> Option<String> {
    if forks(symbol) <= HARMLESS_FORKS {
        return of_cxx(symbol, parameters);
    }
    if SPARE_WAITS.load(Ordering::Relaxed) == 0 {
        return None;
    }
    let reader = READER.take().or_else(Reader::start)?;
    reader.symbols.send((symbol.into(), parameters)).ok()?;
    let name = reader.answer()?;
    READER.set(Some(reader));
    name
}

/// The places where the parser may have to choose. Those within identifiers count too, since
/// only parsing tells where these are.
fn forks(symbol: &str) -> usize {
    let is_fork = |pair: &&[u8]| {
        matches!(
            *pair,
            [_, b'I' | b'L' | b'Z'] | b"Ul" | b"cv" | b"da" | b"dl" | b"na" | b"nw" | b"sr"
        )
    };
    symbol.as_bytes().windows(2).skip(1).filter(is_fork).count()
}

impl Reader {
    fn start() -> Option<Self> {
        let ((symbols, asked), (answers, names)) =
            (mpsc::channel::<(String, _)>(), mpsc::channel());
        let read = move || asked.iter().try_for_each(|it| answers.send(of_cxx(&it.0, it.1)));
        std::thread::Builder::new().spawn(read).ok()?;
        Some(Self { symbols, names })
    }

    /// `None` if it is given up. Waits are counted, since a clock also runs while we are stopped.
    fn answer(&self) -> Option<Option<String>> {
        let mut spent = 0;
        loop {
            match self.names.recv_timeout(WAIT) {
                Err(RecvTimeoutError::Timeout) => {}
                answer => {
                    // It was only a busy machine, which must not cost later names their turn.
                    SPARE_WAITS.fetch_add(spent, Ordering::Relaxed);
                    return answer.ok();
                }
            }
            let spend = |waits: u32| waits.checked_sub(1);
            SPARE_WAITS.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).ok()?;
            spent += 1;
        }
    }
}
