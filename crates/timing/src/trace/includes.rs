//! The time in headers. They begin and end in the middle of other spans, so they nest only among
//! themselves.

use super::store::Span;
use super::strings::Id;
use super::tally::Tally;
use crate::limits::MOST_INCLUDE_DEPTH;

#[derive(Default)]
pub struct Includes {
    open: Vec<Frame>,
}

struct Frame {
    start: f64,
    end: f64,
    /// The header, and its chain of includes, if the query needs them.
    names: Option<(Id, Id)>,
    is_chosen: bool,
    in_children: f64,
    chosen_in_children: f64,
}

impl Includes {
    pub fn visit(&mut self, span: &Span, tally: &mut Tally) {
        while self.open.last().is_some_and(|top| span.start < top.start) {
            self.close(tally);
        }
        if self.open.len() == MOST_INCLUDE_DEPTH {
            return;
        }
        let parent = self.open.last();
        let is_wanted = span.subject.is_none_or(|header| tally.tables.headers[header].is_wanted);
        let names = span.subject.map(|header| {
            tally.tables.headers[header].open += 1;
            (header, tally.tables.chain(parent.and_then(|it| it.names).map(|it| it.1), header))
        });
        self.open.push(Frame {
            start: span.start,
            end: span.end,
            names,
            is_chosen: tally.counts_headers && (is_wanted || parent.is_some_and(|it| it.is_chosen)),
            in_children: 0.0,
            chosen_in_children: 0.0,
        });
    }

    /// Whether `span` lies in a header that the filter asks for.
    pub fn holds(&self, span: &Span, tally: &Tally) -> bool {
        self.open.iter().any(|frame| {
            let is_wanted =
                frame.names.is_some_and(|(header, _)| tally.tables.headers[header].is_wanted);
            is_wanted && frame.start <= span.start && span.end <= frame.end
        })
    }

    fn close(&mut self, tally: &mut Tally) {
        let Some(frame) = self.open.pop() else { return };
        let duration = frame.end - frame.start;
        let own = if frame.is_chosen { (duration - frame.in_children).max(0.0) } else { 0.0 };
        let total = own + frame.chosen_in_children;
        tally.in_headers += own;
        if let Some(parent) = self.open.last_mut() {
            parent.in_children += duration;
            parent.chosen_in_children += total;
        }
        if let Some((header, chain)) = frame.names {
            tally.tables.headers.close(header, frame.is_chosen, own, total);
            tally.tables.chains[chain].open += 1;
            tally.tables.chains.close(chain, frame.is_chosen, own, total);
        }
    }

    pub fn finish(&mut self, tally: &mut Tally) {
        while !self.open.is_empty() {
            self.close(tally);
        }
    }
}
