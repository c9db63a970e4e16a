//! How many remarks found a row, and the hot code that LLVM left as it was.

use llheat_analysis::LoopRow;
use llheat_analysis::calls::CallRow;
use llheat_analysis::calls::remarks::{Decision, Outcome, RemarkCounts};
use llheat_model::text::{counted, number};
use llheat_table::{Column, Format, Sheet, Style};
use serde_json::json;

use crate::{Row, Table};

/// Even remarks of the same build miss now and then: SQLite's on loops do once in 36.
const MATCHES_FOR_A_STRAY: u64 = 20;

impl<'a, R: Row> Table<'a, R> {
    /// Gives the table the columns of remarks, if any were joined.
    pub fn add_remarks(&mut self, remark_counts: Option<RemarkCounts>) {
        self.options.remarks = remark_counts.is_some();
        let record = |remark_counts: RemarkCounts| json!({"matched": remark_counts.matched, "unmatched": all_unmatched(remark_counts)});
        self.beside.extend(remark_counts.map(|remark_counts| ("remarks", record(remark_counts))));
    }

    /// The rows that `missed` gives a decision for, with LLVM's reasons and without `dropped`.
    fn missed(
        &self,
        missed: fn(&R) -> Option<&Decision>,
        dropped: &[&str],
        top: usize,
        format: Format,
    ) -> (usize, Sheet) {
        let table = Table::new(self.rows.iter().copied().filter(|row| missed(row).is_some()));
        let reason =
            Column::for_people(110, "LLVM's reason", Style::Text, move |row| match missed(row) {
                Some(Decision { outcome: Outcome::Partly, reason: Some(reason) }) => {
                    format!("in some copies: {reason}")
                }
                decision => {
                    decision.and_then(|decision| decision.reason.clone()).unwrap_or_default()
                }
            });
        let mut sheet = table.sheet(R::columns(self.options).and([reason]), top, format);
        sheet.columns.retain(|column| !dropped.contains(&&*column.title));
        (table.rows.len(), sheet)
    }
}

const CAPTION: &str = "The reasons are from LLVM's remarks.";

impl Table<'_, CallRow> {
    pub fn not_inlined(&self, top: usize, format: Format) -> Sheet {
        let dropped = ["hotness", "inlined", "in loop", "reason"];
        let (count, sheet) = self.missed(
            |row| row.decision.as_ref().filter(|_| row.is_missed()),
            &dropped,
            top,
            format,
        );
        sheet.titled(format!("{} not inlined", counted(count, "hot calls")), CAPTION)
    }
}

impl Table<'_, LoopRow> {
    pub fn not_vectorised(&self, top: usize, format: Format) -> Sheet {
        let dropped = [
            "entries",
            "trips",
            "notes",
            "depth",
            "vectorised",
            "width",
            "interleave",
            "unroll",
            "slp",
        ];
        let (count, sheet) = self.missed(LoopRow::missed, &dropped, top, format);
        let unjudged = self.rows.iter().filter(|row| row.lacks_decision()).count();
        let title = match (counted(count, "hot loops"), unjudged) {
            (loops, 0) => format!("{loops} not vectorised"),
            (_, _) if count == 0 => format!("No remark on {}", counted(unjudged, "hot loops")),
            (loops, _) => {
                format!("{loops} not vectorised, and no remark on {} more", number(unjudged as u64))
            }
        };
        sheet.titled(title, CAPTION)
    }

    /// The hot loops that have a vector copy and yet mostly run scalar, if there are any.
    pub fn bypassed(&self, top: usize, format: Format) -> Option<Sheet> {
        let is_bypassed = |row: &&LoopRow| {
            row.missed().is_none() && row.why_scalar().is_some_and(|why| why.has_vector_copy())
        };
        let table = Table::new(self.rows.iter().copied().filter(is_bypassed));
        let why = Column::for_people(110, "why", Style::Text, |row: &LoopRow| {
            row.why_scalar().map(|why| why.to_string()).unwrap_or_default()
        });
        let mut sheet = table.sheet(LoopRow::columns(self.options).and([why]), top, format);
        let kept =
            ["time", "share", "mean", "vector", "quality", "program", "source", "function", "why"];
        sheet.columns.retain(|column| kept.contains(&&*column.title));
        let title = format!(
            "{} whose vector code is mostly passed over",
            counted(table.rows.len(), "hot loops")
        );
        (!table.rows.is_empty()).then(|| sheet.titled(title, ""))
    }
}

fn all_unmatched(remark_counts: RemarkCounts) -> u64 {
    remark_counts.unmatched + remark_counts.merged + remark_counts.elsewhere
}

/// A warning of the remarks on `subject` that found no row, if there are any.
pub fn unmatched(remark_counts: RemarkCounts, subject: &str) -> Option<String> {
    let (unmatched, all) =
        (all_unmatched(remark_counts), all_unmatched(remark_counts) + remark_counts.matched);
    (unmatched > 0).then(|| {
        format!(
            "{} of {} remarks on {subject} are unmatched: {}",
            number(unmatched),
            number(all),
            causes(remark_counts)
        )
    })
}

/// Why some remarks are unmatched.
fn causes(RemarkCounts { matched, unmatched, merged, elsewhere }: RemarkCounts) -> String {
    if matched == 0 {
        return "they are from another build, or the counts have no positions".into();
    }
    let misplaced = match unmatched <= matched / MATCHES_FOR_A_STRAY {
        true => {
            "at positions without a row, as a few usually are, since the optimiser makes and moves code"
        }
        false => "from another build, or of code that the optimiser made",
    };
    let mut causes = vec![
        (merged, "of code that the optimiser merged, which has no line"),
        (elsewhere, "of other files, or without a position"),
        (unmatched, misplaced),
    ];
    causes.retain(|&(count, _)| count > 0);
    if let [(_, cause)] = causes[..] {
        return format!("they are {cause}");
    }
    let causes = causes.iter().map(|&(count, cause)| format!("{} {cause}", number(count)));
    causes.collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_many_strays_suggest_another_build() {
        let blames = |unmatched, merged| {
            causes(RemarkCounts { matched: 1000, unmatched, merged, elsewhere: 0 })
                .contains("another build")
        };
        assert_eq!([blames(30, 0), blames(0, 300), blames(300, 5)], [false, false, true]);
    }
}
