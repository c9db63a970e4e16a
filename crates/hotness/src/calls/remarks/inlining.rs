//! What the inliner said of each call.

use llheat_remarks::{Kind, Remark};

use super::places::{Places, is_same_function};
use super::{Heard, Join, Tally, sentence};
use crate::calls::CallRow;

const NO_BODY: &str = "NoDefinition";

pub struct Inlining<'a> {
    rows: &'a mut [CallRow],
    places: Places,
    heard: Vec<Heard>,
    /// Whether it was inlined in its own function, which leaves no copy to decide on.
    is_settled: Vec<bool>,
}

impl<'a> Inlining<'a> {
    pub fn new(rows: &'a mut [CallRow]) -> Self {
        let places = Places::new(rows.iter().map(|row| &row.site));
        Self {
            places,
            heard: vec![Heard::default(); rows.len()],
            is_settled: vec![false; rows.len()],
            rows,
        }
    }

    fn find(&self, remark: &Remark, callee: &str) -> Vec<usize> {
        let callee_of = |row: usize| self.rows[row].callee.as_ref();
        let direct = self.places.rows(remark, |row| {
            callee_of(row).is_some_and(|it| is_same_callee(&it.symbol, callee))
        });
        // The optimiser may have found out where a pointer leads.
        if direct.is_empty() {
            self.places.rows(remark, |row| callee_of(row).is_none())
        } else {
            direct
        }
    }
}

/// The forms of one constructor or destructor, such as `C1` and `C2`, stand in for each other.
fn is_same_callee(ours: &str, theirs: &str) -> bool {
    let mut differences = ours.bytes().zip(theirs.bytes()).enumerate().filter(|(_, (a, b))| a != b);
    let is_form = |(at, _): (usize, _)| at > 0 && matches!(ours.as_bytes()[at - 1], b'C' | b'D');
    is_same_function(ours, theirs)
        || (ours.starts_with("_Z")
            && ours.len() == theirs.len()
            && differences.next().is_some_and(is_form)
            && differences.next().is_none())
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

impl Join for Inlining<'_> {
    const SUBJECT: &'static str = "calls";

    fn wants(pass: &str) -> bool {
        pass.ends_with("inline")
    }

    fn add(&mut self, remark: &Remark) {
        let callee = remark.argument("Callee").filter(|_| remark.kind != Kind::Analysis);
        let Some(callee) = callee.filter(|callee| !callee.starts_with("llvm.")) else { return };
        let rows = self.find(remark, callee);
        // The optimiser also makes library calls of its own, such as `puts` for `printf`.
        if rows.is_empty()
            && remark.name == NO_BODY
            && !self.places.rows(remark, |_| true).is_empty()
        {
            return;
        }
        self.places.count(remark, !rows.is_empty());
        for &row in &rows {
            let (heard, site) = (&mut self.heard[row], &self.rows[row].site);
            let is_home = is_same_function(&site.symbol, &remark.function);
            if remark.kind == Kind::Passed {
                heard.passed = true;
                // Of a macro's calls, the remark does not say which one it means.
                let namesakes =
                    rows.iter().filter(|&&it| self.rows[it].site.program == site.program);
                self.is_settled[row] |= is_home && namesakes.count() == 1;
                continue;
            }
            let slot = if remark.name == NO_BODY { &mut heard.excuse } else { &mut heard.refusal };
            if slot.is_none() || is_home {
                *slot = Some(reason(remark));
            }
        }
    }

    fn finish(self) -> Tally {
        for ((row, mut heard), is_settled) in
            self.rows.iter_mut().zip(self.heard).zip(self.is_settled)
        {
            heard.refusal.take_if(|_| is_settled);
            row.decision = heard.decision();
        }
        self.places.tally
    }
}
