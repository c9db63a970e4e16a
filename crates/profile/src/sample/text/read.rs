//! Reads the text form.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::{ATTRIBUTES, CHECKSUM, VIRTUAL_TABLES};
use crate::Error;
use crate::limits::MAX_INLINE_DEPTH;
use crate::lines::{Line, counted_name, integer, lines};
use crate::sample::sum::add;
use crate::sample::{Function, Location, Samples, Symbol};

pub fn sniff(head: &[u8]) -> bool {
    let mut lines = lines(head).take(8).peekable();
    let Some(first) = lines.next() else { return false };
    let Some((name, ..)) = heading(first.text) else { return false };
    // A time of day, or a place in a source file, reads as a heading too.
    let is_symbol = !name[0].is_ascii_digit() && !name.iter().any(|it| b" ./".contains(it));
    match lines.find(|line| heading(line.text).is_none() || line.indent > first.indent) {
        Some(line) if line.indent > first.indent => {
            is_symbol || line.text.starts_with(b"!") || located(line.text).is_some()
        }
        Some(line) => is_symbol && located(line.text).is_some(),
        None => is_symbol,
    }
}

/// A name, a total and head samples.
fn heading(text: &[u8]) -> Option<(&[u8], u64, u64)> {
    let (rest, head) = counted_name(text)?;
    counted_name(rest).map(|(name, total)| (name, total, head))
}

/// What follows `offset[.discriminator]:`.
fn located(text: &[u8]) -> Option<(Location, &[u8])> {
    let colon = text.iter().position(|&byte| byte == b':')?;
    Some((Location::parse(&text[..colon])?, text[colon + 1..].trim_ascii_start()))
}

/// A function whose lines are still being read.
struct Open {
    name: Symbol,
    called_at: Location,
    indent: usize,
    function: Function,
}

#[derive(Default)]
struct Parser {
    profile: Samples,
    /// The outermost first.
    open: Vec<Open>,
    symbols: FxHashSet<Symbol>,
}

pub fn read(text: &[u8]) -> Result<Samples, Error> {
    // In a name, it would end that name early in the binary form.
    if let Some(line) = lines(text).find(|line| line.text.contains(&0)) {
        return Err(Error::at_line(line.number, "text cannot have a zero byte"));
    }
    let mut parser = Parser::default();
    lines(text).try_for_each(|line| parser.line(line))?;
    parser.close(0);
    Ok(parser.profile)
}

impl Parser {
    fn symbol(&mut self, name: &[u8]) -> Symbol {
        let name = String::from_utf8_lossy(name);
        self.symbols.get(&*name).cloned().unwrap_or_else(|| {
            let symbol = Symbol::from(name);
            self.symbols.insert(symbol.clone());
            symbol
        })
    }

    /// Ends the functions that a line of this indent is not part of.
    fn close(&mut self, indent: usize) {
        while let Some(done) = self.open.pop_if(|open| open.indent >= indent) {
            let is_preinlined = done.function.attributes & Function::SHOULD_BE_INLINED != 0;
            self.profile.flags.is_preinlined |= is_preinlined;
            let place = match self.open.last_mut() {
                Some(caller) => caller.function.inlinee(done.called_at, done.name),
                None => self.profile.functions.entry(done.name).or_default(),
            };
            if *place == Function::default() {
                *place = done.function;
            } else {
                place.add(done.function, 1);
            }
        }
    }

    fn line(&mut self, line: Line) -> Result<(), Error> {
        self.close(line.indent);
        let Some(mut open) = self.open.pop() else {
            let expected = || line.expected("NAME:TOTAL:HEAD, or an indented line");
            let (name, total, head) = heading(line.text).ok_or_else(expected)?;
            let outermost = self.begin(line, name, Location::default(), (total, head));
            self.open.push(outermost);
            return Ok(());
        };
        let inlined = self.content(line, &mut open.function)?;
        self.open.extend([open].into_iter().chain(inlined));
        if self.open.len() > MAX_INLINE_DEPTH + 1 {
            let message = format!("calls are inlined more than {MAX_INLINE_DEPTH} deep");
            return Err(Error::at_line(line.number, message));
        }
        Ok(())
    }

    fn begin(
        &mut self,
        line: Line,
        name: &[u8],
        called_at: Location,
        (total, head): (u64, u64),
    ) -> Open {
        let function = Function { total, head, ..Function::default() };
        Open { name: self.symbol(name), called_at, indent: line.indent, function }
    }

    /// Returns the inlined call that the line begins, if it does.
    fn content(&mut self, line: Line, function: &mut Function) -> Result<Option<Open>, Error> {
        if line.text.starts_with(b"!") {
            let expected = || line.expected("!CFGChecksum: N, !Attributes: N or !Flat");
            return metadata(line.text, function).map(|()| None).ok_or_else(expected);
        }
        let expected = || line.expected("OFFSET: COUNT [CALLEE:COUNT]..., or OFFSET: CALLEE:TOTAL");
        let (at, rest) = located(line.text).ok_or_else(expected)?;
        let (first, others) =
            rest.split_at(rest.iter().position(|&it| it == b' ').unwrap_or(rest.len()));
        if let Some(count) = integer(first) {
            let own = function.lines.entry(at).or_default();
            add(&mut own.count, count, 1);
            self.counted_names(others, &mut own.calls).ok_or_else(expected)?;
        } else if rest.starts_with(VIRTUAL_TABLES.as_bytes()) {
            let own = function.virtual_tables.entry(at).or_default();
            self.counted_names(others, own).ok_or_else(expected)?;
        } else {
            let (name, total) = counted_name(rest).ok_or_else(expected)?;
            return Ok(Some(self.begin(line, name, at, (total, 0))));
        }
        Ok(None)
    }

    /// A name that is not mangled may have blanks, so each ends only at a word with a count.
    fn counted_names(&mut self, text: &[u8], counts: &mut BTreeMap<Symbol, u64>) -> Option<()> {
        let (mut start, mut end) = (0, 0);
        for word in text.split_inclusive(|&byte| byte == b' ') {
            end += word.len();
            if counted_name(word.trim_ascii()).is_some() {
                let (name, count) = counted_name(text[start..end].trim_ascii())?;
                add(counts.entry(self.symbol(name)).or_default(), count, 1);
                start = end;
            }
        }
        (start == end).then_some(())
    }
}

fn metadata(text: &[u8], function: &mut Function) -> Option<()> {
    let after = |key: &str| integer(text.strip_prefix(key.as_bytes())?.trim_ascii());
    if let Some(checksum) = after(CHECKSUM) {
        function.checksum = Some(checksum);
    } else if text != b"!Flat" {
        function.attributes = after(ATTRIBUTES)?.try_into().ok()?;
    }
    Some(())
}
