//! Reads one event of a trace.
//!
//! LLVM always spells an event the same way, and `plain_event` reads that several times faster than
//! a general parser. Everything else is serde's.

use std::borrow::Cow;

use memchr::memchr2;
use serde::Deserialize;
use serde_json::Value;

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

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct AnyEvent<'a> {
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
    pub fn event(&self) -> Event<'_> {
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

/// An event as LLVM 11 and later write it, with the comma after it, and what follows.
#[inline]
pub fn plain_event(text: &[u8]) -> Option<(Event<'_>, &[u8])> {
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
