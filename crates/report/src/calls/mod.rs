//! How call sites, their callees and LLVM's remarks are shown.

mod callees;
mod head;
mod reason;
mod record;
mod remarks;

use llheat_analysis::calls::CallRow;
use llheat_analysis::{Hotness, Site};
use llheat_model::Quality;
use serde::Serialize;

pub use callees::callee_sheet;
pub use head::{hint_line, thresholds_json, thresholds_lines};
pub use reason::reason;
pub use remarks::{not_inlined_sheet, not_vectorised_sheet};

use crate::column::{Column, Kind};
use crate::{Format, Options, Report, Row, Sheet, decimal, text};

/// A C++ name may fill a screen, and here more columns follow it.
const NAME_WIDTH: usize = 40;

/// How much of a table to show, and in which format.
#[derive(Clone, Copy)]
pub struct View {
    pub format: Format,
    pub top: Option<usize>,
}

pub(crate) fn hotness_name(hotness: Option<Hotness>) -> &'static str {
    hotness.map_or("unknown", Hotness::name)
}

fn callee_name(row: &CallRow) -> String {
    row.callee.as_ref().map_or("(indirect)".into(), |callee| callee.function.to_string())
}

fn count_column(rows: &[CallRow]) -> Column {
    let title = if rows.iter().all(|row| row.is_sampled) { "samples" } else { "count" };
    Column::new(title, Kind::Number, rows, |row| text::optional(row.count))
}

/// Entry × frequency, where it is not the call's samples. LLVM's loader may add 1 to each weight,
/// which is no difference.
fn other_count(row: &CallRow) -> Option<u64> {
    let excess = |product: u64| product.checked_sub(row.count?);
    let is_same = |product| excess(product).is_some_and(|it| it <= row.copies.into());
    row.block_count.filter(|&product| row.is_sampled && !is_same(product))
}

impl Row for CallRow {
    const KIND: &'static str = "calls";
    const CAPTION: &'static str =
        "Counts are of calls as written. The advice is llheat's, and no forecast of LLVM's.";
    const FIELDS: &'static [&'static str] = record::FIELDS;

    fn site(&self) -> &Site {
        &self.site
    }

    fn share(&self) -> Option<f64> {
        None
    }

    fn never_ran(&self) -> bool {
        self.count == Some(0) && self.quality == Quality::Exact
    }

    fn record(&self, _: Options) -> impl Serialize {
        record::of(self)
    }

    fn columns(rows: &[Self], _: Options) -> Vec<Column> {
        let column = |title, kind, cell: fn(&Self) -> Option<String>| {
            Column::new(title, kind, rows, |row| cell(row).unwrap_or_default())
        };
        vec![
            count_column(rows),
            column("entry x freq", Kind::Number, |row| other_count(row).map(text::number)),
            column("frequency", Kind::Number, |row| {
                row.frequency
                    .filter(|_| row.block_count.is_none())
                    .map(|it| decimal::plain(it, None))
            }),
            column("hotness", Kind::Text, |row| Some(hotness_name(row.hotness).into())),
            Column::quality(rows, |row| row.quality),
            column("advice", Kind::Text, |row| Some(row.advice().name().into())),
            column("inlined", Kind::Text, |row| Some(row.decision.as_ref()?.outcome.name().into())),
            column("in loop", Kind::Text, |row| {
                let around = row.enclosing.as_ref()?;
                let header = || format!("%{}", around.header);
                Some(around.line.map_or_else(header, |line| format!("line {line}")))
            }),
        ]
    }
}

/// The usual columns and then the callee and the reason, which may be long.
pub fn call_sheet<'a>(rows: &[CallRow], head: &'a [String], view: View) -> Sheet<'a> {
    let mut sheet = with_callees(rows, view);
    sheet.columns.push(Column::new("reason", Kind::Text, view.shown(rows), reason));
    Sheet { head, ..sheet }
}

fn with_callees(rows: &[CallRow], view: View) -> Sheet<'static> {
    let mut sheet = view.sheet(rows, "caller");
    let callees = Column::new("callee", Kind::Text, view.shown(rows), callee_name);
    sheet.columns.push(view.narrow(callees));
    sheet
}

impl View {
    fn shown<R>(self, rows: &[R]) -> &[R] {
        &rows[..self.top.unwrap_or(usize::MAX).min(rows.len())]
    }

    /// The usual table, made ready for more columns after that of the function.
    fn sheet<R: Row>(self, rows: &[R], function_title: &'static str) -> Sheet<'static> {
        let report = Report {
            rows,
            top: self.top,
            head: &[],
            beside: &[],
            warnings: &[],
            width: None,
            options: Options::default(),
        };
        let Sheet { title, mut columns, shares, rest, .. } = report.sheet();
        let function = columns.pop().map(|it| Column { title: function_title, ..it });
        columns.extend(function.map(|column| self.narrow(column)));
        Sheet { title, caption: R::CAPTION, head: &[], columns, shares, rest }
    }

    fn narrow(self, mut names: Column) -> Column {
        if self.format == Format::Table {
            names.cells.iter_mut().for_each(|name| *name = shorten(name));
        }
        names
    }
}

/// Drops what is in brackets before it cuts, since a name's last part says most.
fn shorten(name: &str) -> String {
    if name.len() <= NAME_WIDTH {
        return name.into();
    }
    let bare = llheat_model::names::short(name);
    match bare.char_indices().nth_back(NAME_WIDTH - 1) {
        Some((at @ 1.., letter)) => format!("…{}", &bare[at + letter.len_utf8()..]),
        _ => bare,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_names_keep_their_last_part() {
        let names = [
            "std::vector<int, std::allocator<int> >::operator[](unsigned long)",
            "std::less<std::pair<int, int> >::operator()(int, int) const",
            "a_very_long_namespace::and_a_very_long_class::method(int)",
            "short<int>(int)",
            "(anonymous namespace)::Table<fn() -> u8>::size() const &",
        ];
        let expected = [
            "std::vector::operator[]",
            "std::less::operator()",
            "…amespace::and_a_very_long_class::method",
            "short<int>(int)",
            "Table::size",
        ];
        assert_eq!(names.map(super::shorten), expected);
    }
}
