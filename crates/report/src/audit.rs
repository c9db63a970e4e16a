//! What an audit found: by pass, by function, and by block.

use std::io;

use llheat_model::audit::{Audit, BlockCounts, Finding};
use llheat_model::names::demangle;
use llheat_model::text::{counted, number, percent};
use llheat_table::{Column, Columns, Sheet, Style, Value, Writer};
use serde_json::json;

use crate::site::file_and_line;

/// So many of the first findings have their blocks shown, and so many of those.
const FINDINGS_WITH_BLOCKS: usize = 3;
const BLOCKS_SHOWN: usize = 6;

fn source(block: &BlockCounts) -> String {
    file_and_line(block.file.as_deref(), block.line).unwrap_or_default()
}

pub fn block_columns<'a>() -> Columns<'a, &'a BlockCounts> {
    Columns::new([
        Column::new("block", |row: &'a BlockCounts| &*row.block).shown(40, Style::Text),
        Column::new("file", |row: &'a BlockCounts| row.file.as_deref()),
        Column::new("line", |row: &BlockCounts| row.line),
        Column::new("actual", |row: &BlockCounts| row.actual).shown(20, Style::Number),
        Column::new("expected", |row: &BlockCounts| row.expected).shown(10, Style::Number),
        Column::for_people(30, "source", Style::Text, source),
    ])
}

pub fn columns<'a>() -> Columns<'a, &'a Finding> {
    let error = |key, place, title, error: fn(&Finding) -> f64| {
        Column::new(key, error)
            .shown_as(place, title, Style::Number)
            .cell(move |row| format!("{:.2}", error(row)))
    };
    let blocks = |row: &'a Finding| {
        let columns = block_columns();
        Value::list(
            row.blocks
                .iter()
                .map(|block| columns.pick(block, &["block", "file", "line", "actual", "expected"])),
        )
    };
    Columns::new([
        Column::new("pass", |row: &'a Finding| &*row.pass).shown(40, Style::Text),
        Column::new("function", |row: &Finding| demangle(&row.symbol)).shown(90, Style::Name),
        Column::new("symbol", |row: &'a Finding| &*row.symbol),
        error("error_before", 20, "before", |row| row.error_before),
        error("error_after", 30, "after", |row| row.error_after),
        Column::new("cause", |row: &Finding| row.cause.name())
            .shown(50, Style::Text)
            .footnote(|row| Some(format!("{}: {}", row.cause.name(), row.cause.explanation()))),
        Column::new("blocks", blocks).in_csv(false),
        Column::new("added", |row: &Finding| row.added).shown(10, Style::Share),
        Column::new("file", |row: &'a Finding| row.file.as_deref()),
        Column::new("line", |row: &Finding| row.line),
        Column::new("step", |row: &Finding| row.step),
        Column::new("reproducer", |row: &'a Finding| row.reproducer.as_deref()),
        Column::new("reproduces", |row: &Finding| row.reproduces),
        Column::for_people(60, "source", Style::Text, |row: &Finding| {
            row.blocks.first().map(source).unwrap_or_default()
        }),
    ])
}

pub fn write(audit: &Audit, top: usize, writer: &mut Writer) -> io::Result<()> {
    let (columns, mut rows) = (columns(), Vec::from_iter(&audit.findings));
    writer.filter(&columns, &mut rows)?;
    let (shown, rest) = rows.split_at(top.min(rows.len()));
    let passes = audit.by_pass();
    let of_pass = Columns::new([
        Column::new("pass", |row: &(&str, f64)| row.0.to_owned()).shown(20, Style::Text),
        Column::new("added", |row: &(&str, f64)| row.1).shown(10, Style::Share),
    ]);
    let beside = || {
        vec![
            ("passes", of_pass.to_json(&Vec::from_iter(&passes))),
            ("error_at_start", json!(audit.errors[0])),
            ("error_at_end", json!(audit.errors[1])),
            ("coverage", json!(audit.coverage)),
            ("unsteady", json!(audit.unsteady)),
        ]
    };
    writer.table("audit", &columns, shown, beside, |writer| {
        let Audit { errors: [start, end], functions, coverage, states, .. } = *audit;
        let title = format!("The profile's error goes from {start:.2} to {end:.2}");
        let caption = "An error is the sum of |expected − actual| over that of actual. Added is weighted by heat.";
        let (functions, states) = (counted(functions, "functions"), number(states as u64));
        let mut head = vec![format!("{functions} with {} of the block runs, in {states} states of the IR.", percent(coverage))];
        head.extend(passes.is_empty().then(|| "No pass spoils the profile.".into()));
        writer.sheet(Sheet { head, ..of_pass.sheet(&Vec::from_iter(&passes)).titled(title, caption) })?;
        if shown.is_empty() {
            return Ok(());
        }
        let rest = (!rest.is_empty()).then(|| format!("and {}", counted(rest.len(), "more findings")));
        let sheet = columns.sheet(shown).titled(counted(rows.len(), "findings"), "Before and after are the function's own error.");
        writer.sheet(Sheet { rest, ..sheet })?;
        let mut worst = shown.to_vec();
        worst.sort_by(|a, b| b.added.total_cmp(&a.added));
        worst.iter().take(FINDINGS_WITH_BLOCKS).try_for_each(|finding| {
            let (title, blocks) = (format!("{} after {}", demangle(&finding.symbol), finding.pass), finding.blocks.iter());
            writer.sheet(block_columns().sheet(&Vec::from_iter(blocks.take(BLOCKS_SHOWN))).titled(title, "The blocks that are most wrong."))
        })
    })
}
