//! What the vectorisers and the unroller said of each loop.

use llheat_remarks::{Kind, Remark};
use rustc_hash::{FxHashMap, FxHashSet};

use super::places::{NO_SUBJECT, Places, is_same_function, shared_parts};
use super::{Decision, Join, Outcome, RemarkCounts, RemarkState, sentence};
use crate::LoopRow;
use crate::optimised::{Optimised, Unroll};
use crate::spans::Spans;

const VECTORISER: &str = "loop-vectorize";
/// The vectoriser files its reasons under no pass where a pragma asked for it.
const FORCED: &str = "";
const SLP: &str = "slp-vectorizer";
/// A loop full of calls gets a reason for each.
const MOST_REASONS: usize = 4;

pub struct Vectorising<'a> {
    rows: &'a mut [LoopRow],
    places: Places,
    spans: Spans,
    states: Vec<LoopState>,
    /// Reasons come first, each at the instruction to blame, and then the decision at the loop.
    reasons: Vec<String>,
    function: String,
}

#[derive(Clone, Default)]
struct LoopState {
    common: RemarkState,
    /// LLVM's words on the last copy that it vectorised.
    how: Option<String>,
    /// The width and the interleave count of each copy that the vectoriser changed.
    factors: Vec<(Option<u32>, Option<u32>)>,
    /// By the function that the copy was in.
    unrolls: FxHashMap<String, Unroll>,
    has_slp: bool,
}

enum Event {
    Vectorised,
    Missed(String),
    Superseded(String),
    Unrolled(Unroll),
}

impl<'a> Vectorising<'a> {
    pub fn new(rows: &'a mut [LoopRow]) -> Self {
        Self {
            places: Places::new(rows.iter().map(|row| (&row.id.site, NO_SUBJECT))),
            spans: Spans::new(rows.iter().enumerate()),
            states: vec![LoopState::default(); rows.len()],
            reasons: Vec::new(),
            function: String::new(),
            rows,
        }
    }

    fn event(&mut self, remark: &Remark) -> Option<Event> {
        if self.function != remark.function {
            self.function = remark.function.to_string();
            self.reasons.clear();
        }
        let own = || sentence(remark.message().trim_start_matches("loop not vectorized: "));
        match (remark.kind, &*remark.name) {
            (Kind::Passed, "FullyUnrolled") => Some(Event::Unrolled(Unroll::Full)),
            (Kind::Passed, "PartialUnrolled") => {
                Some(Event::Unrolled(Unroll::By(remark.argument("UnrollCount")?.parse().ok()?)))
            }
            (Kind::Passed, "Invariant" | "NeverExecutes") => {
                Some(Event::Superseded(super::DELETED.into()))
            }
            _ if remark.pass != VECTORISER && remark.pass != FORCED => None,
            (Kind::Passed, "Vectorized") => {
                self.reasons.clear();
                Some(Event::Vectorised)
            }
            (_, "AllDisabled") => Some(Event::Superseded(own())),
            (Kind::Passed, _) | (_, "MissedDetails") => {
                let reasons = std::mem::take(&mut self.reasons);
                Some(Event::Missed(if reasons.is_empty() { own() } else { reasons.join("; ") }))
            }
            (_, name) if name.starts_with("Interleav") || name.starts_with("Scalable") => None,
            (Kind::Missed, _) => {
                self.reasons.clear();
                Some(Event::Missed(own()))
            }
            (Kind::Analysis, _) => {
                let reason = Some(own()).filter(|reason| !self.reasons.contains(reason));
                self.reasons.extend(reason.filter(|_| self.reasons.len() < MOST_REASONS));
                None
            }
        }
    }

    /// Such a remark stands at an instruction, and goes to the innermost loop around that.
    fn add_slp(&mut self, remark: &Remark) {
        let Some(at) = remark.location.as_ref().filter(|_| remark.kind == Kind::Passed) else {
            return;
        };
        let site = |row: usize| &self.rows[row].id.site;
        let is_in_file = |&row: &usize| {
            site(row).file.as_ref().is_some_and(|file| shared_parts(file, &at.file).is_some())
        };
        let mut around: Vec<usize> =
            self.spans.around(&at.file, at.line, at.column).filter(is_in_file).collect();
        let innermost = around.first().map(|&row| (site(row).line, site(row).column));
        around.retain(|&row| Some((site(row).line, site(row).column)) == innermost);
        let is_own = |&row: &usize| is_same_function(&site(row).symbol, &remark.function);
        if around.iter().any(is_own) {
            around.retain(is_own);
        }
        around.into_iter().for_each(|row| self.states[row].has_slp = true);
    }
}

