//! How much of its profile applied to each program.

use std::io::{self, Write};

use llheat_model::names::demangle;
use llheat_model::{MatchStats, Mismatch, MismatchKind};
use serde::Serialize;

use crate::column::{Column, Kind};
use crate::{Format, Sheet, machine, text};

const FIELDS: [&str; 6] = ["program", "matched", "mismatched", "missing", "unused", "lost_share"];
const MOST_NAMED: usize = 10;

#[derive(Serialize)]
pub struct Record<'a> {
    program: &'a str,
    matched: usize,
    without_counts: usize,
    /// These are unknown without the profile itself.
    mismatched: Option<usize>,
    missing: Option<usize>,
    unused: Option<usize>,
    lost_share: Option<f64>,
    functions: Vec<FunctionRecord<'a>>,
}

#[derive(Serialize)]
struct FunctionRecord<'a> {
    function: String,
    symbol: &'a str,
    status: &'static str,
    lost: Option<u64>,
}

pub fn records(account: &[(String, MatchStats)]) -> Vec<Record<'_>> {
    let records = account.iter().map(|(program, fit)| {
        let [mismatched, missing, unused] =
            MismatchKind::ALL.map(|kind| fit.total.map(|_| fit.count(kind)));
        let without_counts = fit.mismatches.len() - fit.count(MismatchKind::Unused);
        let functions =
            fit.mismatches.iter().map(|Mismatch { symbol, kind, lost }| FunctionRecord {
                function: demangle(symbol),
                symbol,
                status: fit.total.map_or("without-counts", |_| kind.name()),
                lost: fit.total.map(|_| *lost),
            });
        Record {
            program,
            matched: fit.matched,
            without_counts,
            mismatched,
            missing,
            unused,
            lost_share: fit.lost(),
            functions: functions.collect(),
        }
    });
    records.collect()
}

/// For the head of another table.
pub fn lines(account: &[(String, MatchStats)]) -> Vec<String> {
    let line = |(program, fit): &(String, MatchStats)| {
        let matched = format!("{program}: {} matched", text::counted(fit.matched, "functions"));
        let others =
            MismatchKind::ALL.map(|kind| format!("{} {}", fit.count(kind), kind.name())).join(", ");
        match fit.lost() {
            Some(lost) => {
                format!("{matched}, {others}; {} of the counts lost", text::percent(lost))
            }
            None if fit.mismatches.is_empty() => matched,
            None => format!(
                "{matched}, {} mismatched or missing (--profile tells which)",
                fit.mismatches.len()
            ),
        }
    };
    let mut lines: Vec<String> = account.iter().map(line).collect();
    lines.extend(worst(account));
    lines
}

/// A line for each of the functions that lost most.
fn worst(account: &[(String, MatchStats)]) -> Vec<String> {
    let all = account
        .iter()
        .flat_map(|(program, fit)| fit.mismatches.iter().map(move |it| (program, it)));
    let mut all: Vec<_> = all.filter(|(_, it)| it.kind != MismatchKind::Missing).collect();
    all.sort_by_key(|(_, mismatch)| std::cmp::Reverse(mismatch.lost));
    let line = |(program, it): &(&String, &Mismatch)| {
        let function = text::fit(&demangle(&it.symbol), 80);
        format!(
            "  {} in {program}: {function}, with {} counts",
            it.kind.name(),
            text::number(it.lost)
        )
    };
    let more = all
        .len()
        .checked_sub(MOST_NAMED + 1)
        .map(|more| format!("  and {} more (--format json lists all)", more + 1));
    all.iter().take(MOST_NAMED).map(line).chain(more).collect()
}

pub fn write(
    account: &[(String, MatchStats)],
    format: Format,
    width: Option<usize>,
    warnings: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let records = records(account);
    let count = |title, of: fn(&Record) -> Option<usize>| {
        Column::new(title, Kind::Number, &records, |it| text::optional(of(it).map(|it| it as u64)))
    };
    let head = worst(account);
    let sheet = Sheet {
        title: format!("Functions of {}", text::counted(records.len(), "programs")),
        caption: "The counts of mismatched and missing functions are unknown; unused ones are only in the profile.",
        head: &head,
        columns: vec![
            count("matched", |it| Some(it.matched)),
            count("mismatched", |it| it.mismatched),
            count("missing", |it| it.missing),
            count("unused", |it| it.unused),
            Column::new("counts lost", Kind::Share, &records, |it| text::share(it.lost_share)),
            Column::new("program", Kind::Text, &records, |it| it.program.into()),
        ],
        shares: records.iter().map(|it| it.lost_share).collect(),
        ..Sheet::default()
    };
    match format {
        Format::Table => sheet.write_table(width, out),
        Format::Markdown => sheet.write_markdown(warnings, out),
        Format::Json => machine::write_json("import", &records, &[], warnings, out),
        Format::Csv => machine::write_csv(&FIELDS, &records, out),
    }
}
