//! Reads a log in pieces, however long it is.

use std::io::{self, BufRead, BufReader, Read};

use llheat_timing::Log;

/// A log is read in pieces of about this size, which is also its longest line.
const PIECE_BYTES: u64 = 1 << 20;

/// A compressed file that is cut short just ends. What it holds will show the cut.
fn up_to_a_cut(read: io::Result<usize>) -> io::Result<()> {
    match read {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error),
        _ => Ok(()),
    }
}

pub fn read(stream: impl Read) -> io::Result<Log> {
    let mut stream = BufReader::new(stream);
    let (mut log, mut piece) = (Log::default(), Vec::new());
    loop {
        piece.clear();
        up_to_a_cut(stream.by_ref().take(PIECE_BYTES).read_to_end(&mut piece))?;
        up_to_a_cut(stream.by_ref().take(PIECE_BYTES).read_until(b'\n', &mut piece))?;
        if piece.is_empty() {
            return Ok(log);
        }
        // A log that was emptied while the build wrote to it has a run of zeros.
        if piece.contains(&0) {
            piece.retain(|&byte| byte != 0);
        }
        log.read(&String::from_utf8_lossy(&piece));
    }
}
