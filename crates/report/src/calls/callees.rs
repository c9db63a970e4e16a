//! How the calls of one callee are shown.

use llheat_analysis::calls::{CallRow, CalleeRow};
use llheat_analysis::{Hint, Hotness, Site};
use llheat_model::file_name;
use serde::Serialize;

use super::{View, hotness_name};
use crate::column::{Column, Kind};
use crate::{Options, Row, Sheet, site, text};

const SITES_IN_A_CELL: usize = 3;

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    site: site::Record<'a>,
    callee: &'a str,
    entries: Option<u64>,
    entry_share: Option<f64>,
    hint: Option<&'static str>,
    count: Option<u64>,
    sites: usize,
    hot_sites: Option<usize>,
    warm_sites: Option<usize>,
    cold_sites: Option<usize>,
    misjudged: Option<Vec<Misjudged<'a>>>,
    system: bool,
    quality: &'static str,
}

#[derive(Serialize)]
struct Misjudged<'a> {
    caller: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
    count: Option<u64>,
    hotness: &'static str,
}

fn sites(row: &CalleeRow, hotness: Hotness) -> Option<usize> {
    row.calls.iter().any(|call| call.hotness.is_some()).then(|| row.sites(hotness))
}

impl Row for CalleeRow {
    const KIND: &'static str = "callees";
    const CAPTION: &'static str = "One hint for all calls of a function misjudges the cold sites of hot callees, and the hot sites of others.";
    const FIELDS: &'static [&'static str] = &[
        "program",
        "function",
        "symbol",
        "file",
        "line",
        "callee",
        "entries",
        "entry_share",
        "hint",
        "count",
        "sites",
        "hot_sites",
        "warm_sites",
        "cold_sites",
        "misjudged",
        "system",
        "quality",
    ];

    fn site(&self) -> &Site {
        &self.function.site
    }

    fn share(&self) -> Option<f64> {
        None
    }

    fn record(&self, _: Options) -> impl Serialize {
        let misjudged = self.misjudged().map(|CallRow { site, count, hotness, .. }| Misjudged {
            caller: &site.function,
            file: site.file.as_deref(),
            line: site.line,
            column: site.column,
            count: *count,
            hotness: hotness_name(*hotness),
        });
        Record {
            site: site::record(self.site()),
            callee: &self.site().function,
            entries: self.function.entries,
            entry_share: self.function.entry_share,
            hint: self.function.hint.map(Hint::name),
            count: self.count(),
            sites: self.calls.len(),
            hot_sites: sites(self, Hotness::Hot),
            warm_sites: sites(self, Hotness::Warm),
            cold_sites: sites(self, Hotness::Cold),
            misjudged: self.function.hint.map(|_| misjudged.collect()),
            system: self.site().is_system,
            quality: self.quality().name(),
        }
    }

    fn columns(rows: &[Self], _: Options) -> Vec<Column> {
        let of = |hotness: Hotness| {
            Column::new(hotness.name(), Kind::Number, rows, |row| {
                text::optional(sites(row, hotness).map(|it| it as u64))
            })
        };
        vec![
            Column::new("entries", Kind::Number, rows, |row| text::optional(row.function.entries)),
            Column::new("hint", Kind::Text, rows, |row| {
                row.function.hint.map_or(text::UNKNOWN, Hint::name).into()
            }),
            Column::new("sites", Kind::Number, rows, |row| text::number(row.calls.len() as u64)),
            of(Hotness::Hot),
            of(Hotness::Warm),
            of(Hotness::Cold),
            Column::quality(rows, CalleeRow::quality),
        ]
    }
}

pub fn callee_sheet<'a>(rows: &[CalleeRow], head: &'a [String], view: View) -> Sheet<'a> {
    let mut sheet = view.sheet(rows, "callee");
    sheet.columns.push(Column::new("misjudged", Kind::Caveat, view.shown(rows), misjudged));
    Sheet { head, ..sheet }
}

fn misjudged(row: &CalleeRow) -> String {
    let Some(first) = row.misjudged().next() else { return String::new() };
    let place = |CallRow { site, .. }: &CallRow| match site.file.as_deref().zip(site.line) {
        Some((file, line)) => format!("{}:{line}", file_name(file)),
        None => site.function.to_string(),
    };
    let count = row.misjudged().count();
    let places = row.misjudged().take(SITES_IN_A_CELL).map(place);
    let places: Vec<_> = places.chain((count > SITES_IN_A_CELL).then(|| "…".into())).collect();
    let sites = text::counted(count, &format!("{} sites", hotness_name(first.hotness)));
    format!("{sites}: {}", places.join(", "))
}