/// `None` unless they are all the same.
fn only<T: PartialEq>(mut all: impl Iterator<Item = T>, without_any: T) -> Option<T> {
    let first = all.next().unwrap_or(without_any);
    all.all(|other| other == first).then_some(first)
}

impl LoopState {
    fn add(&mut self, event: &Event, remark: &Remark, is_of_link: bool) {
        let number = |key| remark.argument(key).and_then(|digits| digits.parse().ok());
        if matches!(event, Event::Vectorised | Event::Missed(_)) {
            self.common.reach(is_of_link);
            self.unrolls.entry(remark.function.to_string()).or_insert(Unroll::By(1));
        }
        match event {
            Event::Vectorised => {
                (self.common.passed, self.how) = (true, Some(sentence(&remark.message())));
                self.factors.push((number("VectorizationFactor"), number("InterleaveCount")));
            }
            Event::Missed(reason) => {
                self.common.missed.get_or_insert_with(|| reason.clone());
                self.factors.extend(
                    (remark.name == "Interleaved").then(|| (Some(1), number("InterleaveCount"))),
                );
            }
            Event::Superseded(reason) => {
                _ = self.common.superseded.get_or_insert_with(|| reason.clone())
            }
            Event::Unrolled(unroll) => {
                if *unroll == Unroll::Full {
                    self.common
                        .superseded
                        .get_or_insert_with(|| "completely unrolled instead".into());
                }
                self.unrolls.insert(remark.function.to_string(), *unroll);
            }
        }
    }

    fn optimised(&self) -> Optimised {
        let (vector_width, interleave) =
            only(self.factors.iter().copied(), (Some(1), Some(1))).unwrap_or_default();
        // The vector loop and its remainder have one position, and either may be the one that is gone.
        let unroll = only(self.unrolls.values().copied(), Unroll::By(1))
            .filter(|&unroll| unroll != Unroll::Full || !self.common.passed);
        Optimised { vector_width, interleave, unroll, slp: Some(self.has_slp) }
    }
}

impl Join for Vectorising<'_> {
    const SUBJECT: &'static str = "loops";

    fn wants(pass: &str) -> bool {
        matches!(pass, VECTORISER | FORCED | SLP | "loop-unroll" | "loop-delete")
    }

    fn add(&mut self, remark: &Remark, is_of_link: bool) {
        if remark.pass == SLP {
            return self.add_slp(remark);
        }
        let Some(event) = self.event(remark) else { return };
        let rows = self.places.rows(remark, NO_SUBJECT, |_| true);
        if remark.pass == VECTORISER {
            self.places.count(remark, !rows.is_empty());
        }
        rows.into_iter().for_each(|row| self.states[row].add(&event, remark, is_of_link));
    }

    fn finish(self) -> RemarkCounts {
        let has_remark =
            |state: &LoopState| !state.unrolls.is_empty() || state.common.superseded.is_some();
        let remarked = self.rows.iter().zip(&self.states).filter(|(_, state)| has_remark(state));
        let covered: FxHashSet<Option<String>> =
            remarked.map(|(row, _)| row.id.site.file.clone()).collect();
        for (row, state) in self.rows.iter_mut().zip(self.states) {
            let Some(remarks) = &mut row.remarks else { continue };
            // LLVM says nothing of an outer loop that it leaves alone.
            if has_remark(&state) || (!row.is_innermost && covered.contains(&row.id.site.file)) {
                remarks.optimised = state.optimised();
            }
            let is_straight_vector_code =
                state.has_slp && state.unrolls.values().any(|&unroll| unroll == Unroll::Full);
            remarks.decision = state.common.decision().map(|decision| match decision.outcome {
                Outcome::Yes => Decision { reason: state.how, ..decision },
                _ if is_straight_vector_code => Decision {
                    outcome: Outcome::Yes,
                    reason: Some("completely unrolled, and then vectorised by SLP".into()),
                },
                _ => decision,
            });
        }
        self.places.counts
    }
}
