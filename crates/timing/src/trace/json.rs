//! Streams the events of a trace, in a buffer that need only hold one of them.

use std::io::{self, Read};

use memchr::{memchr_iter, memmem};

use super::event::{AnyEvent, Event, plain_event};
use crate::Warning;
use crate::limits::LONGEST_EVENT;

pub const EVENTS_KEY: &[u8] = b"\"traceEvents\"";
const BUFFER_BYTES: usize = 1 << 17;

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
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => return Err(error),
                Err(error) => self.broken = Some(error),
            }
        }
        Ok(self.end > before)
    }

    /// Moves to the next byte that is not skipped.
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
        let mut is_list = is_first && self.skip(b" \t\r\n")? == Some(b'[');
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
                let what = if is_long { "has an event of over 64 MiB" } else { "is cut short" };
                let damage = self.damage(what);
                // All of it is that event, so no other trace begins there.
                self.at = self.end;
                return Ok(Some(damage));
            }
        }
    }

    fn damage(&self, what: &str) -> Warning {
        let byte = self.bytes_before + self.at as u64;
        let why = self.broken.as_ref().map_or(String::new(), |error| format!(" ({error})"));
        self.warning(format!(
            "the trace {what} at byte {byte}{why}; only the events before that count"
        ))
    }

    /// Damage that only showed after the events, as a gzip file's checksum does.
    pub fn late_damage(&self) -> Option<Warning> {
        let error = self.broken.as_ref()?;
        Some(self.warning(format!("the file is damaged ({error}), so its times may be wrong")))
    }

    pub fn warning(&self, message: String) -> Warning {
        Warning { line: self.line() + 1, message }
    }
}
