//! A table for the terminal. It is written with colours; the stream drops them where unwanted.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use llheat_model::text;
use unicode_width::UnicodeWidthStr;

use crate::sheet::{self, Cells, Sheet};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const CHART: Style = AnsiColor::Cyan.on_default();
const GAP: &str = "  ";
/// The last column is cut to fit the terminal, but to no less than this.
const LEAST_LAST_WIDTH: usize = 24;
/// A wider cell pushes its own row aside, and is not padded for in all the others.
const MOST_WIDTH: usize = 400;

pub fn write(sheet: Sheet, terminal_width: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    let title = text::printable(&sheet.title);
    writeln!(out, "{BOLD}{title}{BOLD:#}. {DIM}{}{DIM:#}", text::printable(&sheet.caption))?;
    sheet.head.iter().try_for_each(|line| writeln!(out, "{}", text::printable(line)))?;
    let row_count = sheet.row_count();
    let mut columns = sheet.columns;
    for cell in columns.iter_mut().flat_map(|column| &mut column.cells) {
        *cell = text::printable(cell);
    }
    let width = |column: &Cells| {
        let widths = column.cells.iter().map(|cell| cell.width());
        widths.filter(|&width| width <= MOST_WIDTH).fold(column.title.len(), usize::max)
    };
    let widths: Vec<usize> = columns.iter().map(width).collect();
    let before_last: usize = widths.iter().rev().skip(1).map(|width| width + GAP.len()).sum();
    let room = terminal_width
        .map_or(usize::MAX, |all| all.saturating_sub(before_last).max(LEAST_LAST_WIDTH));

    let mut line = |cell: &dyn Fn(&Cells) -> (&str, Style)| {
        for (at, (column, &width)) in columns.iter().zip(&widths).enumerate() {
            let (text, style) = cell(column);
            let padding = " ".repeat(width.saturating_sub(text.width()));
            if at + 1 == columns.len() {
                let padding = if column.is_right_aligned() { &*padding } else { "" };
                write!(out, "{padding}{style}{}{style:#}", text::fit(text, room))?;
            } else if column.is_right_aligned() {
                write!(out, "{padding}{style}{text}{style:#}{GAP}")?;
            } else {
                write!(out, "{style}{text}{style:#}{padding}{GAP}")?;
            }
        }
        writeln!(out)
    };
    if !columns.is_empty() {
        line(&|column| (&column.title, BOLD))?;
    }
    for at in 0..row_count {
        let share = sheet.shares.get(at).copied().flatten().unwrap_or(0.0);
        line(&|column| (&column.cells[at], style(column.style, share)))?;
    }
    let rest = sheet.rest.map(|rest| rest + " (--top N shows more)");
    rest.iter().chain(&sheet.footnotes).try_for_each(|line| writeln!(out, "{DIM}{line}{DIM:#}"))
}

/// The colour of a share.
pub fn heat(share: f64) -> Style {
    match share {
        0.1.. => AnsiColor::Red.on_default().bold(),
        0.01.. => AnsiColor::Yellow.on_default(),
        _ => Style::new(),
    }
}

fn style(style: sheet::Style, share: f64) -> Style {
    match style {
        sheet::Style::Share => heat(share),
        sheet::Style::Caveat => AnsiColor::Magenta.on_default(),
        sheet::Style::Chart => CHART,
        sheet::Style::Number | sheet::Style::Percent | sheet::Style::Text | sheet::Style::Name => {
            Style::new()
        }
    }
}
