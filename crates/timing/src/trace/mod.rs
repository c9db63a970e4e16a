//! Reads `-ftime-trace` files, one after another, into one sum.
//!
//! `json` streams a trace's events, `spans` makes them small, and `store` keeps them. LLVM writes
//! an event when it ends, so read backwards every parent comes before its children: `walk` and
//! `includes` go through them so, and add to the `tally`.

mod event;
mod includes;
mod json;
mod kinds;
mod late_headers;
mod name_tables;
mod spans;
mod store;
mod strings;
mod tally;
mod walk;

use std::io::{self, Read};

use memchr::memmem;

use crate::limits::MOST_DAMAGED_TRACES;
use crate::query::allows;
use crate::{Query, Sum, Unit, View, Warning};
use json::Stream;
use name_tables::NameTables;
use spans::{Recorder, Trace};
use tally::Tally;
use walk::Walk;

/// Whether a file that starts so is in the format of traces. It may still be of another program.
pub fn is_trace(start: &[u8]) -> bool {
    match start.trim_ascii_start() {
        [b'{', ..] => memmem::find(start, json::EVENTS_KEY).is_some(),
        [b'[', rest @ ..] => {
            rest.trim_ascii_start().starts_with(b"{") && memmem::find(rest, b"\"ph\"").is_some()
        }
        _ => false,
    }
}

/// Keeps the names that it has seen, so each thread should use one for all its files.
pub struct Traces<'a> {
    query: &'a Query,
    tables: NameTables,
    sum: Sum,
    buffer: Vec<u8>,
    trace: Trace,
    includers: late_headers::Includers,
}

impl<'a> Traces<'a> {
    pub fn new(query: &'a Query) -> Self {
        let (tables, sum, trace, includers) = Default::default();
        Self { query, tables, sum, buffer: Vec::new(), trace, includers }
    }

    /// Returns whether there was a trace of a compiler or linker. Several may follow each other.
    pub fn read(
        &mut self,
        input: &mut dyn Read,
        unit: Unit,
        warnings: &mut Vec<Warning>,
    ) -> io::Result<bool> {
        let mut buffer = std::mem::take(&mut self.buffer);
        let mut stream = Stream::new(input, &mut buffer);
        let (mut has_any, mut damaged) = (false, 0);
        while stream.find_events()? {
            if damaged == MOST_DAMAGED_TRACES {
                let message = format!("after {damaged} damaged traces, the rest is not read");
                warnings.push(stream.warning(message));
                break;
            }
            self.trace.clear();
            self.tables.trim_labels();
            let mut recorder = Recorder::new(&mut self.trace, &mut self.tables, self.query);
            let damage = stream.read_events(|event| recorder.add(event))?;
            damaged += usize::from(damage.is_some());
            let is_ours = self.trace.is_of_compiler || self.trace.store.is_empty();
            warnings.extend(damage.filter(|_| is_ours));
            if self.trace.is_of_compiler {
                has_any = true;
                self.add_trace(unit)?;
            }
        }
        warnings.extend(stream.late_damage().filter(|_| has_any && damaged == 0));
        self.buffer = buffer;
        Ok(has_any)
    }

    fn add_trace(&mut self, unit: Unit) -> io::Result<()> {
        if !allows(&self.query.filter.files, unit.path) {
            return Ok(());
        }
        let file = unit.source.or(self.trace.source()).unwrap_or(unit.path).to_owned();
        let mut store = std::mem::take(&mut self.trace.store);
        if self.trace.may_end_headers_late {
            store.gather()?;
            store.is_shuffled |=
                self.includers.repair(&mut store.spans, &self.tables, unit.path.as_ref());
        }
        let mut tally = Tally::new(&mut self.tables, self.query);
        let mut walk = Walk::new(&self.trace, &mut tally);
        store.drain_backwards(|span| walk.visit(span))?;
        walk.finish();
        self.trace.store = store;

        let (mut sum, back_end) = tally.finish(&self.trace, &file);
        if self.query.has(View::File) && sum.total().wall > 0.0 {
            sum.list_as_file(&file, unit.path, back_end);
        }
        if self.query.is_by_pass {
            sum.list_passes_in(&file);
        }
        self.sum.absorb(sum);
        Ok(())
    }

    pub fn finish(mut self) -> Sum {
        self.sum.details.absorb(self.tables.into_details());
        self.sum
    }
}
