//! The names in all the traces that one thread reads, and the time of each. Times are microseconds.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use llheat_model::names::family;

use super::kinds::Kind;
use super::strings::{Id, Strings};
use crate::limits::{LONGEST_CHAIN, LONGEST_NAME, MOST_CHAIN_BYTES, cut};
use crate::query::allows;
use crate::views::{Details, Entries, Entry};
use crate::{Filter, names};

/// Clang has a few hundred.
const MOST_KEPT_LABELS: usize = 2000;

#[derive(Default)]
pub struct NameTables {
    /// The names of events and of passes.
    pub labels: Strings<Label>,
    pub functions: TimeByName,
    pub templates: TimeByName,
    pub families: TimeByName,
    pub headers: TimeByName,
    /// Each is named by the bytes of two numbers: the chain before it, and its last header.
    pub chains: TimeByName,
    /// From a header's path as a trace spells it, to the header.
    spellings: Strings<Option<Id>>,
}

#[derive(Default)]
pub struct Label {
    pub kind: Kind,
    pub is_wanted: bool,
    pub is_legacy_optimiser: bool,
}

#[derive(Default)]
pub struct TimeByName {
    times: Strings<NameTime>,
    /// Those that have time in the trace at hand.
    touched: Vec<Id>,
}

#[derive(Default)]
pub struct NameTime {
    pub is_wanted: bool,
    /// How many spans of this name are open. Only the outermost adds to the total.
    pub open: u32,
    /// A template's family, or the chain before a chain.
    pub above: Option<Id>,
    /// The last header of a chain.
    header: Option<Id>,
    in_trace: Option<f64>,
    pub entry: Entry,
}

pub fn nanos(microseconds: f64) -> f64 {
    (microseconds * 1000.0).round()
}

impl Deref for TimeByName {
    type Target = Strings<NameTime>;

    fn deref(&self) -> &Self::Target {
        &self.times
    }
}

impl DerefMut for TimeByName {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.times
    }
}

impl TimeByName {
    #[inline]
    pub fn add_to_total(&mut self, id: Id, time: f64) {
        let in_trace = &mut self.times[id].in_trace;
        self.touched.extend(in_trace.is_none().then_some(id));
        *in_trace.get_or_insert(0.0) += time;
    }

    /// Ends a span of this name. `total` is what passes the filters of all within it.
    #[inline]
    pub fn close(&mut self, id: Id, is_chosen: bool, own: f64, total: f64) {
        let named = &mut self.times[id];
        named.open -= 1;
        if is_chosen {
            named.entry.count += 1;
            named.entry.own += own;
            if named.open == 0 {
                self.add_to_total(id, total);
            }
        }
    }

    /// `counts_traces` counts a name once for each trace that has it.
    pub fn end_trace(&mut self, file: &str, counts_traces: bool) {
        for id in self.touched.drain(..) {
            let NameTime { in_trace, entry, .. } = &mut self.times[id];
            let time = in_trace.take().unwrap_or_default();
            entry.total += time;
            entry.count += u64::from(counts_traces);
            entry.took(file, nanos(time));
        }
    }

    fn into_entries(self) -> Entries {
        let mut entries = Entries::default();
        for (name, mut named) in self.times.into_entries() {
            if let Some(entry) = named.take_entry() {
                entries.entry(name).or_default().absorb(entry);
            }
        }
        entries
    }
}

impl NameTime {
    fn wanted_if(is_wanted: bool) -> Self {
        Self { is_wanted, ..Self::default() }
    }

    fn take_entry(&mut self) -> Option<Entry> {
        let mut entry = std::mem::take(&mut self.entry);
        for time in
            [&mut entry.total, &mut entry.own, &mut entry.optimiser, &mut entry.code_generation]
        {
            *time = nanos(*time);
        }
        (entry.count > 0).then_some(entry)
    }
}

impl NameTables {
    #[inline]
    pub fn label(&mut self, name: &[u8], filter: &Filter) -> Id {
        self.labels.id(cut(name, LONGEST_NAME), |name| Label {
            kind: Kind::of(name),
            is_wanted: allows(&filter.passes, name),
            is_legacy_optimiser: names::is_legacy_optimiser(name),
        })
    }

    /// Between traces. Each one pays for all labels, and other programs may have a new one for each event.
    pub fn trim_labels(&mut self) {
        if self.labels.ids().len() > MOST_KEPT_LABELS {
            self.labels = Strings::default();
        }
    }

    pub fn function(&mut self, symbol: &[u8], filter: &Filter) -> Id {
        self.functions.id(symbol, |symbol| NameTime::wanted_if(allows(&filter.functions, symbol)))
    }

    pub fn template(&mut self, name: &[u8], filter: &Filter) -> Id {
        self.templates.id(name, |name| NameTime {
            above: Some(self.families.id(family(name).as_bytes(), |_| NameTime::default())),
            ..NameTime::wanted_if(allows(&filter.templates, name))
        })
    }

    pub fn header(&mut self, path: &[u8], filter: &Filter) -> Id {
        let spelling = self.spellings.id(path, |_| None);
        *self.spellings[spelling].get_or_insert_with(|| {
            let path = tidy(&String::from_utf8_lossy(path));
            self.headers
                .id(path.as_bytes(), |path| NameTime::wanted_if(allows(&filter.headers, path)))
        })
    }

    pub fn chain(&mut self, above: Option<Id>, header: Id) -> Id {
        let name = [above.map_or(u32::MAX, |id| id.0), header.0].map(u32::to_ne_bytes);
        self.chains.id(name.as_flattened(), |_| NameTime {
            above,
            header: Some(header),
            ..NameTime::default()
        })
    }

    /// The headers of a chain, from the outermost that there is room for.
    fn spell_chain(&self, chain: Id, names: &[Arc<str>]) -> Vec<Arc<str>> {
        let links = std::iter::successors(Some(chain), |&id| self.chains[id].above);
        let headers =
            links.filter_map(|id| Some(names[self.chains[id].header?.0 as usize].clone()));
        let mut bytes = 0;
        let fits = |header: &Arc<str>| {
            bytes += header.len();
            bytes <= MOST_CHAIN_BYTES
        };
        let mut headers: Vec<_> = headers.take(LONGEST_CHAIN).take_while(fits).collect();
        headers.reverse();
        headers
    }

    pub fn into_details(mut self) -> Details {
        let mut details = Details::default();
        let names: Vec<Arc<str>> =
            self.headers.ids().map(|id| self.headers.name(id).into()).collect();
        for id in self.chains.ids() {
            let Some(entry) = self.chains[id].take_entry() else { continue };
            let chain = self.spell_chain(id, &names);
            details.chains.entry(chain).or_default().absorb(entry);
        }
        details.functions = self.functions.into_entries();
        details.templates = self.templates.into_entries();
        details.template_families = self.families.into_entries();
        details.headers = self.headers.into_entries();
        details
    }
}

/// Without `.` and `..`, so that one header has one name.
fn tidy(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for (at, part) in path.split(['/', '\\']).enumerate() {
        match (part, parts.last()) {
            (".", _) => {}
            ("", _) if at > 0 => {}
            ("..", Some(&last)) if last != ".." && !last.is_empty() => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
