//! Turns text, as editors, terminals and pasting leave it, into plain UTF-8.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use anstream::adapter::StripBytes;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Gives UTF-8 without a byte order mark. Only such a mark says that the text is in UTF-16.
fn decoded<'a>(stream: impl Read + 'a) -> impl Read + 'a {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream)
}

/// Gives a whole text in UTF-8, without a byte order mark.
pub fn decode(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    _ = decoded(bytes).read_to_end(&mut text);
    text
}

/// Decodes a stream, and drops a terminal's colour codes.
pub fn plain<'a>(stream: impl Read + 'a) -> impl Read + 'a {
    WithoutColours { stream: BufReader::new(decoded(stream)), line: None }
}

/// Bytes that are not UTF-8 become U+FFFD. Sound text is not copied.
pub fn into_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

struct WithoutColours<R> {
    stream: R,
    /// The state of the current line, once a code has been seen in it. Each line starts afresh,
    /// so that a code that is cut short cannot swallow the rest of a log.
    line: Option<StripBytes>,
}

impl<R: BufRead> Read for WithoutColours<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const ESCAPE: u8 = 0x1B;
        loop {
            let length = self.stream.read(buffer)?;
            if length == 0
                || self.line.is_none() && memchr::memchr(ESCAPE, &buffer[..length]).is_none()
            {
                return Ok(length);
            }
            let mut kept = Vec::with_capacity(length);
            for line in buffer[..length].split_inclusive(|&byte| byte == b'\n') {
                let text = line.strip_suffix(b"\n").unwrap_or(line);
                if self.line.is_some() || text.contains(&ESCAPE) {
                    kept.extend(self.line.get_or_insert_default().strip_next(text).flatten());
                } else {
                    kept.extend(text);
                }
                if text.len() < line.len() {
                    kept.push(b'\n');
                    self.line = None;
                }
            }
            if !kept.is_empty() {
                buffer[..kept.len()].copy_from_slice(&kept);
                return Ok(kept.len());
            }
        }
    }
}

/// A fenced block of Markdown.
pub struct Fenced<'a> {
    pub language: &'a [u8],
    pub content: Range<usize>,
}

/// The marks with which a line opens or closes a fence, and what follows them.
pub fn fence(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = line.trim_ascii();
    let mark = line.first().filter(|mark| b"`~".contains(mark))?;
    let (marks, rest) = line.split_at(line.iter().take_while(|&byte| byte == mark).count());
    (marks.len() >= 3).then_some((marks, rest.trim_ascii()))
}

/// The last block need not be closed.
pub fn fenced_blocks(text: &[u8]) -> Vec<Fenced<'_>> {
    let (mut blocks, mut open, mut at) = (Vec::<Fenced>::new(), None, 0);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        match (fence(line), open, blocks.last_mut()) {
            (Some((marks, language)), None, _) => {
                open = Some(marks);
                blocks.push(Fenced { language, content: at + line.len()..text.len() });
            }
            (Some((marks, [])), Some(opening), Some(block)) if marks.starts_with(opening) => {
                (open, block.content.end) = (None, at);
            }
            _ => {}
        }
        at += line.len();
    }
    blocks
}

/// Empties the lines outside `parts`, so that the line numbers in messages stay those of the file.
pub fn keep_only(text: &[u8], parts: &[Range<usize>]) -> Vec<u8> {
    let (mut kept, mut done) = (Vec::new(), 0);
    for part in parts {
        kept.extend(text[done..part.start].iter().filter(|&&byte| byte == b'\n'));
        kept.extend(&text[part.clone()]);
        done = part.end;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_go_and_a_cut_code_costs_only_its_line() {
        let text = "\u{feff}\u{1b}[1;34mret\u{1b}[0m à\n\u{1b}]0;cut\nnext\0\n";
        for size in [4, 5, 4096] {
            let (mut stream, mut buffer) = (plain(text.as_bytes()), vec![0; size]);
            let mut read = Vec::new();
            while let length @ 1.. = stream.read(&mut buffer).unwrap() {
                read.extend(&buffer[..length]);
            }
            assert_eq!(String::from_utf8(read).unwrap(), "ret à\n\nnext\0\n");
        }
    }
}
