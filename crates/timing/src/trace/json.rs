//! Streams the events of a trace, in a buffer that need only hold one of them.
//!
//! LLVM always spells an event the same way, and `plain_event` reads that several times faster than
//! a general parser. Everything else is serde's.

use std::borrow::Cow;
use std::io::{self, Read};

use memchr::{memchr_iter, memchr2, memmem};
use serde::Deserialize;
use serde_json::Value;

use crate::Warning;

pub const EVENTS_KEY: &[u8] = b"\"traceEvents\"";
const BUFFER_BYTES: usize = 1 << 17;
/// The name of a template can have megabytes.
const LONGEST_EVENT: usize = 1 << 26;
/// In microseconds; up to here a float holds each exactly.
const LATEST_TIME: f64 = 9e15;

/// Times are microseconds.
#[derive(Debug, Default, PartialEq)]
pub struct Event<'a> {
    pub process: u64,
    pub thread: u64,
    pub phase: u8,
    pub start: f64,
    pub duration: f64,
    pub name: &'a [u8],
    pub detail: &'a [u8],
    /// Of a `Total`.
    pub count: u64,
}

pub struct Stream<'a> {
    input: &'a mut dyn Read,
    buffer: &'a mut Vec<u8>,
    /// What is not yet used of the buffer.
    at: usize,
    end: usize,
    /// Of the input, before the buffer.
    bytes_before: u64,
    lines_before: u64,
    /// Why the input ended early, as a cut gzip file does.
    broken: Option<io::Error>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct AnyEvent<'a> {
    pid: Value,
    tid: Value,
    #[serde(borrow)]
    ph: Cow<'a, str>,
    ts: f64,
    dur: f64,
    #[serde(borrow)]
    name: Cow<'a, str>,
    args: Value,
}

impl AnyEvent<'_> {
    fn event(&self) -> Event<'_> {
        let number = |id: &Value| id.as_u64().or_else(|| id.as_str()?.parse().ok()).unwrap_or(0);
        Event {
            process: number(&self.pid),
            thread: number(&self.tid),
            phase: self.ph.bytes().next().unwrap_or(0),
            start: self.ts.clamp(-LATEST_TIME, LATEST_TIME),
            duration: self.dur.clamp(0.0, LATEST_TIME),
            name: self.name.as_bytes(),
            detail: self.args["detail"].as_str().unwrap_or_default().as_bytes(),
            count: number(&self.args["count"]),
        }
    }
}

impl<'a> Stream<'a> {
    pub fn new(input: &'a mut dyn Read, buffer: &'a mut Vec<u8>) -> Self {
        buffer.resize(BUFFER_BYTES, 0);
        Self { input, buffer, at: 0, end: 0, bytes_before: 0, lines_before: 0, broken: None }
    }

    fn rest(&self) -> &[u8] {
        &self.buffer[self.at..self.end]
    }

    fn line(&self) -> u64 {
        self.lines_before + memchr_iter(b'\n', &self.buffer[..self.at]).count() as u64
    }

    /// Returns whether more came.
    fn refill(&mut self) -> io::Result<bool> {
        (self.lines_before, self.bytes_before) = (self.line(), self.bytes_before + self.at as u64);
        self.buffer.copy_within(self.at..self.end, 0);
        (self.at, self.end) = (0, self.end - self.at);
        if self.end == self.buffer.len() && self.end < LONGEST_EVENT {
            self.buffer.resize(2 * self.end, 0);
        }
        let before = self.end;
        while self.end < self.buffer.len() && self.broken.is_none() {
            match self.input.read(&mut self.buffer[self.end..]) {
                Ok(0) => break,
                Ok(length) => self.end += length,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.raw_os_error().is_some() => return Err(error),
                Err(error) => self.broken = Some(error),
            }
        }
        Ok(self.end > before)
    }

    /// Moves to the next byte that is not among `skipped`.
    fn skip(&mut self, skipped: &[u8]) -> io::Result<Option<u8>> {
        loop {
            match self.rest().first().copied() {
                Some(byte) if skipped.contains(&byte) => self.at += 1,
                Some(byte) => return Ok(Some(byte)),
                None if self.refill()? => {}
                None => return Ok(None),
            }
        }
    }

    /// Moves into the next list of events, if there is one.
    pub fn find_events(&mut self) -> io::Result<bool> {
        let is_first = self.bytes_before == 0 && self.at == 0;
        let mut is_list = is_first && self.skip("\u{feff} \t\r\n".as_bytes())? == Some(b'[');
        while !is_list {
            if let Some(key) = memmem::find(self.rest(), EVENTS_KEY) {
                self.at += key + EVENTS_KEY.len();
                is_list = self.skip(b": \t\r\n")? == Some(b'[');
                continue;
            }
            self.at = self.at.max(self.end.saturating_sub(EVENTS_KEY.len()));
            if !self.refill()? {
                return Ok(false);
            }
        }
        self.at += 1;
        Ok(true)
    }

