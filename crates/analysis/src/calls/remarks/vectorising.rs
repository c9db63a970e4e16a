//! What the loop vectoriser said of each loop.

use llheat_remarks::{Kind, Remark};

use super::places::{NO_SUBJECT, Places};
use super::{Decision, Heard, Join, Outcome, RemarkCounts, sentence};
use crate::thresholds::Thresholds;
use crate::{Hotness, LoopRow};

const VECTORISER: &str = "loop-vectorize";
/// A loop full of calls gets a reason for each.
const MOST_REASONS: usize = 4;

#[derive(Clone, Debug)]
pub struct RemarkedLoop {
    pub row: LoopRow,
    /// By the count of its header.
    pub hotness: Option<Hotness>,
    /// Whether LLVM vectorised it. It considers only innermost loops.
    pub decision: Option<Decision>,
}

impl RemarkedLoop {
    pub fn new(row: LoopRow, thresholds: Option<&Thresholds>) -> Self {
        let hotness = thresholds.zip(row.counts.as_ref()).map(|(by, it)| by.judge(it.header_count));
        Self { row, hotness, decision: None }
    }

    /// Whether it is hot, and LLVM did not vectorise it. A hot test alone leaves nothing to vectorise.
    pub fn is_missed(&self) -> bool {
        self.row.counts.as_ref().is_some_and(|counts| counts.iterations != Some(0))
            && super::is_missed(self.hotness, self.decision.as_ref())
    }
}

pub struct Vectorising<'a> {
    rows: &'a mut [RemarkedLoop],
    places: Places,
    heard: Vec<Heard>,
    widths: Vec<Option<String>>,
    /// Reasons come first, each at the instruction to blame, and then the decision at the loop.
    reasons: Vec<String>,
    function: String,
}

enum Word {
    Vectorised,
    Refusal(String),
    Excuse(String),
}

impl<'a> Vectorising<'a> {
    pub fn new(rows: &'a mut [RemarkedLoop]) -> Self {
        Self {
            places: Places::new(rows.iter().map(|it| (&it.row.site, NO_SUBJECT))),
            heard: vec![Heard::default(); rows.len()],
            widths: vec![None; rows.len()],
            reasons: Vec::new(),
            function: String::new(),
            rows,
        }
    }

    fn word(&mut self, remark: &Remark) -> Option<Word> {
        if self.function != remark.function {
            self.function = remark.function.to_string();
            self.reasons.clear();
        }
        let own = || sentence(remark.message().trim_start_matches("loop not vectorized: "));
        match (remark.kind, &*remark.name) {
            (Kind::Passed, "FullyUnrolled") => {
                Some(Word::Excuse("completely unrolled instead".into()))
            }
            (Kind::Passed, "Invariant" | "NeverExecutes") => {
                Some(Word::Excuse("deleted instead".into()))
            }
            _ if remark.pass != VECTORISER => None,
            (Kind::Passed, "Vectorized") => {
                self.reasons.clear();
                Some(Word::Vectorised)
            }
            (_, "AllDisabled") => Some(Word::Excuse(own())),
            (Kind::Passed, _) | (_, "MissedDetails") => {
                let reasons = std::mem::take(&mut self.reasons);
                Some(Word::Refusal(if reasons.is_empty() { own() } else { reasons.join("; ") }))
            }
            (_, name) if name.starts_with("Interleav") || name.starts_with("Scalable") => None,
            (Kind::Missed, _) => {
                self.reasons.clear();
                Some(Word::Refusal(own()))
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
        let Some(word) = self.word(remark) else { return };
        let rows = self.places.rows(remark, NO_SUBJECT, |_| true);
        if remark.pass == VECTORISER {
            self.places.count(remark, !rows.is_empty());
        }
        for row in rows {
            let heard = &mut self.heard[row];
            match &word {
                Word::Vectorised => {
                    heard.passed = true;
                    self.widths[row] = Some(sentence(&remark.message()));
                }
                Word::Refusal(reason) => _ = heard.refusal.get_or_insert_with(|| reason.clone()),
                Word::Excuse(reason) => _ = heard.excuse.get_or_insert_with(|| reason.clone()),
            }
        }
    }

    fn finish(self) -> RemarkCounts {
        for ((row, heard), width) in self.rows.iter_mut().zip(self.heard).zip(self.widths) {
            row.decision = heard.decision().map(|decision| match decision.outcome {
                Outcome::Yes => Decision { reason: width, ..decision },
                _ => decision,
            });
        }
        self.places.tally
    }
}
