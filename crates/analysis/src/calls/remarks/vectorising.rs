//! What the loop vectoriser said of each loop.

use llheat_remarks::{Kind, Remark};

use super::places::{NO_SUBJECT, Places};
use super::{Decision, Join, Outcome, RemarkCounts, RemarkState, sentence};
use crate::LoopRow;

const VECTORISER: &str = "loop-vectorize";
/// A loop full of calls gets a reason for each.
const MOST_REASONS: usize = 4;

pub struct Vectorising<'a> {
    rows: &'a mut [LoopRow],
    places: Places,
    states: Vec<RemarkState>,
    widths: Vec<Option<String>>,
    /// Reasons come first, each at the instruction to blame, and then the decision at the loop.
    reasons: Vec<String>,
    function: String,
}

enum Event {
    Vectorised,
    Missed(String),
    Superseded(String),
}

impl<'a> Vectorising<'a> {
    pub fn new(rows: &'a mut [LoopRow]) -> Self {
        Self {
            places: Places::new(rows.iter().map(|row| (&row.id.site, NO_SUBJECT))),
            states: vec![RemarkState::default(); rows.len()],
            widths: vec![None; rows.len()],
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
            (Kind::Passed, "FullyUnrolled") => {
                Some(Event::Superseded("completely unrolled instead".into()))
            }
            (Kind::Passed, "Invariant" | "NeverExecutes") => {
                Some(Event::Superseded("deleted instead".into()))
            }
            _ if remark.pass != VECTORISER => None,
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
}

impl Join for Vectorising<'_> {
    const SUBJECT: &'static str = "loops";

    fn wants(pass: &str) -> bool {
        matches!(pass, VECTORISER | "loop-unroll" | "loop-delete")
    }

    fn add(&mut self, remark: &Remark) {
        let Some(event) = self.event(remark) else { return };
        let rows = self.places.rows(remark, NO_SUBJECT, |_| true);
        if remark.pass == VECTORISER {
            self.places.count(remark, !rows.is_empty());
        }
        for row in rows {
            let state = &mut self.states[row];
            match &event {
                Event::Vectorised => {
                    state.passed = true;
                    self.widths[row] = Some(sentence(&remark.message()));
                }
                Event::Missed(reason) => _ = state.missed.get_or_insert_with(|| reason.clone()),
                Event::Superseded(reason) => {
                    _ = state.superseded.get_or_insert_with(|| reason.clone())
                }
            }
        }
    }

    fn finish(self) -> RemarkCounts {
        for ((row, state), width) in self.rows.iter_mut().zip(self.states).zip(self.widths) {
            let Some(remarks) = &mut row.remarks else { continue };
            remarks.decision = state.decision().map(|decision| match decision.outcome {
                Outcome::Yes => Decision { reason: width, ..decision },
                _ => decision,
            });
        }
        self.places.counts
    }
}
