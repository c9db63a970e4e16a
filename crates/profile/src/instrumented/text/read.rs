//! Reads the text form: flags, then for each function its name, hash and counters, one to a line.

use std::iter::Peekable;

use super::EXTERNAL;
use crate::instrumented::{
    Instrumented, Record, Value, ValueKind, ValueSite, ValueSites, Variant, variant,
};
use crate::lines::{Line, counted_name, integer, lines};
use crate::{Error, Name, Position};

const FLAGS: [&[u8]; 8] = [
    b":fe",
    b":ir",
    b":csir",
    b":entry_first",
    b":not_entry_first",
    b":instrument_loop_entries",
    b":single_byte_coverage",
    b":temporal_prof_traces",
];

pub fn sniff(head: &[u8]) -> bool {
    let mut lines = lines(head).map(|line| line.text);
    let Some(first) = lines.next() else { return false };
    if FLAGS.iter().any(|flag| flag.eq_ignore_ascii_case(first)) {
        return true;
    }
    let has_comment =
        || head.split(|&it| it == b'\n').take(8).any(|it| it.starts_with(b"# Func Hash"));
    match [(); 3].map(|()| lines.next().and_then(integer)) {
        [Some(_hash), Some(1..), Some(_count)] => integer(first).is_none() || has_comment(),
        _ => has_comment(),
    }
}

struct Parser<'a, I: Iterator<Item = Line<'a>>> {
    lines: Peekable<I>,
    last_line: usize,
    profile: Instrumented,
}

pub fn read(text: &[u8]) -> Result<Instrumented, Error> {
    let mut parser =
        Parser { lines: lines(text).peekable(), last_line: 1, profile: Instrumented::default() };
    while parser.next_starts_with(b":") {
        parser.flag()?;
    }
    while parser.lines.peek().is_some() {
        let record = parser.record()?;
        parser.profile.records.push(record);
    }
    Ok(parser.profile)
}

impl<'a, I: Iterator<Item = Line<'a>>> Parser<'a, I> {
    fn next_starts_with(&mut self, start: &[u8]) -> bool {
        self.lines.peek().is_some_and(|line| line.text.starts_with(start))
    }

    fn parse<T>(&mut self, what: &str, parse: impl Fn(&'a [u8]) -> Option<T>) -> Result<T, Error> {
        let Some(line) = self.lines.next() else {
            return Err(Error::at_line(self.last_line, format!("the file ends before {what}")));
        };
        self.last_line = line.number;
        parse(line.text).ok_or_else(|| line.expected(what))
    }

    fn number(&mut self, what: &str) -> Result<u64, Error> {
        self.parse(what, integer)
    }

    fn flag(&mut self) -> Result<(), Error> {
        let known = |text| FLAGS.into_iter().find(|flag| flag.eq_ignore_ascii_case(text));
        let flag = self.parse("a flag such as :ir or :fe", known)?;
        let variant = &mut self.profile.variant;
        match flag {
            b":ir" => *variant |= Variant::IR,
            b":csir" => *variant |= Variant::IR | Variant::CONTEXT_SENSITIVE,
            b":entry_first" => *variant |= Variant::ENTRY_FIRST,
            b":not_entry_first" => *variant -= Variant::ENTRY_FIRST,
            b":instrument_loop_entries" => *variant |= Variant::LOOP_ENTRIES,
            b":single_byte_coverage" => {
                return Err(variant::coverage_only(Position::Line(self.last_line), "single-byte"));
            }
            b":temporal_prof_traces" => self.skip_traces()?,
            _ => {}
        }
        Ok(())
    }

    fn skip_traces(&mut self) -> Result<(), Error> {
        self.profile.variant |= Variant::TEMPORAL;
        let traces = self.number("the number of traces")?;
        self.number("the size of the stream of traces")?;
        (0..traces).try_for_each(|_| {
            self.number("a trace's weight")?;
            self.parse("a trace", Some).map(drop)
        })
    }

    fn record(&mut self) -> Result<Record, Error> {
        let is_name = |text: &&[u8]| !FLAGS.contains(text);
        let name = Name::new(self.parse("a function's name", |it| Some(it).filter(is_name))?);
        let hash = self.number("a function's hash")?;
        let count = self.parse("the number of counters", |it| integer(it).filter(|&it| it > 0))?;
        let counters = (0..count).map(|_| self.number("a count")).collect::<Result<_, _>>()?;
        Ok(Record { name, hash, counters, bitmap: self.bitmap()?, values: self.values()? })
    }

    fn bitmap(&mut self) -> Result<Vec<u8>, Error> {
        // A Swift name begins with a dollar sign too.
        let size = |text: &[u8]| integer(text.strip_prefix(b"$")?.trim_ascii());
        if self.lines.peek().and_then(|line| size(line.text)).is_none() {
            return Ok(Vec::new());
        }
        let bytes = self.parse("the size of a bitmap", size)?;
        (0..bytes).map(|_| self.parse("a byte", |it| integer(it)?.try_into().ok())).collect()
    }

    fn values(&mut self) -> Result<ValueSites, Error> {
        let mut values = ValueSites::default();
        if self.lines.peek().and_then(|line| integer(line.text)).is_none() {
            return Ok(values);
        }
        let is_possible = |kinds: &u64| (1..=ValueKind::ALL.len() as u64).contains(kinds);
        let what = "a function's name, or its number of value kinds";
        for _ in 0..self.parse(what, |it| integer(it).filter(is_possible))? {
            let kind = self.parse("a kind of value", |it| ValueKind::from_number(integer(it)?))?;
            let sites = self.number("the number of value sites")?;
            values[kind] = (0..sites).map(|_| self.site(kind)).collect::<Result<_, _>>()?;
        }
        Ok(values)
    }

    fn site(&mut self, kind: ValueKind) -> Result<ValueSite, Error> {
        let mut site = ValueSite::new();
        for _ in 0..self.number("the number of values at a site")? {
            let (value, count, name) = self.parse("VALUE:COUNT", |text| {
                let (value, count) = counted_name(text)?;
                Some(match (kind, value) {
                    (ValueKind::MemorySize, _) => (integer(value)?, count, None),
                    (_, EXTERNAL) => (0, count, None),
                    _ => (crate::name_hash(value), count, Some(value)),
                })
            })?;
            if kind == ValueKind::VirtualTable {
                self.profile.virtual_tables.extend(name.map(Name::new));
            }
            site.push(Value { value, count });
        }
        Ok(site)
    }
}
