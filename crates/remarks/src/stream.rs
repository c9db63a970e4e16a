//! Cuts a stream into YAML documents, holding only a few at a time.

use std::io::{self, Read};

use memchr::memmem;

use crate::{Remark, document};

const CHUNK_BYTES: u64 = 1 << 18;
/// Of one remark. The longest, with deep stacks of C++ names, have some ten thousand.
const MOST_BYTES: usize = 1 << 24;
const START: &[u8] = b"\n---";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("line {line}: {message}")]
    Syntax { line: usize, message: &'static str },
    #[error("{0}")]
    Bitstream(#[from] llheat_ir::bitcode::Error),
    #[error("its strings are not in it: before LLVM 22 they go into the object file, if anywhere")]
    NoStrings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Yaml,
    Bitstream,
}

/// The format of a file of remarks that starts with `head`.
pub fn sniff(head: &[u8]) -> Option<Format> {
    if head.starts_with(b"RMRK") {
        return Some(Format::Bitstream);
    }
    let head = String::from_utf8_lossy(head);
    let mut lines = head.split(['\n', '\r']);
    let first = lines.find(|line| !document::is_filler(line))?;
    // A file that has lost its first line is damaged, and must not be passed over.
    let is_headless =
        first.starts_with("Pass: ") && lines.next().is_some_and(|next| next.starts_with("Name: "));
    (document::kind(first).is_some() || is_headless).then_some(Format::Yaml)
}

/// Shows `visit` each remark of a pass that `wants` accepts. The others are skipped unread.
pub fn read(
    mut source: impl Read,
    wants: impl Fn(&str) -> bool,
    mut visit: impl FnMut(&Remark),
) -> Result<(), Error> {
    let (starts, passes) = (memmem::Finder::new(START), memmem::Finder::new(b"\nPass:"));
    let (mut buffer, mut line, mut has_end_marks) = (Vec::new(), 1, false);
    loop {
        let searched = buffer.len().saturating_sub(START.len());
        let is_last = source.by_ref().take(CHUNK_BYTES).read_to_end(&mut buffer)? == 0;
        end_lines_with_feeds(&mut buffer[searched..]);
        let ends = starts.find_iter(&buffer[searched..]).map(|at| searched + at + 1);
        let mut start = 0;
        for end in ends.chain(is_last.then_some(buffer.len())) {
            let bytes = &buffer[start..end];
            let is_ended = bytes.trim_ascii_end().ends_with(b"\n...");
            let text =
                str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
            // YAML does not need the marks, but a file that has had them was cut if one is missing.
            if is_last && has_end_marks && !is_ended && !text.contains("\n...") {
                return Err(Error::Syntax { line, message: "this remark is cut short" });
            }
            has_end_marks |= is_ended;
            let error_at = |at: usize, message: &'static str| {
                let line = line + memchr::memchr_iter(b'\n', &bytes[..at]).count();
                Err(Error::Syntax { line, message })
            };
            // Neither would be seen in a remark that is skipped.
            if let Some(at) = memchr::memchr(0, bytes) {
                return error_at(at, "here are zero bytes, as a crash or a full disk leaves them");
            }
            if let Some(at) = passes.find_iter(bytes).nth(1) {
                return error_at(at + 1, "this remark lacks its first line, such as `--- !Missed`");
            }
            document::parse(&text, line, &wants)?.iter().for_each(&mut visit);
            line += memchr::memchr_iter(b'\n', bytes).count();
            start = end;
        }
        if is_last {
            return Ok(());
        }
        buffer.drain(..start);
        if buffer.len() > MOST_BYTES {
            return Err(Error::Syntax { line, message: "this remark is longer than 16 MB" });
        }
    }
}

/// In YAML a carriage return alone ends a line too. One at the very end waits for the next chunk.
fn end_lines_with_feeds(mut rest: &mut [u8]) {
    while let Some(at) = memchr::memchr(b'\r', rest) {
        if rest.get(at + 1).is_some_and(|&next| next != b'\n') {
            rest[at] = b'\n';
        }
        rest = &mut rest[at + 1..];
    }
}
