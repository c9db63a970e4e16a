//! How much of its profile applied to each program.

use std::io;

use llheat_model::names::demangle;
use llheat_model::{MatchStats, Mismatch, MismatchKind, text};
use llheat_table::{Column, Columns, Sheet, Style, Value, Writer};

const MOST_NAMED: usize = 10;

/// A program's name, and how well its profile matched.
type OfProgram = (String, MatchStats);

fn columns<'a>() -> Columns<'a, &'a OfProgram> {
    // Without the profile itself, the kinds of mismatch cannot be told apart.
    let count = |place, kind: MismatchKind| {
        Column::new(kind.name(), move |(_, stats): &OfProgram| {
            stats.total.map(|_| stats.count(kind))
        })
        .shown(place, Style::Number)
    };
    let functions = |(_, stats): &'a OfProgram| {
        Value::list(stats.mismatches.iter().map(|Mismatch { symbol, kind, lost }| {
            Value::object([
                ("function", demangle(symbol).into()),
                ("symbol", symbol.as_str().into()),
                ("status", stats.total.map_or("without-counts", |_| kind.name()).into()),
                ("lost", stats.total.map(|_| *lost).into()),
            ])
        }))
    };
    Columns::new([
        Column::new("program", |(program, _): &OfProgram| &**program).shown(60, Style::Text),
        Column::new("matched", |(_, stats): &OfProgram| stats.matched).shown(10, Style::Number),
        Column::new("without_counts", |(_, stats): &OfProgram| {
            stats.mismatches.len() - stats.count(MismatchKind::Unused)
        })
        .in_csv(false),
        count(20, MismatchKind::Mismatched),
        count(30, MismatchKind::Missing),
        count(40, MismatchKind::Unused),
        Column::new("lost_share", |(_, stats): &OfProgram| stats.lost()).shown_as(
            50,
            "counts lost",
            Style::Share,
        ),
        Column::new("functions", functions).in_csv(false),
    ])
}

/// To stand beside the rows of another table.
pub fn to_json(account: &[OfProgram]) -> serde_json::Value {
    columns().to_json(&Vec::from_iter(account))
}

/// For the head of another table.
pub fn lines(account: &[OfProgram]) -> Vec<String> {
    let line = |(program, stats): &OfProgram| {
        let matched = format!("{program}: {} matched", text::counted(stats.matched, "functions"));
        let others = MismatchKind::ALL
            .map(|kind| format!("{} {}", stats.count(kind), kind.name()))
            .join(", ");
        match stats.lost() {
            Some(lost) => {
                format!("{matched}, {others}; {} of the counts lost", text::percent(lost))
            }
            None if stats.mismatches.is_empty() => matched,
            None => format!(
                "{matched}, {} mismatched or missing (--profile tells which)",
                stats.mismatches.len()
            ),
        }
    };
    let mut lines: Vec<String> = account.iter().map(line).collect();
    lines.extend(worst(account));
    lines
}

/// A line for each of the functions that lost most.
fn worst(account: &[OfProgram]) -> Vec<String> {
    let all = account.iter().flat_map(|(program, stats)| {
        stats.mismatches.iter().map(move |mismatch| (program, mismatch))
    });
    let mut all: Vec<_> =
        all.filter(|(_, mismatch)| mismatch.kind != MismatchKind::Missing).collect();
    all.sort_by_key(|(_, mismatch)| std::cmp::Reverse(mismatch.lost));
    let line = |(program, mismatch): &(&String, &Mismatch)| {
        let function = text::fit(&demangle(&mismatch.symbol), 80);
        format!(
            "  {} in {program}: {function}, with {} counts",
            mismatch.kind.name(),
            text::number(mismatch.lost)
        )
    };
    let more = all
        .len()
        .checked_sub(MOST_NAMED + 1)
        .map(|more| format!("  and {} more (--format json lists all)", more + 1));
    all.iter().take(MOST_NAMED).map(line).chain(more).collect()
}

pub fn write(account: &[OfProgram], writer: &mut Writer) -> io::Result<()> {
    let (columns, mut rows) = (columns(), Vec::from_iter(account));
    writer.filter(&columns, &mut rows)?;
    writer.table("import", &columns, &rows, Vec::new, |writer| {
        let title = format!("Functions of {}", text::counted(rows.len(), "programs"));
        let caption = "The counts of mismatched and missing functions are unknown; unused ones are only in the profile.";
        writer.sheet(Sheet { head: worst(account), ..columns.sheet(&rows).titled(title, caption) })
    })
}
