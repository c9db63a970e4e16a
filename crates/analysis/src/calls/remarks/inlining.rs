//! What the inliner said of each call.

use std::hash::Hasher;

use llheat_remarks::{Kind, Remark};
use rustc_hash::FxHasher;

use super::places::{NO_SUBJECT, Places, Subject, is_same_function};
use super::{Join, RemarkCounts, RemarkState, sentence};
use crate::calls::CallRow;

const NO_BODY: &str = "NoDefinition";

pub struct Inlining<'a> {
    rows: &'a mut [CallRow],
    places: Places,
    states: Vec<RemarkState>,
    /// Whether it was inlined in its own function, which leaves no copy to decide on.
    is_inlined_at_source: Vec<bool>,
}

impl<'a> Inlining<'a> {
    pub fn new(rows: &'a mut [CallRow]) -> Self {
        let subject = |row: &CallRow| {
            row.callee.as_ref().map_or(NO_SUBJECT, |callee| subject(&callee.symbol))
        };
        let places = Places::new(rows.iter().map(|row| (&row.site, subject(row))));
        Self {
            places,
            states: vec![RemarkState::default(); rows.len()],
            is_inlined_at_source: vec![false; rows.len()],
            rows,
        }
    }

    fn find(&self, remark: &Remark, callee: &str) -> Vec<usize> {
        let callee_of = |row: usize| self.rows[row].callee.as_ref();
        let direct = self.places.rows(remark, subject(callee), |row| {
            callee_of(row).is_some_and(|named| is_same_callee(&named.symbol, callee))
        });
        // The optimiser may have found out where a pointer leads.
        if direct.is_empty() {
            self.places.rows(remark, NO_SUBJECT, |row| callee_of(row).is_none())
        } else {
            direct
        }
    }

    fn is_in_own_function(&self, row: usize, remark: &Remark) -> bool {
        is_same_function(&self.rows[row].site.symbol, &remark.function)
    }

    fn accept(&mut self, remark: &Remark, rows: &[usize]) {
        rows.iter().for_each(|&row| self.states[row].passed = true);
        let program = |row: usize| &self.rows[row].site.program;
        for same_name in rows.chunk_by(|&a, &b| program(a) == program(b)) {
            // Of a macro's calls, the remark does not say which one it means.
            if let [row] = *same_name {
                self.is_inlined_at_source[row] |= self.is_in_own_function(row, remark);
            }
        }
    }

    fn refuse(&mut self, remark: &Remark, rows: &[usize]) {
        let reason = reason(remark);
        for &row in rows {
            let is_in_own_function = self.is_in_own_function(row, remark);
            let RemarkState { superseded, missed, .. } = &mut self.states[row];
            let slot = if remark.name == NO_BODY { superseded } else { missed };
            if slot.is_none() || is_in_own_function {
                slot.get_or_insert_default().clone_from(&reason);
            }
        }
    }
}

/// The symbol without a clone's suffix, and without the digit that tells a constructor's or
/// destructor's variants apart, as in `C1` and `C2`.
fn without_variant(symbol: &str) -> impl Iterator<Item = u8> {
    let is_mangled = symbol.starts_with("_Z");
    let stem = symbol.bytes().take_while(|&byte| byte != b'.');
    stem.zip(std::iter::once(0).chain(symbol.bytes())).map(move |pair| match pair {
        (b'0'..=b'5', b'C' | b'D') if is_mangled => 0,
        (byte, _) => byte,
    })
}

fn subject(symbol: &str) -> Subject {
    let mut hasher = FxHasher::default();
    without_variant(symbol).for_each(|byte| hasher.write_u8(byte));
    hasher.finish()
}

/// The forms of one constructor or destructor stand in for each other.
fn is_same_callee(ours: &str, theirs: &str) -> bool {
    is_same_function(ours, theirs)
        || (without_variant(ours).eq(without_variant(theirs))
            && ours.bytes().zip(theirs.bytes()).filter(|(a, b)| a != b).count() == 1)
}

fn reason(remark: &Remark) -> String {
    let argument = |key| remark.argument(key);
    sentence(
        &match (&*remark.name, argument("Reason"), argument("Cost").zip(argument("Threshold"))) {
            (NO_BODY, ..) => "its definition is unavailable".into(),
            ("TooCostly", _, Some((cost, limit))) => {
                format!("too costly (cost={cost}, threshold={limit})")
            }
            (_, Some(reason), _) => reason.into(),
            _ => remark.message(),
        },
    )
}

/// Why LLVM did not inline each function, for counts that have no row for each call of the source.
#[derive(Default)]
pub struct Refusals {
    /// By callee: each caller, with the reason.
    reasons: rustc_hash::FxHashMap<String, Vec<(String, String)>>,
}

impl Refusals {
    pub fn add(&mut self, remark: &Remark) {
        let is_refusal = remark.kind == Kind::Missed && remark.name != NO_BODY;
        if let Some(callee) = remark.argument("Callee").filter(|_| is_refusal) {
            let name =
                llheat_model::names::demangle(llheat_model::names::without_clone_suffix(callee));
            self.reasons
                .entry(name)
                .or_default()
                .push((remark.function.to_string(), reason(remark)));
        }
    }

    /// `callee` is demangled. Of several reasons, the one for the function `caller`; else the only one.
    pub fn reason(&self, callee: &str, caller: &str) -> Option<&str> {
        let all = self.reasons.get(callee)?;
        let only = all.first().filter(|first| all.iter().all(|other| other.1 == first.1));
        all.iter().find(|(own, _)| is_same_function(caller, own)).or(only).map(|found| &*found.1)
    }
}

impl Join for Inlining<'_> {
    const SUBJECT: &'static str = "calls";

    fn wants(pass: &str) -> bool {
        pass.ends_with("inline")
    }

    fn add(&mut self, remark: &Remark, is_of_link: bool) {
        let callee = remark.argument("Callee").filter(|_| remark.kind != Kind::Analysis);
        let Some(callee) = callee.filter(|callee| !callee.starts_with("llvm.")) else { return };
        let rows = self.find(remark, callee);
        // The optimiser also makes library calls of its own, such as `puts` for `printf`.
        if rows.is_empty() && remark.name == NO_BODY && self.places.has_any(remark) {
            return;
        }
        self.places.count(remark, !rows.is_empty());
        rows.iter().for_each(|&row| self.states[row].reach(is_of_link));
        if remark.kind == Kind::Passed {
            self.accept(remark, &rows);
        } else {
            self.refuse(remark, &rows);
        }
    }

    fn finish(self) -> RemarkCounts {
        for ((row, mut state), is_inlined_at_source) in
            self.rows.iter_mut().zip(self.states).zip(self.is_inlined_at_source)
        {
            state.missed.take_if(|_| is_inlined_at_source);
            row.decision = state.decision();
        }
        self.places.counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_forms_and_clones_of_a_callee_stand_in_for_it() {
        for (ours, theirs) in [("_ZN1SC1Ev", "_ZN1SC2Ev"), ("f", "f.llvm.7")] {
            assert!(is_same_callee(ours, theirs) && subject(ours) == subject(theirs));
        }
        assert!(!is_same_callee("_Z3Catv", "_Z3Cutv") && !is_same_callee("SC1", "SC2"));
    }
}
