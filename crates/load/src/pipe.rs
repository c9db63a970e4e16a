//! Lets a pipe be read more than once, by a copy that is made only when a reader wants it.

use std::fs;
use std::io::{self, Read, Seek};
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, PoisonError};

/// Enough for the first block of zstd, by which the kind of its content is told.
const HEAD_BYTES: u64 = 256 << 10;
const PIECE_BYTES: u64 = 1 << 20;
/// Of a pipe that has shown nothing that llheat reads, so that an endless one is refused quickly.
const MOST_UNKNOWN_BYTES: u64 = 64 << 20;
const MOST_BYTES: u64 = 4 << 30;

pub struct Pipe {
    pub head: Vec<u8>,
    copy: Mutex<Copy>,
}

struct Copy {
    rest: Box<dyn Read + Send>,
    /// It has no name, so it goes with the process however that ends.
    file: Option<fs::File>,
    length: u64,
    has_timings: bool,
    failure: Option<String>,
}

/// Copies only as much as it reads, so that a reader can refuse an endless pipe at once.
struct Stream<'a> {
    pipe: &'a Pipe,
    is_known: bool,
    position: u64,
}

impl Pipe {
    pub fn new(mut stream: Box<dyn Read + Send>) -> io::Result<Self> {
        let mut head = Vec::new();
        stream.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let rest = Box::new(io::Cursor::new(head.clone()).chain(stream));
        let copy = Copy { rest, file: None, length: 0, has_timings: false, failure: None };
        Ok(Self { head, copy: Mutex::new(copy) })
    }

    /// The handles share one position, so only the last one may be read.
    pub fn open(&self, is_known: bool) -> io::Result<fs::File> {
        let mut copy = self.copy.lock().unwrap_or_else(PoisonError::into_inner);
        let mut file = copy.reach(u64::MAX, is_known)?;
        file.rewind().and_then(|()| file.try_clone())
    }

    pub fn stream(&self, is_known: bool) -> impl Read + '_ {
        Stream { pipe: self, is_known, position: 0 }
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut copy = self.pipe.copy.lock().unwrap_or_else(PoisonError::into_inner);
        let length =
            copy.reach(self.position + 1, self.is_known)?.read_at(buffer, self.position)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Copy {
    /// Returns the copy, once it has `wanted` bytes or all that there are.
    fn reach(&mut self, wanted: u64, is_known: bool) -> io::Result<&fs::File> {
        let no_room = |error: io::Error| {
            format!("it cannot be copied to {}: {}", std::env::temp_dir().display(), error.kind())
        };
        let refusal = |message: String| io::Error::new(io::ErrorKind::FileTooLarge, message);
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile().map_err(no_room).map_err(refusal)?),
        };
        let mut piece = Vec::new();
        while self.length < wanted
            && self.failure.is_none()
            && self.rest.by_ref().take(PIECE_BYTES).read_to_end(&mut piece)? > 0
        {
            self.has_timings |= !is_known && llheat_timing::has_report_marks(&piece);
            self.failure = match (is_known || self.has_timings, self.length) {
                (false, MOST_UNKNOWN_BYTES..) => Some(format!(
                    "its first {} MiB hold nothing that llheat reads",
                    MOST_UNKNOWN_BYTES >> 20
                )),
                (true, MOST_BYTES..) => {
                    Some(format!("a pipe may bring at most {} GiB", MOST_BYTES >> 30))
                }
                _ => file.write_all_at(&piece, self.length).err().map(no_room),
            };
            self.length += piece.len() as u64;
            piece.clear();
        }
        self.failure.clone().map_or(Ok(&*file), |message| Err(refusal(message)))
    }
}
