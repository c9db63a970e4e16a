//! Opens one file, whether it is packed or not, and reads it as a trace or as a log.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use llheat_timing::{Log, Query, Reports, Traces, Unit, Warning, has_report_marks, is_trace};
use tempfile::NamedTempFile;

use crate::inputs::{STDIN, text};

/// How much of a file `likelihood` wants to see.
pub const START_BYTES: usize = 4096;
const GZIP: &[u8] = b"\x1f\x8b";
/// A log is read in pieces of about this size, which is also its longest line.
const PIECE_BYTES: u64 = 1 << 20;
/// UTF-16 is decoded at once.
const MOST_UTF16_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likelihood {
    No,
    /// Text, in which a report may come later.
    Perhaps,
    /// The format of traces, or text with the start of a report.
    Likely,
}

/// Whether a file that starts so may be a timing input.
pub fn likelihood(start: &[u8]) -> Likelihood {
    let mut unpacked = Vec::new();
    let is_packed = start.starts_with(GZIP);
    if is_packed {
        // It ends too early, of course.
        _ = MultiGzDecoder::new(start).take(START_BYTES as u64).read_to_end(&mut unpacked);
    }
    let start = text::decode(if is_packed { &unpacked } else { start });
    match () {
        () if is_trace(&start) || has_report_marks(&start) => Likelihood::Likely,
        () if start.is_empty() || is_binary(&start) => Likelihood::No,
        () => Likelihood::Perhaps,
    }
}

/// A log may have a stray control character, but not one in a hundred.
fn is_binary(start: &[u8]) -> bool {
    let controls = start.iter().filter(|byte| matches!(byte, 0..=6 | 16..=26)).count();
    controls > 1 + start.len() / 100
}

pub struct Input {
    /// As the user would write it.
    pub name: String,
    /// The source that was compiled, if that is known from outside.
    pub source: Option<String>,
    /// Which of the user's paths led to it.
    pub path_index: usize,
    /// Whether that path is the file itself, and not a folder.
    pub is_named: bool,
    file: PathBuf,
    /// Drill-down reads twice, which a pipe does not allow.
    _copy: Option<NamedTempFile>,
}

pub enum Content {
    /// It has been added to the traces.
    Trace(Vec<Warning>),
    Log(Box<Reports>),
    /// Of another program, as a build folder has them.
    OtherJson(Vec<Warning>),
    /// Binary, or a trace where none are wanted.
    Other,
}

impl Input {
    pub fn new(file: PathBuf, path_index: usize, is_named: bool) -> io::Result<Self> {
        let is_stdin = is_named && file == Path::new(STDIN);
        let name = if is_stdin { "standard input".into() } else { file.to_string_lossy().into() };
        let mut input = Self { name, source: None, path_index, is_named, file, _copy: None };
        if is_stdin || is_named && !input.file.is_file() {
            let mut copy = NamedTempFile::new()?;
            match is_stdin {
                true => io::copy(&mut io::stdin().lock(), &mut copy)?,
                false => io::copy(&mut File::open(&input.file)?, &mut copy)?,
            };
            (input.file, input._copy) = (copy.path().into(), Some(copy));
        }
        Ok(input)
    }

    /// Without `traces`, a trace is passed over.
    pub fn read(&self, traces: Option<&mut Traces>, query: &Query) -> io::Result<Content> {
        let (mut start, mut stream) = peek(Box::new(File::open(&self.file)?))?;
        // A log that the user names may start with anything.
        let is_unlikely = likelihood(&start) == Likelihood::No;
        if is_unlikely && !self.is_named {
            return Ok(Content::Other);
        }
        if start.starts_with(GZIP) {
            (start, stream) = peek(Box::new(MultiGzDecoder::new(stream)))?;
        }
        // Then it is UTF-16.
        if is_binary(&start) && !is_binary(&text::decode(&start)) {
            let mut bytes = Vec::new();
            stream.take(MOST_UTF16_BYTES).read_to_end(&mut bytes)?;
            (start, stream) = peek(Box::new(io::Cursor::new(text::decode(&bytes).into_owned())))?;
        }
        let unit = Unit { path: &self.name, source: self.source.as_deref() };
        if is_trace(&start) {
            let Some(traces) = traces else { return Ok(Content::Other) };
            let mut warnings = Vec::new();
            let is_ours = traces.read(&mut stream, unit, &mut warnings)?;
            return Ok(if is_ours {
                Content::Trace(warnings)
            } else {
                Content::OtherJson(warnings)
            });
        }
        let reports = read_log(stream)?.finish(unit, query);
        let is_empty =
            [&reports.tables, &reports.timers, &reports.others].iter().all(|it| it.is_none());
        Ok(if is_empty && is_unlikely {
            Content::Other
        } else if is_empty && is_json(&start) {
            Content::OtherJson(reports.warnings)
        } else {
            Content::Log(Box::new(reports))
        })
    }
}

/// The first bytes, and a stream that still has them.
fn peek(mut stream: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut start = Vec::with_capacity(START_BYTES);
    up_to_a_cut(stream.by_ref().take(START_BYTES as u64).read_to_end(&mut start))?;
    Ok((start.clone(), Box::new(io::Cursor::new(start).chain(stream))))
}

/// A gzip file that is cut short just ends. What it holds will show the cut.
fn up_to_a_cut(read: io::Result<usize>) -> io::Result<()> {
    match read {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error),
        _ => Ok(()),
    }
}

fn is_json(start: &[u8]) -> bool {
    let text = text::decode(start);
    let mut signs = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!((signs.next(), signs.next()), (Some(b'{' | b'['), Some(b'{' | b'"' | b']' | b'}')))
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
        // A log that was emptied while the build wrote to it has a run of them.
        if piece.contains(&0) {
            piece.retain(|&byte| byte != 0);
        }
        log.read(&String::from_utf8_lossy(&text::decode_ir(&piece)));
    }
}
