//! The columns of a callee, with its call sites.

use std::cmp::Ordering;

use llheat_analysis::calls::{CallRow, CalleeRow};
use llheat_analysis::{Hint, Hotness};
use llheat_model::Site;
use llheat_model::text::counted;
use llheat_table::{Column, Columns, Style, Value};

use crate::row::{hotness_name, quality, quality_reason};
use crate::{Options, Row, site};

const SITES_IN_A_CELL: usize = 3;

impl Row for CalleeRow {
    const KIND: &'static str = "callees";
    const CAPTION: &'static str = "One hint for all calls of a function misjudges the cold sites of hot callees, and the hot sites of others.";
    const FUNCTION: &'static str = "callee";

    fn columns<'a>(_: Options) -> Columns<'a, &'a Self> {
        let sites = |key, place, hotness: Hotness| {
            let count = move |row: &Self| {
                row.calls.iter().any(|call| call.hotness.is_some()).then(|| row.sites(hotness))
            };
            Column::new(key, count).shown_as(place, hotness.name(), Style::Number)
        };
        Columns::new(site::columns()).and([
            Column::new("callee", |row: &Self| &*row.site().function)
                .sorts_by("caller", |a, b| a.site().function.cmp(&b.site().function)),
            Column::new("entries", |row: &Self| row.function.entries).shown(10, Style::Number),
            Column::new("entry_share", |row: &Self| row.function.entry_share),
            Column::new("hint", |row: &Self| row.function.hint.map(Hint::name))
                .shown(20, Style::Text),
            Column::new("count", Self::count).sorts_by("count", |_, _| Ordering::Equal),
            Column::new("sites", |row: &Self| row.calls.len()).shown(30, Style::Number),
            sites("hot_sites", 31, Hotness::Hot),
            sites("warm_sites", 32, Hotness::Warm),
            sites("cold_sites", 33, Hotness::Cold),
            Column::new("misjudged", |row: &'a Self| {
                row.function.hint.map(|_| Value::list(row.misjudged().map(call)))
            })
            .shown(103, Style::Caveat)
            .cell(misjudged),
            site::system(),
            quality(80, Self::quality),
            quality_reason(Self::quality),
        ])
    }

    fn site(&self) -> &Site {
        &self.function.site
    }

    /// The callees with misjudged sites are what this table is for.
    fn rank(&self, other: &Self) -> Ordering {
        let weight =
            |row: &Self| (row.misjudged().next().is_some(), row.function.entries, row.calls.len());
        weight(other)
            .cmp(&weight(self))
            .then_with(|| self.site().order().cmp(&other.site().order()))
    }
}

fn call(CallRow { site, count, hotness, .. }: &CallRow) -> Value<'_> {
    Value::object([
        ("caller", (&*site.function).into()),
        ("file", site.file.as_deref().into()),
        ("line", site.line.into()),
        ("column", site.column.into()),
        ("count", (*count).into()),
        ("hotness", hotness_name(*hotness).into()),
    ])
}

fn misjudged(row: &CalleeRow) -> String {
    let Some(first) = row.misjudged().next() else { return String::new() };
    let place = |CallRow { site, .. }: &CallRow| {
        site::file_and_line(site.file.as_deref(), site.line).unwrap_or(site.function.to_string())
    };
    let count = row.misjudged().count();
    let places = row.misjudged().take(SITES_IN_A_CELL).map(place);
    let places: Vec<_> = places.chain((count > SITES_IN_A_CELL).then(|| "…".into())).collect();
    let sites = counted(count, &format!("{} sites", hotness_name(first.hotness)));
    format!("{sites}: {}", places.join(", "))
}
