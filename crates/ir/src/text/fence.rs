//! Takes IR out of the code fence that it was pasted in, as in an issue or a chat.

use std::ops::Range;

use super::error::Fault;
use super::sniff::is_ir;

/// The marks that a line opens or closes a fence with, and what follows them.
fn fence(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = line.trim_ascii();
    let mark = line.first().filter(|mark| b"`~".contains(mark))?;
    let (marks, rest) = line.split_at(line.iter().take_while(|&byte| byte == mark).count());
    (marks.len() >= 3).then_some((marks, rest.trim_ascii()))
}

/// What follows the first line, if that opens a fence.
pub(super) fn opening(head: &[u8]) -> Option<&[u8]> {
    let head = head.trim_ascii_start();
    let (line, rest) = head.split_at(memchr::memchr(b'\n', head)?);
    fence(line).map(|_| rest)
}

/// The language and the content of each fenced block. The last need not be closed.
fn blocks(text: &[u8]) -> Vec<(&[u8], Range<usize>)> {
    let mut found: Vec<(&[u8], Range<usize>)> = Vec::new();
    let mut open: Option<&[u8]> = None;
    let mut at = super::start_of(text);
    for line in text[at..].split_inclusive(|&byte| byte == b'\n') {
        match (fence(line), open, found.last_mut()) {
            (Some((marks, language)), None, _) => {
                open = Some(marks);
                found.push((language, at + line.len()..text.len()));
            }
            (Some((marks, [])), Some(first), Some((_, content))) if marks.starts_with(first) => {
                (open, content.end) = (None, at);
            }
            _ => {}
        }
        at += line.len();
    }
    found
}

/// Where the one fenced block of IR lies, if there is one.
pub(super) fn find_ir(text: &[u8]) -> Result<Option<Range<usize>>, Fault> {
    let mut with_ir = blocks(text).into_iter().filter(|(language, content)| {
        matches!(*language, b"llvm" | b"ll") || is_ir(&text[content.clone()])
    });
    match (with_ir.next(), with_ir.next()) {
        (_, Some((_, second))) => Err(Fault::new(
            second.start,
            "this is a second fenced block of IR; give each in a file of its own",
        )),
        (first, None) => Ok(first.map(|(_, content)| content)),
    }
}