    /// Up to the end of the list, or to damage, which is returned.
    pub fn read_events(
        &mut self,
        mut take: impl FnMut(&Event) -> io::Result<()>,
    ) -> io::Result<Option<Warning>> {
        loop {
            let mut rest = &self.buffer[self.at..self.end];
            while let Some((event, after)) = plain_event(rest) {
                take(&event)?;
                rest = after;
            }
            self.at = self.end - rest.len();
            match self.skip(b", \t\r\n")? {
                Some(b']') => return Ok(None),
                Some(_) => {}
                None => return Ok(Some(self.damage("is cut short"))),
            }
            let mut events =
                serde_json::Deserializer::from_slice(self.rest()).into_iter::<AnyEvent>();
            match events.next() {
                Some(Ok(any)) => {
                    take(&any.event())?;
                    self.at += events.byte_offset();
                    continue;
                }
                Some(Err(error)) if !error.is_eof() => return Ok(Some(self.damage("is damaged"))),
                _ => {}
            }
            if !self.refill()? {
                let is_long = self.end >= LONGEST_EVENT;
                return Ok(Some(self.damage(if is_long {
                    "has an event of over 64 MB"
                } else {
                    "is cut short"
                })));
            }
        }
    }

    fn damage(&self, what: &str) -> Warning {
        let byte = self.bytes_before + self.at as u64;
        let why = self.broken.as_ref().map_or(String::new(), |error| format!(" ({error})"));
        let message =
            format!("the trace {what} at byte {byte}{why}; only the events before that count");
        Warning { line: self.line() + 1, message }
    }
}

/// An event as LLVM 11 and later write it, with the comma after it, and what follows.
#[inline]
fn plain_event(text: &[u8]) -> Option<(Event<'_>, &[u8])> {
    let (process, text) =
        number(text.strip_prefix(b",").unwrap_or(text).strip_prefix(b"{\"pid\":")?)?;
    let (thread, text) = number(text.strip_prefix(b",\"tid\":")?)?;
    let (start, text) = match text.strip_prefix(b",\"ts\":") {
        Some(text) => number(text)
            .and_then(|(start, text)| Some((start, text.strip_prefix(b",\"ph\":\"X\"")?)))?,
        None => number(text.strip_prefix(b",\"ph\":\"X\",\"ts\":")?)?,
    };
    let (duration, text) = number(text.strip_prefix(b",\"dur\":")?)?;
    let (name, text) = string(text.strip_prefix(b",\"name\":\"")?)?;
    let (start, duration) = (start as i64 as f64, duration as i64 as f64);
    let mut event =
        Event { process, thread, phase: b'X', start, duration, name, ..Event::default() };
    let text = if let Some(text) = text.strip_prefix(b",\"args\":{\"detail\":\"") {
        let (detail, text) = string(text)?;
        event.detail = detail;
        text.strip_prefix(b"}")?
    } else if let Some(text) = text.strip_prefix(b",\"args\":{\"count\":") {
        let (count, text) = number(text)?;
        event.count = count;
        number(text.strip_prefix(b",\"avg ms\":")?)?.1.strip_prefix(b"}")?
    } else {
        text
    };
    Some((event, text.strip_prefix(b"}")?))
}

/// Of 1 to 15 digits.
#[inline]
fn number(text: &[u8]) -> Option<(u64, &[u8])> {
    let mut value = 0;
    for (at, &byte) in text.first_chunk::<16>()?.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..=9 => value = value * 10 + u64::from(digit),
            _ => return (at > 0).then(|| (value, &text[at..])),
        }
    }
    None
}

/// Up to its closing quote, if it has no escapes.
#[inline]
fn string(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (string, rest) = text.split_at(memchr2(b'"', b'\\', text)?);
    Some((string, rest.strip_prefix(b"\"")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_reader_agrees_with_serde() {
        for text in [
            r#"{"pid":1,"tid":2,"ts":30,"ph":"X","dur":4,"name":"A<b>","args":{"detail":"é, }"}}"#,
            r#"{"pid":1,"tid":2,"ph":"X","ts":999999999999999,"dur":0,"name":"Frontend"}"#,
            r#"{"pid":1,"tid":3,"ph":"X","ts":0,"dur":7,"name":"Total A","args":{"count":5,"avg ms":0}}"#,
        ] {
            let padded = format!("{text}{:20}", "]");
            let (event, rest) = plain_event(padded.as_bytes()).unwrap();
            assert_eq!(event, serde_json::from_str::<AnyEvent>(text).unwrap().event());
            assert_eq!(rest.trim_ascii(), b"]");
        }
    }
}
