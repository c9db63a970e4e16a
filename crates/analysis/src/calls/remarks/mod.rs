//! Joins LLVM's remarks to rows, one remark at a time. Memory grows with the rows only.

mod inlining;
mod places;
mod vectorising;

use llheat_remarks::Remark;

pub use inlining::{Inlining, Refusals};
pub(crate) use places::shared_parts;
pub use vectorising::Vectorising;

use crate::Hotness;

/// The reason of a loop that LLVM removed, and that is therefore no miss.
pub(crate) const DELETED: &str = "deleted instead";

/// What LLVM did with a call or a loop, over all the copies that it had made of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub outcome: Outcome,
    /// Why not, or how.
    pub reason: Option<String>,
}

llheat_model::named! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Outcome {
        Yes = "yes",
        /// In some copies.
        Partly = "partly",
        No = "no",
    }
}

pub(crate) fn is_missed(hotness: Option<Hotness>, decision: Option<&Decision>) -> bool {
    hotness == Some(Hotness::Hot)
        && decision.is_some_and(|decision| decision.outcome != Outcome::Yes)
}

/// Numbers of remarks that state a decision.
#[derive(Clone, Copy, Debug, Default)]
pub struct RemarkCounts {
    pub matched: u64,
    /// In a file that has rows, but at none of them.
    pub unmatched: u64,
    /// On line 0, which the optimiser gives to code that it merges from several lines.
    pub merged: u64,
    /// In other files, or without a position.
    pub elsewhere: u64,
}

pub trait Join {
    /// What its remarks are about, in the plural.
    const SUBJECT: &'static str;

    fn wants(pass: &str) -> bool;
    /// Those of a link come last.
    fn add(&mut self, remark: &Remark, is_of_link: bool);
    /// Writes the decisions into the rows.
    fn finish(self) -> RemarkCounts;
}

/// What the remarks so far say of one row.
#[derive(Clone, Default)]
struct RemarkState {
    passed: bool,
    /// A reason why some copy was passed over.
    missed: Option<String>,
    /// What happened to it instead. It is shown only if no other remark comes, as from a later
    /// stage of the build.
    superseded: Option<String>,
    has_reached_link: bool,
}

impl RemarkState {
    /// Under LTO, the link decides anew on what a compilation passed over.
    fn reach(&mut self, is_of_link: bool) {
        if is_of_link && !std::mem::replace(&mut self.has_reached_link, true) {
            self.missed = None;
        }
    }

    fn decision(self) -> Option<Decision> {
        let (outcome, reason) = match (self.passed, self.missed) {
            (true, None) => (Outcome::Yes, None),
            (true, missed) => (Outcome::Partly, missed),
            (false, missed) => (Outcome::No, Some(missed.or(self.superseded)?)),
        };
        Some(Decision { outcome, reason })
    }
}

/// On one line, and no longer than people will read.
fn sentence(text: &str) -> String {
    const MOST_LETTERS: usize = 1000;
    let letters = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    letters.skip(1).take(MOST_LETTERS).collect()
}

#[cfg(test)]
mod tests {
    use super::sentence;

    #[test]
    fn a_reason_is_one_short_line() {
        assert_eq!(sentence(" too\n  costly\n"), "too costly");
        assert_eq!(sentence(&"é".repeat(100_000)).chars().count(), 1000);
    }
}
