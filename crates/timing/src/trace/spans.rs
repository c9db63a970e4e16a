//! Turns the events of one trace into spans, and notes what is true of the whole trace.

use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use super::event::Event;
use super::kinds::{self, Kind};
use super::name_tables::NameTables;
use super::store::{Span, Store};
use super::strings::Id;
use crate::limits::{LONGEST_NAME, MOST_OPEN_EVENTS};
use crate::{Query, View};

#[derive(Default)]
pub struct Trace {
    pub store: Store,
    pub lanes: Vec<Lane>,
    /// The label that each `Total` is of, its microseconds and its count.
    pub totals: Vec<(Id, f64, u64)>,
    pub is_of_compiler: bool,
    pub has_legacy_optimiser: bool,
    /// Before clang 19, headers share one stack with all other events.
    pub may_end_headers_late: bool,
    /// Subjects that are no functions. Up to LLVM 15, a pass on a module or on a group of
    /// functions has the module's name where others have their function's.
    pub modules: FxHashSet<Id>,
    /// How many spans of each kind there are.
    counts: [u64; Kind::COUNT],
    /// The first module that passes ran on, and whether there were others.
    module: Option<(String, bool)>,
}

/// A thread.
#[derive(Default)]
pub struct Lane {
    extent: Option<Extent>,
    /// Of its last span, and of its last header, since those nest among themselves.
    last_ends: [Option<f64>; 2],
    open: Vec<Span>,
}

/// From a first start to a last end.
pub type Extent = (f64, f64);

#[inline]
fn join(one: Option<Extent>, other: Option<Extent>) -> Option<Extent> {
    match (one, other) {
        (Some(a), Some(b)) => Some((a.0.min(b.0), a.1.max(b.1))),
        _ => one.or(other),
    }
}

impl Trace {
    pub fn clear(&mut self) {
        self.store.clear();
        *self = Self { store: std::mem::take(&mut self.store), ..Self::default() };
    }

    pub fn count(&self, kind: Kind) -> u64 {
        self.counts[kind as usize]
    }

    pub fn source(&self) -> Option<&str> {
        let (name, has_others) = self.module.as_ref()?;
        let is_path = (1..=LONGEST_NAME).contains(&name.len());
        (!has_others && self.count(Kind::Linker) == 0 && is_path).then_some(name)
    }

    /// For each lane, the extent of all the others together.
    pub fn extents_of_others(&self) -> Vec<Option<Extent>> {
        let mut others = vec![None; self.lanes.len()];
        let (mut before, mut after) = (None, None);
        for (at, from_end) in (0..others.len()).zip((0..others.len()).rev()) {
            others[at] = join(others[at], before);
            others[from_end] = join(others[from_end], after);
            before = join(before, self.lanes[at].extent);
            after = join(after, self.lanes[from_end].extent);
        }
        others
    }
}

pub struct Recorder<'a> {
    trace: &'a mut Trace,
    tables: &'a mut NameTables,
    query: &'a Query,
    needs_functions: bool,
    needs_headers: bool,
    needs_templates: bool,
    lanes: FxHashMap<(u64, u64), u16>,
    /// Events mostly have the thread and the function of the one before.
    last_lane: Option<((u64, u64), u16)>,
    last_function: Option<Id>,
}

impl<'a> Recorder<'a> {
    pub fn new(trace: &'a mut Trace, tables: &'a mut NameTables, query: &'a Query) -> Self {
        let filter = &query.filter;
        Self {
            trace,
            tables,
            query,
            needs_functions: query.has(View::Function)
                || query.has(View::Instance)
                || filter.functions.is_some(),
            needs_headers: query.has(View::Header) || filter.headers.is_some(),
            needs_templates: query.has(View::Template) || filter.templates.is_some(),
            lanes: FxHashMap::default(),
            last_lane: None,
            last_function: None,
        }
    }

