//! The hottest instructions or source lines as a plain table.

use llheat_binary::annotation::{Heat, Level, LineRow, Row};

use super::{Report, inline_chain, instruction, loop_name, position, short_name};
use crate::column::Kind;
use crate::{Column, Sheet, text};

pub fn instructions(report: &Report) -> Sheet<'static> {
    let rows = report.rows();
    let text = |title, cell: fn(&Row) -> Option<String>| {
        Column::new(title, Kind::Text, &rows, |row| cell(row).unwrap_or_default())
    };
    let columns = vec![
        text("address", |row| Some(row.address.to_string())),
        text("loop", |row| row.in_loop.map(loop_name)),
        text("instruction", |row| Some(instruction(row))),
        text("line", |row| row.frames.first().map(position)),
        text("inlined", |row| Some(inline_chain(&row.frames))),
    ];
    let heats: Vec<Heat> = rows.iter().map(|row| row.heat).collect();
    let sampled = report.annotation.rows.iter().filter(|row| row.heat.samples > 0).count();
    Sheet {
        caption: "Shares are of this function.",
        ..sheet(report, &heats, columns, (sampled, "more instructions"))
    }
}

pub fn lines(report: &Report, level: Level) -> Sheet<'static> {
    let all = report.annotation.lines(level);
    let lines = &all[..all.len().min(report.limit())];
    let text = |title, cell: fn(&LineRow) -> Option<String>| {
        Column::new(title, Kind::Text, lines, |line| cell(line).unwrap_or_default())
    };
    let columns = vec![
        Column::new("instructions", Kind::Number, lines, |it| text::number(it.instructions as u64)),
        text("line", |line| Some(line.place.map_or("no line".into(), position))),
        text("function", |line| line.place.map(|place| short_name(place).into())),
        text("source", |line| line.place?.source.as_deref().map(Into::into)),
    ];
    let caption = match level {
        Level::Innermost => "Shares are of this function; inlined code counts at its own line.",
        Level::CallSite => "Shares are of this function; inlined code counts at its call.",
    };
    let heats: Vec<Heat> = lines.iter().map(|line| line.heat).collect();
    Sheet { caption, ..sheet(report, &heats, columns, (all.len(), "more lines")) }
}

/// `count` rows have samples, of which those with `heats` are shown.
fn sheet(
    report: &Report,
    heats: &[Heat],
    others: Vec<Column>,
    (count, more): (usize, &str),
) -> Sheet<'static> {
    let share = |heat: &Heat| report.annotation.share(*heat);
    let mut columns = vec![
        Column::new("share", Kind::Share, heats, |heat| text::percent(share(heat))),
        Column::new("samples", Kind::Number, heats, |heat| text::number(heat.samples)),
    ];
    columns.extend(others);
    let rest = (count > heats.len()).then(|| {
        let left = text::percent(1.0 - share(&heats.iter().copied().sum()));
        format!("and {}, with {left}", text::counted(count - heats.len(), more))
    });
    let shares = heats.iter().map(|heat| Some(share(heat))).collect();
    Sheet { title: report.title(), columns, shares, rest, ..Sheet::default() }
}
