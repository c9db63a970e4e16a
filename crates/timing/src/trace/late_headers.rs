//! Repairs the nesting of headers in the traces of clang 18 and older.
//!
//! When a header ends within a declaration's event, those clangs close that event in its place. The
//! header then seems to include the next one, and each header below that ends when its child should.
//! Nothing in the trace shows this, so the headers' own `#include` lines decide.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::{FxHashMap, FxHashSet};

use super::kinds::Kind;
use super::name_tables::NameTables;
use super::store::Span;

const MOST_HEADER_BYTES: u64 = 16 << 20;

/// For each header, its date and the file names that it includes. `None` where that is not known.
#[derive(Default)]
pub struct Includers(FxHashMap<PathBuf, Option<(SystemTime, FxHashSet<String>)>>);

fn included_by(header: &Path) -> Option<(SystemTime, FxHashSet<String>)> {
    let found =
        header.metadata().ok().filter(|it| it.is_file() && it.len() <= MOST_HEADER_BYTES)?;
    let text = fs::read(header).ok()?;
    let text = String::from_utf8_lossy(&text);
    let directives = text.lines().filter_map(|line| Some(line.trim().strip_prefix('#')?.trim()));
    let includes = directives.filter(|it| it.starts_with("include") || it.starts_with("import"));
    // One that takes its name from a macro may include anything.
    let names =
        includes.map(|it| Some(it.split(['<', '>', '"']).nth(1)?.rsplit('/').next()?.into()));
    Some((found.modified().ok()?, names.collect::<Option<_>>()?))
}

impl Includers {
    /// Returns whether any span has changed.
    pub fn repair(&mut self, spans: &mut [Span], tables: &NameTables, trace: &Path) -> bool {
        let Ok(traced) = trace.metadata().and_then(|it| it.modified()) else { return false };
        let mut order =
            Vec::from_iter((0..spans.len()).filter(|&at| spans[at].kind == Kind::Header));
        order.sort_by(|&a, &b| spans[a].start.total_cmp(&spans[b].start).then(b.cmp(&a)));
        let recorded = Vec::from_iter(order.iter().map(|&at| spans[at]));
        let path = |at: usize| Some(PathBuf::from(tables.headers.name(recorded[at].subject?)));
        let mut includes = |outer: usize, inner: usize| {
            let known = self.0.entry(trace.with_file_name("").join(path(outer)?));
            let (_, names) = known
                .or_insert_with_key(|it| included_by(it))
                .as_ref()
                .filter(|it| it.0 <= traced)?;
            Some(names.contains(path(inner)?.file_name()?.to_str()?))
        };
        let mut ends = Vec::from_iter(recorded.iter().map(|span| span.end));
        let mut open: Vec<usize> = Vec::new();
        for (at, span) in recorded.iter().enumerate() {
            let mut sibling = None;
            while let Some(ended) = open.pop_if(|top| ends[*top] <= span.start) {
                sibling = Some(ended);
            }
            while let Some(&top) = open.last().filter(|&&top| includes(top, at) == Some(false)) {
                match sibling.take().filter(|&it| includes(it, at) == Some(true)) {
                    Some(early) => {
                        ends[early] = recorded[top].end.max(span.end).min(ends[top]);
                        open.push(early);
                    }
                    // The header that includes it may be too short for the trace.
                    None if ends[top] != recorded[top].end => break,
                    None if open
                        .iter()
                        .nth_back(1)
                        .is_some_and(|&it| includes(it, at) != Some(true)) =>
                    {
                        break;
                    }
                    None => {
                        (ends[at], ends[top]) = (ends[top], span.start);
                        open.pop();
                    }
                }
            }
            open.push(at);
        }
        order.iter().zip(&ends).for_each(|(&at, &end)| spans[at].end = end);
        recorded.iter().zip(ends).any(|(span, end)| span.end != end)
    }
}
