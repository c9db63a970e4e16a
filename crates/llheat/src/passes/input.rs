//! Opens one file, whether it is packed or not, and reads it as a trace or as a log.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use llheat_timing::{Log, Query, Reports, Traces, Unit, Warning, has_report_marks, is_trace};

use super::packing::{GZIP, Gunzip, foreign_packer};
use crate::inputs::{STDIN, Spool, text};

/// How much of a file `likelihood` wants to see.
const START_BYTES: usize = 4096;
/// A log is read in pieces of about this size, which is also its longest line.
const PIECE_BYTES: u64 = 1 << 20;
/// UTF-16 is decoded at once.
const MOST_UTF16_BYTES: u64 = 256 << 20;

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
        _ = Gunzip::new(start).take(START_BYTES as u64).read_to_end(&mut unpacked);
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
    _copy: Option<Spool>,
}

pub enum Content {
    /// It has been added to the traces.
    Trace(Vec<Warning>),
    Log(Box<Reports>),
    /// Of another program, as a build folder has them.
    OtherJson(Vec<Warning>),
    /// By this program, in a format that is not read.
    Packed(&'static str),
    /// Binary, or a trace where none are wanted.
    Other,
}

impl Input {
    pub fn new(file: PathBuf, path_index: usize, is_named: bool) -> io::Result<Self> {
        let is_stdin = is_named && file == Path::new(STDIN);
        let name = if is_stdin { "standard input".into() } else { file.to_string_lossy().into() };
        let mut input = Self { name, source: None, path_index, is_named, file, _copy: None };
        if is_named && Spool::is_needed(&input.file) {
            let copy = Spool::new(&input.file)?;
            (input.file, input._copy) = (copy.path.clone(), Some(copy));
        }
        Ok(input)
    }

    /// Whether it is named, or has a name such as `a.json.xz`. A source tree has archives too.
    fn is_meant(&self) -> bool {
        let unpacked = self.file.with_extension("");
        self.is_named || unpacked.extension().is_some_and(|it| it == "json" || it == "log")
    }

    /// Without `traces`, a trace is passed over.
    pub fn read(&self, traces: Option<&mut Traces>, query: &Query) -> io::Result<Content> {
        let (start, stream) = peek(File::open(&self.file)?)?;
        if let Some(packer) = foreign_packer(&start).filter(|_| self.is_meant()) {
            return Ok(Content::Packed(packer));
        }
        // A log that the user names may start with anything.
        let is_unlikely = likelihood(&start) == Likelihood::No;
        if is_unlikely && !self.is_named {
            return Ok(Content::Other);
        }
        let (start, mut stream) = as_utf8(start, stream)?;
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
type Peeked = (Vec<u8>, Box<dyn Read>);

/// Undoes gzip and UTF-16.
fn as_utf8(start: Vec<u8>, stream: Box<dyn Read>) -> io::Result<Peeked> {
    let (start, stream) =
        if start.starts_with(GZIP) { peek(Gunzip::new(stream))? } else { (start, stream) };
    let is_utf16 = is_binary(&start) && !is_binary(&text::decode(&start));
    if !is_utf16 {
        return Ok((start, stream));
    }
    let mut bytes = Vec::new();
    up_to_a_cut(stream.take(MOST_UTF16_BYTES).read_to_end(&mut bytes))?;
    if bytes.len() as u64 == MOST_UTF16_BYTES {
        let message = format!("it has {} MiB or more of UTF-16", MOST_UTF16_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    peek(io::Cursor::new(text::decode(&bytes).into_owned()))
}

fn peek(mut stream: impl Read + 'static) -> io::Result<Peeked> {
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
