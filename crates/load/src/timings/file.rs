//! Reads one file as a trace or as a log.

use std::io::{self, BufRead, BufReader, Read};

use llheat_timing::{Log, Query, Reports, Traces, Unit, Warning};

use crate::{File, Kind};

/// A log is read in pieces of about this size, which is also its longest line.
const PIECE_BYTES: u64 = 1 << 20;

pub enum Content {
    /// It has been added to the traces.
    Trace(Vec<Warning>),
    Log(Box<Reports>),
    /// Of another program, as a build folder has them.
    OtherJson(Vec<Warning>),
    /// Binary, or a trace where none are wanted.
    Other,
}

/// Without `traces`, a trace is passed over. `source` is the file that was compiled, if known.
pub fn read(
    file: &File,
    source: Option<&str>,
    traces: Option<&mut Traces>,
    query: &Query,
) -> io::Result<Content> {
    let unit = Unit { path: &file.name(), source };
    if file.kind == Kind::Trace {
        let Some(traces) = traces else { return Ok(Content::Other) };
        let mut warnings = Vec::new();
        let is_ours = traces.read(&mut file.stream()?, unit, &mut warnings)?;
        return Ok(if is_ours { Content::Trace(warnings) } else { Content::OtherJson(warnings) });
    }
    // A report may follow any text, such as the IR that opt printed, and in a named log anything.
    if !file.kind.is_text() || file.kind == Kind::Binary && !file.is_named {
        return Ok(Content::Other);
    }
    let reports = read_log(file.stream()?)?.finish(unit, query);
    let is_empty = !has_times(&reports);
    Ok(match file.kind {
        Kind::Binary if is_empty => Content::Other,
        Kind::Json if is_empty => Content::OtherJson(reports.warnings),
        _ => Content::Log(Box::new(reports)),
    })
}

pub fn has_times(reports: &Reports) -> bool {
    reports.tables.is_some() || reports.timers.is_some() || reports.others.is_some()
}

/// A compressed file that is cut short just ends. What it holds will show the cut.
fn up_to_a_cut(read: io::Result<usize>) -> io::Result<()> {
    match read {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error),
        _ => Ok(()),
    }
}

fn read_log(stream: impl Read) -> io::Result<Log> {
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
