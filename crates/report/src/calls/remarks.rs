//! The hot code that LLVM left as it was, with its reasons.

use llheat_analysis::calls::CallRow;
use llheat_analysis::calls::remarks::{Decision, Outcome, RemarkedLoop};
use llheat_analysis::{LoopRow, Site};
use serde::Serialize;

use super::{View, hotness_name, with_callees};
use crate::column::{Column, Kind};
use crate::{Options, Row, Sheet, text};

const MORE_FIELDS: [&str; 3] = ["hotness", "vectorized", "remark"];

#[derive(Serialize)]
struct Record<'a, R> {
    #[serde(flatten)]
    plain: R,
    hotness: &'static str,
    vectorized: Option<&'static str>,
    remark: Option<&'a str>,
}

impl Row for RemarkedLoop {
    const KIND: &'static str = LoopRow::KIND;
    const CAPTION: &'static str = LoopRow::CAPTION;
    const FIELDS: &'static [&'static str] = &{
        let mut fields = [""; LoopRow::FIELDS.len() + MORE_FIELDS.len()];
        let (plain, more) = fields.split_at_mut(LoopRow::FIELDS.len());
        plain.copy_from_slice(LoopRow::FIELDS);
        more.copy_from_slice(&MORE_FIELDS);
        fields
    };

    fn site(&self) -> &Site {
        &self.row.site
    }

    fn share(&self) -> Option<f64> {
        self.row.share
    }

    fn never_ran(&self) -> bool {
        self.row.never_ran()
    }

    fn record(&self, options: Options) -> impl Serialize {
        Record {
            plain: self.row.record(options),
            hotness: hotness_name(self.hotness),
            vectorized: self.decision.as_ref().map(|it| it.outcome.name()),
            remark: self.decision.as_ref().and_then(|it| it.reason.as_deref()),
        }
    }

    fn columns(rows: &[Self], options: Options) -> Vec<Column> {
        let plain: Vec<LoopRow> = rows.iter().map(|it| it.row.clone()).collect();
        let mut columns = LoopRow::columns(&plain, options);
        columns.push(Column::new("vectorised", Kind::Text, rows, |row| {
            row.decision.as_ref().map_or(text::UNKNOWN, |it| it.outcome.name()).into()
        }));
        columns
    }
}

fn why_not(decision: Option<&Decision>) -> String {
    let Some(Decision { outcome, reason: Some(reason) }) = decision else { return String::new() };
    if *outcome == Outcome::Partly { format!("in some copies: {reason}") } else { reason.clone() }
}

/// Keeps the columns that are not named in `dropped`, and ends with the reasons.
fn list(
    mut sheet: Sheet<'static>,
    dropped: &[&str],
    reasons: Vec<String>,
    title: String,
) -> Sheet<'static> {
    sheet.columns.retain(|column| !dropped.contains(&column.title));
    sheet.columns.push(Column { title: "LLVM's reason", kind: Kind::Text, cells: reasons });
    Sheet { title, caption: "The reasons are from LLVM's remarks.", ..sheet }
}

/// `missed` are the hot calls that were not inlined.
pub fn not_inlined_sheet(missed: &[CallRow], view: View) -> Sheet<'static> {
    let reasons = view.shown(missed).iter().map(|row| why_not(row.decision.as_ref())).collect();
    let title = format!("{} not inlined", text::counted(missed.len(), "hot calls"));
    list(with_callees(missed, view), &["hotness", "inlined", "in loop"], reasons, title)
}

/// `missed` are the hot loops that were not vectorised.
pub fn not_vectorised_sheet(missed: &[RemarkedLoop], view: View) -> Sheet<'static> {
    let reasons = view.shown(missed).iter().map(|row| why_not(row.decision.as_ref())).collect();
    let title = format!("{} not vectorised", text::counted(missed.len(), "hot loops"));
    let dropped = ["entries", "trips", "notes", "depth", "vectorised"];
    list(view.sheet(missed, "function"), &dropped, reasons, title)
}