    #[inline]
    pub fn add(&mut self, event: &Event) -> io::Result<()> {
        match event.phase {
            b'X' => {
                let Some(span) = self.span(event) else { return Ok(()) };
                self.trace.may_end_headers_late |= span.kind == Kind::Header && self.needs_headers;
                self.keep(span)
            }
            // Their ids are all zero, so only their order pairs them.
            b'b' | b'B' => {
                let Some(span) = self.span(event) else { return Ok(()) };
                let open = &mut self.trace.lanes[usize::from(span.lane)].open;
                open.extend((open.len() < MOST_OPEN_EVENTS).then_some(span));
                Ok(())
            }
            b'e' | b'E' => {
                let lane = usize::from(self.lane(event));
                let Some(span) = self.trace.lanes[lane].open.pop() else { return Ok(()) };
                self.keep(Span { end: event.start.max(span.start), ..span })
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn keep(&mut self, span: Span) -> io::Result<()> {
        let trace = &mut *self.trace;
        let lane = &mut trace.lanes[usize::from(span.lane)];
        let last_end = lane.last_ends[usize::from(span.kind == Kind::Header)].replace(span.end);
        trace.store.is_shuffled |= last_end.is_some_and(|last| span.end < last);
        lane.extent = join(lane.extent, Some((span.start, span.end)));
        trace.counts[span.kind as usize] += 1;
        trace.is_of_compiler |= span.kind.is_of_compiler();
        trace.store.push(span)
    }

    /// `None` for a total, which is no span.
    #[inline]
    fn span(&mut self, event: &Event) -> Option<Span> {
        let filter = &self.query.filter;
        let mut label = self.tables.label(event.name, filter);
        let mut kind = self.tables.labels[label].kind;
        let mut subject = None;
        match kind {
            Kind::Total => {
                let of = self.tables.label(&event.name["Total ".len()..], filter);
                self.trace.totals.push((of, event.duration, event.count));
                return None;
            }
            Kind::Legacy => {
                label = self.tables.label(event.detail, filter);
                let pass = &self.tables.labels[label];
                self.trace.has_legacy_optimiser |= pass.is_legacy_optimiser;
                kind = if pass.kind == Kind::Wrapper { Kind::Wrapper } else { kind };
            }
            Kind::Pass | Kind::Wrapper | Kind::Unknown | Kind::Function if self.needs_functions => {
                subject = kinds::function_in(event.detail).map(|symbol| self.function(symbol));
                if kind == Kind::Wrapper && kinds::runs_on_module(event.name) {
                    self.trace.modules.extend(subject);
                }
            }
            Kind::Header if self.needs_headers => {
                subject = Some(self.tables.header(event.detail, filter))
            }
            Kind::Template if self.needs_templates => {
                subject = Some(self.tables.template(event.detail, filter))
            }
            Kind::Module => self.note_module(event.detail),
            _ => {}
        }
        let (start, lane) = (event.start, self.lane(event));
        Some(Span { start, end: start + event.duration, label, subject, lane, kind })
    }

    fn note_module(&mut self, path: &[u8]) {
        let name = String::from_utf8_lossy(path);
        let (first, has_others) =
            self.trace.module.get_or_insert_with(|| (name.to_string(), false));
        *has_others |= *first != name;
        let module = self.needs_functions.then(|| self.function(path));
        self.trace.modules.extend(module);
    }

    fn function(&mut self, symbol: &[u8]) -> Id {
        let last = self.last_function.filter(|&last| self.tables.functions.bytes(last) == symbol);
        *self
            .last_function
            .insert(last.unwrap_or_else(|| self.tables.function(symbol, &self.query.filter)))
    }

    #[inline]
    fn lane(&mut self, event: &Event) -> u16 {
        let thread = (event.process, event.thread);
        if let Some((_, lane)) = self.last_lane.filter(|(last, _)| *last == thread) {
            return lane;
        }
        let lane = match (self.lanes.get(&thread), u16::try_from(self.lanes.len())) {
            (Some(&lane), _) => lane,
            (None, Ok(lane)) => {
                self.trace.lanes.push(Lane::default());
                *self.lanes.entry(thread).or_insert(lane)
            }
            // No compiler has so many threads.
            (None, Err(_)) => u16::MAX,
        };
        self.last_lane = Some((thread, lane));
        lane
    }
}
