//! The rows of the tables of functions, loops and calls: their columns, and links to other rows.

use llheat_analysis::calls::CallRow;
use llheat_analysis::{FunctionRow, LoopRow, Rate};
use llheat_report::loops::notes;
use llheat_report::{Options, Row};
use serde::Serialize;
use serde_json::value::RawValue;

use super::index::{Index, Place};
use crate::values::{Fields, Text, encode};

#[derive(Serialize)]
struct Linked<F, M> {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    fields: F,
    #[serde(flatten)]
    more: M,
}

fn linked<'a, R: Row, M: Serialize>(
    rows: &[&'a R],
    fields: &Fields<'_, 'a, &'a R>,
    index: &Index,
    more: impl Fn(&R) -> M + Sync,
) -> Vec<Box<RawValue>> {
    encode(rows, |&row| Linked {
        place: index.place(row.site()),
        fields: fields.of(row),
        more: more(row),
    })
}

pub fn functions(rows: &[&FunctionRow], index: &Index) -> Vec<Box<RawValue>> {
    #[derive(Serialize)]
    struct Names {
        name: Text,
        /// `None` where it is the name.
        symbol: Option<Text>,
    }
    let columns = FunctionRow::columns(FunctionRow::facets(rows));
    linked(rows, &Fields::new(&columns, &["work"], &[]), index, |FunctionRow { site, .. }| Names {
        name: Text::from(&site.function),
        symbol: (site.symbol != site.function).then(|| Text::from(&site.symbol)),
    })
}

/// A field's key and label, and whether it is a share.
pub type Detail = (String, &'static str, bool);

/// Also returns the fields that the details of a loop list.
pub fn loops(rows: &[&LoopRow], index: &Index) -> (Vec<Box<RawValue>>, Vec<Detail>) {
    #[derive(Serialize)]
    struct Notes {
        notes: Vec<Text>,
    }
    let columns = LoopRow::columns(LoopRow::facets(rows));
    let fields = Fields::new(&columns, &["header", "statement", "time_quality"], &["frequency"]);
    let rows = linked(rows, &fields, index, |row| {
        let unbounded = row.frequency.is_some_and(Rate::is_unbounded).then(|| "unbounded".into());
        let copies = Some(llheat_report::machine::summary(row)).filter(|copies| !copies.is_empty());
        Notes {
            notes: notes(row, usize::MAX)
                .into_iter()
                .chain(unbounded)
                .chain(copies)
                .map(Text::from)
                .collect(),
        }
    });
    (rows, fields.details())
}

pub fn calls(rows: &[&CallRow], index: &Index) -> Vec<Box<RawValue>> {
    #[derive(Serialize)]
    struct Callee<T> {
        /// `None` for an indirect call.
        callee: Option<T>,
    }
    let columns = CallRow::columns(Options::default());
    let fields = Fields::new(
        &columns,
        &["loop.depth", "remark"],
        &["callee", "loop.line", "block_count", "frequency"],
    );
    linked(rows, &fields, index, |row| Callee {
        callee: row.callee.as_ref().map(|callee| index.callee(&row.site, callee)),
    })
}
