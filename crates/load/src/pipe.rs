//! Lets a pipe be read more than once, by a copy that is made only when a reader wants it.

use std::fs;
use std::io::{self, Read, Seek, Write};
use std::sync::{Mutex, PoisonError};

/// Enough for the first block of zstd, by which the kind of its content is told.
const HEAD_BYTES: u64 = 256 << 10;
const PIECE_BYTES: u64 = 1 << 20;
/// Of a pipe that has shown nothing that llheat reads, so that an endless one is refused quickly.
const MOST_UNKNOWN_BYTES: u64 = 64 << 20;
const MOST_BYTES: u64 = 4 << 30;

pub struct Pipe {
    pub head: Vec<u8>,
    state: Mutex<State>,
}

enum State {
    Unread(Box<dyn Read + Send>),
    Copied(fs::File),
    Failed(io::ErrorKind, String),
}

impl Pipe {
    pub fn new(mut stream: Box<dyn Read + Send>) -> io::Result<Self> {
        let mut head = Vec::new();
        stream.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self { head, state: Mutex::new(State::Unread(stream)) })
    }

    /// The handles share one position, so only the last one may be read.
    pub fn open(&self, is_known: bool) -> io::Result<fs::File> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            *state = match &mut *state {
                State::Unread(rest) => match copy(self.head.chain(rest), is_known) {
                    Ok(copy) => State::Copied(copy),
                    Err(error) => State::Failed(error.kind(), error.to_string()),
                },
                State::Copied(copy) => return copy.rewind().and_then(|()| copy.try_clone()),
                State::Failed(kind, message) => return Err(io::Error::new(*kind, message.clone())),
            }
        }
    }
}

/// The copy has no name, so it goes with the process however that ends.
fn copy(mut stream: impl Read, mut is_known: bool) -> io::Result<fs::File> {
    let no_room = |error: io::Error| {
        let folder = std::env::temp_dir();
        let message = format!("it cannot be copied to {}: {}", folder.display(), error.kind());
        io::Error::new(io::ErrorKind::FileTooLarge, message)
    };
    let mut copy = tempfile::tempfile().map_err(no_room)?;
    let (mut piece, mut length) = (Vec::new(), 0);
    while stream.by_ref().take(PIECE_BYTES).read_to_end(&mut piece)? > 0 {
        length += piece.len() as u64;
        is_known = is_known || llheat_timing::has_report_marks(&piece);
        let message = match (is_known, length) {
            (false, MOST_UNKNOWN_BYTES..) => {
                format!("its first {} MiB hold nothing that llheat reads", MOST_UNKNOWN_BYTES >> 20)
            }
            (true, MOST_BYTES..) => format!("a pipe may bring at most {} GiB", MOST_BYTES >> 30),
            _ => {
                copy.write_all(&piece).map_err(no_room)?;
                piece.clear();
                continue;
            }
        };
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(copy)
}
