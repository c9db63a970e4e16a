//! Reads one remark. This is the part of YAML that LLVM writes, which needs no general parser.

use crate::{Error, Kind, Location, Remark, scalar};

/// What is wrong at the place that a [`Parser`] has come to.
pub type Parsed<T> = Result<T, &'static str>;

/// A comment or a directive.
pub fn is_filler(line: &str) -> bool {
    let line = line.trim_ascii_start();
    line.is_empty() || line.starts_with(['#', '%'])
}

/// Of the remark that opens with `line`.
pub fn kind(line: &str) -> Option<Kind> {
    match line.strip_prefix("---")?.split_ascii_whitespace().next()?.strip_prefix('!')? {
        "Passed" => Some(Kind::Passed),
        "Missed" | "Failure" => Some(Kind::Missed),
        tag => tag.starts_with("Analysis").then_some(Kind::Analysis),
    }
}

/// `None` if `text` holds only comments, or a remark of a pass that is not wanted.
/// `line` is the number of its first line.
pub fn parse<'a>(
    text: &'a str,
    line: usize,
    wants: &impl Fn(&str) -> bool,
) -> Result<Option<Remark<'a>>, Error> {
    let mut parser = Parser { rest: text };
    parser.remark(wants).map_err(|message| {
        let read = &text[..text.len() - parser.rest.len()];
        Error::Syntax { line: line + read.matches('\n').count(), message }
    })
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn remark(&mut self, wants: &impl Fn(&str) -> bool) -> Parsed<Option<Remark<'a>>> {
        if self.next_line().is_none() {
            return Ok(None);
        }
        let kind = self.rest.lines().next().and_then(kind);
        let mut remark = Remark {
            kind: kind.ok_or("expected a remark, such as `--- !Missed`")?,
            ..Remark::default()
        };
        self.skip_line();
        let mut has_pass = false;
        while let Some(indent) = self.next_line().filter(|_| !self.rest.starts_with("...")) {
            let is_argument = self.take('-');
            match (self.key()?, indent) {
                (key, _) if is_argument => {
                    remark.arguments.push((key, scalar::read(&mut self.rest, false)?))
                }
                ("Pass", 0) => {
                    remark.pass = scalar::read(&mut self.rest, false)?;
                    has_pass = true;
                    if !wants(&remark.pass) {
                        return Ok(None);
                    }
                }
                ("Name", 0) => remark.name = scalar::read(&mut self.rest, false)?,
                ("Function", 0) => remark.function = scalar::read(&mut self.rest, false)?,
                ("DebugLoc", 0) => remark.location = Some(self.location()?),
                ("DebugLoc", _) => _ = self.location()?,
                _ => _ = scalar::read(&mut self.rest, false)?,
            }
            self.skip_line();
        }
        if !has_pass || remark.name.is_empty() {
            return Err("the remark above lacks its Pass or its Name");
        }
        Ok(Some(remark))
    }

    /// Goes to the first letter of the next line that has content, and returns its indentation.
    fn next_line(&mut self) -> Option<usize> {
        loop {
            let content = self.rest.trim_start_matches([' ', '\t', '\r']);
            let indent = self.rest.len() - content.len();
            self.rest = content;
            match content.as_bytes().first()? {
                b'\n' | b'#' | b'%' => self.skip_line(),
                _ => return Some(indent),
            }
        }
    }

    fn skip_line(&mut self) {
        self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
    }

    /// Passes `mark` and the space around it, if it comes next.
    fn take(&mut self, mark: char) -> bool {
        let after = self.rest.trim_ascii_start().strip_prefix(mark);
        self.rest = after.map_or(self.rest, str::trim_ascii_start);
        after.is_some()
    }

    fn key(&mut self) -> Parsed<&'a str> {
        let end = self.rest.bytes().position(|byte| matches!(byte, b':' | b'\n'));
        let (key, rest) = self.rest.split_at(end.unwrap_or(0));
        self.rest = rest.strip_prefix(':').ok_or("expected `key: value`")?;
        Ok(key.trim_ascii_end())
    }

    /// `{ File: a.c, Line: 1, Column: 2 }`, which wraps after a long name.
    fn location(&mut self) -> Parsed<Location<'a>> {
        const EXPECTED: &str = "expected `{ File: name, Line: number, Column: number }`";
        let mut location = Location::default();
        let mut goes_on = self.take('{');
        while goes_on {
            let (key, value) = (self.key()?, scalar::read(&mut self.rest, true)?);
            match key {
                "File" => location.file = value,
                "Line" => location.line = value.parse().or(Err(EXPECTED))?,
                "Column" => location.column = value.parse().or(Err(EXPECTED))?,
                _ => {}
            }
            goes_on = self.take(',');
        }
        self.rest = self.rest.trim_ascii_start().strip_prefix('}').ok_or(EXPECTED)?;
        Ok(location)
    }
}
